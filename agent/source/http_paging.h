/* From one page of an API to the next. */
#pragma once

#include "config/option.h"
#include "platform/net/http.h"

enum paging_type { PAGING_NONE, PAGING_PAGE, PAGING_OFFSET, PAGING_TOKEN, PAGING_LINK };

/* The answers other than an empty page that can mean "no more pages". */
enum paging_end { END_USUAL, END_404, END_204, END_REPEAT, END_MISSING, PAGING_ENDS };

extern const char *const http_paging_end_names[];

struct paging {
    enum paging_type type;
    const char *param, *start, *size_param, *next;
    uint64_t size;
    bool ends_with[PAGING_ENDS];
};

option_fn option_paging;      /* struct paging */
option_fn option_paging_ends; /* its `ends_with` */
extern const struct option http_paging_options[];

bool http_paging_is_counted(const struct paging *);

/* The URL of the first page of `url`. */
const char *http_paging_first(struct arena *, const struct paging *, const char *url);

/* The URL that lies `steps` pages or records after `first`, in counted paging. */
const char *http_paging_step(struct arena *, const struct paging *, const char *first,
                             int64_t steps);

/* Whether the URL asks for a page by its place, as a link or a token may do too. */
bool http_paging_asks_by_place(const char *url);

/* Whether some parameter of the URL is that number. */
bool http_paging_asks_for(const char *url, uint64_t number);

/* The next page's URL in the Link header of the last answer, or NULL. */
const char *http_paging_link(struct arena *, struct http *);
