/* A cursor of times that the database would sort as text, or as numbers of several units. SQL
 * leaves out only what is sure to be old, and the rest is compared here. */
#include "agent/source/database_resume.h"

#include <inttypes.h>
#include <stdlib.h>

#include "platform/base/map.h"

#define SECOND INT64_C(1000000)
#define HOUR (3600 * SECOND)
#define DAY (24 * HOUR)
#define JULIAN_1970 2440587.5
#define JULIAN_2000 2451544.5
#define JULIAN_2101 2488434.5
#define NONE INT64_MIN

struct scan {
    struct resume *resume;
    int64_t last_top, last_bound; /* the bound is INT64_MAX if no rows are remembered */
    int64_t top, bound, late;
    struct buf top_text;
    int64_t recent[2 * POSITION_ROWS]; /* above the bound */
    size_t count;
    struct map met; /* how many rows have had each instant that the last position knows */
};

/* SQLite's julianday(). Without a fraction it is more likely an id. */
static bool read_julian(const struct resume *resume, const char *value, struct cursor_time *moment)
{
    char *end;
    if (!resume->column->tagged || !strchr(value, '.'))
        return false;
    double day = strtod(value, &end);
    if (*end || !(day >= JULIAN_2000 && day < JULIAN_2101))
        return false;
    *moment = (struct cursor_time){.notation = NOTATION_UNIX,
                                   .microseconds = (int64_t)((day - JULIAN_1970) * (double)DAY)};
    return true;
}

static bool read_time(const struct resume *resume, const char *value, struct cursor_time *moment)
{
    return cursor_time_read(str_of(value), resume->conventions, moment) ||
           read_julian(resume, value, moment);
}

static bool read_instant(const struct resume *resume, const char *value, struct cursor_time *moment)
{
    return value && read_time(resume, value, moment) && !moment->date.ambiguous && !moment->skipped;
}

/* Whole seconds in a column of integers are the one form that an id is likely to pass for. */
bool database_resume_needs_instants(const struct resume *resume, const char *value)
{
    const struct db_column *column = resume->column;
    bool counts = resume->lookback.kind == LOOKBACK_COUNT;
    struct cursor_time moment;
    if ((column->kind != KIND_TEXT && !column->tagged) || (counts && resume->lookback.amount) ||
        !read_time(resume, value, &moment))
        return false;
    if (moment.notation == NOTATION_UNIX)
        return column->kind != KIND_TEXT && !counts && !resume->is_key &&
               (column->kind != KIND_INTEGER || moment.per_second != 1);
    return moment.notation == NOTATION_DATE && value[strspn(value, "0123456789")];
}

/* Leaves out a range that holds only times before `floor`, in the notation of the last top. An ISO
 * date sorts by its day, which an offset can put 16 hours off. Other forms have no such range. */
static void filter_coarsely(struct resume *resume, const struct cursor_time *top, int64_t floor)
{
    struct arena *arena = resume->arena;
    const char *text = resume->last.top, **params = resume->params;
    bool number = top->notation == NOTATION_UNIX && resume->column->kind != KIND_TEXT;
    resume->filter = NULL;
    if (floor < 0)
        return;
    if (number && top->per_second) {
        params[0] = arena_printf(arena, "%" PRId64, floor / SECOND * top->per_second);
        params[1] = arena_printf(arena, "%" PRId64, 1000000000 * top->per_second);
    } else if (number) {
        params[0] = arena_printf(arena, "%f", (double)(floor - SECOND) / (double)DAY + JULIAN_1970);
        params[1] = arena_printf(arena, "%f", JULIAN_2000);
    } else if (strspn(text, "0123456789") == 4 && text[4] == '-') {
        params[0] = clock_format(arena, (floor - 16 * HOUR) / 1000, "%Y-%m-%d");
        params[1] = "2000-01-01";
    } else {
        return;
    }
    resume->filter = arena_printf(arena, "(%s >= %s OR %s < %s OR %s IS NULL)", resume->name,
                                  database_resume_bind(resume, 1), resume->name,
                                  database_resume_bind(resume, 2), resume->name);
}

static int latest_first(const void *a, const void *b)
{
    const int64_t *x = a, *y = b;
    return (*x < *y) - (*x > *y);
}

/* Keeps as many of the recent rows as the next position can remember. */
static void remember(struct scan *scan, struct arena *arena, struct position *next)
{
    struct position_row row = {0};
    qsort(scan->recent, scan->count, sizeof *scan->recent, latest_first);
    for (size_t i = 0; i < scan->count; i++) {
        const int64_t at = scan->recent[i];
        row =
            (struct position_row){(uint64_t)at, i && at == scan->recent[i - 1] ? row.ties + 1 : 0};
        if (!database_position_remember(arena, next, row)) {
            scan->bound = at;
            scan->count = next->seen.len;
        }
    }
}

static bool is_new(struct scan *scan, int64_t at)
{
    size_t met = map_get(&scan->met, (size_t)at, STR(""));
    const struct position_row row = {(uint64_t)at, met == MAP_NONE ? 0 : met};
    if (!database_position_has_seen(&scan->resume->last, row))
        return true;
    map_put(scan->resume->arena, &scan->met, (size_t)at, STR(""), row.ties + 1);
    return false;
}

static bool take_value(void *context, const struct str *cells, struct err *err)
{
    struct scan *scan = context;
    struct resume *resume = scan->resume;
    const char *value = database_resume_value(resume, cells[0]);
    struct cursor_time moment;
    if (!read_instant(resume, value, &moment))
        return true;
    const int64_t at = moment.microseconds;
    resume->fallen &= at < scan->last_top;
    if (at > scan->last_bound && at < scan->late && is_new(scan, at))
        scan->late = at;
    if (at / 1000 > resume->began)
        return true;
    if (at > scan->top || (at == scan->top && strcmp(value, buf_text(&scan->top_text)) > 0)) {
        scan->top = at;
        scan->top_text.len = 0;
        buf_add(&scan->top_text, str_of(value));
    }
    if (at > scan->bound)
        scan->recent[scan->count++] = at;
    if (scan->count == COUNT(scan->recent)) {
        SCOPED(arena_free) struct arena arena = {0};
        remember(scan, &arena, &(struct position){0});
    }
    return err_none(err);
}

static void conclude(struct scan *scan, struct position *next)
{
    struct arena *arena = scan->resume->arena;
    remember(scan, arena, next);
    next->by_instant = true;
    next->top = scan->top == NONE ? NULL : arena_text(arena, buf_str(&scan->top_text));
    next->bound = scan->bound == NONE ? NULL : arena_printf(arena, "%" PRId64, scan->bound);
}

bool database_resume_by_instant(struct resume *resume, struct err *err)
{
    const struct position *last = &resume->last;
    struct scan scan = {.resume = resume,
                        .last_top = INT64_MAX,
                        .last_bound = INT64_MAX,
                        .top = NONE,
                        .bound = NONE,
                        .late = NONE};
    struct cursor_time top = {0};
    bool goes_on = read_instant(resume, last->top, &top);
    resume->filter = NULL;
    if (goes_on) {
        int64_t reach = cursor_reach(&top, resume->lookback, resume->conventions);
        scan.last_top = top.microseconds;
        scan.late = reach < INT32_MAX ? top.microseconds - reach * SECOND : NONE;
    }
    if (goes_on && last->by_instant) {
        scan.bound = scan.last_bound = last->bound ? strtoll(last->bound, NULL, 10) : NONE;
        filter_coarsely(resume, &top, scan.late < scan.bound ? scan.late : scan.bound);
    }
    const char *select =
        arena_printf(resume->arena, "SELECT %s FROM %s", resume->column->select, resume->from);
    struct db_query query = database_resume_query(resume, select, take_value, &scan);
    resume->fallen = goes_on;
    bool ok = resume->db->query(resume->db, &query, err);
    conclude(&scan, &resume->next);
    buf_free(&scan.top_text);
    resume->resumed = goes_on && !resume->fallen;
    resume->floor = resume->resumed ? scan.late : NONE;
    filter_coarsely(resume, &top, resume->floor);
    return ok;
}

/* A date without a time of day may have been written at any hour of it. */
bool database_resume_is_past(const struct resume *resume, struct str cell)
{
    struct cursor_time moment;
    if (!read_instant(resume, database_resume_value(resume, cell), &moment))
        return false;
    bool whole_day = moment.notation == NOTATION_DATE && !moment.date.timed;
    return moment.microseconds + (whole_day ? DAY - 1 : 0) < resume->floor;
}
