/* A run's rows into the table. They go straight in when the resource has none there yet, and
 * otherwise through a staging table. No statement relies on the table's key, so that resources in
 * different sync modes can share one. */
#include "agent/destination/table.h"
#include "platform/base/clock.h"

/* Two rows are of one record. The whole key is joined, rather than two parts given as constants:
 * without fresh statistics a planner takes those for selective, and walks the entire resource. */
#define SAME_RECORD(a, b)                                                                          \
    "(" a ".connection_id, " a ".resource_key, " a ".external_id) = (" b ".connection_id, " b      \
    ".resource_key, " b ".external_id)"
#define MATCH SAME_RECORD("t", "s")
#define STAGED                                                                                     \
    "(t.connection_id, t.resource_key, t.external_id) IN (SELECT connection_id, resource_key, "    \
    "external_id FROM _siphon_stage WHERE _siphon_action %s)"

#define RUN "coalesce(s._siphon_run_id, $3)"

struct writing {
    struct table *table;
    const struct load *load;
    text_list content; /* the quoted columns that hold the record: data, typed ones, errors */
    const char *listed;
    const char *now; /* parameter $4 as a timestamp */
};

/* Each row is its id, $1, $2, its run, its action if `staged` or else $4, and its content. A staged
 * row's run is NULL for $3. */
static bool load_rows(struct writing *writing, const char *into, bool staged, struct err *err)
{
    struct table *table = writing->table;
    const struct load *load = writing->load;
    const size_t lead = 5, first = lead + (staged || table->has_data_column);
    const size_t width = first + load->columns->len + 1;
    struct str *cells = arena_alloc(table->arena, width * sizeof *cells);
    enum db_storage *storage = arena_alloc(table->arena, width * sizeof *storage);
    for (size_t i = 0; i < load->columns->len; i++)
        storage[first + i] = table_storage(load->columns->at[i].type);
    for (size_t i = 1; i < lead; i++)
        cells[i] = str_of(table->params[i - 1]);

    SCOPED(buf_free) struct buf witness = {0};
    bool ok = table->db->load_begin(table->db, into, storage, width, err);
    for (struct row row; ok && load->next(load->context, &row, err);) {
        char action = (char)row.action;
        cells[0] = row.id;
        if (staged || row.run_id.at)
            cells[3] = row.run_id;
        if (staged)
            cells[4] = (struct str){&action, 1};
        if (first > lead)
            cells[lead] = row.data;
        for (size_t i = 0; i < load->columns->len; i++)
            cells[first + i] = row.cells ? row.cells[i] : (struct str){0};
        cells[width - 1] = row.errors;
        ok = table->db->load_row(table->db, cells, err);
        if (row.action != ROW_GONE || !witness.len) {
            witness.len = 0;
            buf_add(&witness, row.id);
        }
    }
    table->witness = arena_text(table->arena, buf_str(&witness));
    return ok && err_none(err) && table->db->load_end(table->db, err);
}

static bool write_directly(struct writing *writing, struct err *err)
{
    struct table *table = writing->table;
    return load_rows(writing,
                     arena_printf(table->arena,
                                  "%s (external_id, connection_id, resource_key, _siphon_run_id, "
                                  "_siphon_synced_at, %s)",
                                  table->name, writing->listed),
                     false, err) &&
           (!table->raw ||
            table->dialect->keep_raw(
                table, arena_printf(table->arena, "%s t WHERE " TABLE_MINE, table->name), err));
}

static bool stage(struct writing *writing, struct err *err)
{
    struct table *table = writing->table;
    const struct dialect *dialect = table->dialect;
    SCOPED(buf_free) struct buf typed = {0};
    list_each (column, writing->load->columns)
        buf_printf(&typed, "%s %s, ", db_quote(table->arena, column->name),
                   table_type(table, column->type));
    const char *key = dialect->key_type, *json = dialect->types[COLUMN_JSON];
    return table_run(table, err,
                     "CREATE TEMP TABLE _siphon_stage (external_id %s, connection_id %s, "
                     "resource_key %s, _siphon_run_id text, _siphon_action text, data %s, "
                     "%s_siphon_errors %s)",
                     key, key, key, json, buf_text(&typed), json) &&
           load_rows(writing, "_siphon_stage", true, err) &&
           table_run(table, err, "CREATE INDEX _siphon_stage_id ON _siphon_stage (external_id)") &&
           table_run(table, err, "%s", dialect->analyze_stage) &&
           (!table->raw ||
            dialect->keep_raw(table, "_siphon_stage WHERE _siphon_action <> 'g'", err)) &&
           (table->data || !table->raw || !table->has_data_column ||
            table_run(table, err, "UPDATE _siphon_stage SET data = NULL"));
}

/* Inserts the staged rows that are not there, and all that have the action `always`. */
static bool insert_staged(const struct writing *writing, const char *always, struct err *err)
{
    struct table *table = writing->table;
    return table_run(
        table, err,
        "INSERT INTO %s (connection_id, resource_key, external_id, _siphon_run_id, "
        "_siphon_synced_at, %s) SELECT $1, $2, external_id, " RUN
        ", %s, %s FROM _siphon_stage s WHERE "
        "_siphon_action <> 'g' AND (%sNOT EXISTS (SELECT 1 FROM %s t WHERE " MATCH "))",
        table->name, writing->listed, writing->now, writing->listed, always, table->name);
}

/* A unique index is checked row by row, so a value that passes to another record is cleared first.
 */
static bool release_unique_values(const struct writing *writing, struct err *err)
{
    struct table *table = writing->table;
    list_each (column, writing->load->columns) {
        const struct stored_column *stored = table_column(table, column->name);
        const char *quoted = db_quote(table->arena, column->name);
        if (stored->unique && !stored->not_null &&
            !table_run(
                table, err,
                "UPDATE %s AS t SET %s = NULL FROM _siphon_stage s WHERE " MATCH
                " AND s._siphon_action <> 'g' AND %s",
                table->name, quoted,
                table_each(table->arena, &(text_list){&quoted, 1},
                           "t.@ IS DISTINCT FROM s.@ AND t.@ IN (SELECT @ FROM _siphon_stage)",
                           "")))
            return false;
    }
    return true;
}

/* Deletes come first, so that a new record can take over a unique value from one that has gone. */
static bool merge_current(const struct writing *writing, struct err *err)
{
    struct table *table = writing->table;
    const char *deletion = table->resource->mode == SYNC_OVERWRITE
                               ? arena_printf(table->arena, "DELETE FROM %s AS t", table->name)
                               : arena_printf(table->arena,
                                              "UPDATE %s AS t SET _siphon_run_id = $3, "
                                              "_siphon_synced_at = %s, _siphon_deleted_at = %s",
                                              table->name, writing->now, writing->now);
    return (!writing->load->deletes ||
            table_run(table, err, "%s WHERE " STAGED, deletion, "= 'g'")) &&
           release_unique_values(writing, err) &&
           table_run(table, err,
                     "UPDATE %s AS t SET %s, _siphon_run_id = " RUN
                     ", _siphon_synced_at = %s, _siphon_deleted_at = NULL FROM _siphon_stage s "
                     "WHERE " MATCH " AND s._siphon_action <> 'g'",
                     table->name, table_each(table->arena, &writing->content, "@ = s.@", ", "),
                     writing->now) &&
           insert_staged(writing, "", err);
}

/* That `t` is the newest version of its record. */
static const char *is_latest(struct table *table)
{
    return arena_printf(table->arena,
                        "NOT EXISTS (SELECT 1 FROM %s v WHERE " SAME_RECORD(
                            "v", "t") " AND v._siphon_synced_at > t._siphon_synced_at)",
                        table->name);
}

/* That `t` has the content of `s`. With `data`, that one column tells. */
static const char *same_content(const struct writing *writing)
{
    const struct table *table = writing->table;
    text_list tests = {0};
    for (size_t i = 0; i < table_compared(table, writing->load, &writing->content); i++) {
        const char **column = &writing->content.at[i];
        texts_add(table->arena, &tests,
                  table_each(table->arena, &(text_list){column, 1},
                             table_is_unfilled(table, writing->load, *column)
                                 ? "(t.@ IS NULL OR t.@ = s.@)"
                                 : "t.@ IS NOT DISTINCT FROM s.@",
                             ""));
    }
    return texts_join(table->arena, &tests, " AND ");
}

/* An older version is added only if its record has none like it, and the newest then moves ahead.
 */
static bool make_way_for_older(const struct writing *writing, struct err *err)
{
    struct table *table = writing->table;
    table_take_later_time(table);
    return table_run(table, err,
                     "DELETE FROM _siphon_stage AS s WHERE _siphon_action = 'o' AND EXISTS (SELECT "
                     "1 FROM %s t WHERE " MATCH " AND %s)",
                     table->name, same_content(writing)) &&
           table_run(table, err,
                     "UPDATE %s AS t SET _siphon_synced_at = $7%s FROM _siphon_stage s WHERE " MATCH
                     " AND s._siphon_action = 'o' AND %s",
                     table->name, table->dialect->as_time, is_latest(table));
}

/* Finds the staged rows that the table already has as their record's newest version. In a replay an
 * older version may match instead; it is made the newest, so that a record ends as its last file
 * has it. Either gets a new time then, so that no later file is taken for it again. */
static bool recognise_versions(const struct writing *writing, struct err *err)
{
    struct table *table = writing->table;
    const char *same = same_content(writing);
    const char *recognise =
        arena_printf(table->arena,
                     "UPDATE _siphon_stage AS s SET _siphon_action = 's' WHERE _siphon_action IN "
                     "('n'%s) AND EXISTS (SELECT 1 FROM %s t WHERE " MATCH " AND %s AND %s)",
                     table->data || writing->load->replay_since ? ", 'c'" : "", table->name, same,
                     is_latest(table));
    if (!table_run(table, err, "%s", recognise))
        return false;
    table->params[PARAM_EXTRA] = clock_iso(table->arena, writing->load->replay_since);
    return !writing->load->replay_since ||
           (table_run(
                table, err,
                "UPDATE %s AS u SET _siphon_synced_at = %s FROM _siphon_stage s WHERE " SAME_RECORD(
                    "u", "s") " AND s._siphon_action IN ('n', 'c') AND u._siphon_run_id = (SELECT "
                              "t._siphon_run_id FROM %s t WHERE " MATCH
                              " AND %s AND t._siphon_synced_at < $7%s ORDER BY t._siphon_synced_at "
                              "LIMIT 1)",
                table->name, writing->now, table->name, same, table->dialect->as_time) &&
            table_run(table, err, "%s", recognise));
}

static bool merge_versions(const struct writing *writing, struct err *err)
{
    struct table *table = writing->table;
    const char *mark =
        arena_printf(table->arena, "UPDATE %s AS t SET _siphon_deleted_at", table->name);
    const char *stamp = writing->load->replay_since
                            ? arena_printf(table->arena, ", _siphon_synced_at = %s", writing->now)
                            : "";
    return (!writing->load->older || make_way_for_older(writing, err)) &&
           recognise_versions(writing, err) &&
           table_run(table, err,
                     "UPDATE %s AS t SET %s%s FROM _siphon_stage s WHERE " MATCH
                     " AND s._siphon_action = 's' AND %s",
                     table->name, table_each(table->arena, &writing->content, "@ = s.@", ", "),
                     stamp, is_latest(table)) &&
           insert_staged(writing, "_siphon_action <> 's' OR ", err) &&
           table_run(table, err, "%s = NULL WHERE _siphon_deleted_at IS NOT NULL AND " STAGED, mark,
                     "<> 'g'") &&
           table_run(table, err, "%s = %s WHERE " STAGED, mark, writing->now, "= 'g'");
}

/* Rows from another sync mode: `overwrite` replaces them, but history is not deleted unasked. */
static bool settle_inherited(struct table *table, struct err *err)
{
    const char *older = arena_printf(table->arena, "%s AS t WHERE " TABLE_MINE " AND NOT %s",
                                     table->name, is_latest(table));
    const char *found = NULL;
    if (table->resource->mode == SYNC_OVERWRITE)
        return (table->stored.narrow_key || table_run(table, err, "DELETE FROM %s", older)) &&
               table_run(table, err,
                         "DELETE FROM %s AS t WHERE " TABLE_MINE
                         " AND _siphon_deleted_at IS NOT NULL",
                         table->name);
    if (!table->stored.narrow_key &&
        !table_ask(table, &found, 1, err, "SELECT 1 FROM %s LIMIT 1", older))
        return false;
    return !found || table_refuse_history(table, err);
}

/* A policy makes an UPDATE or a DELETE pass over rows without an error. */
static bool check_row_security(struct table *table, struct err *err)
{
    const char *missed = NULL, *applies = table->dialect->row_security;
    if (applies && !table_first(table, &missed, 1, err,
                                "1 FROM %s t, _siphon_stage s WHERE %s AND " MATCH " AND %s",
                                table->name, applies,
                                table->resource->mode == SYNC_APPEND
                                    ? "(s._siphon_action = 'g') = (t._siphon_deleted_at IS NULL)"
                                    : "t._siphon_run_id <> " RUN))
        return false;
    if (!missed)
        return true;
    err_set(err, ERR_OPERATOR, "table.row_security",
            "row security on %s keeps Siphon from changing its rows", table->name);
    return err_hint(err, "Add a policy that lets Siphon's user update and delete them.");
}

static bool write_rows(struct writing *writing, bool created, struct err *err)
{
    struct table *table = writing->table;
    bool versions = table->resource->mode == SYNC_APPEND;
    const char *any = NULL;
    if (!created &&
        !table_ask(table, &any, 1, err,
                   "SELECT 1 FROM %s t WHERE " TABLE_MINE " ORDER BY external_id LIMIT 1",
                   table->name))
        return false;
    if (any && writing->load->inherited && !versions && !settle_inherited(table, err))
        return false;
    if (!writing->load->count)
        return true;
    if (!any && !writing->load->deletes && (table->data || !table->raw))
        return write_directly(writing, err);
    /* A new table has no key yet, and if it is published takes no UPDATE without one. */
    return stage(writing, err) &&
           (created ? insert_staged(writing, "", err)
                    : (versions ? merge_versions : merge_current)(writing, err)) &&
           check_row_security(table, err) && table_run(table, err, "DROP TABLE _siphon_stage");
}

bool table_write(struct destination *destination, const struct load *load, struct err *err)
{
    struct table *table = (struct table *)destination;
    struct writing writing = {.table = table,
                              .load = load,
                              .now = arena_printf(table->arena, "$4%s", table->dialect->as_time)};
    bool created;
    table->params[PARAM_RUN] = load->run_id;
    if (!table_define(table, load, &created, err))
        return false;
    writing.content = table_content(table, load->columns);
    writing.listed = texts_join(table->arena, &writing.content, ", ");

    /* An index is built far faster from all its rows than one row at a time. */
    return write_rows(&writing, created, err) && (!created || table_add_key(table, NULL, err));
}
