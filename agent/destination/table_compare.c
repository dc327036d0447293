/* The database compares, since only it knows which of its values are equal. The rows wait in the
 * staging table, as for a merge. */
#include "agent/destination/merge.h"
#include "agent/destination/table_plan.h"
#include "agent/record/json_parse.h"

struct compared {
    const char *name;
    bool json; /* its texts come along, since they may differ only in the order of members */
};

struct comparer {
    struct merge merge;
    difference_fn *report;
    void *context;
    struct difference difference;

    LIST(struct compared) columns;
    text_list tests, cells;
    struct json_parser *json;
};

static void add_column(struct comparer *comparer, const char *name, struct column_type type)
{
    struct table *table = comparer->merge.table;
    struct arena *arena = table->arena;
    const char *quoted = db_quote(arena, name), *test = merge_compare(table, name, type);
    const bool json =
        type.kind == COLUMN_JSON && !table->dialect->parses_json && table_column(table, name);
    *list_add(arena, &comparer->columns) = (struct compared){name, json};
    texts_add(arena, &comparer->tests, test);
    texts_add(arena, &comparer->cells, merge_fails(table, &(text_list){&test, 1}));
    if (json)
        texts_add(arena, &comparer->cells, sql_fill(arena, "t.@, s.@", quoted));
}

static uint64_t meaning_of(struct json_parser *json, struct str text)
{
    SCOPED(buf_free) struct buf record = {0};
    struct value value;
    if (!text.at || json_parser_run(json, text, &value))
        return 0;
    member_put(&record, (struct member){STR(""), value});
    return record_digest(buf_str(&record)).low;
}

static bool see_id(void *context, const struct str *cells, struct err *err)
{
    struct comparer *comparer = context;
    comparer->difference.id = cells[0];
    return comparer->report(comparer->context, &comparer->difference, err);
}

static bool see_cells(void *context, const struct str *cells, struct err *err)
{
    struct comparer *comparer = context;
    text_list *names = &comparer->difference.columns;
    const struct str *cell = cells + 1;
    names->len = 0;
    list_each (column, &comparer->columns) {
        if (str_equal(cell[0], STR("1")) &&
            (!column->json ||
             meaning_of(comparer->json, cell[1]) != meaning_of(comparer->json, cell[2]) ||
             !cell[1].at || !cell[2].at))
            texts_add(comparer->merge.table->arena, names, column->name);
        cell += column->json ? 3 : 1;
    }
    return !names->len || see_id(comparer, cells, err);
}

static bool find(struct comparer *comparer, enum difference_kind kind, const char *sql,
                 struct err *err)
{
    comparer->difference = (struct difference){kind};
    return table_stream(comparer->merge.table, NULL, sql,
                        kind == DIFFERENCE_CELLS ? see_cells : see_id, comparer, err);
}

static bool find_all(struct comparer *comparer, struct err *err)
{
    struct table *table = comparer->merge.table;
    const char *stage = table->dialect->merge->staging_table, *match = comparer->merge.match;
    const char *id = table->keys[KEY_ID];
    const char *current =
        table_column(table, "_siphon_deleted_at") ? "t._siphon_deleted_at IS NULL" : "1 = 1";
    if (table->resource->mode == SYNC_APPEND)
        current = table_sql(table, "%s AND NOT %s", current, table_has_newer(table));
    return (!comparer->tests.len ||
            find(comparer, DIFFERENCE_CELLS,
                 table_sql(table,
                           "SELECT t.%s, %s FROM %s AS t JOIN %s AS s ON %s WHERE %s AND %s = 1",
                           id, texts_join(table->arena, &comparer->cells, ", "), table->name, stage,
                           match, current, merge_fails(table, &comparer->tests)),
                 err)) &&
           find(comparer, DIFFERENCE_MISSING,
                table_sql(table,
                          "SELECT %s FROM %s AS s WHERE NOT EXISTS (SELECT 1 FROM %s AS t WHERE %s "
                          "AND %s)",
                          table->dialect->merge->staged_id, stage, table->name, match, current),
                err) &&
           find(comparer, DIFFERENCE_EXTRA,
                table_sql(table,
                          "SELECT t.%s FROM %s AS t WHERE %s AND %s AND NOT EXISTS (SELECT 1 FROM "
                          "%s AS s WHERE %s)",
                          id, table->name, table->mine, current, stage, match),
                err);
}

bool table_compare(struct destination *destination, const struct load *load, difference_fn *report,
                   void *context, struct err *err)
{
    struct table *table = (struct table *)destination;
    struct comparer comparer = {{.table = table, .load = load, .once = true},
                                report,
                                context,
                                .json = json_parser_open(table->arena)};
    destination->wants_data = table->data;
    if (!table->identity) {
        for (struct row row;
             load->next(load->context, &row, err) && see_id(&comparer, &row.id, err);)
            continue;
        return err_none(err);
    }
    if (!table_plan(table, load->columns, false, &(struct table_plan){0}, err))
        return false;
    list_each (column, load->columns)
        add_column(&comparer, column->name, column->type);
    if (table->data)
        add_column(&comparer, "data", (struct column_type){COLUMN_JSON});
    return table->dialect->merge->stage(&comparer.merge, err) && find_all(&comparer, err);
}
