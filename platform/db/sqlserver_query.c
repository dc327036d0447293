/* Statements out and rows back. */
#include <stdlib.h>

#include "platform/base/text.h"
#include "platform/db/sqlserver_private.h"

/* FreeTDS cuts a long nvarchar parameter without a word. As ntext it stays whole. */
static bool add_param(DBPROCESS *process, struct str value)
{
    return dbrpcparam(process, NULL, 0, value.len > SHORT_TEXT ? SYBNTEXT : SYBVARCHAR, -1,
                      (DBINT)value.len, (BYTE *)value.at);
}

static bool call(DBPROCESS *process, const char *sql, const struct str *params, size_t count)
{
    SCOPED(buf_free) struct buf declared = {0};
    for (size_t i = 0; i < count; i++)
        buf_printf(&declared, "%s@p%zu nvarchar(%s)", i ? ", " : "", i + 1,
                   params[i].len > SHORT_TEXT ? "max" : "4000");
    bool ok = dbrpcinit(process, "sp_executesql", 0) && add_param(process, str_of(sql)) &&
              add_param(process, buf_str(&declared));
    for (size_t i = 0; ok && i < count; i++)
        ok = add_param(process, params[i]);
    return ok && dbrpcsend(process) && dbsqlok(process);
}

static bool is_valid(struct str text)
{
    return text_valid_len(text) == text.len;
}

/* Without parameters it goes as a batch: inside sp_executesql a temporary table or a setting would
 * end with the call, and a transaction could not begin. */
bool sqlserver_send(struct sqlserver *server, const char *sql, const struct str *params,
                    size_t count, struct err *err)
{
    bool valid = is_valid(str_of(sql));
    for (size_t i = 0; i < count; i++)
        valid &= is_valid(params[i]);
    if (!valid) {
        err_set(err, ERR_DATA, "sqlserver.encoding", "a text for SQL Server is not valid UTF-8");
        return err_hint(err, "Correct the name or the query in the configuration.");
    }
    server->trouble = (struct trouble){0};
    server->answered = false;
    server->midway = true;
    return (count ? call(server->process, sql, params, count)
                  : dbcmd(server->process, sql) && dbsqlexec(server->process)) ||
           sqlserver_fail(server, err);
}

static bool hand_over(struct sqlserver *server, const struct db_query *query, struct err *err)
{
    int count = dbnumcols(server->process);
    struct buf *text = &server->text;
    text->len = server->cells.len = 0;
    struct str *cells = (void *)buf_room(&server->cells, (size_t)count * sizeof *cells);
    for (int i = 0; i < count; i++) {
        size_t start = text->len;
        bool null = !dbdata(server->process, i + 1);
        if (!null && !sqlserver_write_cell(server, i + 1, text))
            return sqlserver_fail(server, err);
        cells[i] = (struct str){null ? NULL : "", text->len - start};
        buf_char(text, '\0');
    }
    /* Only now has the text stopped moving. */
    const char *at = text->at;
    for (int i = 0; i < count; at += cells[i++].len + 1)
        if (cells[i].at)
            cells[i].at = at;
    server->answered = true;
    return query->row(query->context, cells, err);
}

/* An error in the middle of a result only ends its rows, so the trouble is checked as well. */
bool sqlserver_collect(struct sqlserver *server, const struct db_query *query, struct err *err)
{
    RETCODE result;
    while ((result = dbresults(server->process)) == SUCCEED) {
        STATUS row;
        while ((row = dbnextrow(server->process)) == REG_ROW)
            if (query && query->row && !hand_over(server, query, err))
                return false;
        if (row != NO_MORE_ROWS)
            return sqlserver_fail(server, err);
    }
    server->midway = result != NO_MORE_RESULTS || server->trouble.server || dbdead(server->process);
    return !server->midway || sqlserver_fail(server, err);
}

static size_t comment_len(const char *sql)
{
    size_t len = 2;
    for (unsigned depth = 1; depth && sql[len];) {
        bool opens = sql[len] == '/' && sql[len + 1] == '*';
        bool closes = sql[len] == '*' && sql[len + 1] == '/';
        depth = depth + opens - closes;
        len += opens || closes ? 2 : 1;
    }
    return len;
}

static bool in_word(char c)
{
    return char_is_word(c, "_@#$.") || (c & 0x80);
}

/* The length of the text, quoted name, comment, word or single mark that `sql` starts with. */
static size_t token_len(const char *sql)
{
    size_t len = 1;
    if (strchr("'\"[", sql[0])) {
        char closing = (char)(sql[0] == '[' ? ']' : sql[0]);
        while (sql[len] && (sql[len++] != closing || sql[len] == closing))
            len += sql[len - 1] == closing;
        return len;
    }
    if (sql[0] == '-' && sql[1] == '-')
        return strcspn(sql, "\n");
    if (sql[0] == '/' && sql[1] == '*')
        return comment_len(sql);
    while (in_word(sql[0]) && in_word(sql[len]))
        len++;
    return len;
}

/* Only the parameters that the statement uses are sent. Any other $n is an amount of money. */
bool sqlserver_query(struct db *db, const struct db_query *query, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    SCOPED(buf_free) struct buf sql = {0};
    struct sqlserver *server = (struct sqlserver *)db;
    LIST(struct str) used = {0};
    size_t *places = arena_alloc(&arena, (query->param_count + 1) * sizeof *places);
    for (struct str rest = str_of(query->sql); rest.len;) {
        bool verbatim = str_starts(server->from, STR("(")) && str_starts(rest, server->from);
        struct str token = str_take(&rest, verbatim ? server->from.len : token_len(rest.at));
        char *end = NULL;
        size_t n = token.at[0] == '$' ? strtoul(token.at + 1, &end, 10) : 0;
        if (!n || n > query->param_count || end != rest.at) {
            buf_add(&sql, token);
        } else if (text_equal(query->params[n - 1], "")) {
            buf_add(&sql, STR("N''")); /* as a parameter it would turn NULL */
        } else {
            if (!places[n]) {
                *list_add(&arena, &used) = str_of(query->params[n - 1]);
                places[n] = used.len;
            }
            buf_printf(&sql, "@p%zu", places[n]);
        }
    }
    do {
        if (sqlserver_send(server, buf_text(&sql), used.at, used.len, err) &&
            sqlserver_collect(server, query, err))
            return true;
    } while (sqlserver_leave_snapshot(server, err));
    return false;
}
