/* Rows of text in aligned columns. Cells are made safe for a terminal as they are added. */
#pragma once

#include "platform/base/buf.h"

struct grid {
    struct arena *arena;
    const char *indent; /* before each row; may be NULL */
    unsigned right;     /* a bit for each column that is aligned to the right */
    LIST(struct grid_row) rows;
};

struct grid_row {
    text_list cells;
    const char *colour; /* an SGR parameter such as "31", or NULL */
    bool spans;         /* its last cell runs on, and widens no column */
};

/* grid_add(&grid, "one", "two"). A NULL cell is empty. */
#define grid_add(grid, ...)                                                                        \
    grid_add_cells(grid, (const char *[]){__VA_ARGS__}, COUNT(((const char *[]){__VA_ARGS__})))

struct grid_row *grid_add_cells(struct grid *, const char *const *cells, size_t count);
void grid_write(const struct grid *, struct buf *out);
void grid_print(const struct grid *);
