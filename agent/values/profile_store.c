/* A profile's stored form. One walk both writes and reads it, so the two cannot come apart. */
#include "agent/values/profile.h"

enum { VERSION = 1 };

struct walk {
    struct buf *out; /* NULL when reading */
    struct str in;
    bool failed;
};

/* Each of these writes what it is given, or else fills it in. */
static void walk_u64(struct walk *walk, uint64_t *number)
{
    if (walk->out) {
        buf_varint(walk->out, *number);
        return;
    }
    walk->failed |= !walk->in.len;
    *number = str_take_varint(&walk->in);
}

static void walk_time(struct walk *walk, int64_t *time)
{
    walk_u64(walk, (uint64_t *)time);
}

static void walk_u32(struct walk *walk, uint32_t *number)
{
    uint64_t wide = *number;
    walk_u64(walk, &wide);
    *number = (uint32_t)wide;
}

static size_t walk_count(struct walk *walk, size_t count, size_t most)
{
    uint64_t wide = count;
    walk_u64(walk, &wide);
    walk->failed |= wide > most;
    return walk->failed && !walk->out ? 0 : wide;
}

/* With its bytes reversed, a round number makes a short varint. */
static void walk_double(struct walk *walk, double *number)
{
    uint64_t bits;
    memcpy(&bits, number, sizeof bits);
    bits = __builtin_bswap64(bits);
    walk_u64(walk, &bits);
    bits = __builtin_bswap64(bits);
    memcpy(number, &bits, sizeof bits);
}

static void walk_float(struct walk *walk, float *number)
{
    uint32_t bits;
    memcpy(&bits, number, sizeof bits);
    bits = __builtin_bswap32(bits);
    walk_u32(walk, &bits);
    bits = __builtin_bswap32(bits);
    memcpy(number, &bits, sizeof bits);
}

static void walk_span(struct walk *walk, struct span *span)
{
    walk_float(walk, &span->low);
    walk_float(walk, &span->high);
}

static void walk_open(struct walk *walk, struct open_finding *open)
{
    walk_u32(walk, &open->group);
    if (!open->group)
        return;
    open->kind = (uint32_t)walk_count(walk, open->kind, FINDING_REPEATED);
    walk_u32(walk, &open->by_key);
    walk_u32(walk, &open->is_reset);
    walk_u64(walk, &open->records);
    walk_u64(walk, &open->of);
    walk_double(walk, &open->factor);
}

static void walk_volume(struct walk *walk, struct usual_volume *volume)
{
    walk_u32(walk, &volume->runs);
    walk_u64(walk, &volume->last);
    walk_time(walk, &volume->time);
    walk_float(walk, &volume->gap);
    walk_float(walk, &volume->rise);
    walk_float(walk, &volume->fall);
    walk_span(walk, &volume->records);
    walk_span(walk, &volume->repeats);
    walk_time(walk, &volume->firm_until);
    walk_open(walk, &volume->open);
    walk_open(walk, &volume->open_repeats);
}

static void walk_usual(struct walk *walk, struct profile_column *column)
{
    for (size_t kind = 0; kind < COUNT(column->values); kind++) {
        struct usual_values *values = &column->values[kind];
        walk_u32(walk, &values->runs);
        walk_u32(walk, &values->records);
        for (size_t i = 0; values->runs && i < MEASURES; i++)
            walk_span(walk, &values->of[i]);
    }
    walk_u32(walk, &column->movement.runs);
    walk_u32(walk, &column->movement.moves);
    walk_u32(walk, &column->movement.rises);
    walk_u32(walk, &column->movement.resets);
    for (size_t i = 0; i < MOVEMENTS; i++)
        walk_float(walk, &column->movement.most[i]);
}

static void walk_point(struct walk *walk, struct profile_point *point)
{
    walk_time(walk, &point->time);
    walk_u64(walk, &point->records);
    walk_double(walk, &point->nulls);
    walk_double(walk, &point->distinct);
    walk_double(walk, &point->low);
    walk_double(walk, &point->middle);
    walk_double(walk, &point->high);
    point->dates = walk_count(walk, point->dates, 1);
}

static void walk_cell(struct walk *walk, struct kept_cell *cell)
{
    cell->len = (uint8_t)walk_count(walk, walk->out ? cell->len : 0, sizeof cell->bytes);
    if (walk->out) {
        buf_add(walk->out, (struct str){cell->bytes, cell->len});
        return;
    }
    struct str bytes = str_take(&walk->in, cell->len);
    cell->len = (uint8_t)bytes.len;
    memcpy(cell->bytes, bytes.at, bytes.len);
}

static void walk_column(struct walk *walk, struct profile_column *column, size_t rows)
{
    column->order = (uint32_t)walk_count(walk, column->order, ORDER_YMD);
    column->mark = (uint32_t)walk_count(walk, column->mark, MARK_COMMA);
    walk_u32(walk, &column->type);
    walk_u32(walk, &column->last_run);
    walk_u32(walk, &column->key);
    walk_u32(walk, &column->hidden);
    walk_u32(walk, &column->leaked);
    walk_time(walk, &column->firm_until);
    walk_usual(walk, column);
    walk_open(walk, &column->open);
    column->point_count = walk_count(walk, column->point_count, PROFILE_MOST_POINTS);
    if (!walk->out)
        column->points = mem_zeroed((column->point_count + 1) * sizeof *column->points);
    for (size_t i = 0; i < column->point_count; i++)
        walk_point(walk, &column->points[i]);
    for (size_t row = 0; row < rows; row++)
        walk_cell(walk, &column->cells[row]);
}

static void walk_profile(struct walk *walk, struct profile *profile)
{
    walk->failed |= walk_count(walk, VERSION, VERSION) != VERSION;
    walk_u32(walk, &profile->runs);
    walk_u32(walk, &profile->groups);
    for (size_t kind = 0; kind < COUNT(profile->volume); kind++)
        walk_volume(walk, &profile->volume[kind]);

    profile->row_count = walk_count(walk, profile->row_count, PROFILE_MOST_ROWS);
    if (!walk->out)
        profile_reserve_rows(profile, profile->row_count);
    for (size_t i = 0; i < profile->row_count; i++) {
        if (!walk->out)
            profile->rows[i] = (struct profile_row){0};
        walk_u64(walk, &profile->rows[i].id);
        walk_u32(walk, &profile->rows[i].depth);
    }

    size_t columns =
        walk_count(walk, profile->column_count, PROFILE_MOST_CELLS / (profile->row_count + 1));
    for (size_t i = 0; i < columns && (walk->out || !walk->failed); i++) {
        if (walk->out)
            buf_sized(walk->out, str_of(profile->columns[i].name));
        else
            profile_add_column(profile, str_take_sized(&walk->in));
        walk_column(walk, &profile->columns[i], profile->row_count);
    }
}

/* Writing stores into the profile only what is already there. */
void profile_write(const struct profile *profile, struct buf *out)
{
    walk_profile(&(struct walk){.out = out}, (struct profile *)profile);
}

bool profile_read(struct profile *profile, struct str stored)
{
    struct walk walk = {.in = stored};
    walk_profile(&walk, profile);
    return !walk.failed && !walk.in.len;
}
