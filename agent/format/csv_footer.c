#include "agent/format/csv_rows.h"

struct csv_footer {
    struct row_source rows;
    size_t count;
    uint64_t read, given;
    struct kept {
        struct csv_row row;
        struct buf bytes;
    } ring[]; /* of `count` rows, and the one that was given last */
};

static void keep(struct kept *kept, const struct csv_row *row)
{
    kept->bytes.len = 0;
    buf_add(&kept->bytes, row->cells);
    buf_add(&kept->bytes, row->kinds);
    buf_add(&kept->bytes, row->text);
    kept->row = *row;
    kept->row.text = buf_str(&kept->bytes);
    kept->row.cells = str_take(&kept->row.text, row->cells.len);
    kept->row.kinds = str_take(&kept->row.text, row->kinds.len);
}

bool csv_footer_next(struct csv_footer *footer, struct csv_row *row, bool *in_footer,
                     struct err *err)
{
    *in_footer = false;
    if (!footer->count)
        return footer->rows.next(footer->rows.context, row, err);
    size_t size = footer->count + 1;
    while (footer->read - footer->given < size && footer->rows.next(footer->rows.context, row, err))
        keep(&footer->ring[footer->read++ % size], row);
    if (!err_none(err) || footer->given == footer->read)
        return false;
    *in_footer = footer->read - footer->given < size;
    *row = footer->ring[footer->given++ % size].row;
    return true;
}

static void close_footer(void *handle)
{
    struct csv_footer *footer = handle;
    for (size_t i = 0; i <= footer->count; i++)
        buf_free(&footer->ring[i].bytes);
}

struct csv_footer *csv_footer_open(struct arena *arena, struct row_source rows, size_t count)
{
    struct csv_footer *footer =
        arena_alloc(arena, sizeof *footer + (count + 1) * sizeof *footer->ring);
    footer->rows = rows;
    footer->count = count;
    return arena_own(arena, footer, close_footer);
}
