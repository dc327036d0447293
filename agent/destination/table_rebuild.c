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

enum { ID, RUN, MARKED, DATA, ERRORS, CELLS };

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
        /* Except in a history, a marked row has the marking run's id and an earlier record. */
        const bool marked =
            str_take_sized(&item.payload).len && rebuilder->table->resource->mode != SYNC_APPEND;
        const struct str data = str_take_sized(&item.payload);
        log_progress("rebuilding", rebuilder->table->resource->name, item.key + 1,
                     rebuilder->rebuild->rows);
        if (recast_row(rebuilder->recaster, &rebuilder->columns, &rebuilder->rebuild->moved, marked,
                       data, str_take_sized(&item.payload), row)) {
            row->source = recast_last_advice(rebuilder->recaster);
            return true;
        }
    }
    return false;
}

/* A rebuild writes no lineage, so the stage's _siphon_source is free to carry the advice. */
static const char *advises(struct table *table, const struct column *column, size_t place,
                           enum recast_advice advice)
{
    return table_column(table, column->name)
               ? table_sql(table,
                           "(SUBSTRING(s._siphon_source, %zu, 1) = '%c' AND t.%s IS NOT NULL)",
                           place + 1, advice, db_quote(table->arena, column->name))
               : "1 = 0";
}

/* Returns the condition that a row changes. A column's sum is its changes, or -1 for a doubt. */
static const char *spell(struct merge *merge, text_list *sums)
{
    struct table *table = merge->table;
    struct arena *arena = table->arena;
    list_each (column, merge->load->columns) {
        const size_t place = merge->tests.len;
        const char *name = db_quote(arena, column->name),
                   *keep = advises(table, column, place, RECAST_KEEP);
        const char *test =
            table_sql(table, "(%s OR %s)", merge_compare(table, column->name, column->type), keep);
        texts_add(arena, &merge->tests, test);
        texts_add(arena, &merge->sets,
                  table_sql(table, "%s = CASE WHEN %s THEN t.%s ELSE %s END", name, keep, name,
                            merge_value(table, column->name, column->type.kind)));
        texts_add(
            arena, sums,
            table_sql(table,
                      "CASE WHEN MAX(CASE WHEN %s THEN 1 ELSE 0 END) = 1 THEN -1 ELSE SUM(%s) END",
                      advises(table, column, place, RECAST_DOUBT),
                      merge_fails(table, &(text_list){&test, 1})));
    }
    texts_add(arena, &merge->sets, "_siphon_errors = s._siphon_errors");
    return table_sql(table,
                     "t._siphon_run_id = s._siphon_run_id AND (%s = 1 OR (t._siphon_errors IS NULL "
                     "AND s._siphon_errors IS NOT NULL) OR (s._siphon_errors IS NULL AND "
                     "t._siphon_errors IS NOT NULL))",
                     merge_fails(table, &merge->tests));
}

/* Takes the columns that are in doubt out of the rebuild's. */
static bool count_changes(const struct merge *merge, const text_list *sums, const char *differs,
                          struct rebuild *rebuild, struct err *err)
{
    struct table *table = merge->table;
    const char **cells = arena_alloc(table->arena, (sums->len + 1) * sizeof *cells);
    text_list sound = {0};
    if (!table_ask(table, NULL, cells, sums->len + 1, err,
                   "SELECT %s, COUNT(*) FROM %s AS t JOIN %s AS s ON %s WHERE %s",
                   texts_join(table->arena, sums, ", "), table->name,
                   table->dialect->merge->staging_table, merge->match, differs))
        return false;
    for (size_t i = 0; i < sums->len; i++) {
        texts_add(table->arena, text_equal(cells[i], "-1") ? &rebuild->spared : &sound,
                  rebuild->columns.at[i]);
        rebuild->changed_in[i] = cells[i] ? strtoull(cells[i], NULL, 10) : 0;
    }
    rebuild->columns = sound;
    rebuild->changed = strtoull(cells[sums->len], NULL, 10);
    return true;
}

static bool fill(struct table *table, const struct load *given, column_list columns,
                 struct rebuild *rebuild, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct rebuilder rebuilder = {
        table,
        rebuild,
        columns,
        recaster_open(&arena, given->mapping, table->resource, &table->destination.limits),
        sorter_open(&arena, store_folder(table->store), SORTER_MEMORY),
        crypto_buffer(&arena)};
    const char *older =
        rebuild->before
            ? table_sql(table, " AND t._siphon_deleted_at IS NULL AND t._siphon_synced_at < %s",
                        table_time(table, "$7"))
            : "";
    if (!table_stream(table, PARAMS(clock_iso(&arena, rebuild->before)),
                      table_sql(table,
                                "SELECT t.%s, t._siphon_run_id, t._siphon_deleted_at, t.data, "
                                "t._siphon_errors FROM %s t WHERE %s%s",
                                table->keys[KEY_ID], table->name, table->mine, older),
                      keep_row, &rebuilder, err) ||
        !rebuild->rows || !columns.len)
        return err_none(err);
    const struct load load = {
        .columns = &columns, .next = next_row, .context = &rebuilder, .count = rebuild->rows};
    struct merge merge = {.table = table, .load = &load, .once = true};
    text_list sums = {0};
    const char *differs = spell(&merge, &sums);
    return table->dialect->merge->stage(&merge, err) &&
           count_changes(&merge, &sums, differs, rebuild, err) &&
           (rebuild->dry || rebuild->columns.len < columns.len ||
            (merge_update(&merge, NULL, texts_join(&arena, &merge.sets, ", "), differs, err) &&
             merge_check_row_security(&merge, differs, err))) &&
           table_run(table, err, "DROP TABLE %s", table->dialect->merge->staging_table);
}

/* A column that proves to be in doubt takes another pass without it, to get the errors right. */
bool table_rebuild(struct destination *destination, const struct load *load,
                   struct rebuild *rebuild, struct err *err)
{
    struct table *table = (struct table *)destination;
    struct arena *arena = table->arena;
    const size_t count = load->columns->len;
    const char **asked = arena_alloc(arena, (count + 1) * sizeof *asked);
    bool created;
    for (size_t i = 0; i < count; i++) /* an automatic one may move aside */
        asked[i] = load->columns->at[i].name;
    if (!(rebuild->dry ? table_plan(table, load->columns, false, &(struct table_plan){0}, err)
                       : table->dialect->define(table, load, &created, err)))
        return false;
    for (size_t tried = SIZE_MAX; tried != rebuild->columns.len;) {
        column_list columns = {0};
        for (size_t i = 0; i < count; i++)
            if (texts_have(&rebuild->columns, asked[i]))
                *list_add(arena, &columns) = load->columns->at[i];
        tried = rebuild->columns.len;
        rebuild->rows = rebuild->without_data = rebuild->changed = 0;
        rebuild->changed_in = arena_alloc(arena, (count + 1) * sizeof *rebuild->changed_in);
        if (!fill(table, load, columns, rebuild, err))
            return false;
    }
    return rebuild->dry || table_commit_columns(table, load, err);
}
