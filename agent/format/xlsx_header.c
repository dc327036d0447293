#include "agent/format/csv_kind.h"
#include "agent/format/xlsx.h"
#include "platform/base/text.h"

enum { MOST_ROWS = 4 };

/* The rows around the header, as far as the sample has them. */
struct grid {
    const row_list *sample;
    const merge_list *merges;
    size_t width;
    uint64_t top, bottom; /* of the header */
};

static const struct csv_row *row_at(const struct grid *grid, uint64_t line)
{
    list_each (row, grid->sample)
        if (row->line == line)
            return row;
    return NULL;
}

/* Trimmed, and one for each column. */
static struct str *cells_of(struct arena *arena, const struct grid *grid, uint64_t line)
{
    const struct csv_row *row = row_at(grid, line);
    struct str *cells = arena_alloc(arena, grid->width * sizeof *cells),
               rest = row ? row->cells : STR("");
    for (size_t i = 0; i < grid->width; i++)
        cells[i] = str_trim(str_take_sized(&rest));
    return cells;
}

/* For each column, the merge that covers it in that row, or NULL. */
static const struct xlsx_merge **merges_in(struct arena *arena, const struct grid *grid,
                                           uint64_t line)
{
    const struct xlsx_merge **covers = arena_alloc(arena, grid->width * sizeof(void *));
    list_each (merge, grid->merges)
        for (size_t i = merge->left; merge->top <= line && line <= merge->bottom &&
                                     i <= merge->right && i < grid->width && !covers[i];
             i++)
            covers[i] = merge;
    return covers;
}

static size_t blanks_before(const struct csv_row *row)
{
    struct str rest = row->cells;
    size_t count = 0;
    while (count < row->reach && !str_trim(str_take_sized(&rest)).len)
        count++;
    return count;
}

bool xlsx_header_may_be_merged(const row_list *sample, size_t at)
{
    const struct csv_row *header = &sample->at[at], *above = at ? header - 1 : NULL;
    const size_t start = blanks_before(header);
    bool may = start + header->filled < header->reach ||
               (above && above->line + 1 == header->line &&
                (above->filled > 1 || blanks_before(above) > start));
    for (size_t i = at + 1; i < sample->len; i++)
        may |= sample->at[i].reach > header->reach || blanks_before(&sample->at[i]) < start;
    return may;
}

static bool has_values(const struct csv_row *row)
{
    for (struct str rest = row ? row->cells : STR(""); rest.len;)
        if (csv_kind_of(str_take_sized(&rest)) > CSV_YEAR)
            return true;
    return false;
}

/* Whether each cell of the row above is merged over some columns, and it is not just a title or a
 * note such as "Date: today". */
static bool has_groups_above(struct arena *arena, const struct grid *grid)
{
    const struct str *above = cells_of(arena, grid, grid->top - 1),
                     *names = cells_of(arena, grid, grid->top);
    const struct xlsx_merge **covers = merges_in(arena, grid, grid->top - 1);
    size_t groups = 0, start = 0;
    while (start < grid->width && !names[start].len)
        start++;
    for (size_t i = 0; i < grid->width; i++) {
        if (above[i].len && (!covers[i] || memmem(above[i].at, above[i].len, ": ", 2)))
            return false;
        groups += above[i].len ? 1U + (i > start) : 0;
    }
    return groups > 1;
}

/* Whether the row below names the columns of each merge, and leaves the others alone. Where all are
 * merged, only the values further down show that it is no record. */
static bool has_names_below(struct arena *arena, const struct grid *grid)
{
    const struct str *names = cells_of(arena, grid, grid->bottom),
                     *below = cells_of(arena, grid, grid->bottom + 1);
    const struct xlsx_merge **covers = merges_in(arena, grid, grid->bottom);
    size_t grouped = 0, single = 0, tall = 0;
    for (size_t i = 0; i < grid->width; i++) {
        const bool in_group = covers[i] && covers[i]->right > covers[i]->left;
        if (in_group ? !below[i].len : names[i].len && below[i].len)
            return false;
        grouped += in_group;
        single += !in_group && names[i].len;
        tall += !in_group && covers[i] && covers[i]->bottom > grid->bottom;
    }
    if (grouped && tall)
        return true;
    return grouped && !has_values(row_at(grid, grid->bottom + 1)) &&
           (single || has_values(row_at(grid, grid->bottom + 2)));
}

static void find_band(struct arena *arena, struct grid *grid)
{
    for (uint64_t rows = 0; rows != grid->bottom - grid->top + 1;) {
        rows = grid->bottom - grid->top + 1;
        list_each (merge, grid->merges) {
            const uint64_t top = merge->top < grid->top ? merge->top : grid->top;
            const uint64_t bottom = merge->bottom > grid->bottom ? merge->bottom : grid->bottom;
            if (merge->top <= grid->bottom && merge->bottom >= grid->top &&
                bottom - top < MOST_ROWS &&
                (bottom == grid->bottom || !has_values(row_at(grid, bottom)))) {
                grid->top = top;
                grid->bottom = bottom;
            }
        }
        if (grid->bottom - grid->top + 1 < MOST_ROWS && has_groups_above(arena, grid))
            grid->top--;
        else if (grid->bottom - grid->top + 1 < MOST_ROWS && has_names_below(arena, grid))
            grid->bottom++;
    }
}

static struct str *names_of(struct arena *arena, const struct grid *grid)
{
    struct str *names = cells_of(arena, grid, 0);
    for (uint64_t line = grid->top; line - grid->top <= grid->bottom - grid->top; line++) {
        const struct str *cells = cells_of(arena, grid, line);
        const struct xlsx_merge **covers = merges_in(arena, grid, line);
        for (size_t i = 0; i < grid->width; i++) {
            struct str part = !covers[i]               ? cells[i]
                              : covers[i]->top == line ? cells[covers[i]->left]
                                                       : STR("");
            part.len =
                text_valid_len((struct str){part.at, covers[i] && part.len > 255 ? 255 : part.len});
            if (part.len)
                names[i] = names[i].len ? str_of(arena_printf(arena, "%.*s %.*s", (int)names[i].len,
                                                              names[i].at, (int)part.len, part.at))
                                        : part;
        }
    }
    return names;
}

struct xlsx_header xlsx_header_of(struct arena *arena, const row_list *sample, size_t at,
                                  const merge_list *merges)
{
    SCOPED(buf_free) struct buf cells = {0};
    struct grid grid = {sample, merges, 0, sample->at[at].line, sample->at[at].line};
    list_each (row, sample)
        grid.width = row->reach > grid.width ? row->reach : grid.width;
    find_band(arena, &grid);
    const struct str *names = names_of(arena, &grid);
    size_t *filled = arena_alloc(arena, grid.width * sizeof *filled);
    list_each (row, sample) {
        struct str rest = row->cells;
        for (size_t i = 0; row->line > grid.bottom && i < row->reach; i++)
            filled[i] += str_trim(str_take_sized(&rest)).len > 0;
    }
    struct xlsx_header header = {
        .row = {.line = grid.top, .last_line = grid.bottom, .problem = sample->at[at].problem}};
    for (size_t i = 0; i < grid.width; i++) {
        if (!names[i].len && !filled[i])
            continue;
        *list_add(arena, &header.columns) = i;
        buf_sized(&cells, names[i]);
        header.row.filled += names[i].len > 0;
    }
    header.row.count = header.row.reach = header.columns.len;
    header.row.cells = (struct str){arena_text(arena, buf_str(&cells)), cells.len};
    header.row.text = STR("");
    if (header.row.count > RECORD_MOST_FIELDS)
        header.row.problem = RECORD_TOO_WIDE;
    return header;
}
