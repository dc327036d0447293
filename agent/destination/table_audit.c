/* Counts the rows that a warning is about. */
#include <stdlib.h>

#include "agent/destination/table.h"
#include "agent/record/json_parse.h"
#include "platform/base/map.h"

struct search {
    struct arena *arena;
    struct json_parser *json;
    text_list names;
    struct map places; /* of each name among the cells */
    warning_list *found;
};

/* An error beside a value is of one that was altered, or has been filled in by hand since. */
static bool see_row(void *context, const struct str *cells, struct err *err)
{
    struct search *search = context;
    struct value errors;
    uint64_t uncounted = 1;
    if (json_parser_run(search->json, cells[0], &errors) || errors.kind != VALUE_OBJECT) {
        warning_add(search->arena, search->found, WARNING_VALUES_UNFIT, 1, NULL);
        return true;
    }
    while (errors.bytes.len) {
        size_t place = map_get(&search->places, 0, member_take(&errors.bytes).name);
        if (place == MAP_NONE || !str_equal(cells[place + 1], STR("1")))
            continue;
        warning_add(search->arena, search->found, WARNING_VALUES_UNFIT, uncounted,
                    search->names.at[place]);
        uncounted = 0;
    }
    return err_none(err);
}

bool table_find_unfit(struct destination *destination, const column_list *columns,
                      warning_list *found, struct err *err)
{
    struct table *table = (struct table *)destination;
    struct arena *arena = table->arena;
    struct search search = {.arena = arena, .json = json_parser_open(arena), .found = found};
    text_list tests = {0};
    list_each (column, columns) {
        if (!table_column(table, column->name))
            continue;
        map_put(arena, &search.places, 0, str_of(column->name), tests.len);
        texts_add(arena, &search.names, column->name);
        texts_add(arena, &tests,
                  sql_fill(arena, "CASE WHEN t.@ IS NULL THEN 1 ELSE 0 END",
                           db_quote(arena, column->name)));
    }
    const char *sql =
        arena_printf(arena,
                     "SELECT t._siphon_errors, %s FROM %s t "
                     "WHERE %s AND t._siphon_errors IS NOT NULL AND t._siphon_deleted_at IS NULL",
                     texts_join(arena, &tests, ", "), table->name, table->mine);
    if (table->resource->mode == SYNC_APPEND)
        sql = arena_printf(arena, "%s AND NOT %s", sql, table_has_newer(table));
    return !tests.len || table_stream(table, NULL, sql, see_row, &search, err);
}

bool table_count_older(struct destination *destination, int64_t time, const text_list *columns,
                       uint64_t *count, struct err *err)
{
    struct table *table = (struct table *)destination;
    struct arena *arena = table->arena;
    text_list tests = {0};
    const char *found;
    list_each (name, columns)
        texts_add(arena, &tests, sql_fill(arena, "t.@ IS NULL", db_quote(arena, *name)));
    bool ok = table_ask(table, PARAMS(clock_iso(arena, time)), &found, 1, err,
                        "SELECT COUNT(*) FROM %s t WHERE %s AND t._siphon_deleted_at IS NULL AND "
                        "t._siphon_synced_at < %s AND (%s)",
                        table->name, table->mine, table_time(table, "$7"),
                        tests.len ? texts_join(arena, &tests, " OR ") : "1 = 1");
    *count = found ? strtoull(found, NULL, 10) : 0;
    return ok;
}
