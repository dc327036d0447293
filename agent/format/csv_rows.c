#include "agent/format/csv_rows.h"

#include <inttypes.h>

#include "agent/format/filler.h"
#include "agent/format/format.h"
#include "platform/base/text.h"

struct csv_rows {
    struct input *input;
    uint64_t first_line;
    struct csv_split split;
    struct buf text;
    size_t line_start; /* in `text` */
    struct csv_row row;
    struct filler filler;
    bool complete;
    bool wrapped; /* some cell has had several lines */
    uint64_t overlong_line;
    bool overlong, in_quotes, escaped; /* passing over the rest of a row that is too large */
};

/* If the line ends inside quotes, there is no telling how many rows are being passed over. */
static bool pass_over(struct csv_rows *rows, struct str text, bool ends_line, struct err *err)
{
    char quote = rows->split.dialect.quote, escape = rows->split.dialect.escape;
    for (size_t i = 0; quote && i < text.len; i++) {
        rows->in_quotes ^= text.at[i] == quote && !rows->escaped;
        rows->escaped = escape && text.at[i] == escape && !rows->escaped;
    }
    rows->overlong = !ends_line;
    if (!ends_line || !rows->in_quotes)
        return true;
    err_set(err, ERR_DATA, "read.quote",
            "line %" PRIu64 ": a quoted cell is never closed, or runs over "
            "many lines and past the limit of 16 MiB",
            rows->overlong_line);
    return err_hint(err, "Nothing was loaded. Correct the quotes there, or set `quote: false` if "
                         "they are plain text.");
}

static bool take_piece(struct csv_rows *rows, struct piece *piece, struct err *err)
{
    struct csv_row *row = &rows->row;
    if (!rows->text.len) {
        row->line = piece->line;
        (void)str_skip(&piece->text, STR(TEXT_BYTE_ORDER_MARK)); /* exports joined end to end */
    }
    row->last_line = piece->line;
    buf_add(&rows->text, piece->text);
    if (rows->text.len > RECORD_MOST_BYTES + strlen("\r\n")) {
        row->problem = RECORD_TOO_LARGE;
        rows->overlong_line = row->line;
        if (!pass_over(rows, buf_str(&rows->text), piece->ends_line, err))
            return false;
        rows->text.len = 1024;
        rows->complete = true;
    } else if (piece->ends_line) {
        row->problem =
            csv_split_line(&rows->split, str_from(buf_str(&rows->text), rows->line_start));
        rows->line_start = rows->text.len;
        rows->complete = row->problem || !rows->split.open;
    }
    return true;
}

static bool read_row(struct csv_rows *rows, struct err *err)
{
    struct piece piece;
    rows->row = (struct csv_row){0};
    rows->text.len = rows->line_start = 0;
    rows->split.cells.len = rows->split.count = rows->split.filled = rows->split.reach = 0;
    rows->split.quoted = rows->split.open = false;
    for (rows->complete = false; !rows->complete;) {
        if (!input_next(rows->input, &piece, err)) {
            rows->row.problem = csv_split_why_open(&rows->split);
            return rows->text.len && err_none(err);
        }
        if (!filler_add(&rows->filler, piece.text.len, piece.ends_line && !rows->split.open,
                        piece.line, err))
            return false;
        if (rows->overlong ? !pass_over(rows, piece.text, piece.ends_line, err)
                           : piece.line >= rows->first_line && !take_piece(rows, &piece, err))
            return false;
    }
    return true;
}

static const char *problem_of(struct csv_rows *rows, const struct csv_row *row)
{
    if (row->reach > RECORD_MOST_FIELDS)
        return RECORD_TOO_WIDE;
    if (row->last_line == row->line || rows->split.dialect.trusted)
        return NULL;
    if (csv_swallows_rows(row, &rows->split.dialect, rows->wrapped))
        return "a quoted cell holds what look like whole rows (set `quote: false` if quotes are "
               "plain text in this file, or `quote: '\"'` if the cell is meant)";
    rows->wrapped = true;
    return NULL;
}

static bool next_row(void *context, struct csv_row *row, struct err *err)
{
    struct csv_rows *rows = context;
    const struct csv_split *split = &rows->split;
    do {
        if (!read_row(rows, err))
            return false;
    } while (!split->filled && !rows->row.problem);
    *row = rows->row;
    row->cells = buf_str(&split->cells);
    row->count = split->count;
    row->filled = split->filled;
    row->reach = split->reach;
    row->text = buf_str(&rows->text);
    if (!row->problem)
        row->problem = problem_of(rows, row);
    char last = row->text.at[row->text.len - 1];
    row->unended = !row->problem && !split->quoted && last != '\n' && last != '\r';
    return true;
}

/* All else counts towards the limit of filler. */
static void gave_record(void *rows, const struct csv_row *row)
{
    (void)row;
    ((struct csv_rows *)rows)->filler = (struct filler){0};
}

static void close_rows(void *handle)
{
    struct csv_rows *rows = handle;
    buf_free(&rows->split.cells);
    buf_free(&rows->split.cell);
    buf_free(&rows->text);
}

struct row_source csv_rows_open(struct arena *arena, struct input *input,
                                struct csv_dialect dialect, uint64_t first_line)
{
    struct csv_rows *rows = arena_alloc(arena, sizeof *rows);
    *rows =
        (struct csv_rows){.input = input, .first_line = first_line, .split = {.dialect = dialect}};
    return (struct row_source){next_row, gave_record, arena_own(arena, rows, close_rows)};
}

bool csv_rows_sample(struct arena *arena, struct row_source rows, row_list *sample, struct err *err)
{
    size_t bytes = 0;
    for (struct csv_row row; sample->len < CSV_SAMPLE_ROWS && bytes < RECORD_MOST_BYTES / 4 &&
                             rows.next(rows.context, &row, err);) {
        row.cells.at = arena_text(arena, row.cells);
        row.text = row.kinds = STR("");
        bytes += row.cells.len;
        *list_add(arena, sample) = row;
    }
    return err_none(err);
}
