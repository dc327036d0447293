#include "platform/db/sqlite.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "platform/os/file.h"

static const char *remedy(sqlite3 *conn)
{
    if (sqlite3_extended_errcode(conn) == SQLITE_CONSTRAINT_UNIQUE)
        return DB_UNIQUE_HINT;
    if (sqlite3_errcode(conn) == SQLITE_CONSTRAINT)
        return "Correct the records, or that constraint.";
    if (sqlite3_errcode(conn) == SQLITE_ERROR)
        return "Compare the configuration with what `siphon introspect` lists.";
    if (sqlite3_db_readonly(conn, "main"))
        return "Check that it is a database, and that Siphon's user may read it.";
    return "Check the file, its folder's permissions, the free disk space, and for the service "
           "ReadWritePaths.";
}

bool sqlite_fail(struct sqlite *lite, struct err *err)
{
    int status = sqlite3_errcode(lite->conn);
    const char *why = sqlite3_errmsg(mem_check(status == SQLITE_NOMEM ? NULL : lite->conn));
    if (status == SQLITE_BUSY || status == SQLITE_LOCKED) {
        err_set(err, ERR_RETRY, "sqlite.locked", "%s: %s", lite->path, why);
        return err_hint(err, "End the transaction that another program has open on it.");
    }
    if (status == SQLITE_INTERRUPT) {
        err_set(err, ERR_RETRY, "sqlite.timeout", "%s: reading took longer than `timeout`",
                lite->path);
        return err_hint(err, "Make the query faster, or raise `timeout`.");
    }
    /* SQLite has no code of its own for a missing table, only these words. */
    bool missing = status == SQLITE_ERROR && strstr(why, "no such table");
    err_set(err, ERR_OPERATOR, missing ? "sqlite.missing" : "sqlite.refused", "%s: %s", lite->path,
            why);
    return err_hint(err, "%s", remedy(lite->conn));
}

static bool hand_over(struct sqlite *lite, sqlite3_stmt *statement, const struct db_query *query,
                      struct err *err)
{
    int count = sqlite3_column_count(statement);
    lite->scratch.len = 0;
    struct str *cells = (void *)buf_room(&lite->scratch, (size_t)count * sizeof *cells);
    for (int i = 0; i < count; i++) {
        cells[i].at = (const char *)sqlite3_column_text(statement, i);
        if (!cells[i].at && sqlite3_errcode(lite->conn) == SQLITE_NOMEM) /* and not for a NULL */
            return sqlite_fail(lite, err);
        cells[i].len = (size_t)sqlite3_column_bytes(statement, i);
    }
    return query->row(query->context, cells, err);
}

static uint64_t fingerprint_of(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 ? file_fingerprint(&about) : 0;
}

static bool run_query(struct db *db, const struct db_query *query, struct err *err)
{
    struct sqlite *lite = (struct sqlite *)db;
    sqlite3_stmt *statement = NULL;
    int status = sqlite3_prepare_v2(lite->conn, query->sql, -1, &statement, NULL);
    for (int i = 1; status == SQLITE_OK && i <= sqlite3_bind_parameter_count(statement); i++) {
        const char *name = sqlite3_bind_parameter_name(statement, i);
        size_t number = name ? strtoul(name + 1, NULL, 10) : 0;
        if (number && number <= query->param_count)
            status = sqlite3_bind_text(statement, i, query->params[number - 1], -1, SQLITE_STATIC);
    }
    bool ok = status == SQLITE_OK || sqlite_fail(lite, err);
    while (ok && (status = sqlite3_step(statement)) == SQLITE_ROW)
        ok = !query->row || hand_over(lite, statement, query, err);
    ok = ok && (status == SQLITE_DONE || sqlite_fail(lite, err));
    (void)sqlite3_finalize(statement);
    db->affected = (uint64_t)sqlite3_changes64(lite->conn);
    bool changed = lite->dormant && lite->dormant != fingerprint_of(lite->path);
    return changed ? file_fail_changed(lite->path, err) : ok;
}

static bool run_script(struct db *db, const char *sql, struct err *err)
{
    struct sqlite *lite = (struct sqlite *)db;
    return (sqlite3_exec(lite->conn, sql, NULL, NULL, NULL) == SQLITE_OK ||
            sqlite_fail(lite, err)) &&
           (sqlite3_get_autocommit(lite->conn) || db_run(db, "COMMIT", err));
}

static bool load_begin(struct db *db, struct db_load load, struct err *err)
{
    struct sqlite *lite = (struct sqlite *)db;
    SCOPED(buf_free) struct buf sql = {0};
    buf_printf(&sql, "INSERT INTO %s ", load.into);
    if (load.columns)
        buf_printf(&sql, "(%s) ", load.columns);
    buf_add(&sql, STR("VALUES ("));
    for (size_t i = 0; i < load.width; i++)
        buf_add(&sql, i + 1 < load.width ? STR("?,") : STR("?)"));
    lite->kinds = load.kinds;
    return sqlite3_prepare_v2(lite->conn, buf_text(&sql), -1, &lite->insert, NULL) == SQLITE_OK ||
           sqlite_fail(lite, err);
}

/* Copies at most 18 significant digits, which is one more than a double has. */
static void significant_digits(const char *number, char digits[static 19])
{
    size_t len = 0, zeros = 0;
    for (; *number && *number != 'e' && len < 18; number++) {
        if (*number == '0') {
            zeros += len > 0;
        } else if (char_is_digit(*number)) {
            for (; zeros && len < 17; zeros--)
                digits[len++] = '0';
            digits[len++] = *number;
        }
    }
    digits[len] = '\0';
}

static bool survives_as_double(const char *number, double value)
{
    char shortest[32], given[19], kept[19];
    significant_digits(number, given);
    if (strlen(given) <= 15)
        return true;
    (void)db_float_text(value, false, shortest);
    significant_digits(shortest, kept);
    return text_equal(given, kept);
}

/* The digits are in lower case. */
static int bind_bytes(struct sqlite *lite, int at, struct str hex)
{
    uint8_t *bytes = mem_zeroed(hex.len / 2 + 1);
    for (size_t i = 0; i < hex.len; i++)
        bytes[i / 2] = (uint8_t)(bytes[i / 2] << 4 |
                                 (hex.at[i] - (char_is_digit(hex.at[i]) ? '0' : 'a' - 10)));
    return sqlite3_bind_blob64(lite->insert, at, bytes, hex.len / 2, free);
}

/* A number that neither an integer nor a double holds exactly is stored as its text. */
static int bind_cell(struct sqlite *lite, int at, struct str cell, enum db_kind kind)
{
    if (kind == KIND_BINARY && str_skip(&cell, STR("\\x")))
        return bind_bytes(lite, at, cell);
    if (cell.at && kind >= KIND_INTEGER && kind <= KIND_BOOLEAN) {
        lite->scratch.len = 0;
        buf_add(&lite->scratch, cell);
        char *number = buf_text(&lite->scratch), *end;
        errno = 0;
        long long whole = strtoll(number, &end, 10);
        if (kind != KIND_FLOAT && !*end && errno == 0)
            return sqlite3_bind_int64(lite->insert, at, whole);
        errno = 0;
        double real = strtod(number, &end);
        if (!*end && !isnan(real) &&
            (kind == KIND_FLOAT || (errno == 0 && survives_as_double(number, real))))
            return sqlite3_bind_double(lite->insert, at, real);
    }
    return sqlite3_bind_text64(lite->insert, at, cell.at, cell.len, SQLITE_STATIC, SQLITE_UTF8);
}

static bool load_row(struct db *db, const struct str *cells, struct err *err)
{
    struct sqlite *lite = (struct sqlite *)db;
    for (int i = 0; i < sqlite3_bind_parameter_count(lite->insert); i++)
        if (bind_cell(lite, i + 1, cells[i], lite->kinds[i]) != SQLITE_OK)
            return sqlite_fail(lite, err);
    return (sqlite3_step(lite->insert) == SQLITE_DONE &&
            sqlite3_reset(lite->insert) == SQLITE_OK) ||
           sqlite_fail(lite, err);
}

static bool load_end(struct db *db, struct err *err)
{
    struct sqlite *lite = (struct sqlite *)db;
    int status = sqlite3_finalize(lite->insert);
    lite->insert = NULL;
    return status == SQLITE_OK || sqlite_fail(lite, err);
}

static int is_late(void *lite)
{
    return clock_steady() > ((struct sqlite *)lite)->deadline;
}

static bool begin_reading(struct db *db, struct err *err)
{
    enum { STEPS_BETWEEN_LOOKS = 100000 };
    sqlite3_progress_handler(((struct sqlite *)db)->conn, STEPS_BETWEEN_LOOKS, is_late, db);
    return db_run(db, "BEGIN", err);
}

/* exact_text(x): as CAST(x AS TEXT), which would round a double to 15 digits. */
static void exact_text(sqlite3_context *call, int count, sqlite3_value **args)
{
    (void)count;
    char shortest[32];
    const int type = sqlite3_value_type(args[0]);
    if (type == SQLITE_NULL)
        return;
    const char *text = type == SQLITE_FLOAT
                           ? db_float_text(sqlite3_value_double(args[0]), false, shortest)
                           : mem_check((void *)sqlite3_value_text(args[0]));
    sqlite3_result_text(call, text, -1, SQLITE_TRANSIENT); // NOLINT(performance-no-int-to-ptr)
}

static void close_sqlite(void *handle)
{
    struct sqlite *lite = handle;
    (void)sqlite3_finalize(lite->insert);
    (void)sqlite3_close(lite->conn);
    buf_free(&lite->scratch);
}

/* Even a reader would make the -wal and -shm files of a WAL database that nobody has open. Under
 * our user, they would lock its application out. So it is opened as immutable, and watched. */
static const char *dormant_uri(struct arena *arena, struct sqlite *lite)
{
    enum { WRITE_VERSION = 18, WAL = 2 };
    SCOPED(buf_free) struct buf head = {0}, uri = {0};
    const char *real = arena_own(arena, realpath(lite->path, NULL), free);
    uint64_t fingerprint = fingerprint_of(lite->path);
    if (!real || file_exists(arena_printf(arena, "%s-wal", real)))
        return NULL;
    (void)file_read(real, WRITE_VERSION, &head);
    if (head.len <= WRITE_VERSION || head.at[WRITE_VERSION] != WAL)
        return NULL;
    lite->dormant = fingerprint;
    for (const char *c = real; *c; c++)
        buf_printf(&uri, strchr("%?#", *c) ? "%%%02x" : "%c", *c);
    return arena_printf(arena, "file:%s?immutable=1", buf_text(&uri));
}

struct db *db_open_sqlite(struct arena *arena, const char *path, bool writable, int64_t timeout,
                          struct err *err)
{
    struct sqlite *lite = arena_own(arena, arena_alloc(arena, sizeof *lite), close_sqlite);
    lite->db = (struct db){.query = run_query,
                           .script = run_script,
                           .load_begin = load_begin,
                           .load_row = load_row,
                           .load_end = load_end,
                           .begin_reading = begin_reading,
                           .describe = sqlite_describe,
                           .survey = sqlite_survey,
                           .catalog_query = sqlite_catalog_query,
                           .tables_query = sqlite_tables_query};
    lite->path = path;
    lite->deadline = clock_steady() + timeout;
    const char *uri = writable ? NULL : dormant_uri(arena, lite);
    int flags = SQLITE_OPEN_NOMUTEX | (uri ? SQLITE_OPEN_URI : 0) |
                (writable ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY);
    bool ok = sqlite3_open_v2(uri ? uri : path, &lite->conn, flags, NULL) == SQLITE_OK &&
              sqlite3_busy_timeout(lite->conn, (int)db_lock_patience(timeout)) == SQLITE_OK &&
              sqlite3_create_function(lite->conn, "exact_text", 1, SQLITE_UTF8, NULL, exact_text,
                                      NULL, NULL) == SQLITE_OK;
    /* A commit removes the journal. Unless that too is synced, a power loss undoes the commit. */
    ok = ok && (!writable || sqlite3_exec(lite->conn, "PRAGMA synchronous = EXTRA", NULL, NULL,
                                          NULL) == SQLITE_OK);
    return ok || sqlite_fail(lite, err) ? &lite->db : NULL;
}
