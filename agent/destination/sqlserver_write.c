/* A run's rows from the staging table into the table, by one MERGE. No statement relies on the
 * table's key, so that resources in different sync modes can share one. */
#include <stdlib.h>

#include "agent/destination/sqlserver.h"

enum { BULK_ABOVE = 1000 };

#define STAGED_ID "LEFT(s._siphon_id, LEN(s._siphon_id) - 1)"
#define STAGED_LENGTH "DATALENGTH(" STAGED_ID ")"
#define RUN "CASE WHEN s._siphon_run IS NULL THEN $3 ELSE s._siphon_run END"
#define NOW "CONVERT(datetimeoffset, $4)"

struct writing {
    struct table *table;
    const struct load *load;
    text_list content, values; /* the columns that hold the record, and what `s` has for them */
    const char *match;         /* that `t` is a row of the record `s` */
};

/* That `t` has the content of `s`, to the letter. With `data`, that one column tells. */
static const char *same_content(const struct writing *writing)
{
    struct table *table = writing->table;
    const column_list *columns = writing->load->columns;
    text_list tests = {0};
    for (size_t i = 0; i < table_compared(table, writing->load, &writing->content); i++) {
        size_t typed = i - table->has_data_column;
        enum column_kind kind = typed < columns->len ? columns->at[typed].type.kind : COLUMN_JSON;
        const char *pattern = arena_printf(
            table->arena, "(t.@%s = s.@%s OR (t.@ IS NULL%s))",
            kind == COLUMN_STRING ? " + N'" SQLSERVER_END_MARK "'" : "",
            kind == COLUMN_STRING || kind == COLUMN_JSON ? SQLSERVER_EXACT : "",
            table_is_unfilled(table, writing->load, writing->content.at[i]) ? ""
                                                                            : " AND s.@ IS NULL");
        texts_add(table->arena, &tests,
                  table_each(table->arena, &(text_list){&writing->content.at[i], 1}, pattern, ""));
    }
    return texts_join(table->arena, &tests, " AND ");
}

/* Gives each staged row the version that it is, if the table has it: the newest of its record, or
 * in a replay an older one. A replay gives it a new time, so that a record ends as its last file
 * has it, and no later file is taken for it again. */
static bool recognise_versions(const struct writing *writing, struct err *err)
{
    struct table *table = writing->table;
    const int64_t replay_since = writing->load->replay_since;
    const char *same = same_content(writing);
    const char *rows = arena_printf(table->arena, "%s AS t WHERE %s", table->name, writing->match);
    if (!table_run(table, err,
                   "UPDATE s SET _siphon_version = (SELECT TOP (1) t._siphon_run_id FROM %s "
                   "ORDER BY t._siphon_synced_at DESC) FROM #siphon_stage AS s",
                   rows) ||
        !table_run(table, err,
                   "UPDATE s SET _siphon_action = 's' FROM #siphon_stage AS s WHERE "
                   "s._siphon_action IN ('n'%s) AND EXISTS (SELECT 1 FROM %s AND "
                   "t._siphon_run_id = s._siphon_version AND %s)",
                   table->data || replay_since ? ", 'c'" : "", rows, same))
        return false;
    table->params[PARAM_EXTRA] = clock_iso(table->arena, replay_since);
    const char *older =
        arena_printf(table->arena,
                     "%s AND %s AND t._siphon_synced_at < CONVERT(datetimeoffset, $7)", rows, same);
    return !replay_since ||
           table_run(
               table, err,
               "UPDATE s SET _siphon_action = 's', _siphon_version = (SELECT TOP (1) "
               "t._siphon_run_id FROM %s ORDER BY t._siphon_synced_at) FROM #siphon_stage AS s "
               "WHERE s._siphon_action IN ('n', 'c') AND EXISTS (SELECT 1 FROM %s)",
               older, older);
}

/* An older version is added only if its record has none like it, and the newest then moves ahead.
 */
static bool make_way_for_older(const struct writing *writing, struct err *err)
{
    struct table *table = writing->table;
    table_take_later_time(table);
    return table_run(table, err,
                     "DELETE s FROM #siphon_stage AS s WHERE s._siphon_action = 'o' AND EXISTS "
                     "(SELECT 1 FROM %s AS t WHERE %s AND %s)",
                     table->name, writing->match, same_content(writing)) &&
           table_run(table, err,
                     "UPDATE t SET _siphon_synced_at = CONVERT(datetimeoffset, $7) FROM %s AS t "
                     "JOIN #siphon_stage AS s ON %s WHERE s._siphon_action = 'o' AND "
                     "t._siphon_run_id = s._siphon_version",
                     table->name, writing->match);
}

/* HOLDLOCK keeps a key that was found missing from being inserted by anyone else. */
static bool merge(const struct writing *writing, struct err *err)
{
    struct table *table = writing->table;
    struct arena *arena = table->arena;
    const bool versions = table->resource->mode == SYNC_APPEND;
    text_list sets = {0};
    for (size_t i = 0; i < writing->content.len; i++)
        texts_add(arena, &sets,
                  arena_printf(arena, "%s = %s", writing->content.at[i], writing->values.at[i]));
    if (!versions || writing->load->replay_since)
        texts_add(arena, &sets, "_siphon_synced_at = " NOW);
    if (!versions)
        texts_add(arena, &sets, "_siphon_run_id = " RUN ", _siphon_deleted_at = NULL");
    return table_run(
        table, err,
        "MERGE INTO %s WITH (HOLDLOCK) AS t USING #siphon_stage AS s ON %s%s "
        "WHEN MATCHED AND s._siphon_action <> 'g' THEN UPDATE SET %s%s "
        "WHEN NOT MATCHED AND s._siphon_action <> 'g' THEN INSERT (%s, %s, %s, _siphon_id_length, "
        "_siphon_run_id, _siphon_synced_at, %s) "
        "VALUES ($1, $2, " STAGED_ID ", " STAGED_LENGTH ", " RUN ", " NOW ", %s);",
        table->name, writing->match,
        versions ? " AND t._siphon_run_id = s._siphon_version AND s._siphon_action = 's'" : "",
        texts_join(arena, &sets, ", "),
        table->resource->mode == SYNC_OVERWRITE ? " WHEN MATCHED THEN DELETE" : "",
        table->keys[KEY_CONNECTION], table->keys[KEY_RESOURCE], table->keys[KEY_ID],
        texts_join(arena, &writing->content, ", "), texts_join(arena, &writing->values, ", "));
}

/* A MERGE can update in only one way, and each row of a record gets the mark. It comes first, so
 * that a new record can take over a unique value from one that has gone. */
static bool mark_deletes(const struct writing *writing, struct err *err)
{
    struct table *table = writing->table;
    const enum sync_mode mode = table->resource->mode;
    const char *rows = arena_printf(
        table->arena, "FROM %s AS t JOIN #siphon_stage AS s ON %s WHERE s._siphon_action",
        table->name, writing->match);
    if (mode == SYNC_APPEND &&
        !table_run(
            table, err,
            "UPDATE t SET _siphon_deleted_at = NULL %s <> 'g' AND t._siphon_deleted_at IS NOT NULL",
            rows))
        return false;
    return mode == SYNC_OVERWRITE || !writing->load->deletes ||
           table_run(table, err, "UPDATE t SET _siphon_deleted_at = " NOW "%s %s = 'g'",
                     mode == SYNC_APPEND ? "" : ", _siphon_run_id = $3, _siphon_synced_at = " NOW,
                     rows);
}

/* Rows from another sync mode: `overwrite` replaces them, but history is not deleted unasked. */
static bool settle_inherited(struct table *table, struct err *err)
{
    const char *mine =
        arena_printf(table->arena, "FROM %s AS t WHERE %s", table->name, table->mine);
    const char *older = arena_printf(
        table->arena,
        "%s AND EXISTS (SELECT 1 FROM %s AS v WHERE %s AND v._siphon_id_length = "
        "t._siphon_id_length AND v._siphon_synced_at > t._siphon_synced_at)",
        mine, table->name,
        table_each(table->arena, &(text_list){table->keys, KEY_COLUMNS}, "v.@ = t.@", " AND "));
    const char *found = NULL;
    if (table->resource->mode == SYNC_OVERWRITE)
        return (table->stored.narrow_key || table_run(table, err, "DELETE t %s", older)) &&
               table_run(table, err, "DELETE t %s AND t._siphon_deleted_at IS NOT NULL", mine);
    return (table->stored.narrow_key || table_first(table, &found, 1, err, "1 %s", older)) &&
           (!found || table_refuse_history(table, err));
}

/* A row holds 8,060 bytes, where a text that has moved out still leaves 24. What the definition
 * takes is counted in bits. The reserve is for the row's header and Siphon's own texts. */
static bool measure_room(struct table *table, struct err *err)
{
    enum { ROW_SIZE = 8060, POINTER = 24, RESERVE = 48 + 6 * POINTER };
    const char *bits;
    if (!table_ask(
            table, &bits, 1, err,
            "SELECT SUM(1 + CASE WHEN TYPE_NAME(user_type_id) = 'bit' THEN 1 "
            "WHEN max_length < 0 OR TYPE_NAME(user_type_id) IN ('nvarchar', 'varchar') "
            "THEN 16 ELSE 8 * max_length END) FROM sys.columns WHERE object_id = OBJECT_ID($6)"))
        return false;
    size_t taken = RESERVE + (bits ? strtoul(bits, NULL, 10) / 8 : 0);
    table->destination.limits.text_room = taken < ROW_SIZE ? ROW_SIZE - taken : 1;
    table->destination.limits.text_pointer = POINTER;
    return true;
}

static bool write_rows(struct table *table, const struct load *load, bool created, struct err *err)
{
    struct arena *arena = table->arena;
    struct writing writing = {.table = table,
                              .load = load,
                              .content = table_content(table, load->columns),
                              .match = arena_printf(arena,
                                                    "%s AND t.%s = " STAGED_ID
                                                    " AND t._siphon_id_length = " STAGED_LENGTH,
                                                    table->mine, table->keys[KEY_ID])};
    for (size_t i = 0; i < writing.content.len; i++) {
        size_t typed = i - table->has_data_column;
        enum db_kind kind = typed < load->columns->len
                                ? sqlserver_load_kind(load->columns->at[typed].type)
                                : KIND_JSON;
        texts_add(
            arena, &writing.values,
            sqlserver_loaded(arena, arena_printf(arena, "s.%s", writing.content.at[i]), kind));
    }
    bool bulk = sqlserver_options_of(table)->bulk && load->count > BULK_ABOVE;
    return measure_room(table, err) && sqlserver_stage(table, load, bulk, err) &&
           (created || table->resource->mode != SYNC_APPEND || recognise_versions(&writing, err)) &&
           (!load->older || make_way_for_older(&writing, err)) &&
           (created || mark_deletes(&writing, err)) && merge(&writing, err) &&
           table_run(table, err, "DROP TABLE #siphon_stage");
}

bool sqlserver_write(struct destination *destination, const struct load *load, struct err *err)
{
    struct table *table = (struct table *)destination;
    bool created;
    table->params[PARAM_RUN] = load->run_id;
    if (!sqlserver_define(table, load, &created, err))
        return false;
    bool inherited = !created && load->inherited && table->resource->mode != SYNC_APPEND;
    return (!inherited || settle_inherited(table, err)) &&
           (!load->count || write_rows(table, load, created, err)) &&
           (!created || table_add_key(table, NULL, err));
}
