#include "agent/source/database_query.h"

#include "agent/connect/connect.h"
#include "agent/connect/database.h"
#include "agent/shape/catalog.h"
#include "agent/source/database_resume.h"
#include "platform/base/clock.h"
#include "platform/base/hash.h"
#include "platform/base/text.h"

enum { SCOPE_ALL_ROWS = 1 }; /* known to be so, which 0 is not */

struct reader {
    const struct source_call *call;
    const struct query_options *options;
    text_list table;
    struct db *db;
    const char *from, *user, *closed_schema;
    db_column_list columns;
    const struct shape *catalog;
    struct db_security security;
    struct resume resume;
    struct rows *rows;
    struct rescan *rescan; /* if a row that is not read would be deleted */
};

/* The line break ends a comment on the query's last line. */
static const char *from_of(struct arena *arena, const struct reader *reader)
{
    const struct query_options *options = reader->options;
    if (reader->table.len)
        return database_table_quoted(arena, reader->db, &reader->table);
    struct str query = str_trim(str_of(options->query));
    (void)str_chop(&query, STR(";"));
    return arena_printf(arena, "(%.*s\n) q", (int)query.len, query.at);
}

static const struct db_column *find_cursor(const struct reader *reader)
{
    list_each (name, &reader->call->cursor) {
        const struct field *field = shape_match(reader->catalog, *name);
        if (field)
            return &reader->columns.at[field - reader->catalog->fields.at];
    }
    return NULL;
}

/* Either would fail in the statement that Siphon builds from the names. */
static bool check_names(const struct reader *reader, struct err *err)
{
    text_list names = {0};
    list_each (column, &reader->columns) {
        struct str name = str_of(column->name);
        if (reader->db->lacks_encoding && text_valid_len(name) < name.len) {
            err_set(err, ERR_OPERATOR, "read.encoding", "the name of column %zu cannot be decoded",
                    names.len + 1);
            return err_hint(err, "Set `encoding` to what this SQL_ASCII database holds, such as "
                                 "windows-1252.");
        }
        if (texts_have(&names, column->name)) {
            err_set(err, ERR_OPERATOR, "query.columns", "two columns are named %s", column->name);
            return err_hint(err, "In `query`, give each column its own name with AS.");
        }
        texts_add(reader->call->arena, &names, column->name);
    }
    return true;
}

static bool describe(struct reader *reader, struct err *err)
{
    struct db *db = reader->db;
    struct arena *arena = reader->call->arena;
    if (db->describe(db, arena, reader->from, &reader->columns, err))
        return check_names(reader, err) &&
               (!db->survey || !reader->call->resource->output.native ||
                db->survey(db, arena, reader->from, &reader->columns, err));
    if (reader->from[0] != '(' || !db_is_refusal(err) || text_equal(err->code, "sqlite.refused"))
        return false;
    return err_hint(err, "Correct `query`. It runs as a subquery, so it must be a single SELECT%s.",
                    reader->db->limits_by_top
                        ? " without WITH or ORDER BY, in which each column has its own name"
                        : " with nothing after its semicolon");
}

static bool check_security(struct reader *reader, bool read, struct unit *unit, struct err *err)
{
    struct db_security *security = &reader->security;
    if (!reader->db->security || security->applies)
        return true;
    if (!reader->db->security(reader->db, reader->from, read, security, err))
        return false;
    unit->scope = security->applies ? hash_mix(security->policies, 0) : SCOPE_ALL_ROWS;
    if (security->applies && !reader->options->row_security)
        warning_add(reader->call->arena, &unit->warnings, WARNING_ROWS_HIDDEN, 1, NULL);
    return true;
}

/* A secret `dsn` can come to name another database while the configuration stays the same. */
static bool mix_address(const struct source_call *call, uint64_t *digest, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    if (source_of(call->resource) == &sqlite_source)
        return true;
    const struct database *database = call->resource->source.options;
    const char *dsn = secret_text(&arena, call->store, &database->dsn, err);
    struct db_address address;
    if (dsn && database->server->address(&arena, dsn, &address))
        *digest = hash_bytes(
            str_of(address.host),
            hash_bytes(str_of(address.port), hash_bytes(str_of(address.database), *digest)));
    return dsn;
}

/* Postgres works a query or a view out in the session's time zone. The values of a table do not
 * depend on it. Earlier versions ran every query in UTC. */
static bool find_zone(const struct reader *reader, struct unit *unit, struct err *err)
{
    const char *zone = NULL, *table = reader->from[0] == '(' ? NULL : reader->from;
    const struct db_query query = {
        .sql = "SELECT zone FROM current_setting('timezone') AS zone "
               "WHERE zone NOT IN ('UTC', 'Etc/UTC', 'GMT') AND NOT EXISTS "
               "(SELECT FROM pg_class WHERE oid = to_regclass($1) AND relkind <> 'v')",
        .params = &table,
        .param_count = 1};
    if (source_of(reader->call->resource) == &postgres_source &&
        !db_ask(reader->db, reader->call->arena, query, &zone, 1, err))
        return false;
    unit->zone = zone ? hash_bytes(str_of(zone), 0) : 0;
    return true;
}

/* A position holds only for the columns that it was taken with: a new column may have been filled
 * in old rows, and a rename is best told from all of them. Other policies may show old rows too.
 * The zone goes with the layout, since that is all that the position of an earlier version has. */
static bool follow_cursor(struct reader *reader, const struct db_column *cursor, struct unit *unit,
                          struct err *err)
{
    const struct source_call *call = reader->call;
    struct resume *resume = &reader->resume;
    const text_list *key = call->resource->key.len ? &call->resource->key : &reader->catalog->key;
    *resume = (struct resume){
        .arena = call->arena,
        .db = reader->db,
        .from = reader->from,
        .column = cursor,
        .is_key = key->len == 1 && text_equal(key->at[0], cursor->name),
        .lookback = reader->options->lookback,
        .conventions = &call->resource->conventions,
        .began = clock_now(),
        .next.layout = catalog_digest(reader->catalog) + unit->zone,
        .next.terms = hash_bytes(str_of(cursor->bind), unit->scope),
    };
    if (!mix_address(call, &resume->next.terms, err) ||
        !database_resume_plan(resume, call->position, err))
        return false;
    if (call->from && !database_resume_from(resume, call->from, err))
        return false;
    unit->position = database_position_write(call->arena, &resume->next);
    unit->resumed = resume->resumed;
    return true;
}

static bool take_row(void *context, const struct str *cells, struct err *err)
{
    const struct reader *reader = context;
    const struct resume *resume = &reader->resume;
    if (resume->resumed && resume->next.by_instant &&
        database_resume_is_past(resume, cells[resume->column - reader->columns.at]))
        return true;
    if (reader->rescan && reader->db->may_miss_rows)
        database_rescan_note(reader->rescan, cells);
    return database_rows_take(reader->rows, cells, err);
}

static bool scan(struct reader *reader, const struct db_query *query, struct err *err)
{
    const struct config_resource *resource = reader->call->resource;
    struct db *db = reader->db;
    if (!reader->resume.resumed && config_deletes(resource))
        reader->rescan = database_rescan_open(reader->call->arena, &reader->columns,
                                              reader->catalog, &resource->key);
    return db->query(db, query, err) &&
           (!reader->rescan || !db->may_miss_rows ||
            database_rescan_take(reader->rescan, db, reader->from, query, err));
}

static bool read_rows(struct reader *reader, struct unit *unit, struct err *err)
{
    const struct source_call *call = reader->call;
    struct arena *arena = call->arena;
    const struct sink *sink = call->sink;
    if (!describe(reader, err) || !find_zone(reader, unit, err) ||
        !check_security(reader, false, unit, err))
        return false;
    reader->catalog =
        database_rows_catalog(arena, reader->db, &reader->columns, &call->resource->output);
    const struct db_column *cursor = find_cursor(reader); /* if it is lost, the gate will say so */
    if ((sink->catalog && !sink->catalog(sink->context, reader->catalog, err)) ||
        (cursor && !call->instead && !follow_cursor(reader, cursor, unit, err)))
        return false;
    text_list selected = {0};
    list_each (column, &reader->columns)
        texts_add(arena, &selected,
                  column->spaced ? db_quote(arena, column->name) : column->select);
    reader->rows = database_rows_open(arena, reader->db, &reader->columns, sink);
    const char *select =
        arena_printf(arena, "SELECT %s FROM %s", texts_join(arena, &selected, ", "), reader->from);
    struct db_query query = database_resume_query(&reader->resume, select, take_row, reader);
    const struct open_table table = {reader->db,       reader->from,    select,
                                     &reader->columns, reader->catalog, reader->rows};
    if (call->instead && !call->instead(call->context, &table, unit, err))
        return false;
    return ((call->instead && unit->resumed) || scan(reader, &query, err)) &&
           check_security(reader, true, unit, err);
}

/* Who reads, and whether Postgres keeps them out of the table's schema. That is asked first, since
 * a connection is of no use after a refusal. */
static bool ask_user(struct reader *reader, struct err *err)
{
    static const char sql[] = "SELECT nspname FROM pg_namespace WHERE nspname = $1::name "
                              "AND NOT has_schema_privilege(oid, 'USAGE')";
    const struct source_driver *driver = source_of(reader->call->resource);
    const struct db_query user = {.sql = "SELECT CURRENT_USER"};
    const struct db_query schema = {.sql = sql, .params = reader->table.at, .param_count = 1};
    struct arena *arena = reader->call->arena;
    if (driver == &postgres_source && reader->table.len > 1 &&
        !db_ask(reader->db, arena, schema, &reader->closed_schema, 1, err))
        return false;
    return driver == &sqlite_source || db_ask(reader->db, arena, user, &reader->user, 1, err);
}

static void advise_grant(const struct reader *reader, struct err *err)
{
    struct arena *arena = reader->call->arena;
    const char *user = db_quote_for(reader->db, arena, reader->user), *usage = "";
    const char *host = reader->db->backticks ? strrchr(reader->user, '@') : NULL;
    if (host)
        user = arena_printf(
            arena, "%s@%s",
            db_quote_for(
                reader->db, arena,
                arena_text(arena, (struct str){reader->user, (size_t)(host - reader->user)})),
            db_quote_for(reader->db, arena, host + 1));
    if (reader->closed_schema)
        usage = arena_printf(arena, "GRANT USAGE ON SCHEMA %s TO %s; ",
                             db_quote(arena, reader->closed_schema), user);
    err_set_hint(err, "Have an administrator run%s: %sGRANT SELECT ON %s TO %s",
                 reader->options->query ? ", for each table of the query" : "", usage,
                 reader->options->query ? "<table>" : reader->from, user);
}

bool database_query_read(const struct source_call *call, struct unit *unit, struct err *err)
{
    SCOPED(arena_free) struct arena connection = {0};
    const struct query_options *options = call->resource->options;
    struct reader reader = {
        .call = call, .options = options, .table = database_table_of(call->arena, call->resource)};
    const char *origin = options->query ? "the query"
                                        : arena_printf(call->arena, "table %s",
                                                       texts_join(call->arena, &reader.table, "."));
    if (!database_table_check(call->resource, err) ||
        !(reader.db =
              source_of(call->resource)->connect(&connection, call->resource, call->store, err)) ||
        !reader.db->begin_reading(reader.db, err) || !ask_user(&reader, err))
        return false;
    reader.from = from_of(call->arena, &reader);
    if (call->sink->part(call->sink->context, origin, err) && read_rows(&reader, unit, err))
        return true;
    if (text_equal(err->code, "postgres.permission") ||
        text_equal(err->code, "sqlserver.permission") || text_equal(err->code, "mysql.permission"))
        advise_grant(&reader, err);
    err_locate(err, "%s", origin);
    return false;
}
