/* Asks the catalog for each right that a run needs, so that trying them changes nothing. */
#include "agent/destination/postgres.h"

#define CODE "postgres.permission"

struct exam {
    struct probe *probe;
    struct db *db;
    const char *role, *database; /* quoted */
};

/* Whether `question`, about $1 and $2, is true. */
static bool holds(struct exam *exam, const char *question, const char *first, const char *second)
{
    struct probe *probe = exam->probe;
    const char *answer = NULL, *params[] = {first, second};
    struct db_query query = {.sql = arena_printf(probe->arena, "SELECT %s", question),
                             .params = params,
                             .param_count = COUNT(params)};
    if (exam->db && !db_ask(exam->db, probe->arena, query, &answer, 1, &probe->err)) {
        (void)probe_note(probe, "read the catalog", false);
        exam->db = NULL;
    }
    return text_equal(answer, "t");
}

#define NOTE(exam, held, need, ...)                                                                \
    note(exam, held, need, arena_printf((exam)->probe->arena, __VA_ARGS__))

static void note(const struct exam *exam, bool held, const char *need, const char *grant)
{
    if (exam->db)
        probe_right(exam->probe, need, held, CODE, grant);
}

/* By names, because to_regclass needs the right to use the schema. */
#define RELATION                                                                                   \
    "(SELECT c FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = $1 "    \
    "AND relname = $2)"

/* The ledger is shared, and never altered. */
static void examine_table(struct exam *exam, const char *schema, const char *table,
                          const char *rights, bool altered)
{
    struct arena *arena = exam->probe->arena;
    const char *quoted = db_quote(arena, schema);
    const char *name = arena_printf(arena, "%s.%s", quoted, db_quote(arena, table));
    if (!holds(exam, "(" RELATION ").oid IS NOT NULL", schema, table)) {
        NOTE(exam, holds(exam, "has_schema_privilege($1, 'CREATE')", schema, NULL),
             arena_printf(arena, "create tables in schema %s", schema),
             "GRANT CREATE ON SCHEMA %s TO %s", quoted, exam->role);
        return;
    }
    const char *all = arena_printf(arena,
                                   "bool_and(has_table_privilege((" RELATION ").oid, each)) "
                                   "FROM unnest(string_to_array('%s', ', ')) each",
                                   rights);
    NOTE(exam, holds(exam, all, schema, table),
         arena_printf(arena, "read and write %s.%s", schema, table), "GRANT %s ON %s TO %s", rights,
         name, exam->role);
    if (altered)
        NOTE(exam, holds(exam, "pg_has_role((" RELATION ").relowner, 'USAGE')", schema, table),
             arena_printf(arena, "add columns to %s.%s", schema, table),
             "ALTER TABLE %s OWNER TO %s", name, exam->role);
}

/* Says whether the schema exists. */
static bool examine_schema(struct exam *exam, const char *schema)
{
    struct arena *arena = exam->probe->arena;
    const char *quoted = db_quote(arena, schema);
    bool exists = holds(exam, "to_regnamespace($1) IS NOT NULL", quoted, NULL);
    if (exists)
        NOTE(exam, holds(exam, "has_schema_privilege($1, 'USAGE')", schema, NULL),
             arena_printf(arena, "use schema %s", schema), "GRANT USAGE ON SCHEMA %s TO %s", quoted,
             exam->role);
    else
        NOTE(exam, holds(exam, "has_database_privilege(current_database(), 'CREATE')", NULL, NULL),
             arena_printf(arena, "create schema %s", schema),
             "GRANT CREATE ON DATABASE %s TO %s; or only: CREATE SCHEMA %s AUTHORIZATION %s",
             exam->database, exam->role, quoted, exam->role);
    return exists;
}

static void examine_server(struct exam *exam)
{
    struct err *err = &exam->probe->err;
    bool writable = holds(exam, "current_setting('transaction_read_only') = 'off'", NULL, NULL);
    if (exam->db && !writable) {
        err_set(err, ERR_OPERATOR, "postgres.read_only",
                "the server takes no writes from this role");
        err_set_hint(err,
                     "Point `dsn` at the primary server, and check default_transaction_read_only.");
        (void)probe_note(exam->probe, "write", false);
    }
    NOTE(exam, holds(exam, "has_database_privilege(current_database(), 'TEMPORARY')", NULL, NULL),
         "create temporary tables", "GRANT TEMPORARY ON DATABASE %s TO %s", exam->database,
         exam->role);
}

void postgres_destination_test(struct probe *probe, const struct config_resource *resource,
                               struct store *store)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct postgres_options *options = resource->destination.options;
    struct db *db = table_connect(&arena, resource, store, &probe->err);
    const char *names[2] = {0};
    const struct db_query who = {.sql = "SELECT current_user, current_database()"};
    if (!probe_note(probe, "connect", db && db_ask(db, &arena, who, names, 2, &probe->err)))
        return;
    struct exam exam = {.probe = probe,
                        .db = db,
                        .role = db_quote(&arena, names[0]),
                        .database = db_quote(&arena, names[1])};
    const char *schema = table_schema(resource, options->schema);
    examine_server(&exam);
    if (examine_schema(&exam, schema)) {
        examine_table(&exam, schema, "_siphon_ledger", "SELECT, INSERT, DELETE", false);
        examine_table(&exam, schema, resource->output.table, "SELECT, INSERT, UPDATE, DELETE",
                      true);
    }
    if (options->raw && examine_schema(&exam, options->raw_schema))
        examine_table(&exam, options->raw_schema, resource->output.table, "SELECT, INSERT, DELETE",
                      false);
}
