/* What `siphon test` tries. The server is asked for each permission, so nothing is made but a
 * temporary table, in a transaction that is never committed. */
#include "agent/destination/sqlserver.h"

enum { USER, SCHEMA, TABLE, SCHEMA_FOUND, TABLE_FOUND, LEDGER_FOUND, FACTS };

struct trial {
    struct probe *probe;
    struct table *table;
    const char *facts[FACTS];
};

/* `class` is DATABASE, SCHEMA or OBJECT, and `name` is quoted. */
static bool need(struct trial *trial, const char *what, const char *permission, const char *class,
                 const char *name)
{
    struct probe *probe = trial->probe;
    const char *held;
    if (!table_ask(trial->table, PARAMS(name, class, permission), &held, 1, &probe->err,
                   "SELECT HAS_PERMS_BY_NAME(%s, $8, $9)", name ? "$7" : "QUOTENAME(DB_NAME())"))
        return probe_note(probe, what, false);
    const char *on = name ? arena_printf(probe->arena, " ON %s::%s", class, name) : "";
    probe_right(
        probe, what, text_equal(held, "1"), "sqlserver.permission",
        arena_printf(probe->arena, "GRANT %s%s TO %s;", permission, on, trial->facts[USER]));
    return true;
}

/* A table that does not exist yet, or is hidden from this user, gets what its schema grants. */
static bool need_on_table(struct trial *trial, const char *name, bool found, bool ledger)
{
    static const char *const rights[][2] = {{"SELECT", "read"},
                                            {"INSERT", "insert into"},
                                            {"DELETE", "delete from"},
                                            {"UPDATE", "update"},
                                            {"ALTER", "alter"}};
    struct arena *arena = trial->probe->arena;
    const char *schema = trial->facts[SCHEMA];
    const char *object = arena_printf(arena, "%s.%s", schema, name);
    const char *what = found ? arena_printf(arena, "table %s", object)
                             : arena_printf(arena, "tables in schema %s", schema);
    bool ok = true;
    for (size_t i = 0; ok && i < (ledger && found ? 3 : COUNT(rights)); i++)
        ok = need(trial, arena_printf(arena, "%s %s", rights[i][1], what), rights[i][0],
                  found ? "OBJECT" : "SCHEMA", found ? object : schema);
    return ok;
}

static bool need_rights(struct trial *trial)
{
    const char *const *facts = trial->facts;
    if (!(facts[TABLE_FOUND] && facts[LEDGER_FOUND]) &&
        !need(trial, "create tables", "CREATE TABLE", "DATABASE", NULL))
        return false;
    if (!facts[SCHEMA_FOUND]) /* whoever makes it owns it */
        return need(trial, arena_printf(trial->probe->arena, "create the schema %s", facts[SCHEMA]),
                    "CREATE SCHEMA", "DATABASE", NULL);
    return need_on_table(trial, facts[TABLE], facts[TABLE_FOUND], false) &&
           need_on_table(trial, "[_siphon_ledger]", facts[LEDGER_FOUND], true);
}

static bool one_row(void *given, struct row *row, struct err *err)
{
    (void)err;
    *row = (struct row){.id = STR("test"), .action = ROW_GONE};
    return !(*(unsigned *)given)++;
}

void sqlserver_test(struct probe *probe, const struct config_resource *resource,
                    struct store *store)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct err *err = &probe->err;
    struct table *table = sqlserver_table(&arena, resource, store, err);
    if (!probe_note(probe, "connect", table))
        return;
    const struct sqlserver_options *options = sqlserver_options_of(table);
    struct trial trial = {.probe = probe, .table = table};
    if (!table_ask(table, PARAMS(table_schema(resource, options->schema), table->ledger),
                   trial.facts, FACTS, err,
                   "SELECT QUOTENAME(USER_NAME()), QUOTENAME($7), QUOTENAME($5), SCHEMA_ID($7), "
                   "OBJECT_ID($6), OBJECT_ID($8)")) {
        (void)probe_note(probe, "read the catalog", false);
        return;
    }
    if (!need_rights(&trial))
        return;
    const struct load load = {
        .columns = &(column_list){0}, .next = one_row, .context = &(unsigned){0}};
    (void)probe_note(probe,
                     options->bulk ? "bulk copy into a temporary table" : "fill a temporary table",
                     table_run(table, err, "BEGIN TRANSACTION") &&
                         sqlserver_stage(table, &load, options->bulk, err));
}
