/* MySQL and MariaDB through MariaDB Connector/C. Rows are streamed. */
#include "platform/db/mysql.h"

#include <inttypes.h>
#include <sys/socket.h>

#include <mariadb/errmsg.h>
#include <mariadb/mysqld_error.h>

enum { MYSQL_QUERY_TIMEOUT = 3024 }; /* MySQL's own; the header has MariaDB's numbers */

static const struct cause {
    const char *code, *hint;
    enum err_kind kind;
    unsigned numbers[5];
} causes[] = {
    {"mysql.password",
     "Correct the user and the password in `dsn`, and see that the user may log in from this "
     "machine.",
     ERR_OPERATOR,
     {ER_ACCESS_DENIED_ERROR, ER_ACCESS_DENIED_NO_PASSWORD_ERROR, ER_HOST_NOT_PRIVILEGED}},
    {"mysql.permission",
     "Have an administrator GRANT SELECT on the database.",
     ERR_OPERATOR,
     {ER_DBACCESS_DENIED_ERROR, ER_TABLEACCESS_DENIED_ERROR, ER_COLUMNACCESS_DENIED_ERROR}},
    {"mysql.missing",
     "Correct the name, or the database in `dsn`. `siphon introspect` lists the tables.",
     ERR_OPERATOR,
     {ER_NO_SUCH_TABLE, ER_BAD_DB_ERROR, ER_NO_DB_ERROR}},
    {"mysql.locked",
     "Another session has locked or changed the table. Try again.",
     ERR_RETRY,
     {ER_LOCK_WAIT_TIMEOUT, ER_LOCK_DEADLOCK, ER_TABLE_DEF_CHANGED}},
    {"mysql.timeout",
     "If nobody ended the statement, raise the server's limit on its time.",
     ERR_RETRY,
     {ER_QUERY_INTERRUPTED, ER_STATEMENT_TIMEOUT, MYSQL_QUERY_TIMEOUT}},
    {"mysql.certificate",
     "In `dsn`, set ssl-ca to the CA that signed the server's certificate, and use a host name "
     "that the certificate has.",
     ERR_OPERATOR,
     {CR_SSL_CONNECTION_ERROR}},
    {"mysql.connect",
     "Check that the server is up and that `dsn` is right.",
     ERR_RETRY,
     {CR_CONNECTION_ERROR, CR_CONN_HOST_ERROR, CR_UNKNOWN_HOST, ER_CON_COUNT_ERROR,
      ER_TOO_MANY_USER_CONNECTIONS}},
    {"mysql.disconnected",
     "Try again once the server is up. If it only did not answer, raise `timeout`.",
     ERR_RETRY,
     {CR_SERVER_GONE_ERROR, CR_SERVER_LOST, ER_SERVER_SHUTDOWN, ER_CONNECTION_KILLED}},
    {"mysql.refused", "Remove the cause in the database and try again.", ERR_OPERATOR},
};

static bool is_cause(const struct cause *cause, unsigned number)
{
    for (size_t i = 0; i < COUNT(cause->numbers); i++)
        if (cause->numbers[i] == number && number)
            return true;
    return !cause->numbers[0];
}

bool mysqldb_fail(struct mysql *my, struct err *err)
{
    const struct cause *cause = causes;
    while (!is_cause(cause, mysql_errno(my->conn)))
        cause++;
    my->broken = true;
    err_set(err, cause->kind, cause->code, "MySQL: %s (error %u)", mysql_error(my->conn),
            mysql_errno(my->conn));
    return err_hint(err, "%s", cause->hint);
}

bool mysqldb_is_binary(const MYSQL_FIELD *field)
{
    return field->charsetnr == MYSQL_BINARY_CHARSET &&
           (field->type >= MYSQL_TYPE_TINY_BLOB || field->type == MYSQL_TYPE_VARCHAR);
}

static bool is_moment(const MYSQL_FIELD *field)
{
    return field->type == MYSQL_TYPE_DATETIME || field->type == MYSQL_TYPE_TIMESTAMP;
}

/* A TIMESTAMP comes as such only while the session is in UTC. A zero date stays as it is. */
static void respell(const MYSQL_FIELD *field, struct str cell, struct buf *out)
{
    if (mysqldb_is_binary(field)) {
        buf_add(out, STR("\\x"));
        buf_hex(out, cell.at, cell.len);
        return;
    }
    bool zero = str_starts(cell, STR("0000-00-00"));
    while (memchr(cell.at, '.', cell.len) &&
           (str_chop(&cell, STR("0")) || str_chop(&cell, STR("."))))
        continue;
    buf_add(out, str_take(&cell, strlen("2026-03-25")));
    buf_char(out, zero ? ' ' : 'T');
    buf_add(out, str_from(cell, 1));
    buf_add(out, field->type == MYSQL_TYPE_TIMESTAMP && !zero ? STR("+00:00") : STR(""));
}

static bool hand_over(struct mysql *my, MYSQL_RES *result, MYSQL_ROW row,
                      const struct db_query *query, struct err *err)
{
    const MYSQL_FIELD *fields = mysql_fetch_fields(result);
    const unsigned long *lengths = mysql_fetch_lengths(result);
    const unsigned count = mysql_num_fields(result);
    struct str *cells = (void *)buf_room(&my->cells, count * sizeof *cells);
    my->text.len = 0;
    for (unsigned i = 0; i < count; i++) {
        size_t start = my->text.len;
        cells[i] = (struct str){row[i], lengths[i]};
        if (!row[i] || !(is_moment(&fields[i]) || mysqldb_is_binary(&fields[i])))
            continue;
        respell(&fields[i], cells[i], &my->text);
        cells[i] = (struct str){NULL, my->text.len - start};
        buf_char(&my->text, '\0');
    }
    /* Only now has the text stopped moving. */
    const char *at = my->text.at;
    for (unsigned i = 0; i < count; i++) {
        if (row[i] && !cells[i].at) {
            cells[i].at = at;
            at += cells[i].len + 1;
        }
    }
    return query->row(query->context, cells, err);
}

static void fill_in(const struct db_query *query, struct buf *sql)
{
    const char *rest = query->sql;
    for (const char *mark; (mark = strstr(rest, MYSQL_MARK));) {
        const char *digit = mark + strlen(MYSQL_MARK);
        size_t index = (size_t)(*digit - '1');
        if (index >= query->param_count)
            break;
        const char *value = query->params[index];
        buf_printf(sql, "%.*s%s", (int)(mark - rest), rest, value ? "_utf8mb4 X'" : "NULL");
        buf_hex(sql, value, str_of(value).len);
        buf_add(sql, value ? STR("'") : STR(""));
        rest = digit + 1;
    }
    buf_add(sql, str_of(rest));
}

/* Freeing a result reads all that is left of it, unless the connection is cut first. */
static bool run_query(struct db *db, const struct db_query *query, struct err *err)
{
    SCOPED(buf_free) struct buf sql = {0};
    struct mysql *my = (struct mysql *)db;
    fill_in(query, &sql);
    if (mysql_real_query(my->conn, sql.at, sql.len) != 0)
        return mysqldb_fail(my, err);
    MYSQL_RES *result = mysql_use_result(my->conn);
    bool ok = true;
    for (MYSQL_ROW row; ok && result && (row = mysql_fetch_row(result));)
        ok = !query->row || hand_over(my, result, row, query, err);
    ok = ok && (!mysql_errno(my->conn) || mysqldb_fail(my, err));
    if ((my->broken |= !ok))
        (void)shutdown(mysql_get_socket(my->conn), SHUT_RDWR);
    mysql_free_result(result);
    return ok;
}

static bool begin_reading(struct db *db, struct err *err)
{
    return db_run(db, "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY", err);
}

/* A server-wide sql_select_limit would cut a table short without a word. */
static bool settle(struct mysql *my, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const char *settings = arena_printf(
        &arena,
        "SET sql_select_limit = 18446744073709551615, net_write_timeout = %" PRId64
        ", lock_wait_timeout = %" PRId64,
        my->timeout / CLOCK_SECOND + 1, db_lock_patience(my->timeout) / CLOCK_SECOND + 1);
    return db_run(&my->db, "SET NAMES utf8mb4", err) && db_run(&my->db, settings, err) &&
           db_run(&my->db, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ", err);
}

static bool reset(struct db *db)
{
    return !((struct mysql *)db)->broken && db_run(db, "ROLLBACK", &(struct err){0});
}

static void close_mysql(void *handle)
{
    struct mysql *my = handle;
    mysql_close(my->conn);
    buf_free(&my->cells);
    buf_free(&my->text);
}

static struct db *open_mysql(struct arena *arena, const char *dsn, int64_t timeout, struct err *err)
{
    struct mysql *my = arena_own(arena, arena_alloc(arena, sizeof *my), close_mysql);
    my->db = (struct db){.query = run_query,
                         .begin_reading = begin_reading,
                         .describe = mysqldb_describe,
                         .reset = reset,
                         .catalog_query = mysqldb_catalog_query,
                         .tables_query = mysqldb_tables_query,
                         .backticks = true};
    my->timeout = timeout < INT32_MAX ? timeout : INT32_MAX;
    return mysqldb_connect(my, dsn, err) && settle(my, err) ? &my->db : NULL;
}

const struct db_server db_mysql = {.name = "MySQL",
                                   .example = "mysql://siphon@db:3306/plant",
                                   .address = mysqldb_address,
                                   .open = open_mysql};
