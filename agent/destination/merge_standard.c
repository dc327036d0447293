/* The merge as Postgres and SQLite spell it: by UPDATE and INSERT. */
#include "agent/destination/merge.h"

/* The whole key is joined, rather than two parts given as constants: without fresh statistics a
 * planner takes those for selective, and walks the entire resource. */
#define KEY(row) row ".connection_id, " row ".resource_key, " row ".external_id"
#define MATCH "(" KEY("t") ") = (" KEY("s") ")"
#define SAME "t.@ IS NOT DISTINCT FROM s.@"

/* Each row ends in the connection and the resource. */
static bool load_rows(const struct merge *merge, struct db_load target, bool staged,
                      struct err *err)
{
    text_list owner = {.at = merge->table->params, .len = PARAM_RESOURCE + 1};
    return merge_load(merge->table, merge->load, target, owner, staged, err);
}

static bool write_directly(const struct merge *merge, struct err *err)
{
    struct table *table = merge->table;
    const struct db_load target = {
        .into = table->name,
        .columns = table_sql(
            table,
            "external_id, _siphon_run_id, _siphon_synced_at, %s, connection_id, resource_key",
            texts_join(table->arena, &merge->columns, ", ")),
        .fresh = merge->created};
    const char *rows = table_sql(table, "%s t WHERE " TABLE_MINE, table->name);
    return load_rows(merge, target, false, err) &&
           (!table->raw || table->dialect->keep_raw(table, rows, err));
}

static bool stage(struct merge *merge, struct err *err)
{
    struct table *table = merge->table;
    const struct dialect *dialect = table->dialect;
    const char *key = dialect->key_type, *json = dialect->types[COLUMN_JSON];
    merge->match = MATCH;
    merge->newest = table_sql(table, "NOT %s", table_has_newer(table));
    return table_run(table, err,
                     "CREATE TEMP TABLE _siphon_stage (external_id %s, _siphon_run_id text, "
                     "_siphon_action text, data %s, %s_siphon_errors %s, _siphon_source text, "
                     "connection_id %s, resource_key %s)",
                     key, json, table_declare(table, merge->load->columns, table_type), json, key,
                     key) &&
           load_rows(merge, (struct db_load){.into = "_siphon_stage"}, true, err) &&
           table_run(table, err, "%s",
                     merge->once && dialect->join_wholly
                         ? dialect->join_wholly
                         : "CREATE INDEX _siphon_stage_id ON _siphon_stage (external_id)") &&
           table_run(table, err, "%s", dialect->analyze_stage);
}

static bool delete_gone(const struct merge *merge, struct err *err)
{
    return table_run(merge->table, err,
                     "DELETE FROM %s AS t WHERE (%s) IN (SELECT %s FROM _siphon_stage s WHERE %s)",
                     merge->table->name, KEY("t"), KEY("s"), STAGED_GONE);
}

static bool promote(const struct merge *merge, table_params params, const char *query,
                    const char *where, struct err *err)
{
    struct arena *arena = merge->table->arena;
    return merge_update(merge, params, arena_printf(arena, "_siphon_synced_at = %s", merge->now),
                        arena_printf(arena, "%s AND t._siphon_run_id = (%s)", where, query), err);
}

/* A unique index is checked row by row, so a value that passes to another record is cleared. */
static bool release_unique_values(const struct merge *merge, struct err *err)
{
    static const char passes[] =
        STAGED_PRESENT " AND t.@ IS DISTINCT FROM s.@ AND t.@ IN (SELECT @ FROM _siphon_stage)";
    struct arena *arena = merge->table->arena;
    list_each (column, merge->load->columns) {
        const struct stored_column *stored = table_column(merge->table, column->name);
        const char *quoted = db_quote(arena, column->name);
        if (stored->unique && !stored->not_null &&
            !merge_update(merge, NULL, sql_fill(arena, "@ = NULL", quoted),
                          sql_fill(arena, passes, quoted), err))
            return false;
    }
    return true;
}

static bool upsert(const struct merge *merge, const char *sets, const char *only, struct err *err)
{
    struct table *table = merge->table;
    struct arena *arena = table->arena;
    const char *where =
        only ? arena_printf(arena, "%s AND %s", only, merge->newest) : STAGED_PRESENT;
    /* A new table has no key yet, and if it is published takes no UPDATE without one. */
    if (!merge->created && !((only || release_unique_values(merge, err)) &&
                             merge_update(merge, NULL, sets, where, err)))
        return false;
    if (!merge->created && !only && table->stored.narrow_key &&
        table->db->affected == merge->load->count - merge->load->deletes)
        return true; /* each record had its row */
    return table_run(table, err,
                     "INSERT INTO %s (connection_id, resource_key, external_id, _siphon_run_id, "
                     "_siphon_synced_at, %s) "
                     "SELECT $1, $2, external_id, " STAGED_RUN ", %s, %s FROM _siphon_stage s "
                     "WHERE " STAGED_PRESENT " AND (%sNOT EXISTS (SELECT 1 FROM %s t WHERE %s))",
                     table->name, texts_join(arena, &merge->columns, ", "), merge->now,
                     texts_join(arena, &merge->values, ", "),
                     only ? arena_printf(arena, "NOT (%s) OR ", only) : "", table->name, MATCH);
}

const struct merge_dialect merge_standard = {
    .staging_table = "_siphon_stage",
    .staged_id = "external_id",
    .staged_string = "s.@",
    .staged_binary = "s.@",
    .same_string = SAME,
    .same_binary = SAME,
    .same_json = SAME,
    .same_other = SAME,
    .write_directly = write_directly,
    .stage = stage,
    .delete_gone = delete_gone,
    .promote = promote,
    .upsert = upsert,
};
