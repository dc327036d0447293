/* Casts the typed columns anew from `data`, in every version of every record. Only rows that come
 * out otherwise are updated, and each keeps its run and its time. */
#include <stdlib.h>

#include "agent/destination/merge.h"
#include "agent/destination/table_plan.h"
#include "agent/mapping/recast.h"
#include "platform/base/log.h"
#include "platform/crypto/crypto.h"
#include "storage/sorter.h"
#include "storage/store.h"

enum { ID, RUN, DATA, ERRORS, CELLS };

struct rebuilder {
    struct table *table;
    struct rebuild *rebuild;
    column_list columns;
    struct recaster *recaster;
    struct sorter *rows; /* only a buffer: a connection cannot load while it reads */
    struct buf *row;
};

static bool keep_row(void *context, const struct str *cells, struct err *err)
{
    struct rebuilder *rebuilder = context;
    rebuilder->row->len = 0;
    for (size_t i = 0; i < CELLS; i++)
        buf_sized(rebuilder->row, cells[i].at ? cells[i] : STR(""));
    return sorter_add(rebuilder->rows, rebuilder->rebuild->rows++, buf_str(rebuilder->row), err);
}

static bool next_row(void *context, struct row *row, struct err *err)
{
    struct rebuilder *rebuilder = context;
    for (struct sorter_item item; sorter_next(rebuilder->rows, &item, err);
         rebuilder->rebuild->without_data++) {
        *row = (struct row){.id = str_take_sized(&item.payload), .action = ROW_SAME};
        row->run_id = str_take_sized(&item.payload);
        const struct str data = str_take_sized(&item.payload);

        log_progress("rebuilding", rebuilder->table->resource->name, item.key + 1,
                     rebuilder->rebuild->rows);
        if (recast_row(rebuilder->recaster, &rebuilder->columns, data,
                       str_take_sized(&item.payload), row))
            return true;
    }
    return false;
}

static bool count_changes(const struct merge *merge, const char *differs, struct rebuild *rebuild,
                          struct err *err)
{
    struct table *table = merge->table;
    const size_t count = merge->tests.len;
    const char **cells = arena_alloc(table->arena, (count + 1) * sizeof *cells);
    text_list sums = {0};
    list_each (test, &merge->tests)
        texts_add(table->arena, &sums,
                  table_sql(table, "SUM(%s)", merge_fails(table, &(text_list){test, 1})));
    if (!table_ask(table, NULL, cells, count + 1, err,
                   "SELECT %s, COUNT(*) FROM %s AS t JOIN %s AS s ON %s WHERE %s",
                   texts_join(table->arena, &sums, ", "), table->name,
                   table->dialect->merge->staging_table, merge->match, differs))
        return false;
    for (size_t i = 0; i < count; i++)
        rebuild->changed_in[i] = cells[i] ? strtoull(cells[i], NULL, 10) : 0;
    rebuild->changed = strtoull(cells[count], NULL, 10);
    return true;
}

static bool apply(const struct merge *merge, const char *differs, struct err *err)
{
    struct table *table = merge->table;
    return merge_update(merge, NULL, texts_join(table->arena, &merge->sets, ", "), differs, err) &&
           merge_check_row_security(merge, differs, err) &&
           table_run(table, err, "DROP TABLE %s", table->dialect->merge->staging_table);
}

static bool fill(struct rebuilder *rebuilder, const struct load *given, struct err *err)
{
    struct table *table = rebuilder->table;
    struct rebuild *rebuild = rebuilder->rebuild;
    struct arena *arena = table->arena;
    const char *older =
        rebuild->before
            ? table_sql(table, " AND t._siphon_deleted_at IS NULL AND t._siphon_synced_at < %s",
                        table_time(table, "$7"))
            : "";
    if (!table_stream(
            table, PARAMS(clock_iso(arena, rebuild->before)),
            table_sql(
                table,
                "SELECT t.%s, t._siphon_run_id, t.data, t._siphon_errors FROM %s t WHERE %s%s",
                table->keys[KEY_ID], table->name, table->mine, older),
            keep_row, rebuilder, err))
        return false;
    if (!rebuild->rows)
        return true;
    const struct load load = {.columns = &rebuilder->columns,
                              .next = next_row,
                              .context = rebuilder,
                              .count = rebuild->rows};
    struct merge merge = {.table = table, .load = &load};
    rebuilder->recaster =
        recaster_open(arena, given->mapping, table->resource, &table->destination.limits);
    list_each (column, &rebuilder->columns) {
        texts_add(arena, &merge.tests, merge_compare(table, column->name, column->type));
        texts_add(arena, &merge.sets,
                  table_sql(table, "%s = %s", db_quote(arena, column->name),
                            merge_value(table, column->name, column->type.kind)));
    }
    texts_add(arena, &merge.sets, "_siphon_errors = s._siphon_errors");
    const char *differs =
        table_sql(table,
                  "t._siphon_run_id = s._siphon_run_id AND (%s = 1 OR (t._siphon_errors IS NULL "
                  "AND s._siphon_errors IS NOT NULL) OR (s._siphon_errors IS NULL AND "
                  "t._siphon_errors IS NOT NULL))",
                  merge_fails(table, &merge.tests));
    return table->dialect->merge->stage(&merge, err) &&
           count_changes(&merge, differs, rebuild, err) &&
           (rebuild->dry || apply(&merge, differs, err));
}

bool table_rebuild(struct destination *destination, const struct load *load,
                   struct rebuild *rebuild, struct err *err)
{
    struct table *table = (struct table *)destination;
    struct arena *arena = table->arena;
    struct rebuilder rebuilder = {
        table, rebuild, .rows = sorter_open(arena, store_folder(table->store), SORTER_MEMORY),
        .row = crypto_buffer(arena)};
    const struct column *asked =
        arena_copy(arena, load->columns->at, load->columns->len * sizeof *asked);
    bool created;
    if (!(rebuild->dry ? table_plan(table, load->columns, false, &(struct table_plan){0}, err)
                       : table->dialect->define(table, load, &created, err)))
        return false;
    for (size_t i = 0; i < load->columns->len; i++) /* an automatic one may have moved aside */
        if (texts_have(&rebuild->columns, asked[i].name))
            *list_add(arena, &rebuilder.columns) = load->columns->at[i];
    rebuild->changed_in =
        arena_alloc(arena, (rebuild->columns.len + 1) * sizeof *rebuild->changed_in);
    return (!rebuilder.columns.len || fill(&rebuilder, load, err)) &&
           (rebuild->dry || table_commit_columns(table, load, err));
}
