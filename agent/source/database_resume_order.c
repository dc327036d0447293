/* A cursor that the database sorts. An index on it makes every statement here short. */
#include "agent/source/database_resume.h"

#include "platform/base/hash.h"
#include "platform/crypto/crypto.h"

/* One pass down the values above the bound. */
struct scan {
    struct resume *resume;
    bool watches;     /* the last position's rows tell which are new */
    const char *peak; /* the highest value that could be a top if it were not in the future */
    bool unsuited, full;
    bool unordered; /* a later value may sort anywhere */
    bool lost;      /* a row is new, and cannot be asked for */
    uint64_t rows, ties;
    struct buf *value, *late; /* the last, and the lowest that is new; each with its NUL */
};

static void keep(struct buf *buf, const char *value)
{
    buf->len = 0;
    buf_add(buf, (struct str){value, strlen(value) + 1});
}

/* `more` are further items to select. A `limit` of 0 is none. */
static const char *sorted(const struct resume *resume, const char *more, const char *condition,
                          const char *direction, int limit)
{
    struct arena *arena = resume->arena;
    const struct db_column *column = resume->column;
    bool top = resume->db->limits_by_top;
    return arena_printf(arena, "SELECT %s%s AS siphon_value%s FROM %s WHERE %s %s ORDER BY %s %s%s",
                        limit && top ? arena_printf(arena, "TOP (%d) ", limit) : "", column->select,
                        more, resume->from, resume->name, condition,
                        column->order ? column->order : resume->name, direction,
                        limit && !top ? arena_printf(arena, " LIMIT %d", limit) : "");
}

static const char *compared(const struct resume *resume, const char *sign, const char *value)
{
    return value ? arena_printf(resume->arena, "%s %s", sign, resume->column->bind) : "IS NOT NULL";
}

/* Deep enough for the scan to remember the same rows as one that went on from a position. */
enum { DESCENT_ROWS = 2 * POSITION_ROWS + 2 };

struct descent {
    const struct resume *resume;
    size_t rows, ties; /* all, and those of the highest value */
    const char *highest, *lowest;
};

static bool note_ends(void *context, const struct str *cells, struct err *err)
{
    struct descent *descent = context;
    const char *value = database_resume_value(descent->resume, cells[0]);
    descent->rows++;
    if (!value)
        return true;
    descent->lowest = arena_text(descent->resume->arena, str_of(value));
    if (!descent->highest)
        descent->highest = descent->lowest;
    descent->ties += text_equal(value, descent->highest);
    return err_none(err);
}

static bool descend(const struct resume *resume, const char *below, struct descent *descent,
                    struct err *err)
{
    const char *sql = sorted(resume, "", compared(resume, "<", below), "DESC", DESCENT_ROWS);
    *descent = (struct descent){.resume = resume};
    return db_each(resume->db, (struct db_query){sql, &below, 1}, note_ends, descent, err);
}

static bool find_bound(struct resume *resume, struct err *err)
{
    struct descent descent;
    if (!descend(resume, NULL, &descent, err) ||
        (descent.ties > POSITION_ROWS && !descend(resume, descent.highest, &descent, err)))
        return false;
    resume->next.bound = descent.rows == DESCENT_ROWS ? descent.lowest : NULL;
    return true;
}

/* A whole number that is the key is an id, even if it has grown past today's Unix time. */
static const char *capped(struct arena *arena, const struct resume *resume, const char *value)
{
    struct lookback lookback =
        resume->is_key ? (struct lookback){LOOKBACK_COUNT} : resume->lookback;
    return cursor_capped(arena, value, resume->began, lookback, resume->conventions);
}

/* Infinity, text among SQLite's numbers and a future time are above rows that are yet to come. */
static void try_as_top(struct scan *scan, const char *value)
{
    struct resume *resume = scan->resume;
    SCOPED(arena_free) struct arena arena = {0};
    if (resume->column->kind != KIND_TEXT && !cursor_is_measure(value, resume->conventions))
        return;
    if (!cursor_suits(value, resume->lookback, resume->conventions))
        scan->unsuited = true;
    else if (capped(&arena, resume, value) == value)
        resume->next.top = arena_text(resume->arena, str_of(value));
    else if (!scan->peak)
        scan->peak = arena_text(resume->arena, str_of(value));
}

static bool take_value(void *context, const struct str *cells, struct err *err)
{
    enum { VALUE, REACHES_TOP, WITHIN_LOOKBACK };
    struct scan *scan = context;
    struct resume *resume = scan->resume;
    const char *value = database_resume_value(resume, cells[VALUE]);
    bool left_out = scan->watches && text_equal(cells[WITHIN_LOOKBACK].at, "0");
    if (!scan->rows++ && resume->last.top)
        resume->fallen = text_equal(cells[REACHES_TOP].at, "0");
    scan->lost |= !value && left_out;
    if (!value)
        return true;
    scan->ties = text_equal(value, scan->value->at) ? scan->ties + 1 : 0;
    if (!scan->ties) {
        keep(scan->value, value);
        resume->next.by_instant |= database_resume_needs_instants(resume, value);
        scan->unordered |=
            cursor_is_uuid(str_of(value)) && !cursor_is_time(value, resume->conventions);
    }
    const struct position_row row = {hash_bytes(str_of(value), 0), scan->ties};
    if (left_out && !database_position_has_seen(&resume->last, row))
        keep(scan->late, value);
    if (!resume->next.top && !scan->ties)
        try_as_top(scan, value);
    if (!resume->next.top || scan->full || text_equal(value, resume->next.top))
        return true;
    scan->full = !database_position_remember(resume->arena, &resume->next, row);
    if (scan->full)
        resume->next.bound = arena_text(resume->arena, str_of(value));
    return err_none(err);
}

static const char *reaches(const struct resume *resume, int number)
{
    return arena_printf(resume->arena, ", CASE WHEN %s >= %s THEN 1 ELSE 0 END AS siphon_%d",
                        resume->name, database_resume_bind(resume, number), number);
}

/* A text that ends in a number, such as INV-999. */
struct numbering {
    const struct resume *resume;
    struct str prefix;
    size_t digits;
    bool outgrown;
};

static bool note_longer(void *context, const struct str *cells, struct err *err)
{
    struct numbering *numbering = context;
    struct str rest = str_of(database_resume_value(numbering->resume, cells[0]));
    numbering->outgrown |= str_skip(&rest, numbering->prefix) && rest.len > numbering->digits &&
                           strspn(rest.at, "0123456789") == rest.len;
    return err_none(err);
}

/* As text, 1000 sorts far below 999, so once a number has gained a digit the top no longer is the
 * latest. Such numbers are looked for where they begin, which an index makes a short look. */
static bool check_numbering(struct resume *resume, bool *unordered, struct err *err)
{
    const struct db_column *column = resume->column;
    const char *top = resume->next.top;
    bool takes_any_text = column->tagged || text_equal(column->bind, "$1") ||
                          text_equal(column->bind, "@siphon$1") ||
                          strcasestr(column->bind, "char") || strcasestr(column->bind, "text");
    if (!top || column->kind != KIND_TEXT || !takes_any_text)
        return true;
    struct numbering numbering = {.resume = resume, .prefix = str_of(top)};
    for (; numbering.prefix.len && char_is_digit(top[numbering.prefix.len - 1]); numbering.digits++)
        numbering.prefix.len--;
    if (!numbering.digits)
        return true;
    const char *first = arena_printf(resume->arena, "%.*s1%0*d", (int)numbering.prefix.len, top,
                                     (int)numbering.digits, 0);
    const char *sql = sorted(resume, "", compared(resume, ">=", first), "ASC", POSITION_ROWS);
    if (!db_each(resume->db, (struct db_query){sql, &first, 1}, note_longer, &numbering, err))
        return false;
    *unordered |= numbering.outgrown;
    return true;
}

bool database_resume_by_order(struct resume *resume, struct err *err)
{
    struct arena *arena = resume->arena;
    struct position *last = &resume->last, *next = &resume->next;
    const char *floor =
        last->top ? cursor_back(arena, last->top, resume->lookback, resume->conventions) : NULL;
    struct scan scan = {.resume = resume,
                        .value = crypto_buffer(arena),
                        .late = crypto_buffer(arena),
                        .watches = floor && last->remembers && !last->by_instant};
    if (scan.watches)
        next->bound = last->bound;
    else if (!find_bound(resume, err))
        return false;
    const char *params[] = {next->bound, last->top, floor};
    const char *more = arena_printf(arena, "%s%s", last->top ? reaches(resume, 2) : "",
                                    floor ? reaches(resume, 3) : "");
    const char *sql = sorted(resume, more, compared(resume, ">", next->bound), "DESC", 0);
    resume->fallen = true;
    if (!db_each(resume->db, (struct db_query){sql, params, COUNT(params)}, take_value, &scan, err))
        return false;
    if (next->by_instant)
        return true;
    if (!next->top && scan.peak)
        next->top = capped(arena, resume, scan.peak);
    if (!next->top && !scan.peak && scan.unsuited)
        return cursor_refuse_lookback(resume->column->name, resume->lookback, err);
    if (!check_numbering(resume, &scan.unordered, err))
        return false;
    if (scan.unordered)
        next->top = NULL;
    resume->resumed = floor && !resume->fallen && !scan.unordered && !scan.lost;
    if (resume->resumed) {
        resume->params[0] = scan.late->len ? arena_text(arena, str_of(scan.late->at)) : floor;
        resume->filter = arena_printf(arena, "(%s >= %s OR %s IS NULL)", resume->name,
                                      resume->column->bind, resume->name);
    }
    return true;
}
