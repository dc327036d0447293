/* COPY: in binary if each column has the type that its cells were cast to, and otherwise as text.
 */
#include "platform/db/postgres.h"
#include "platform/db/postgres_binary.h"

enum { SEND_SIZE = 64 * 1024 };

/* The server takes binary values on trust, and a DBA or a trigger may have changed a type. The
 * query's lock keeps the types as they are until the transaction ends. */
static bool choose_encoders(struct arena *arena, struct postgres *pg, const struct db_load *load,
                            struct err *err)
{
    if (!db_run(&pg->db,
                arena_printf(arena, "SELECT %s FROM %s LIMIT 0",
                             load->columns ? load->columns : "*", load->into),
                err))
        return false;

    postgres_encoder **encoders = (void *)buf_room(&pg->encoders, load->width * sizeof *encoders);
    pg->binary = true;
    for (size_t i = 0; pg->binary && i < load->width; i++)
        pg->binary =
            (encoders[i] = postgres_encoder_of(load->kinds[i], PQftype(pg->columns, (int)i)));
    return true;
}

bool postgres_load_begin(struct db *db, struct db_load load, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct postgres *pg = (struct postgres *)db;
    pg->load_width = load.width;
    pg->rows.len = 0;
    if (!choose_encoders(&arena, pg, &load, err))
        return false;
    if (pg->binary) /* the signature, no flags, and no extension */
        buf_add(&pg->rows, STR("PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0"));
    return db_run(db,
                  arena_printf(&arena, "COPY %s %s FROM STDIN (FORMAT %s, FREEZE %d)", load.into,
                               load.columns ? arena_printf(&arena, "(%s)", load.columns) : "",
                               pg->binary ? "binary" : "text", load.fresh),
                  err);
}

static bool send_rows(struct postgres *pg, struct err *err)
{
    struct str rows = buf_str(&pg->rows);
    pg->rows.len = 0;
    return (PQputCopyData(pg->conn, rows.at, (int)rows.len) == 1 ||
            postgres_fail_connection(pg, err)) &&
           postgres_flush(pg, err);
}

static void add_escaped(struct buf *rows, struct str text)
{
    static const char escapes[256] = {['\\'] = '\\', ['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r'};
    char *out = buf_room(rows, text.len * 2);
    for (size_t i = 0; i < text.len; i++) {
        char escape = escapes[(uint8_t)text.at[i]];
        if (escape)
            *out++ = '\\';
        *out++ = (char)(escape ? escape : text.at[i]);
    }
    rows->len = (size_t)(out - rows->at);
}

/* In pieces, so that a large cell is not held twice. */
static bool add_text(struct postgres *pg, struct str text, struct err *err)
{
    while (text.len) {
        (pg->binary ? buf_add : add_escaped)(&pg->rows, str_take(&text, SEND_SIZE));
        if (text.len && !send_rows(pg, err))
            return false;
    }
    return true;
}

static bool add_line(struct postgres *pg, const struct str *cells, struct err *err)
{
    for (size_t i = 0; i < pg->load_width; i++) {
        if (!cells[i].at)
            buf_add(&pg->rows, STR("\\N"));
        else if (!add_text(pg, cells[i], err))
            return false;
        buf_char(&pg->rows, i + 1 < pg->load_width ? '\t' : '\n');
    }
    return true;
}

/* The count of cells, and each behind its length, which is -1 for NULL. */
static bool add_tuple(struct postgres *pg, const struct str *cells, struct err *err)
{
    postgres_encoder **encoders = (void *)pg->encoders.at;
    const uint16_t width = htobe16((uint16_t)pg->load_width);
    buf_add(&pg->rows, (struct str){(const char *)&width, sizeof width});
    for (size_t i = 0; i < pg->load_width; i++) {
        struct str text = cells[i];
        buf_add(&pg->rows, STR("\377\377\377\377"));
        if (!text.at)
            continue;
        const size_t start = pg->rows.len;
        encoders[i](&text, &pg->rows);
        const uint32_t len = htobe32((uint32_t)(pg->rows.len - start + text.len));
        memcpy(pg->rows.at + start - sizeof len, &len, sizeof len);
        if (!add_text(pg, text, err))
            return false;
    }
    return true;
}

bool postgres_load_row(struct db *db, const struct str *cells, struct err *err)
{
    struct postgres *pg = (struct postgres *)db;
    return (pg->binary ? add_tuple : add_line)(pg, cells, err) &&
           (pg->rows.len < SEND_SIZE || send_rows(pg, err));
}

bool postgres_load_end(struct db *db, struct err *err)
{
    struct postgres *pg = (struct postgres *)db;
    if (pg->binary)
        buf_add(&pg->rows, STR("\377\377"));
    return send_rows(pg, err) &&
           (PQputCopyEnd(pg->conn, NULL) == 1 || postgres_fail_connection(pg, err)) &&
           postgres_collect(pg, NULL, err);
}
