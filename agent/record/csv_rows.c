#include "agent/record/csv_rows.h"

#include <inttypes.h>

#include <csv.h>

#include "agent/record/reader.h"
#include "platform/text.h"

enum { STRICT = CSV_STRICT | CSV_STRICT_FINI };

struct csv_rows {
    struct input *input;
    struct csv_dialect dialect;
    struct csv_parser parser;
    uint64_t first_line;
    struct buf cells, text;
    struct csv_row row;
    bool complete;
    uint64_t overlong_line;
    bool overlong, in_quotes; /* passing over the rest of a row that is too large */
};

static void on_cell(void *text, size_t len, void *context)
{
    struct csv_rows *rows = context;
    struct str cell = {text, len};
    if (++rows->row.count <= RECORD_MOST_FIELDS)
        buf_sized(&rows->cells, cell);
    if (str_trim(cell).len) {
        rows->row.filled++;
        rows->row.reach = rows->row.count;
    }
}

static void on_row(int terminator, void *context)
{
    (void)terminator;
    ((struct csv_rows *)context)->complete = true;
}

static int never(unsigned char c)
{
    (void)c;
    return 0;
}

static void restart(struct csv_rows *rows)
{
    struct csv_parser *parser = &rows->parser;
    csv_free(parser);
    (void)csv_init(parser, STRICT);
    csv_set_delim(parser, (unsigned char)rows->dialect.delimiter);
    csv_set_space_func(parser, rows->dialect.padded ? NULL : never); /* or a cell stays as typed */
    csv_set_blk_size(parser, 64 << 10);
}

/* A quote inside an unquoted cell, as in 5" pipe, is plain text. One inside a quoted cell leaves no
 * way to tell where the cell ends, and is refused. */
static bool feed(struct csv_rows *rows, struct str text)
{
    struct csv_parser *parser = &rows->parser;
    while (text = str_from(text, csv_parse(parser, text.at, text.len, on_cell, on_row, rows)),
           text.len) {
        mem_check(csv_error(parser) == CSV_EPARSE ? rows : NULL);
        if (parser->quoted)
            return false;
        (void)csv_set_opts(parser, 0);
        text = str_from(text, csv_parse(parser, text.at, 1, on_cell, on_row, rows));
        (void)csv_set_opts(parser, STRICT);
    }
    return true;
}

/* If the line ends inside quotes, there is no telling how many rows are being passed over. */
static bool pass_over(struct csv_rows *rows, struct str text, bool ends_line, struct err *err)
{
    for (size_t i = 0; i < text.len; i++)
        rows->in_quotes ^= text.at[i] == '"';
    rows->overlong = !ends_line;
    if (!ends_line || !rows->in_quotes)
        return true;
    err_set(err, ERR_DATA, "read.quote",
            "line %" PRIu64 ": a quoted cell is never closed, or runs over "
            "many lines and past the limit of 16 MiB",
            rows->overlong_line);
    return err_hint(err, "Correct the quotes there. Nothing was loaded.");
}

static bool take_piece(struct csv_rows *rows, struct piece *piece, struct err *err)
{
    struct csv_row *row = &rows->row;
    if (!rows->text.len) {
        row->line = piece->line;
        (void)str_skip(&piece->text, STR(TEXT_BYTE_ORDER_MARK)); /* exports joined end to end */
    }
    buf_add(&rows->text, piece->text);
    if (rows->text.len > RECORD_MOST_BYTES + strlen("\r\n")) {
        row->problem = READER_TOO_LARGE;
        rows->overlong_line = row->line;
        if (!pass_over(rows, buf_str(&rows->text), piece->ends_line, err))
            return false;
        rows->text.len = 1024;
        rows->complete = true;
    } else if (!row->problem && !feed(rows, piece->text)) {
        row->problem = "a quoted cell goes on after a quote that is not doubled";
    }
    if (piece->ends_line && !rows->complete)
        rows->complete = row->problem || (!row->count && !str_trim(buf_str(&rows->text)).len &&
                                          !rows->parser.entry_pos);
    return true;
}

static bool read_row(struct csv_rows *rows, struct err *err)
{
    struct piece piece;
    rows->row = (struct csv_row){0};
    rows->cells.len = rows->text.len = 0;
    for (rows->complete = false; !rows->complete;) {
        if (!input_next(rows->input, &piece, err)) {
            if (rows->text.len && csv_fini(&rows->parser, on_cell, on_row, rows) != 0)
                rows->row.problem = "the file ends inside a quoted cell";
            return rows->text.len && err_none(err);
        }
        if (rows->overlong ? !pass_over(rows, piece.text, piece.ends_line, err)
                           : piece.line >= rows->first_line && !take_piece(rows, &piece, err))
            return false;
    }
    return true;
}

bool csv_rows_next(struct csv_rows *rows, struct csv_row *row, struct err *err)
{
    do {
        if (!read_row(rows, err))
            return false;
    } while (!rows->row.filled && !rows->row.problem);
    if (rows->row.problem)
        restart(rows);
    else if (rows->row.reach > RECORD_MOST_FIELDS)
        rows->row.problem = READER_TOO_WIDE;
    *row = rows->row;
    row->cells = buf_str(&rows->cells);
    row->text = buf_str(&rows->text);
    return true;
}

static void close_rows(void *handle)
{
    struct csv_rows *rows = handle;
    csv_free(&rows->parser);
    buf_free(&rows->cells);
    buf_free(&rows->text);
}

struct csv_rows *csv_rows_open(struct arena *arena, struct input *input, struct csv_dialect dialect,
                               uint64_t first_line)
{
    struct csv_rows *rows = arena_alloc(arena, sizeof *rows);
    *rows = (struct csv_rows){input, dialect, .first_line = first_line};
    restart(rows);
    return arena_own(arena, rows, close_rows);
}
