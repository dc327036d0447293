/* The two ways into a table: INSERT statements with parameters, and bulk copy. */
#include <stdlib.h>

#include "platform/base/clock.h"
#include "platform/base/encoding.h"
#include "platform/db/sqlserver_private.h"

/* A call takes 2,100 parameters, of which the statement and their declaration are two. */
enum { MOST_PARAMS = 2000, MOST_ROWS = 1000, SEND_SIZE = 4 << 20 };

/* A float's plain digits can run to hundreds, which neither side's parser is sure to take. */
static double float_of(struct buf *scratch, struct str cell)
{
    size_t start = scratch->len;
    buf_add(scratch, cell);
    double value = strtod(buf_text(scratch) + start, NULL);
    scratch->len = start;
    return value;
}

/* The cells wait in `text`, and their lengths in `cells`. One of no length is NULL. */
static bool send_inserts(struct db *db, struct err *err)
{
    struct sqlserver *server = (struct sqlserver *)db;
    const struct db_load *load = &server->load;
    SCOPED(buf_free) struct buf sql = {0};
    struct str *params = (void *)server->cells.at, rest = buf_str(&server->text);
    size_t count = server->rows * load->width;
    buf_printf(&sql, "INSERT INTO %s VALUES (", load->into);
    for (size_t i = 0, column = 0; i < count; i++) {
        params[i] = str_take(&rest, params[i].len);
        bool time = load->kinds[column] == KIND_TIME; /* Babelfish must be told */
        buf_add(&sql, str_of(!i ? "" : column ? ", " : "), ("));
        buf_printf(&sql, time ? "CONVERT(datetimeoffset, @p%zu)" : "@p%zu", i + 1);
        column = column + 1 < load->width ? column + 1 : 0;
    }
    buf_char(&sql, ')');
    server->rows = server->cells.len = server->text.len = 0;
    return !count || (sqlserver_send(server, buf_text(&sql), params, count, err) &&
                      sqlserver_collect(server, NULL, err));
}

static bool insert_row(struct db *db, const struct str *cells, struct err *err)
{
    struct sqlserver *server = (struct sqlserver *)db;
    const struct db_load *load = &server->load;
    struct buf *text = &server->text;
    for (size_t i = 0; i < load->width; i++) {
        size_t start = text->len;
        if (cells[i].at && load->kinds[i] == KIND_FLOAT)
            buf_printf(text, "%.17g", float_of(text, cells[i]));
        else if (cells[i].at)
            buf_add(text, cells[i]);
        if (cells[i].at && load->kinds[i] == KIND_TEXT)
            buf_add(text, STR(SQLSERVER_END_MARK));
        struct str waiting = {NULL, text->len - start};
        buf_add(&server->cells, (struct str){(const char *)&waiting, sizeof waiting});
    }
    bool room = ++server->rows < MOST_ROWS && (server->rows + 1) * load->width <= MOST_PARAMS;
    return (room && text->len < SEND_SIZE) || send_inserts(db, err);
}

/* Bulk copy converts no character set. */
static bool add_utf16(struct sqlserver *server, struct str text)
{
    size_t room = 2 * text.len;
    char *in = (char *)text.at, *out = buf_room(&server->text, room);
    bool ok = iconv(server->to_utf16, &in, &text.len, &out, &room) != (size_t)-1;
    server->text.len = (size_t)(out - server->text.at);
    return ok;
}

static int digits_at(struct str text, size_t at, size_t count)
{
    int value = 0;
    for (size_t i = at; i < at + count; i++)
        value = value * 10 + (i < text.len && char_is_digit(text.at[i]) ? text.at[i] - '0' : 0);
    return value;
}

/* From 2026-03-25T08:30:00.250000Z or a start of that, which FreeTDS's own parser does not read. */
static DBDATETIMEALL time_of(struct str text)
{
    enum { DAYS_1900_TO_1970 = 25567, TICKS = 10000000 };
    const int64_t day =
        clock_days(digits_at(text, 0, 4), digits_at(text, 5, 2), digits_at(text, 8, 2));
    int seconds =
        (digits_at(text, 11, 2) * 60 + digits_at(text, 14, 2)) * 60 + digits_at(text, 17, 2);
    return (DBDATETIMEALL){.time = (DBUBIGINT)seconds * TICKS + (DBUBIGINT)digits_at(text, 20, 7),
                           .date = (DBINT)(day + DAYS_1900_TO_1970),
                           .time_prec = 7,
                           .has_time = 1,
                           .has_date = 1,
                           .has_offset = 1};
}

static int bulk_type(enum db_kind kind)
{
    if (kind == KIND_DATE || kind == KIND_TIME)
        return SYBMSDATETIMEOFFSET;
    return kind == KIND_FLOAT ? SYBFLT8 : SYBCHAR;
}

static bool add_bulk_cell(struct sqlserver *server, enum db_kind kind, struct str cell)
{
    struct buf *text = &server->text;
    if (kind == KIND_TEXT || kind >= KIND_JSON)
        return add_utf16(server, cell) &&
               (kind != KIND_TEXT || add_utf16(server, STR(SQLSERVER_END_MARK)));
    if (kind == KIND_FLOAT) {
        double value = float_of(text, cell);
        buf_add(text, (struct str){(const char *)&value, sizeof value});
    } else if (bulk_type(kind) == SYBMSDATETIMEOFFSET) {
        DBDATETIMEALL value = time_of(cell);
        buf_add(text, (struct str){(const char *)&value, sizeof value});
    } else {
        buf_add(text, cell);
    }
    return true;
}

/* FreeTDS reads numbers and times where they lie. */
static size_t aligned(size_t len)
{
    return (len + 7) & ~(size_t)7;
}

static bool bulk_row(struct db *db, const struct str *cells, struct err *err)
{
    struct sqlserver *server = (struct sqlserver *)db;
    const struct db_load *load = &server->load;
    struct buf *text = &server->text;
    size_t *lens = (void *)buf_room(&server->cells, load->width * sizeof *lens);
    text->len = 0;
    for (size_t i = 0; i < load->width; i++) {
        size_t start = text->len;
        if (cells[i].at && !add_bulk_cell(server, load->kinds[i], cells[i])) {
            err_set(err, ERR_DATA, "sqlserver.encoding", "a value is not valid UTF-8");
            return err_hint(err, "Discard the run with `siphon drift reject`.");
        }
        lens[i] = text->len - start;
        (void)buf_room(text, aligned(text->len) - text->len);
        text->len = aligned(text->len);
    }
    BYTE *at = (BYTE *)text->at;
    for (size_t i = 0; i < load->width; at += aligned(lens[i++]))
        if (!bcp_colptr(server->process, at, (int)i + 1) ||
            !bcp_collen(server->process, (DBINT)lens[i], (int)i + 1))
            return sqlserver_fail(server, err);
    server->rows++;
    return (bcp_sendrow(server->process) && !dbdead(server->process)) ||
           sqlserver_fail(server, err);
}

static bool bulk_end(struct db *db, struct err *err)
{
    struct sqlserver *server = (struct sqlserver *)db;
    size_t sent = server->rows;
    DBINT taken = sent ? bcp_done(server->process) : 0;
    if (taken < 0 || server->trouble.server)
        return sqlserver_fail(server, err);
    if ((size_t)taken == sent)
        return true;
    err_set(err, ERR_RETRY, "sqlserver.refused", "SQL Server took %d of %zu rows by bulk copy",
            taken, sent);
    return err_hint(err, "Look in the server's log, or set `bulk: false`.");
}

static bool bulk_begin(struct sqlserver *server, struct err *err)
{
    const struct db_load *load = &server->load;
    server->to_utf16 = encoding_encoder(server->arena, "UTF-16LE");
    if (!server->to_utf16)
        return err_system(err, "sqlserver.encoding", "convert text to", "UTF-16");
    server->trouble = (struct trouble){0};
    bool ok = bcp_init(server->process, load->into, NULL, NULL, DB_IN);
    for (size_t i = 0; ok && i < load->width; i++)
        ok = bcp_bind(server->process, (BYTE *)"", 0, 0, NULL, 0, bulk_type(load->kinds[i]),
                      (int)i + 1);
    return ok || sqlserver_fail(server, err);
}

bool sqlserver_load_begin(struct db *db, struct db_load load, struct err *err)
{
    struct sqlserver *server = (struct sqlserver *)db;
    server->load = load;
    server->rows = server->cells.len = server->text.len = 0;
    server->midway = true;
    db->load_row = load.bulk ? bulk_row : insert_row;
    db->load_end = load.bulk ? bulk_end : send_inserts;
    return !load.bulk || bulk_begin(server, err);
}
