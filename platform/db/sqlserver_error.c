/* What SQL Server and FreeTDS complain of, as Siphon's errors. */
#include <stdio.h>

#include "platform/db/sqlserver_private.h"

enum { MOST_INFORMATIVE = 10 }; /* the highest severity that is not an error */

static const struct cause {
    int numbers[12];
    const char *code;
    enum err_kind kind;
    const char *hint;
} causes[] = {
    {{229, 230, 262, 297, 300, 916, 1088, 2760, 4060, 15151, 15247},
     "sqlserver.permission",
     ERR_OPERATOR,
     "Check the name, and run `siphon test` for the GRANT that is missing."},
    {{1205, 1222},
     "sqlserver.locked",
     ERR_RETRY,
     "Another session holds a lock. Find it in sys.dm_tran_locks, or try again later."},
    {{701, 802, 1101, 1105, 1204, 3958, 8645, 8651, 9002, 10928, 40501, 40544},
     "sqlserver.resources",
     ERR_RETRY,
     "Free memory or space on the server: in the database, its log or tempdb."},
    {{208},
     "sqlserver.missing",
     ERR_OPERATOR,
     "Check the name and its schema. `siphon introspect` lists what the login can see."},
    {{1033, 8155, 8156},
     "sqlserver.refused",
     ERR_OPERATOR,
     "`query` runs as a subquery. Give each column its own name, and leave out ORDER BY."},
    {{2601, 2627}, "sqlserver.refused", ERR_OPERATOR, DB_UNIQUE_HINT},
    {{5074}, "sqlserver.refused", ERR_OPERATOR, "Drop that, run `siphon sync`, and make it again."},
    {{3961}, "sqlserver.refused", ERR_RETRY, "The table was altered during the read. Try again."},
    {{3952},
     "sqlserver.isolation",
     ERR_OPERATOR,
     "Run in each database that is read: ALTER DATABASE CURRENT SET ALLOW_SNAPSHOT_ISOLATION ON"},
    {{41332, 41359, 41368},
     "sqlserver.isolation",
     ERR_OPERATOR,
     "The table is memory-optimized. Use a `query` with WITH (SNAPSHOT) after its name, or run: "
     "ALTER DATABASE CURRENT SET MEMORY_OPTIMIZED_ELEVATE_TO_SNAPSHOT = ON"},
    {{511, 1701, 1702},
     "sqlserver.too_wide",
     ERR_OPERATOR,
     "A row holds 8,060 bytes and 1,024 columns. Map fewer fields, or give them narrower types: a "
     "`number` takes 17 bytes, an `integer` 8 and a `number(9,2)` 5."},
    {{596, 6005, 40197, 40613},
     "sqlserver.disconnected",
     ERR_RETRY,
     "Try again once the server is up."},
    {{0}, "sqlserver.refused", ERR_OPERATOR, "Remove the cause in the database and try again."},
};

/* db-lib's handlers belong to the process, and get no context until a connection exists. */
static struct trouble *pending;

static struct trouble *trouble_of(DBPROCESS *process)
{
    struct trouble *own = process ? (struct trouble *)(void *)dbgetuserdata(process) : NULL;
    return own ? own : pending;
}

// NOLINTBEGIN(readability-non-const-parameter): db-lib sets the types of its handlers
static int on_message(DBPROCESS *process, DBINT number, int state, int severity, char *text,
                      char *server, char *procedure, int line)
{
    (void)state, (void)server, (void)procedure, (void)line;
    struct trouble *trouble = trouble_of(process);
    if (trouble && !trouble->server && severity > MOST_INFORMATIVE) {
        trouble->server = number;
        (void)snprintf(trouble->server_text, sizeof trouble->server_text, "%s", text);
    }
    return 0;
}

/* Cancelling at a timeout closes the socket, so nothing waits for a server that is gone. */
static int on_error(DBPROCESS *process, int severity, int number, int os_number, char *text,
                    char *os_text)
{
    (void)severity;
    struct trouble *trouble = trouble_of(process);
    if (trouble && !trouble->client && number != SYBESMSG) {
        trouble->client = number;
        (void)snprintf(trouble->client_text, sizeof trouble->client_text, "%s",
                       os_number > 0 && os_text ? os_text : text);
        const char *name = strrchr(text, '('); /* db-lib ends a login's errors with it */
        if (name)
            (void)snprintf(trouble->server_name, sizeof trouble->server_name, "%.*s",
                           (int)strcspn(name + 1, ")"), name + 1);
    }
    return INT_CANCEL;
}
// NOLINTEND(readability-non-const-parameter)

void sqlserver_listen(struct trouble *connecting)
{
    pending = connecting;
    dbmsghandle(on_message);
    dberrhandle(on_error);
}

static bool explains(const struct cause *cause, int number)
{
    for (size_t i = 0; i < COUNT(cause->numbers); i++)
        if (cause->numbers[i] == number)
            return true;
    return !cause->numbers[0];
}

bool sqlserver_fail_message(const struct trouble *trouble, struct err *err)
{
    const struct cause *cause = causes;
    while (!explains(cause, trouble->server))
        cause++;
    err_set(err, cause->kind, cause->code, "SQL Server says: %s (error %d)", trouble->server_text,
            trouble->server);
    return err_hint(err, "%s", cause->hint);
}

bool sqlserver_fail(struct sqlserver *server, struct err *err)
{
    const struct trouble *trouble = &server->trouble;
    if (trouble->server)
        return sqlserver_fail_message(trouble, err);
    if (trouble->client == SYBETIME) {
        err_set(err, ERR_RETRY, "sqlserver.timeout", "SQL Server did not answer within %s",
                clock_span(server->arena, server->timeout));
        return err_hint(err, "Check the server and the network, or raise `timeout`.");
    }
    if (dbdead(server->process) || trouble->client == SYBEWRIT || trouble->client == SYBEREAD) {
        err_set(err, ERR_RETRY, "sqlserver.disconnected", "lost the connection to SQL Server");
        return err_hint(err, "Try again once the server and the network are up.");
    }
    err_set(err, ERR_OPERATOR, "sqlserver.refused", "FreeTDS says: %s (error %d)",
            trouble->client_text, trouble->client);
    return err_hint(err, "Check that the server is SQL Server 2016 or later.");
}
