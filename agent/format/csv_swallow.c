#include "agent/format/csv_rows.h"

/* Fewer delimiters than this can fall into place by chance, as in an address of two lines. */
enum { CONVINCING = 3 };

static bool is_line_end(char c)
{
    return c == '\n' || c == '\r';
}

/* The number of delimiters in `cell` if its lines would be whole rows with `before` cells ahead of
 * it and `after` behind, or else 0. Prose has a space after each of its commas. */
static size_t row_delimiters(struct str cell, const struct csv_dialect *dialect, size_t before,
                             size_t after)
{
    size_t all = 0, spaced = 0, rows = 0, in_row = before;
    for (size_t i = 0; i < cell.len; i++) {
        if (cell.at[i] == dialect->delimiter) {
            all++;
            in_row++;
            spaced += i + 1 < cell.len && cell.at[i + 1] == ' ';
        } else if (is_line_end(cell.at[i]) && !(i && is_line_end(cell.at[i - 1]))) {
            if (in_row != before + after)
                return 0;
            rows++;
            in_row = 0;
        }
    }
    bool prose = 2 * spaced >= all && dialect->delimiter != '\t' && !(dialect->padded && rows > 1);
    return rows && in_row == before && !prose ? all : 0;
}

/* Whether the row's first cell and what would be the same cell of the last swallowed row are both
 * numbers or both words. If the quote is in the first column, the last column stands in. */
static bool has_like_neighbour(struct str cell, struct str neighbour, bool first, char delimiter)
{
    size_t start = 0;
    for (size_t i = 0; i < cell.len && !(first && is_line_end(cell.at[i])); i++)
        if (first ? cell.at[i] == delimiter : is_line_end(cell.at[i]))
            start = i + 1;
    return neighbour.len && start < cell.len && !char_is_space(cell.at[start]) &&
           char_is_digit(cell.at[start]) == char_is_digit(neighbour.at[0]);
}

bool csv_swallows_rows(const struct csv_row *row, const struct csv_dialect *dialect, bool wrapped)
{
    struct str cells = row->cells, first = str_take_sized(&cells), last = first;
    while (cells.len)
        last = str_take_sized(&cells);
    cells = row->cells;
    for (size_t i = 0; cells.len; i++) {
        struct str cell = str_take_sized(&cells);
        size_t delimiters = row_delimiters(cell, dialect, i, row->count - i - 1);
        if (delimiters >= CONVINCING || (delimiters && dialect->delimiter == '\t') ||
            (delimiters && !wrapped &&
             has_like_neighbour(cell, i ? first : last, i == 0, dialect->delimiter)))
            return true;
    }
    return false;
}
