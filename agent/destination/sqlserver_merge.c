/* The merge as SQL Server spells it: by one MERGE. */
#include <stdlib.h>

#include "agent/destination/merge.h"
#include "agent/destination/sqlserver.h"

enum { BULK_ABOVE = 1000 };

#define STAGED_ID SQLSERVER_UNMARKED("s._siphon_id")
#define STAGED_LENGTH "DATALENGTH(" STAGED_ID ")"
#define OR_BOTH_NULL " OR (t.@ IS NULL AND s.@ IS NULL))"

/* A string(n) needs room for its mark. Types that FreeTDS cannot be given come as text. */
const char *sqlserver_load_type(const struct table *table, struct column_type type)
{
    type.size += type.kind == COLUMN_STRING && type.size;
    return type.kind == COLUMN_BINARY           ? "nvarchar(max)"
           : table_load_kind(type) >= KIND_UUID ? "nvarchar(40)"
                                                : table_type(table, type);
}

bool sqlserver_stage(struct table *table, const struct load *load, bool bulk, struct err *err)
{
    const char *run_type = table->dialect->key_type, *no_version = NULL;
    return table_run(table, err,
                     "CREATE TABLE #siphon_stage (_siphon_id nvarchar(%d)" SQLSERVER_EXACT ", "
                     "_siphon_run_id %s, _siphon_action nvarchar(1)" SQLSERVER_EXACT ", "
                     "data nvarchar(max), %s_siphon_errors nvarchar(max), "
                     "_siphon_source nvarchar(max), _siphon_version %s)",
                     SQLSERVER_ID_UNITS + 1, run_type,
                     table_declare(table, load->columns, sqlserver_load_type), run_type) &&
           merge_load(table, load, (struct db_load){.into = "#siphon_stage", .bulk = bulk},
                      (text_list){.at = &no_version, .len = 1}, true, err);
}

/* A row holds 8,060 bytes, where a text that has moved out still leaves 24. What the definition
 * takes is counted in bits. The reserve is for the row's header and Siphon's own texts. */
bool sqlserver_measure_room(struct table *table, size_t coming, struct err *err)
{
    enum { ROW_SIZE = 8060, POINTER = 24, RESERVE = 48 + 6 * POINTER, WIDEST = 18 };
    const char *bits;
    if (!table_ask(table, NULL, &bits, 1, err,
                   "SELECT SUM(1 + CASE WHEN TYPE_NAME(user_type_id) = 'bit' THEN 1 "
                   "WHEN max_length < 0 OR TYPE_NAME(user_type_id) IN ('nvarchar', 'varchar') "
                   "THEN 16 ELSE 8 * max_length END) "
                   "FROM sys.columns WHERE object_id = OBJECT_ID($6)"))
        return false;
    size_t taken = RESERVE + (size_t)table->resource->output.lineage * POINTER + coming * WIDEST +
                   (bits ? strtoul(bits, NULL, 10) / 8 : 0);
    table->destination.limits.text_room = taken < ROW_SIZE ? ROW_SIZE - taken : 1;
    table->destination.limits.text_pointer = POINTER;
    return true;
}

/* Under `append` each staged row notes the run of its newest version, for the MERGE to join on. */
static bool stage(struct merge *merge, struct err *err)
{
    struct table *table = merge->table;
    bool bulk = sqlserver_options_of(table)->bulk && merge->load->count > BULK_ABOVE;
    merge->match = table_sql(table, "%s AND t.%s = %s AND t._siphon_id_length = %s", table->mine,
                             table->keys[KEY_ID], STAGED_ID, STAGED_LENGTH);
    merge->newest = "t._siphon_run_id = s._siphon_version";
    return sqlserver_measure_room(table, 0, err) &&
           sqlserver_stage(table, merge->load, bulk, err) &&
           (merge->created || merge->once || table->resource->mode != SYNC_APPEND ||
            table_run(table, err,
                      "UPDATE s SET _siphon_version = (SELECT TOP (1) t._siphon_run_id "
                      "FROM %s AS t WHERE %s ORDER BY t._siphon_synced_at DESC) "
                      "FROM #siphon_stage AS s",
                      table->name, merge->match));
}

static bool delete_gone(const struct merge *merge, struct err *err)
{
    return table_run(merge->table, err,
                     "DELETE t FROM %s AS t JOIN #siphon_stage AS s ON %s WHERE " STAGED_GONE,
                     merge->table->name, merge->match);
}

/* The MERGE then gives that version its new time. */
static bool promote(const struct merge *merge, table_params params, const char *query,
                    const char *where, struct err *err)
{
    struct arena *arena = merge->table->arena;
    return merge_update_staged(merge, params, arena_printf(arena, "_siphon_version = (%s)", query),
                               arena_printf(arena, "%s AND EXISTS (%s)", where, query), err);
}

/* HOLDLOCK keeps a key that was found missing from being inserted by anyone else. */
static bool upsert(const struct merge *merge, const char *sets, const char *only, struct err *err)
{
    struct table *table = merge->table;
    struct arena *arena = table->arena;
    return table_run(table, err,
                     "MERGE INTO %s WITH (HOLDLOCK) AS t USING #siphon_stage AS s ON %s%s "
                     "WHEN MATCHED AND " STAGED_PRESENT " THEN UPDATE SET %s "
                     "WHEN NOT MATCHED AND " STAGED_PRESENT " THEN "
                     "INSERT (%s, _siphon_id_length, _siphon_run_id, _siphon_synced_at, %s) "
                     "VALUES ($1, $2, " STAGED_ID ", " STAGED_LENGTH ", " STAGED_RUN ", %s, %s);",
                     table->name, merge->match,
                     only ? arena_printf(arena, " AND %s AND %s", merge->newest, only) : "", sets,
                     table->key_list, texts_join(arena, &merge->columns, ", "), merge->now,
                     texts_join(arena, &merge->values, ", "));
}

const struct merge_dialect merge_sqlserver = {
    .staging_table = "#siphon_stage",
    .staged_id = STAGED_ID,
    .staged_string = SQLSERVER_UNMARKED("s.@"),
    .staged_binary = SQLSERVER_FROM_HEX("s.@"),
    .same_binary = "(t.@ = " SQLSERVER_FROM_HEX("s.@") OR_BOTH_NULL,
    .same_string = "(t.@ + N'" SQLSERVER_END_MARK "' = s.@" SQLSERVER_EXACT OR_BOTH_NULL,
    .same_json = "(t.@ = s.@" SQLSERVER_EXACT OR_BOTH_NULL,
    .same_other = "(t.@ = s.@" OR_BOTH_NULL,
    .stage = stage,
    .delete_gone = delete_gone,
    .promote = promote,
    .upsert = upsert,
};
