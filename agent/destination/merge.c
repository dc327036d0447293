/* The rules by which a run's rows enter the table, in every database. No statement relies on the
 * table's key, so that resources in different sync modes can share one. */
#include "agent/destination/merge.h"

enum { CELL_ID, CELL_RUN, CELL_ACTION, CELL_DATA };

bool merge_load(struct table *table, const struct load *load, struct db_load target,
                text_list constants, bool staged, struct err *err)
{
    const bool with_data = staged || table->has_data_column;
    const size_t typed = CELL_DATA + (size_t)with_data, errors = typed + load->columns->len;
    const size_t own = errors + 1 + (size_t)(staged || table->has_source_column);
    target.width = own + constants.len;
    struct str *cells = arena_alloc(table->arena, target.width * sizeof *cells);
    enum db_kind *kinds = arena_alloc(table->arena, target.width * sizeof *kinds);
    for (size_t i = 0; i < constants.len; i++)
        cells[own + i] = str_of(constants.at[i]);

    /* Of Siphon's own columns only the id can be empty or end in a space. */
    for (size_t i = CELL_RUN; i < target.width; i++)
        kinds[i] = i >= typed && i < errors ? table_load_kind(load->columns->at[i - typed].type)
                                            : KIND_WORD;
    kinds[CELL_ID] = KIND_TEXT;
    kinds[CELL_ACTION] = staged ? KIND_WORD : KIND_TIME;
    target.kinds = kinds;
    if (!table->db->load_begin(table->db, target, err))
        return false;

    SCOPED(buf_free) struct buf witness = {0};
    const struct str run = str_of(staged ? NULL : load->run_id);
    const struct str now = str_of(table->params[PARAM_NOW]);
    for (struct row row; load->next(load->context, &row, err);) {
        char action = (char)row.action;
        cells[CELL_ID] = row.id;
        cells[CELL_RUN] = row.run_id.at ? row.run_id : run;
        cells[CELL_ACTION] = staged ? (struct str){.at = &action, .len = 1} : now;
        if (with_data)
            cells[CELL_DATA] = row.data;
        for (size_t i = 0; i < load->columns->len; i++)
            cells[typed + i] = row.cells ? row.cells[i] : (struct str){0};
        cells[errors] = row.errors;
        if (own > errors + 1)
            cells[errors + 1] = row.source;
        if (!table->db->load_row(table->db, cells, err))
            return false;
        if (row.action != ROW_GONE || !witness.len) {
            witness.len = 0;
            buf_add(&witness, row.id);
        }
    }
    table->witness = arena_text(table->arena, buf_str(&witness));
    return err_none(err) && table->db->load_end(table->db, err);
}

bool merge_update(const struct merge *merge, table_params params, const char *sets,
                  const char *where, struct err *err)
{
    struct table *table = merge->table;
    const char *stage = table->dialect->merge->staging_table;
    if (table->dialect->tsql)
        return table_run_with(table, params, err,
                              "UPDATE t SET %s FROM %s AS t JOIN %s AS s ON %s WHERE %s", sets,
                              table->name, stage, merge->match, where);
    return table_run_with(table, params, err, "UPDATE %s AS t SET %s FROM %s s WHERE %s AND %s",
                          table->name, sets, stage, merge->match, where);
}

bool merge_update_staged(const struct merge *merge, table_params params, const char *sets,
                         const char *where, struct err *err)
{
    struct table *table = merge->table;
    const char *stage = table->dialect->merge->staging_table;
    const char *update = table->dialect->tsql
                             ? table_sql(table, "s SET %s FROM %s AS s", sets, stage)
                             : table_sql(table, "%s AS s SET %s", stage, sets);
    return table_run_with(table, params, err, "UPDATE %s WHERE %s", update, where);
}

static bool delete_where(struct table *table, const char *from, const char *alias,
                         const char *where, struct err *err)
{
    return table_run(table, err, "DELETE %s FROM %s AS %s WHERE %s",
                     table->dialect->tsql ? alias : "", from, alias, where);
}

/* The rows of the staged record that have its content. */
static const char *alike(const struct merge *merge)
{
    struct table *table = merge->table;
    return table_sql(table, "%s AS t WHERE %s AND %s", table->name, merge->match,
                     texts_join(table->arena, &merge->tests, " AND "));
}

/* An older version is added only if its record has none like it, and the newest then moves ahead:
 * to a time after this delivery's, and before that of the next. */
static bool make_way_for_older(const struct merge *merge, struct err *err)
{
    struct table *table = merge->table;
    return delete_where(table, table->dialect->merge->staging_table, "s",
                        table_sql(table, "s._siphon_action = 'o' AND EXISTS (SELECT 1 FROM %s)",
                                  alike(merge)),
                        err) &&
           merge_update(merge, PARAMS(clock_iso(table->arena, ++table->now)),
                        table_sql(table, "_siphon_synced_at = %s", table_time(table, "$7")),
                        table_sql(table, "s._siphon_action = 'o' AND %s", merge->newest), err);
}

/* Finds the staged rows that the table already has as their record's newest version. In a replay an
 * older version may match instead; it is made the newest, so that a record ends as its last file
 * has it. */
static bool recognise_versions(const struct merge *merge, struct err *err)
{
    struct table *table = merge->table;
    const int64_t since = merge->load->replay_since;
    const char *same = "_siphon_action = 's'";
    const char *unsure =
        table_sql(table, "s._siphon_action IN ('n'%s)", table->data || since ? ", 'c'" : "");
    const char *known = table_sql(table, "%s AND EXISTS (SELECT 1 FROM %s AND %s)", unsure,
                                  alike(merge), merge->newest);
    const char *earliest = table_sql(
        table, "t._siphon_run_id FROM %s AND t._siphon_synced_at < %s ORDER BY t._siphon_synced_at",
        alike(merge), table_time(table, "$7"));
    if (!merge_update_staged(merge, NULL, same, known, err))
        return false;
    return !since ||
           (table->dialect->merge->promote(merge, PARAMS(clock_iso(table->arena, since)),
                                           table_select_top(table, 1, earliest), unsure, err) &&
            merge_update_staged(merge, NULL, same, known, err));
}

/* Under `append` a version keeps its run and its time, and each of a record's gets the mark. */
static bool remove_gone(const struct merge *merge, struct err *err)
{
    struct table *table = merge->table;
    if (table->resource->mode == SYNC_OVERWRITE)
        return table->dialect->merge->delete_gone(merge, err);
    const char *mark = table_sql(table, "_siphon_deleted_at = %s", merge->now);
    if (table->resource->mode != SYNC_APPEND)
        mark =
            table_sql(table, "%s, _siphon_run_id = $3, _siphon_synced_at = %s", mark, merge->now);
    return merge_update(merge, NULL, mark, STAGED_GONE, err);
}

/* Deletes come first, so that a new record can take over a unique value from one that has gone. */
static bool merge_staged(const struct merge *merge, struct err *err)
{
    struct table *table = merge->table;
    const struct merge_dialect *dialect = table->dialect->merge;
    const struct load *load = merge->load;
    const char *content = texts_join(table->arena, &merge->sets, ", ");
    const char *stamped = table_sql(table, "%s, _siphon_synced_at = %s", content, merge->now);
    if (!merge->created && load->deletes && !remove_gone(merge, err))
        return false;
    if (merge->created || table->resource->mode != SYNC_APPEND)
        return dialect->upsert(
            merge,
            table_sql(table, "%s, _siphon_run_id = " STAGED_RUN ", _siphon_deleted_at = NULL",
                      stamped),
            NULL, err);

    /* A version that is replayed gets a new time, so that no later file is taken for it again. */
    return (!load->older || make_way_for_older(merge, err)) && recognise_versions(merge, err) &&
           dialect->upsert(merge, load->replay_since ? stamped : content, "s._siphon_action = 's'",
                           err) &&
           merge_update(merge, NULL, "_siphon_deleted_at = NULL",
                        STAGED_PRESENT " AND t._siphon_deleted_at IS NOT NULL", err);
}

/* Rows from another sync mode: `overwrite` replaces them, but history is not deleted unasked. */
static bool settle_inherited(struct table *table, struct err *err)
{
    const char *older = table_sql(table, "%s AND %s", table->mine, table_has_newer(table));
    const char *deleted = table_sql(table, "%s AND t._siphon_deleted_at IS NOT NULL", table->mine);
    bool found = false;
    if (table->resource->mode == SYNC_OVERWRITE)
        return (table->stored.narrow_key || delete_where(table, table->name, "t", older, err)) &&
               delete_where(table, table->name, "t", deleted, err);
    if (!table->stored.narrow_key &&
        !table_any(table, NULL, &found, err, "%s AS t WHERE %s", table->name, older))
        return false;
    if (!found)
        return true;
    err_set(err, ERR_OPERATOR, "table.has_history",
            "%s holds older versions of records, from `syncMode: append`", table->name);
    return err_hint(err, "Name another table in `output.table` to keep them, or sync once with "
                         "`syncMode: overwrite` to delete them.");
}

bool merge_check_row_security(const struct merge *merge, const char *unchanged, struct err *err)
{
    struct table *table = merge->table;
    const struct dialect *dialect = table->dialect;
    bool missed = false;
    if (dialect->row_security &&
        !table_any(table, NULL, &missed, err, "%s t, %s s WHERE %s AND %s AND %s", table->name,
                   dialect->merge->staging_table, dialect->row_security, merge->match, unchanged))
        return false;
    if (!missed)
        return true;
    err_set(err, ERR_OPERATOR, "table.row_security",
            "row security on %s keeps Siphon from changing its rows", table->name);
    return err_hint(err, "Add a policy that lets Siphon's user update and delete them.");
}

const char *merge_value(const struct table *table, const char *name, enum column_kind kind)
{
    const struct merge_dialect *dialect = table->dialect->merge;
    return sql_fill(table->arena,
                    kind == COLUMN_STRING   ? dialect->staged_string
                    : kind == COLUMN_BINARY ? dialect->staged_binary
                                            : "s.@",
                    db_quote(table->arena, name));
}

static const char *same_as_staged(const struct table *table, const char *name,
                                  enum column_kind kind)
{
    const struct merge_dialect *dialect = table->dialect->merge;
    return sql_fill(table->arena,
                    kind == COLUMN_STRING   ? dialect->same_string
                    : kind == COLUMN_JSON   ? dialect->same_json
                    : kind == COLUMN_BINARY ? dialect->same_binary
                                            : dialect->same_other,
                    db_quote(table->arena, name));
}

const char *merge_compare(const struct table *table, const char *name, struct column_type type)
{
    const struct stored_column *stored = table_column(table, name);
    if (stored && text_equal(stored->type, table_type(table, type)))
        return same_as_staged(table, name, type.kind);
    return sql_fill(table->arena, stored ? "(t.@ IS NULL AND s.@ IS NULL)" : "s.@ IS NULL",
                    db_quote(table->arena, name));
}

/* In halves, since SQLite takes no chain of a thousand. */
static const char *all_of(const struct table *table, const char *const *tests, size_t count)
{
    return count == 1 ? tests[0]
                      : table_sql(table, "(%s AND %s)", all_of(table, tests, count / 2),
                                  all_of(table, tests + count / 2, count - count / 2));
}

const char *merge_fails(const struct table *table, const text_list *tests)
{
    return tests->len ? table_sql(table, "CASE WHEN %s THEN 0 ELSE 1 END",
                                  all_of(table, tests->at, tests->len))
                      : "0";
}

static void write_column(struct merge *merge, const char *name, enum column_kind kind)
{
    struct table *table = merge->table;
    const char *column = db_quote(table->arena, name), *value = merge_value(table, name, kind);
    texts_add(table->arena, &merge->columns, column);
    texts_add(table->arena, &merge->values, value);
    texts_add(table->arena, &merge->sets, table_sql(table, "%s = %s", column, value));
}

/* Where `data` is whole, that one column tells a record's versions apart. Otherwise all do, but for
 * a NULL in one that older rows may lack. */
static void add_column(struct merge *merge, const char *name, enum column_kind kind)
{
    struct table *table = merge->table;
    const text_list *unfilled = &merge->load->unfilled;
    const char *same = same_as_staged(table, name, kind);
    write_column(merge, name, kind);
    if (texts_have(unfilled, name))
        same = table_sql(table, "(t.%s IS NULL OR %s)", db_quote(table->arena, name), same);
    if (!merge->tests.len || !table->data || texts_have(unfilled, "data"))
        texts_add(table->arena, &merge->tests, same);
}

/* A table that has kept its column `data` after that was turned off gets NULL there. */
static bool keep_raw(struct table *table, struct err *err)
{
    return !table->raw ||
           (table->dialect->keep_raw(table, "_siphon_stage s WHERE " STAGED_PRESENT, err) &&
            (table->data || !table->has_data_column ||
             table_run(table, err, "UPDATE _siphon_stage SET data = NULL")));
}

static bool write_rows(struct merge *merge, struct err *err)
{
    struct table *table = merge->table;
    const struct merge_dialect *dialect = table->dialect->merge;
    const struct load *load = merge->load;
    bool any = false;
    if (!merge->created && !table_any(table, NULL, &any, err, "%s t WHERE %s ORDER BY t.%s",
                                      table->name, table->mine, table->keys[KEY_ID]))
        return false;
    if (any && load->inherited && table->resource->mode != SYNC_APPEND &&
        !settle_inherited(table, err))
        return false;
    if (!load->count)
        return true;
    /* A raw table is filled from the rows' `data`, so without that column it needs the stage. */
    if (dialect->write_directly && !any && !load->deletes && (table->data || !table->raw))
        return dialect->write_directly(merge, err);
    const char *unchanged = table->resource->mode == SYNC_APPEND
                                ? "(" STAGED_GONE ") = (t._siphon_deleted_at IS NULL)"
                                : "t._siphon_run_id <> " STAGED_RUN;
    return dialect->stage(merge, err) && keep_raw(table, err) && merge_staged(merge, err) &&
           merge_check_row_security(merge, unchanged, err) &&
           table_run(table, err, "DROP TABLE %s", dialect->staging_table);
}

/* Without statistics, the planner would sort the new table to find its first rows. */
static bool finish_new(struct table *table, const struct load *load, struct err *err)
{
    enum { LARGE = 100000 };
    const char *analyze = table->dialect->analyze_keys;
    return table_add_key(table, NULL, err) &&
           (!analyze || load->count < LARGE ||
            table_run(table, err, "%s", sql_fill(table->arena, analyze, table->name)));
}

bool table_write(struct destination *destination, const struct load *load, struct err *err)
{
    struct table *table = (struct table *)destination;
    struct merge merge = {.table = table, .load = load, .now = table_time(table, "$4")};
    table->params[PARAM_RUN] = load->run_id;
    if (!table->dialect->define(table, load, &merge.created, err))
        return false;
    if (table->has_data_column)
        add_column(&merge, "data", COLUMN_JSON);
    list_each (column, load->columns)
        add_column(&merge, column->name, column->type.kind);
    add_column(&merge, "_siphon_errors", COLUMN_JSON);
    if (table->has_source_column) /* even without `lineage`, so that it names no earlier place */
        write_column(&merge, "_siphon_source", COLUMN_JSON);

    /* An index is built far faster from all its rows than one row at a time. */
    return write_rows(&merge, err) && (!merge.created || finish_new(table, load, err)) &&
           table_add_indexes(table, load, err);
}
