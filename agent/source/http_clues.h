/* What a page of an API says of other pages, in the envelope around its records and in its
 * headers. Only `next` is configured. The rest is told from the names that APIs commonly use, and
 * so is evidence but no proof. */
#pragma once

#include "agent/record/record.h"

enum clue_kind {
    CLUE_NEXT,  /* a link or a token that is named for the next page */
    CLUE_TOKEN, /* what may be one, but may as well stand on a last page */
    CLUE_MORE,  /* a flag that more follows */
    CLUE_LAST,  /* a flag that nothing does */
    CLUE_TOTAL, /* the number of records on all pages */
    CLUE_COUNT, /* the same, or of this page alone */
    CLUE_PAGES,
    CLUE_SIZE, /* the most records that a page holds */
    CLUE_ERROR,
    CLUE_KINDS,
};

/* The number of a token or an error that can hardly mean anything else. */
enum { CLUE_PLAIN = 1 };

struct clue {
    char name[100]; /* of the field or the header; empty if the page has no such clue */
    uint64_t number;
};

struct clues {
    /* Given by the caller. Any but `token` may be NULL. */
    const char *records_path, *next_path;
    const char *sent;  /* the cursor's value, which an answer may echo */
    struct buf *token; /* gets the text at `next_path` */

    enum { NEXT_ABSENT, NEXT_EMPTY, NEXT_GIVEN, NEXT_UNUSABLE } next;
    bool misshapen; /* what stands at `records_path` is neither an array nor null */
    bool priced;    /* it names a currency, so a `total` may be an amount */
    uint64_t names; /* a digest of the names of the other filled fields, and of the headers */
    struct clue of[CLUE_KINDS];
};

/* For a struct envelope, and for http_each_header. `context` is the struct clues. */
void http_clues_take_value(void *context, const char *path, struct value, bool listed);
void http_clues_take_header(void *context, const char *name, const char *value);

/* NULL if there is none. */
const struct clue *http_clues_find(const struct clues *, enum clue_kind);

/* A link, a token or a number that is named for the next page, or NULL. */
const struct clue *http_clues_find_next(const struct clues *);
