/* The ledger: one row for each resource in each table, written in the load's own transaction.
 *
 * Beside the run it names the table's identity and a witness, one row that the run wrote. The first
 * gives away a table that was made anew, and the second one that was emptied or refilled. */
#include <inttypes.h>
#include <stdlib.h>

#include "agent/destination/table_claims.h"
#include "platform/base/clock.h"

enum { LEDGER_FORMAT = 1 };
enum { SITE, STATE, RUN, SERIAL, IDENTITY, WITNESS, WITNESS_RUN, WRITTEN, FORMAT, ENTRY_CELLS };

bool table_create_ledger(struct table *table, struct err *err)
{
    return table_run(table, err,
                     "CREATE TABLE IF NOT EXISTS %s (connection_id text, resource_key text, "
                     "table_name text, format integer NOT NULL, site text NOT NULL, "
                     "state_id text NOT NULL, run_id text NOT NULL, serial bigint NOT NULL, "
                     "table_identity text NOT NULL, witness_id text, witness_run_id text, "
                     "written_ms bigint NOT NULL, "
                     "PRIMARY KEY (connection_id, resource_key, table_name))",
                     table->ledger);
}

static int64_t number_of(const char *cell)
{
    return cell ? strtoll(cell, NULL, 10) : 0;
}

/* A witness that is gone altogether has been purged, if the table still has a row from the last run
 * that added any. A table from before that run has none. */
static bool check_witness(struct table *table, const char *const *entry, bool *intact,
                          struct err *err)
{
    struct arena *arena = table->arena;
    const int64_t added_at = table->expected.added_at;
    table_params params = PARAMS(entry[WITNESS], entry[WITNESS_RUN], clock_iso(arena, added_at));
    const char *run;
    const char *row = arena_printf(arena, "_siphon_run_id FROM %s t WHERE %s AND %s%s", table->name,
                                   table->mine, table_has_id(table, "$7"),
                                   table->stored.narrow_key ? "" : " AND _siphon_run_id = $8");
    if (!table_ask(table, params, &run, 1, err, "%s", table_select_top(table, 1, row)))
        return false;
    *intact = text_equal(run, entry[WITNESS_RUN]);
    const char *since = arena_printf(arena, " OR _siphon_synced_at >= %s", table_time(table, "$9"));
    return run || table_any(table, params, intact, err, "%s t WHERE %s AND (_siphon_run_id = $8%s)",
                            table->name, table->mine, added_at ? since : "");
}

/* Another program's table of this name must be told from ours before any statement trips on it. */
static bool check_ours(struct table *table, struct err *err)
{
    const char *const *keys = table->key_names;
    const char *const vital[] = {keys[KEY_CONNECTION], keys[KEY_RESOURCE], keys[KEY_ID],
                                 "_siphon_run_id", "_siphon_synced_at"};
    for (size_t i = 0; i < COUNT(vital); i++) {
        if (table_column(table, vital[i]))
            continue;
        err_set(err, ERR_OPERATOR, "table.foreign",
                "the table %s exists, but lacks Siphon's columns, such as %s", table->name,
                vital[i]);
        return err_hint(err, "Name another in `output.table`, or rename the one that is there. "
                             "Siphon then makes its own.");
    }
    return true;
}

static bool check_table(struct table *table, const char *const *entry, struct ledger *ledger,
                        struct err *err)
{
    bool same = text_equal(table->identity, entry[IDENTITY]);
    ledger->intact = same;
    if (!table_read_catalog(table, err) || !check_ours(table, err) ||
        (same && entry[WITNESS] && !check_witness(table, entry, &ledger->intact, err)) ||
        !claims_check(table, ledger->intact, err))
        return false;
    ledger->key = claims_key(table);
    ledger->altered = table->altered;
    ledger->needs_mending = table->altered.len || (table->has_claims && !table->claims.len);
    if (!ledger->needs_mending && !table->expected.writes &&
        !table_lacks_indexes(table, table->expected.columns, &ledger->needs_mending, err))
        return false;
    bool from_data = table->data && !texts_have(&table->altered, "data");
    list_each (name, &table->altered) {
        if (from_data && !str_starts(str_of(*name), STR("_siphon")))
            continue;
        ledger->intact = false;
        if (!text_equal(*name, "_siphon_errors"))
            texts_add(table->arena, &ledger->unfilled, *name);
    }
    return true;
}

bool table_inspect(struct table *table, const struct expectation *expected, struct ledger *ledger,
                   struct err *err)
{
    const char *clock, *entry[ENTRY_CELLS] = {0};
    table->expected = *expected;
    if (!table_ask(table, NULL, &clock, 1, err, "%s", table->dialect->clock_query) ||
        !table_identify(table, err))
        return false;
    if (table->has_ledger &&
        !table_ask(table, NULL, entry, ENTRY_CELLS, err,
                   "SELECT site, state_id, run_id, serial, table_identity, witness_id, "
                   "witness_run_id, written_ms, format FROM %s t WHERE " TABLE_MINE
                   " AND table_name = $5",
                   table->ledger))
        return false;
    if (number_of(entry[FORMAT]) > LEDGER_FORMAT) {
        err_set(err, ERR_OPERATOR, "ledger.newer", "a newer Siphon wrote to the table %s",
                table->name);
        return err_hint(err, "Install that version here too.");
    }

    /* Versions are ordered by this time, so it must not go back with the clock. */
    table->now = number_of(clock);
    if (table->resource->mode == SYNC_APPEND && table->now <= number_of(entry[WRITTEN]))
        table->now = number_of(entry[WRITTEN]) + 1;
    table->params[PARAM_NOW] = clock_iso(table->arena, table->now);
    table->witness = entry[WITNESS];
    table->in_ledger = entry[RUN];
    *ledger = (struct ledger){.site = entry[SITE],
                              .state_id = entry[STATE],
                              .run_id = entry[RUN],
                              .serial = (uint64_t)number_of(entry[SERIAL]),
                              .now = table->now};
    return !table->identity || check_table(table, entry, ledger, err);
}

bool table_begin(struct destination *destination, const struct expectation *expected,
                 struct ledger *ledger, struct err *err)
{
    struct table *table = (struct table *)destination;
    const struct dialect *dialect = table->dialect;
    const char *entry = table_sql(table, "%s %s/%s", table->name, table->resource->connection_id,
                                  table->resource->resource_key);
    table->expected = *expected;
    return dialect->begin(table, err) && (!dialect->lock || dialect->lock(table, entry, err)) &&
           table_inspect(table, expected, ledger, err);
}

struct listing {
    destination_id_fn *each;
    void *context;
};

static bool list_one(void *context, const struct str *cells, struct err *err)
{
    const struct listing *listing = context;
    return listing->each(listing->context, cells[0].at, err);
}

bool table_list(struct destination *destination, bool deleted_too, destination_id_fn *each,
                void *context, struct err *err)
{
    struct table *table = (struct table *)destination;
    const char *sql = table_sql(table, "SELECT t.%s FROM %s t WHERE %s%s", table->keys[KEY_ID],
                                table->name, table->mine,
                                deleted_too || !table_column(table, "_siphon_deleted_at")
                                    ? ""
                                    : " AND _siphon_deleted_at IS NULL");
    return !table->identity ||
           table_stream(table, NULL, sql, list_one, &(struct listing){each, context}, err);
}

static bool choose_witness(struct table *table, const char *witness[2], struct err *err)
{
    const char *id = table->keys[KEY_ID];
    const char *rows =
        table_sql(table, "t.%s, _siphon_run_id FROM %s t WHERE %s", id, table->name, table->mine);
    const char *written =
        table_sql(table, "%s AND t.%s = $7 ORDER BY _siphon_synced_at DESC", rows, id);
    const char *first = table_sql(table, "%s ORDER BY t.%s", rows, id);
    return table_ask(table, PARAMS(table->witness), witness, 2, err, "%s",
                     table_select_top(table, 1, written)) &&
           (witness[0] ||
            table_ask(table, NULL, witness, 2, err, "%s", table_select_top(table, 1, first)));
}

bool table_commit(struct destination *destination, const struct ledger *ledger, struct err *err)
{
    struct table *table = (struct table *)destination;
    const char *witness[2];
    if (!claims_save(table, ledger->key, err) || !choose_witness(table, witness, err) ||
        !table_identify(table, err))
        return false;
    table_params params =
        PARAMS(ledger->site, ledger->state_id, table->identity, witness[0], witness[1]);
    return table_run(
               table, err,
               "DELETE FROM %s WHERE connection_id = $1 AND resource_key = $2 AND table_name = $5",
               table->ledger) &&
           table_run_with(
               table, params, err,
               "INSERT INTO %s (connection_id, resource_key, run_id, table_name, site, state_id, "
               "table_identity, witness_id, witness_run_id, format, serial, written_ms) "
               "VALUES ($1, $2, $3, $5, $7, $8, $9, $10, $11, %d, %" PRIu64 ", %" PRId64 ")",
               table->ledger, LEDGER_FORMAT, ledger->serial, table->now) &&
           table_run(table, err, "COMMIT");
}
