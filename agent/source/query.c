#include "agent/source/query.h"

#include <inttypes.h>

#include "agent/shape/catalog.h"
#include "agent/source/rows.h"
#include "platform/clock.h"

struct reader {
    const struct source_call *call;
    struct db *db;
    const char *from;
    db_column_list columns;
    const struct shape *catalog;
    const char *where, *floor; /* the filter, and its parameter */
};

/* Dots part a name, except inside "" or []. */
static void read_table(struct loader *loader, const struct option *option, const struct node *node,
                       void *to)
{
    if (!option_is_text(loader, option->key, node))
        return;
    for (const char *at = node->text; at;) {
        const char *close =
            *at == '"' || *at == '[' ? strchr(at + 1, *at == '[' ? ']' : '"') : NULL;
        const char *end = strchrnul(close ? close : at, '.');
        struct str part = close && close + 1 == end ? (struct str){at + 1, (size_t)(close - at) - 1}
                                                    : (struct str){at, (size_t)(end - at)};
        texts_add(loader->arena, to, arena_text(loader->arena, part));
        at = *end ? end + 1 : NULL;
    }
    if (((text_list *)to)->len > 2 || texts_have(to, ""))
        node_problem(loader, node, "`table` must be a name such as orders or sales.orders");
}

#define AT(member) offsetof(struct query_options, member)

const struct option query_options[] = {
    {"table", read_table, AT(table), .flags = OPTION_REREAD},
    {"query", option_text, AT(query), .flags = OPTION_REREAD},
    {"lookback", option_lookback, AT(lookback)},
    {0},
};

void query_check(struct loader *loader, const struct node *node,
                 const struct config_resource *resource)
{
    if (!node_get(node, "table") == !node_get(node, "query"))
        node_problem(loader, node, "`%s` needs either `table` or `query`", resource->resource_key);
    if (node_get(node, "lookback") && !resource->cursor)
        node_problem(loader, node_get(node, "lookback"), "`lookback` needs a `cursor`");
}

/* The line break ends a comment on the query's last line. */
static const char *from_of(struct arena *arena, const struct query_options *options)
{
    text_list quoted = {0};
    list_each (part, &options->table)
        texts_add(arena, &quoted, db_quote(arena, *part));
    if (quoted.len)
        return texts_join(arena, &quoted, ".");
    struct str query = str_trim(str_of(options->query));
    (void)str_chop(&query, STR(";"));
    return arena_printf(arena, "(%.*s\n) q", (int)query.len, query.at);
}

static const struct db_column *find_cursor(const struct reader *reader)
{
    list_each (name, &reader->call->cursor) {
        const struct field *field = shape_match(reader->catalog, *name);
        if (field)
            return &reader->columns.at[field - reader->catalog->fields.at];
    }
    return NULL;
}

/* It is taken before the rows, so that one which arrives in between is read again and not missed.
 * `fallen` says whether it is below `last`. */
static bool find_top(const struct reader *reader, const struct db_column *cursor, const char *last,
                     const char **top, bool *fallen, struct err *err)
{
    struct arena *arena = reader->call->arena;
    const char *name = db_quote(arena, cursor->name), *cells[2];
    const char *highest =
        cursor->kind == KIND_VERSION
            ? arena_printf(arena, "MIN_ACTIVE_ROWVERSION() AS %s", name)
            : arena_printf(arena, "max(%s) AS %s FROM %s", name, name, reader->from);
    const char *below =
        last ? arena_printf(arena, "CASE WHEN %s >= %s THEN 0 ELSE 1 END", name, cursor->bind)
             : "0";
    const char *sql =
        arena_printf(arena, "SELECT %s, %s FROM (SELECT %s) q", cursor->select, below, highest);
    if (!db_ask(reader->db, arena, (struct db_query){sql, &last, last != NULL}, cells, 2, err))
        return false;
    *top = cells[0] ? cells[0] + cursor->tagged : NULL;
    *fallen = !text_equal(cells[1], "0");

    /* Infinity, or text among SQLite's numbers, is above every row that is yet to come. */
    const struct conventions *conventions = &reader->call->resource->conventions;
    const struct query_options *options = reader->call->resource->options;
    bool lettered = cursor->kind == KIND_TEXT || cursor->kind == KIND_VERSION;
    *top = *top && (lettered || cursor_is_measure(*top, conventions))
               ? cursor_capped(arena, *top, clock_now(), options->lookback, conventions)
               : NULL;
    return true;
}

static bool refuse_lookback(const struct db_column *cursor, struct lookback lookback,
                            struct err *err)
{
    bool count = lookback.kind == LOOKBACK_COUNT;
    err_set(err, ERR_OPERATOR, "cursor.lookback",
            "`lookback` is a %s, but column %s does not hold %s", count ? "count" : "duration",
            cursor->name, count ? "whole numbers" : "times");
    return err_hint(err, "Give a duration such as 5m for times, or a count for whole numbers.");
}

/* A position holds only for the columns that it was taken with: a new column may have been filled
 * in old rows, and a rename is best told from all of them. It also lapses when the cursor falls,
 * as it does when the table is refilled. */
static bool follow_cursor(struct reader *reader, const struct db_column *cursor, struct unit *unit,
                          struct err *err)
{
    const struct source_call *call = reader->call;
    const struct lookback lookback =
        ((const struct query_options *)call->resource->options)->lookback;
    const char *layout =
        arena_printf(call->arena, "%016" PRIx64 " ", catalog_digest(reader->catalog));
    struct str position = str_of(call->position);
    const char *last = str_skip(&position, str_of(layout)) ? position.at : NULL, *top;
    bool fallen;
    if (!find_top(reader, cursor, last, &top, &fallen, err))
        return false;
    if (top && !cursor_suits(top, lookback, &call->resource->conventions))
        return refuse_lookback(cursor, lookback, err);
    unit->position = top ? arena_printf(call->arena, "%s%s", layout, top) : NULL;
    reader->floor = last && !fallen
                        ? cursor_back(call->arena, last, lookback, &call->resource->conventions)
                        : NULL;
    if (!reader->floor)
        return true;
    const char *name = db_quote(call->arena, cursor->name);
    unit->resumed = true;
    reader->where =
        arena_printf(call->arena, " WHERE (%s >= %s OR %s IS NULL)%s", name, cursor->bind, name,
                     cursor->kind == KIND_VERSION
                         ? arena_printf(call->arena, " AND %s < MIN_ACTIVE_ROWVERSION()", name)
                         : "");
    return true;
}

static bool read_rows(struct reader *reader, struct unit *unit, struct err *err)
{
    struct arena *arena = reader->call->arena;
    const struct sink *sink = reader->call->sink;
    if (!reader->db->describe(reader->db, arena, reader->from, &reader->columns, err))
        return false;
    reader->catalog = rows_catalog(arena, &reader->columns);
    const struct db_column *cursor = find_cursor(reader); /* if it is lost, the gate will say so */
    if (!sink->catalog(sink->context, reader->catalog, err) ||
        (cursor && !follow_cursor(reader, cursor, unit, err)))
        return false;
    text_list selected = {0};
    list_each (column, &reader->columns)
        texts_add(arena, &selected, column->select);
    struct db_query query = {
        arena_printf(arena, "SELECT %s FROM %s%s", texts_join(arena, &selected, ", "), reader->from,
                     reader->where),
        &reader->floor, reader->floor != NULL, rows_take, rows_open(arena, &reader->columns, sink)};
    return reader->db->query(reader->db, &query, err);
}

static void advise_grant(const struct reader *reader, const char *user, struct err *err)
{
    struct arena *arena = reader->call->arena;
    const text_list *table =
        &((const struct query_options *)reader->call->resource->options)->table;
    user = db_quote(arena, user);
    if (!table->len)
        err_set_hint(
            err,
            "Have an administrator run, for each table of the query: GRANT SELECT ON <table> TO %s",
            user);
    else if (table->len > 1 && strstr(err->message, "for schema"))
        err_set_hint(
            err,
            "Have an administrator run: GRANT USAGE ON SCHEMA %s TO %s; GRANT SELECT ON %s TO %s",
            db_quote(arena, table->at[0]), user, reader->from, user);
    else
        err_set_hint(err, "Have an administrator run: GRANT SELECT ON %s TO %s", reader->from,
                     user);
}

bool query_read(const struct source_call *call, struct unit *unit, struct err *err)
{
    SCOPED(arena_free) struct arena connection = {0};
    const struct query_options *options = call->resource->options;
    const char *origin =
        options->query
            ? "the query"
            : arena_printf(call->arena, "table %s", texts_join(call->arena, &options->table, "."));
    struct reader reader = {
        call, source_of(call->resource)->connect(&connection, call->resource, call->store, err),
        from_of(call->arena, options), .where = ""};
    const char *user = NULL;
    if (!reader.db || !reader.db->begin_reading(reader.db, err) ||
        (source_of(call->resource) != &sqlite_source &&
         !db_ask(reader.db, &connection, (struct db_query){"SELECT CURRENT_USER"}, &user, 1, err)))
        return false;
    if (call->sink->part(call->sink->context, origin, err) && read_rows(&reader, unit, err))
        return true;
    if (user && strstr(err->code, ".permission"))
        advise_grant(&reader, user, err);
    err_locate(err, "%s", origin);
    return false;
}
