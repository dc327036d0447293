/* SQL Server through FreeTDS's db-lib. */
#include <inttypes.h>

#include "platform/db/sqlserver_private.h"

static const char usual_form[] =
    "Write \"Server=db,1433;Database=plant;User Id=siphon;Password={...}\", or a sqlserver:// URL "
    "with its password percent-encoded.";

static bool address_of(struct arena *arena, const char *text, struct db_address *address)
{
    SCOPED(arena_free) struct arena secret = {0};
    struct sqlserver_dsn dsn;
    if (!sqlserver_dsn_parse(&secret, text, &dsn)) {
        address->problem = dsn.problem ? arena_printf(arena, "%s. %s", dsn.problem,
                                                      dsn.hint ? dsn.hint : usual_form)
                                       : NULL;
        return false;
    }
    *address = (struct db_address){
        .host = arena_printf(arena, "%s%s%s", dsn.host, dsn.instance[0] ? "\\" : "", dsn.instance),
        .port = arena_text(arena, str_of(dsn.port)),
        .database = arena_text(arena, str_of(dsn.database)),
        .has_password = dsn.password[0] != '\0'};
    return true;
}

/* A db-lib session starts with the settings of the 1990s: text is cut at 4,096 bytes, and a value
 * too long for its column is cut without a word. */
static bool settle(struct sqlserver *server, struct err *err)
{
    const char *sql = arena_printf(
        server->arena,
        "SET ANSI_NULLS ON; SET ANSI_NULL_DFLT_ON ON; SET ANSI_PADDING ON; SET ANSI_WARNINGS ON; "
        "SET ARITHABORT ON; SET CONCAT_NULL_YIELDS_NULL ON; SET QUOTED_IDENTIFIER ON; "
        "SET XACT_ABORT ON; SET NUMERIC_ROUNDABORT OFF; SET IMPLICIT_TRANSACTIONS OFF; "
        "SET NOCOUNT OFF; SET TEXTSIZE 2147483647; SET LOCK_TIMEOUT %" PRId64,
        db_lock_patience(server->timeout));
    return db_run(&server->db, sql, err);
}

static bool run_script(struct db *db, const char *sql, struct err *err)
{
    return db_run(db, sql, err) && db_run(db, "IF @@TRANCOUNT > 0 COMMIT", err);
}

/* A run that gave way to readers has left its brief wait for locks behind. */
static bool reset(struct db *db)
{
    struct sqlserver *server = (struct sqlserver *)db;
    struct err err = {0};
    server->from = (struct str){0};
    server->snapshot = server->raw_text = db->keeps_halves = db->may_miss_rows = false;
    return !server->midway &&
           db_run(db, "BEGIN TRANSACTION; ROLLBACK; SET TRANSACTION ISOLATION LEVEL READ COMMITTED",
                  &err) &&
           settle(server, &err);
}

static void close_sqlserver(void *handle)
{
    struct sqlserver *server = handle;
    if (server->process)
        dbclose(server->process);
    dbexit();
    buf_free(&server->cells);
    buf_free(&server->text);
}

static struct db *open_sqlserver(struct arena *arena, const char *text, int64_t timeout,
                                 struct err *err)
{
    SCOPED(arena_free) struct arena secret = {0};
    struct sqlserver_dsn dsn;
    if (!sqlserver_dsn_parse(&secret, text, &dsn)) {
        err_set(err, ERR_OPERATOR, "sqlserver.dsn", "%s",
                dsn.problem ? dsn.problem : "`dsn` is not a SQL Server connection string");
        err_set_hint(err, "%s", dsn.hint ? dsn.hint : usual_form);
        return NULL;
    }
    struct sqlserver *server = arena_alloc(arena, sizeof *server);
    *server = (struct sqlserver){
        .db = {.query = sqlserver_query,
               .script = run_script,
               .load_begin = sqlserver_load_begin,
               .begin_reading = sqlserver_begin_reading,
               .describe = sqlserver_describe,
               .catalog_query = sqlserver_catalog_query,
               .tables_query = sqlserver_tables_query,
               .reset = reset,
               .counts_utf16 = true,
               .limits_by_top = true},
        .arena = arena,
        .timeout = timeout,
        .read_only = dsn.read_only,
    };
    arena_own(arena, mem_check(dbinit() == SUCCEED ? server : NULL), close_sqlserver);
    return sqlserver_log_in(server, &dsn, err) && settle(server, err) ? &server->db : NULL;
}

const struct db_server db_sqlserver = {.name = "SQL Server",
                                       .example = "Server=db;Database=plant;User Id=siphon",
                                       .address = address_of,
                                       .open = open_sqlserver};
