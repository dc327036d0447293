#include "platform/base/grid.h"

#include <stdio.h>

#include "platform/base/text.h"

/* A longer cell pushes its own row out of line rather than widening every row. */
enum { WIDEST = 64, MOST_COLUMNS = 16 };

struct grid_row *grid_add_cells(struct grid *grid, const char *const *cells, size_t count)
{
    struct grid_row *row = list_add(grid->arena, &grid->rows);
    for (size_t i = 0; i < count && i < MOST_COLUMNS; i++)
        texts_add(grid->arena, &row->cells, text_safe(grid->arena, str_of(cells[i])));
    return row;
}

static void write_row(const struct grid *grid, const struct grid_row *row, const size_t *widths,
                      struct buf *out)
{
    if (row->colour)
        buf_printf(out, "\033[%sm", row->colour);
    buf_add(out, str_of(grid->indent));
    for (size_t i = 0; i < row->cells.len; i++) {
        size_t width = text_width(row->cells.at[i]);
        int gap = width < widths[i] ? (int)(widths[i] - width) : 0;
        int before = grid->right >> i & 1 ? gap : 0;
        if (widths[i] || width)
            buf_printf(out, "%*s%s%*s  ", before, "", row->cells.at[i], gap - before, "");
    }
    while (out->len && out->at[out->len - 1] == ' ')
        out->len--;
    buf_add(out, str_of(row->colour ? "\033[0m\n" : "\n"));
}

void grid_write(const struct grid *grid, struct buf *out)
{
    size_t widths[MOST_COLUMNS] = {0};
    list_each (row, &grid->rows) {
        for (size_t i = 0; i + row->spans < row->cells.len; i++) {
            size_t width = text_width(row->cells.at[i]);
            if (width > widths[i] && width <= WIDEST)
                widths[i] = width;
        }
    }
    list_each (row, &grid->rows)
        write_row(grid, row, widths, out);
}

void grid_print(const struct grid *grid)
{
    SCOPED(buf_free) struct buf text = {0};
    grid_write(grid, &text);
    (void)fputs(buf_text(&text), stdout);
}
