/* Reaching a Postgres server, and telling why that failed. */
#include "platform/db/postgres.h"

#include "platform/net/x509.h"

/* libpq gives no code for a failed connection, only words. */
static const struct cause {
    const char *words, *code;
    enum err_kind kind;
    const char *hint; /* NULL for the GRANT */
} causes[] = {
    {"could not translate host name", "postgres.host", ERR_RETRY,
     "Check the host's name in `dsn`, and this machine's DNS."},
    {"GSSAPI", "postgres.kerberos", ERR_OPERATOR,
     "Set `keytab`. In `dsn`, give the host's name as the server's principal has it, and a user "
     "that pg_hba.conf lets the keytab's principal be."},
    {"certificate", "postgres.certificate", ERR_OPERATOR,
     "In `dsn`, set sslrootcert to the CA that signed the server's certificate, or to `system`, "
     "and use a host name that the certificate has."},
    {"password", "postgres.password", ERR_OPERATOR, "Correct the user and the password in `dsn`."},
    {"permission denied for database", "postgres.permission", ERR_OPERATOR},
    {"pg_hba.conf", "postgres.permission", ERR_OPERATOR,
     "Have an administrator allow this machine and user in the server's pg_hba.conf."},
    {"", "postgres.connect", ERR_RETRY, "Check that the server is up and that `dsn` is right."},
};

bool postgres_address(struct arena *arena, const char *dsn, struct db_address *address)
{
    char *why = NULL; /* is never shown, because it may quote the password */
    PQconninfoOption *options = PQconninfoParse(dsn, &why);
    mem_check(options ? (void *)options : why);
    PQfreemem(why);
    if (!options)
        return false;
    *address = (struct db_address){.host = "", .port = "", .database = ""};
    for (const PQconninfoOption *option = options; option->keyword; option++) {
        if (!option->val)
            continue;
        if (text_equal(option->keyword, "host"))
            address->host = arena_text(arena, str_of(option->val));
        else if (text_equal(option->keyword, "port"))
            address->port = arena_text(arena, str_of(option->val));
        else if (text_equal(option->keyword, "dbname"))
            address->database = arena_text(arena, str_of(option->val));
        else if (text_equal(option->keyword, "sslrootcert"))
            address->trusts_host = text_equal(option->val, "system");
        else if (strstr(option->keyword, "password") && option->val[0])
            address->has_password = true;
        if (option->dispchar[0] == '*')
            explicit_bzero(option->val, strlen(option->val));
    }
    PQconninfoFree(options);

    /* An unescaped @ or / in a URL's password moves part of it into these, which errors quote. */
    bool spilled =
        strstr(dsn, "://") && (strchr(address->host, '@') || strchr(address->database, '@'));
    return !spilled && !address->port[strspn(address->port, "0123456789,")];
}

static void ignore_notice(void *context, const char *message)
{
    (void)context;
    (void)message;
}

static bool explain(const PGconn *conn, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const char *why = PQerrorMessage(conn);
    const struct cause *cause = causes;
    while (!strstr(why, cause->words))
        cause++;

    /* There is a line for each address that was tried. */
    const char *line = strstr(why, cause->words);
    while (line > why && line[-1] != '\n')
        line--;
    err_set(err, cause->kind, cause->code, "cannot connect to Postgres: %.*s",
            (int)strcspn(line, "\n"), line);
    if (!cause->hint)
        return err_hint(err, "Have an administrator run: GRANT CONNECT ON DATABASE %s TO %s",
                        db_quote(&arena, PQdb(conn)), db_quote(&arena, PQuser(conn)));
    return err_hint(err, "%s", cause->hint);
}

bool postgres_connect(struct postgres *pg, const char *dsn, bool replicates, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct db_address address;
    if (!postgres_address(&arena, dsn, &address)) {
        err_set(err, ERR_OPERATOR, "postgres.dsn", "`dsn` is not a Postgres connection string");
        return err_hint(err,
                        "Write \"host=db dbname=plant user=siphon password=...\", or a URL with "
                        "any @ or / in its password percent-encoded.");
    }

    int seconds = pg->timeout < 15 * CLOCK_SECOND ? (int)(pg->timeout / CLOCK_SECOND) + 1 : 15;

    /* The DSN overrides what stands before it here, and is overridden by what follows. libpq knows
     * sslrootcert=system only from version 16, and would look where its own OpenSSL was built. */
    const char *const settings[][2] = {
        {"connect_timeout", arena_printf(&arena, "%d", seconds)},
        {"keepalives_idle", "60"},
        {"keepalives_interval", "10"},
        {"dbname", dsn},
        {"fallback_application_name", "siphon"},
        {"client_encoding", "UTF8"},
        {"replication", replicates ? "database" : NULL},
        {"sslrootcert", address.trusts_host ? x509_host_file() : NULL},
        {"sslmode", address.trusts_host ? "verify-full" : NULL},
    };
    const char *keys[COUNT(settings) + 1] = {0}, *values[COUNT(settings) + 1] = {0};
    for (size_t i = 0; i < COUNT(settings); i++) {
        keys[i] = settings[i][0];
        values[i] = settings[i][1];
    }
    pg->conn = mem_check(PQconnectdbParams(keys, values, 1));
    PQsetNoticeProcessor(pg->conn, ignore_notice, NULL);
    return PQstatus(pg->conn) == CONNECTION_OK || explain(pg->conn, err);
}
