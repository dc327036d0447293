/* Which records a profile keeps. A snapshot replaces them. Among increments, half the room goes to
 * the keys that any sample is likeliest to choose, and the rest to those that came last. */
#include <math.h>

#include "agent/values/comparison.h"

enum {
    ORDINARY_BYTES = 52000,
    BYTES_PER_FIELD = 1600, /* for a wide table */
    MOST_BYTES = 480000,
    MOST_CELLS = 24000,
    ROW_BYTES = 12, /* without its cells */
    FEWEST_ROWS = 12,
    MOST_ROWS = 800,
    DEPTHS = 64,
};

static size_t count_room(const struct profile *profile, const struct comparison *comparison)
{
    double bytes = 0, columns = (double)profile->column_count;
    list_each (field, &comparison->fields)
        for (size_t i = 0; i < field->rows; i++)
            bytes += cell_keep(&field->now[i], &field->reader).len;
    double each = bytes / (double)comparison->rows.len + columns + ROW_BYTES;
    double budget = fmax(ORDINARY_BYTES, fmin(BYTES_PER_FIELD * columns, MOST_BYTES));
    return (size_t)fmax(FEWEST_ROWS, fmin(fmin(budget / each, MOST_CELLS / columns), MOST_ROWS));
}

static void keep_only(struct profile *profile, const bool *stays)
{
    for (size_t i = 0; i < profile->column_count; i++) {
        struct kept_cell *cells = profile->columns[i].cells;
        for (size_t row = 0, count = 0; row < profile->row_count; row++)
            if (stays[row])
                cells[count++] = cells[row];
    }
    size_t count = 0;
    for (size_t row = 0; row < profile->row_count; row++)
        if (stays[row])
            profile->rows[count++] = profile->rows[row];
    profile->row_count = count;
}

static void choose_rows(const struct profile *profile, bool *stays, size_t room, bool keyed)
{
    bool *chosen = stays + profile->row_count;
    size_t count = 0;
    for (uint32_t depth = DEPTHS; keyed && depth-- && count < room / 2;) {
        for (size_t row = 0; row < profile->row_count && count < room / 2; row++) {
            bool deep = stays[row] && profile->rows[row].depth == depth;
            chosen[row] |= deep;
            count += deep;
        }
    }
    for (size_t row = profile->row_count; row--;) {
        bool late = stays[row] && !chosen[row] && count < room;
        count += late;
        stays[row] = chosen[row] || late;
    }
}

/* A field with an open finding keeps what it had. */
static void add_row(struct profile *profile, const struct comparison *comparison, size_t index)
{
    const struct compared_row *row = &comparison->rows.at[index];
    size_t at = profile->row_count++;
    profile->rows[at] = row->is;
    for (size_t i = 0; i < profile->column_count; i++) {
        struct profile_column *column = &profile->columns[i];
        bool stays = row->kept != NO_ROW && column->open.group;
        column->cells[at] = stays ? column->cells[row->kept] : (struct kept_cell){0};
    }
    list_each (field, &comparison->fields) {
        struct cell cell = field->now[index];
        if (field->column->hidden)
            cell_hide(&cell);
        if (!field->column->open.group)
            field->column->cells[at] = cell_keep(&cell, &field->reader);
    }
}

/* Records that a suspect snapshot lacks may well be back in the next. */
static bool replaces_all(const struct profile *profile, const struct comparison *comparison)
{
    list_each (field, &comparison->fields)
        if (field->column->open.group && !field->column->open.by_key)
            return false;
    return comparison->run->complete && !profile->volume[true].open.group;
}

void profile_keep_rows(struct profile *profile, const struct comparison *comparison)
{
    size_t room = count_room(profile, comparison), old = profile->row_count;
    size_t adding = comparison->rows.len;
    bool *stays = arena_alloc(comparison->arena, 2 * (old + adding));
    bool replacing = replaces_all(profile, comparison), moved = false;
    memset(stays, !replacing, old);
    profile_reserve_rows(profile, old + adding);

    /* From the highest hash down, so that the lowest count as the latest. */
    for (size_t i = adding; i--;) {
        const struct compared_row *row = &comparison->rows.at[i];
        if (row->superseded || (i >= room && (row->kept == NO_ROW || replacing)))
            continue;
        stays[profile->row_count] = true;
        add_row(profile, comparison, i);
        if (row->kept != NO_ROW) {
            stays[row->kept] = false;
            moved = true;
        }
    }
    /* With some slack, so that a string of small runs seldom pays for it. */
    bool full = profile->row_count > room + room / 4;
    if (full)
        choose_rows(profile, stays, room, comparison->keyed);
    if (full || moved || replacing)
        keep_only(profile, stays);
}
