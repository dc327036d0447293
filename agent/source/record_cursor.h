/* The cursor of an API or a command. A database is asked for its top before the rows are read; they
 * show it only in the records, so a value counts only as far as it cannot have passed an unread
 * change. */
#pragma once

#include "agent/source/cursor.h"
#include "agent/source/source.h"

/* How the values are written. Those unlike most others are strays. A tie goes to the earlier. */
enum cursor_form {
    FORM_DATE,
    FORM_SECONDS,
    FORM_MILLISECONDS,
    FORM_MICROSECONDS,
    FORM_UUID,
    FORM_NUMBER,
    FORM_TEXT,
    CURSOR_FORMS
};

enum { CURSOR_MOST_DIGITS = 20 };

struct record_cursor {
    struct arena *arena;
    const struct source_call *call;
    struct lookback lookback;
    int64_t began;
    const char *heading; /* of a position that was taken at this address */
    struct buf *value;   /* the last record's */

    const char *since;     /* where to go on from, or NULL to read everything */
    const char *floor;     /* the same before the lookback, and where a partial read stays */
    enum cursor_form form; /* of the floor */
    bool ambiguous;        /* some date reads two ways */
    uint64_t future;       /* a digest of the times that are yet to come, and of stray numbers */
    struct cursor_tops {
        uint64_t records;
        struct buf *top;     /* the highest value that is not in the future */
        struct buf *settled; /* the highest that is known to be older than the read */
        struct buf *future;  /* the highest that is */
    } of[CURSOR_FORMS];
    struct cursor_tops of_digits[CURSOR_MOST_DIGITS + 1]; /* the numbers, until the read ends */
};

/* Goes on from the call's position, for a read that begins at the time `began`, unless that was
 * taken at another address than the one with this digest. */
struct record_cursor record_cursor_start(struct arena *, const struct source_call *,
                                         uint64_t address, struct lookback, int64_t began);

/* A record is `settled` if no other that is read can have changed unseen before it was written. */
void record_cursor_see(struct record_cursor *, struct str record, bool settled);

/* The highest value so far in the form of `since`, which must be set. */
const char *record_cursor_latest(const struct record_cursor *);

/* Sets the unit's position, in the call's arena, after a read that has lasted for `span`. That of
 * a partial unit leads to the same records again. Fails if `lookback` does not suit the values. */
bool record_cursor_finish(struct record_cursor *, int64_t span, struct unit *, struct err *);
