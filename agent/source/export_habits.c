#include "agent/source/export_habits.h"

#include <inttypes.h>

#include "platform/base/log.h"

enum { HABIT = 3 }; /* exports in a row */

#define AT(member) offsetof(struct export_habits, member)

static const struct json_layout layout[] = {
    {"totals", JSON_FLAG, AT(csv.totals)},
    {"leftOut", JSON_SMALL, AT(csv.left_out)},
    {"recordlike", JSON_SMALL, AT(csv.recordlike)},
    {"ended", JSON_SMALL, AT(ended)},
    {"unended", JSON_SMALL, AT(unended)},
    {"lastRecord", JSON_HASH, AT(last_record)},
    {0},
};

struct export_habits export_habits_load(const struct source_call *call)
{
    struct export_habits habits = {.ended = HABIT - 1}; /* the first export sets the habit */
    source_memo_read(call, layout, &habits);
    return habits;
}

struct reading export_habits_apply(const struct source_call *call, const char *origin,
                                   const struct export_habits *habits)
{
    struct reading reading = *(const struct reading *)call->resource->options;
    reading.habits = habits->csv;
    reading.arena = call->arena;
    reading.origin = origin;
    reading.nulls = call->resource->nulls;
    reading.scratch = source_scratch(call);
    reading.filtered = steps_have(&call->resource->transform, STEP_FILTER);
    return reading;
}

static void warn_of(const struct source_call *call, struct unit *unit, enum warning_code code,
                    const struct cell_tally *tally)
{
    warning_add(call->arena, &unit->warnings, code, tally->cells, NULL);
    list_each (field, &tally->fields)
        warning_add(call->arena, &unit->warnings, code, 0, *field);
}

const char *export_habits_learn(const struct source_call *call, const struct reading *reading,
                                struct export_habits *habits, struct unit *unit)
{
    const char *origin = reading->origin;
    warn_of(call, unit, WARNING_CELLS_ERRORS, &reading->errors);
    warn_of(call, unit, WARNING_CELLS_CUT, &reading->cut);
    if (reading->header_guessed)
        log_note("%s: took line %" PRIu64 " as the header. If it is not, set `headerRow`.", origin,
                 reading->header_found);
    if (reading->units_line)
        log_note("%s: left out the units on line %" PRIu64
                 ". If that is a record, set `skipRows: 0`.",
                 origin, reading->units_line);
    if (reading->totals_line)
        log_note("%s: left out the totals on line %" PRIu64 ". If that is a record, set "
                 "`footerRows: 0`.",
                 origin, reading->totals_line);
    habits->csv = reading->habits;
    return source_memo_of(call, layout, habits);
}

/* An export of no rows still has its header. One that was only begun does not. */
static bool check_empty(const struct config_resource *resource, struct err *err)
{
    if (!config_deletes(resource))
        return true;
    err_set(err, ERR_DATA, "read.incomplete",
            "it is empty, without even a header, so it cannot show which rows are gone");
    return err_hint(err, "Nothing was loaded. Export it again, with its header even if it has no "
                         "rows.");
}

bool export_habits_check_ending(const struct source_call *call, const struct reading *reading,
                                struct export_habits *habits, struct unit *unit, struct err *err)
{
    if (reading->ending == ENDING_EMPTY)
        return check_empty(call->resource, err);
    bool same_record = reading->last_record == habits->last_record;
    habits->last_record = reading->last_record;
    if (reading->ending == ENDING_WHOLE) {
        habits->ended += habits->ended < HABIT;
        habits->unended = 0;
    } else if (reading->ending == ENDING_IN_CELL) {
        /* An editor that drops the line end leaves the last record as it was. */
        bool edited = same_record && !habits->unended;
        habits->unended += !same_record;
        if (edited || habits->ended < HABIT || habits->unended == HABIT ||
            call->resource->ignored_warnings[WARNING_FILE_CUT]) {
            habits->ended = habits->unended = 0;
            return true;
        }
        log_note("%s lacks its last line end", reading->origin);
        warning_add(call->arena, &unit->warnings, WARNING_FILE_CUT, 1, NULL);
        unit->partial = true;
    }
    return true;
}
