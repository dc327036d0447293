/* All pages at one address: hands their records to the sink, and asks whether that was all. */
#pragma once

#include "agent/source/http_doubt.h"

/* What lasts for a read, of however many addresses. */
struct lists {
    const struct source_call *call;
    struct unit *unit;
    const char *origin;
    uint64_t address;             /* a digest of `url`, without its credentials and its query */
    struct record_cursor *cursor; /* may be NULL */
    struct http_habits habits;
    int64_t read_at; /* when the last page came, on the steady clock */
    uint64_t header; /* a digest of the last that the sink got */
    text_list used;  /* under `forEach`, the parent's fields */
};

/* Tells the sink of the origin. */
bool http_lists_open(const struct api *, struct unit *, struct lists *, struct err *);

/* Sets the unit's memo. */
void http_lists_finish(const struct lists *);

enum list_end {
    LIST_FAILED,
    LIST_STOPPED,  /* by the sink */
    LIST_DOUBTFUL, /* the unit has become partial */
    LIST_WHOLE,
    LIST_VANISHED, /* only under `forEach`: there is nothing at that address */
};

enum list_end http_list_read(struct lists *, const struct api *, const char *path, struct err *);

/* Makes the unit partial, and says why. */
void http_lists_doubt(struct lists *, struct doubt);

/* http_each.c: reads a resource that has `forEach`. */
bool http_each_read(const struct source_call *, struct unit *, struct err *);
