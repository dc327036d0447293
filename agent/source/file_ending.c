#include "agent/source/file_ending.h"

#include <inttypes.h>
#include <stdlib.h>

#include "platform/log.h"

/* After an export without a line end, this many in a row must have one before it is expected. */
enum { HABIT = 3 };

/* Stored as text: "0 9f86d081884c7d65". */
struct memo {
    long wanted; /* exports that must yet end with a line end */
    uint64_t last_record;
};

static struct memo memo_of(const char *text)
{
    if (!text)
        return (struct memo){1};
    char *rest;
    long wanted = strtol(text, &rest, 10);
    return (struct memo){wanted, strtoull(rest, NULL, 16)};
}

/* An export of no rows still has its header. One that was only begun does not. */
static bool check_empty(const struct config_resource *resource, const char *path, struct err *err)
{
    if (!resource->detect_deletes && resource->mode != SYNC_OVERWRITE)
        return true;
    err_set(err, ERR_DATA, "read.incomplete",
            "%s is empty, without even a header, so it cannot show which rows are gone", path);
    return err_hint(err, "Nothing was loaded. Export it again, with its header even if it has no "
                         "rows.");
}

bool file_check_ending(const struct source_call *call, struct unit *unit, const char *path,
                       const struct reading *reading, struct err *err)
{
    if (reading->ending == ENDING_BEFORE_HEADER)
        return check_empty(call->resource, path, err);
    if (reading->ending == ENDING_UNKNOWN || call->resource->ignored_warnings[WARNING_FILE_CUT])
        return true;
    struct memo before = memo_of(call->memo);
    struct memo now = {before.wanted - (before.wanted > 0), reading->last_record};
    if (reading->ending == ENDING_IN_CELL && !before.wanted) {
        /* An editor that drops the line end leaves the last record as it was. */
        if (now.last_record == before.last_record)
            return true;
        log_note("%s lacks its last line end", path);
        warning_add(call->arena, &unit->warnings, WARNING_FILE_CUT, 1, NULL);
        unit->partial = true;
        return true;
    }
    if (reading->ending == ENDING_IN_CELL || memo_of(unit->memo).wanted == HABIT)
        now.wanted = HABIT;
    unit->memo = arena_printf(call->arena, "%ld %" PRIx64, now.wanted, now.last_record);
    return true;
}
