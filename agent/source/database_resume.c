#include "agent/source/database_resume.h"

#include "platform/base/text.h"

const char *database_resume_bind(const struct resume *resume, int number)
{
    char *bind = arena_text(resume->arena, str_of(resume->column->bind));
    for (char *at = strstr(bind, "$1"); at; at = strstr(at + 1, "$1"))
        at[1] = (char)('0' + number);
    return bind;
}

const char *database_resume_value(const struct resume *resume, struct str cell)
{
    bool whole = cell.at && strlen(cell.at) == cell.len && text_valid_len(cell) == cell.len;
    return whole ? cell.at + resume->column->tagged : NULL;
}

struct db_query database_resume_query(const struct resume *resume, const char *select,
                                      db_row_fn *row, void *context)
{
    struct db_query query = {
        .sql = select, .params = resume->params, .row = row, .context = context};
    if (resume->filter) {
        query.sql = arena_printf(resume->arena, "%s WHERE %s", select, resume->filter);
        query.param_count = resume->params[1] ? 2 : 1;
    }
    return query;
}

/* This reads no row, so a refusal is of the column's type and not of the user's query. */
static bool check_order(const struct resume *resume, struct err *err)
{
    const char *sql = arena_printf(resume->arena, "SELECT %s FROM %s WHERE 1 = 0 ORDER BY %s",
                                   resume->name, resume->from, resume->name);
    if (db_run(resume->db, sql, err))
        return true;
    if (!db_is_refusal(err))
        return false;
    err_set(err, ERR_OPERATOR, "cursor.type",
            "column %s cannot be the `cursor`, because its values cannot be sorted",
            resume->column->name);
    return err_hint(err, "Choose a time, a number or a text that grows, or remove `cursor`.");
}

/* The server knows below which version every transaction has ended, so nothing comes late. */
static bool by_version(struct resume *resume, struct err *err)
{
    const char *name = resume->name, *last = resume->last.top, *bind = resume->column->bind;
    const char *sql =
        arena_printf(resume->arena, "SELECT %s FROM (SELECT MIN_ACTIVE_ROWVERSION() AS %s) q",
                     resume->column->select, name);
    if (resume->lookback.amount)
        return cursor_refuse_lookback(resume->column->name, resume->lookback, err);
    if (!db_ask(resume->db, resume->arena, (struct db_query){sql}, &resume->next.top, 1, err))
        return false;
    resume->resumed = last && strcmp(resume->next.top, last) >= 0;
    resume->params[0] = last;
    if (resume->resumed)
        resume->filter =
            arena_printf(resume->arena, "(%s >= %s OR %s IS NULL) AND %s < MIN_ACTIVE_ROWVERSION()",
                         name, bind, name, name);
    return true;
}

static bool survey(struct resume *resume, struct err *err)
{
    bool counts = resume->lookback.kind == LOOKBACK_COUNT && resume->lookback.amount;
    const struct position blank = {.layout = resume->next.layout, .terms = resume->next.terms};
    resume->next = blank;
    if (!resume->last.by_instant || counts) {
        if (!database_resume_by_order(resume, err))
            return false;
        if (!resume->next.by_instant)
            return true;
        resume->next = blank;
    }
    return database_resume_by_instant(resume, err);
}

bool database_resume_plan(struct resume *resume, const char *position, struct err *err)
{
    resume->name = db_quote_for(resume->db, resume->arena, resume->column->name);
    resume->last =
        database_position_read(resume->arena, position, resume->next.layout, resume->next.terms);
    if (resume->column->kind == KIND_VERSION)
        return by_version(resume, err);
    if (!resume->last.top && !check_order(resume, err))
        return false;
    if (!resume->column->bind)
        return true;
    if (!survey(resume, err))
        return false;
    if (!resume->last.top || !resume->fallen)
        return true;
    resume->last = (struct position){0};
    return survey(resume, err);
}

/* The value as the database is sure to read it right, or NULL. Of a date it knows neither the
 * resource's `dateOrder` nor its zone, and a time that it keeps as text may sort in any way. */
static const char *bound_for(const struct resume *resume, const char *value)
{
    const struct conventions *conventions = resume->conventions;
    const enum db_kind kind = resume->column->kind;
    struct cursor_time top, given;
    if (resume->next.by_instant)
        return NULL;
    if (!cursor_time_read(str_of(resume->last.top), conventions, &top))
        return cursor_is_time(value, conventions) ? NULL : value;
    if (!cursor_time_read(str_of(value), conventions, &given) || given.notation != top.notation ||
        given.per_second != top.per_second)
        return NULL;
    if (given.notation != NOTATION_DATE)
        return value;
    if ((kind != KIND_DATE && kind != KIND_TIME) || strspn(value, "0123456789") != 4 ||
        value[4] != '-')
        return NULL;
    return text_equal(conventions->zone, "UTC")
               ? value
               : cursor_back(resume->arena, value, (struct lookback){LOOKBACK_SPAN, CLOCK_DAY},
                             conventions);
}

bool database_resume_from(struct resume *resume, const char *value, struct err *err)
{
    const char *top = resume->last.top;
    if (top && cursor_is_measure(top, resume->conventions) &&
        !cursor_is_measure(value, resume->conventions)) {
        err_set(err, ERR_OPERATOR, "usage.from", "`%s` is no value of the cursor %s", value,
                resume->column->name);
        return err_hint(err, "Write it as the column has it, such as %s.", top);
    }
    resume->params[0] = resume->resumed ? bound_for(resume, value) : NULL;
    resume->params[1] = NULL;
    resume->resumed = resume->params[0];
    resume->filter = resume->resumed
                         ? arena_printf(resume->arena, "(%s >= %s OR %s IS NULL)", resume->name,
                                        resume->column->bind, resume->name)
                         : NULL;
    return true;
}
