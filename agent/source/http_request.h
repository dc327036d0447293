/* One request to an API: its address and body, its credentials, its turn, and its redirects. */
#pragma once

#include "agent/connect/web.h"
#include "agent/source/http_paging.h"
#include "agent/source/record_cursor.h"

struct api_options {
    struct config_web web;
    int64_t gap; /* of `rateLimit` */
    uint64_t parallel;
};

struct endpoint_options {
    struct reading reading;
    const char *path, *cursor_param, *for_each;
    enum { METHOD_GET, METHOD_POST } method;
    const struct node *body; /* a scalar is sent as it is */
    struct paging paging;
    struct lookback lookback;
};

/* What the requests on one `web.http` change. */
struct exchange {
    bool ahead;     /* the next has been started already */
    uint64_t token; /* a digest of the one that the last had */
    struct buf *body;
};

/* What holds for every page at one address. */
struct api {
    const struct source_call *call;
    const struct endpoint_options *options;
    const struct paging *paging;
    const char *sent;  /* as the cursor's value, or NULL */
    struct str parent; /* the fields of the record that it is asked for, under `forEach` */
    struct web web;
    struct oauth *oauth; /* each may be NULL */
    struct pace *pace;
    struct exchange *exchange;
    struct reading *reading; /* how each page is read; XML's arrays grow in it */
    int64_t deadline;
};

bool http_request_open(struct arena *, const struct source_call *, struct api *, struct err *);

/* The same API, for requests that go on beside those of `api`. */
struct api http_request_beside(struct arena *, const struct api *);

/* The address of the first page of `path`. */
const char *http_request_first(struct arena *, const struct api *, const char *path);

/* Starts the request that http_request_send is going to be called with. */
bool http_request_ahead(const struct api *, const char *address, struct err *);

/* Returns the status, or 0. Sets `url` to where the redirects have led. */
long http_request_send(const struct api *, struct arena *, const char *address, struct url *,
                       struct err *);

/* Moves `url` to `text`, which may be relative to it. */
bool http_request_resolve(struct arena *, const char *text, struct url *, struct err *);

/* Overwrites the credentials that the server has echoed in `text`. */
void http_request_blot(const struct api *, char *text);

/* If the text is {FIELD} and nothing else, that name. Otherwise empty. */
struct str http_request_placeholder(struct str text);
