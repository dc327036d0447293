#include "agent/values/profile.h"

#include <math.h>
#include <stdlib.h>

static const struct span unmeasured = {.low = NAN, .high = NAN};

static void restart_values(struct profile_column *column)
{
    for (size_t kind = 0; kind < COUNT(column->values); kind++) {
        column->values[kind] = (struct usual_values){0};
        for (size_t i = 0; i < MEASURES; i++)
            column->values[kind].of[i] = unmeasured;
    }
}

struct profile_column *profile_add_column(struct profile *profile, struct str name)
{
    size_t count = profile->column_count++;
    if (!(count & (count - 1)))
        profile->columns = mem_check(
            realloc(profile->columns, (count ? 2 * count : 1) * sizeof *profile->columns));
    struct profile_column *column = &profile->columns[count];
    *column = (struct profile_column){
        .name = mem_check(strndup(name.at, name.len)),
        .cells = mem_zeroed((profile->row_room + 1) * sizeof *column->cells),
    };
    restart_values(column);
    return column;
}

void profile_drop_column(struct profile *profile, size_t index)
{
    struct profile_column *column = &profile->columns[index];
    free(column->name);
    free(column->cells);
    free(column->points);
    memmove(column, column + 1, (--profile->column_count - index) * sizeof *column);
}

void profile_reserve_rows(struct profile *profile, size_t count)
{
    if (count <= profile->row_room && count >= profile->row_room / 4)
        return;
    size_t room = count + count / 4 + 1;
    profile->rows = mem_check(realloc(profile->rows, room * sizeof *profile->rows));
    for (size_t i = 0; i < profile->column_count; i++) {
        struct profile_column *column = &profile->columns[i];
        column->cells = mem_check(realloc(column->cells, room * sizeof *column->cells));
    }
    profile->row_room = room;
}

void profile_restart_column(const struct profile *profile, struct profile_column *column)
{
    memset(column->cells, 0, profile->row_count * sizeof *column->cells);
    restart_values(column);
}

void profile_clear(struct profile *profile)
{
    while (profile->column_count)
        profile_drop_column(profile, profile->column_count - 1);
    free(profile->columns);
    free(profile->rows);
    *profile = (struct profile){0};
}

static void release(void *profile)
{
    profile_clear(profile);
}

struct profile *profile_open(struct arena *arena, struct str stored)
{
    struct profile *profile = arena_own(arena, arena_alloc(arena, sizeof *profile), release);
    if (!stored.len || !profile_read(profile, stored))
        profile_clear(profile);
    return profile;
}

static struct profile_column *find_column(const struct profile *profile, const char *name)
{
    for (size_t i = 0; i < profile->column_count; i++)
        if (text_equal(profile->columns[i].name, name))
            return &profile->columns[i];
    return NULL;
}

static bool has_values(const struct profile *profile, const struct profile_column *column)
{
    for (size_t i = 0; i < column->point_count; i++)
        if (!isnan(column->points[i].middle))
            return true;
    for (size_t row = 0; row < profile->row_count; row++)
        if (cell_recall(&column->cells[row], &(struct cell_reader){0}).text.len)
            return true;
    return false;
}

void profile_hide_column(const struct profile *profile, struct profile_column *column,
                         uint64_t seed)
{
    struct cell_reader reader = {.order = column->order, .mark = column->mark, .seed = seed};
    for (size_t row = 0; row < profile->row_count; row++) {
        struct cell cell = cell_recall(&column->cells[row], &reader);
        cell_hide(&cell);
        column->cells[row] = cell_keep(&cell, &reader);
    }
    for (size_t i = 0; i < column->point_count; i++)
        column->points[i].low = column->points[i].middle = column->points[i].high = NAN;
    for (size_t kind = 0; kind < COUNT(column->values); kind++)
        column->values[kind].of[MEASURE_LEVEL] = unmeasured;
    column->hidden = true;
}

bool profile_hide(struct profile *profile, const char *field, uint64_t seed)
{
    struct profile_column *column = find_column(profile, field);
    if (!column || column->hidden)
        return false;
    bool had_values = has_values(profile, column);
    profile_hide_column(profile, column, seed);
    return had_values;
}

static struct value_finding finding_of(const struct open_finding *open)
{
    return (struct value_finding){
        .kind = open->kind,
        .records = open->records,
        .of = open->of,
        .text = "",
        .factor = open->factor,
        .by_key = open->by_key,
    };
}

finding_list profile_open_findings(struct arena *arena, const struct profile *profile)
{
    finding_list findings = {0};
    LIST(uint32_t) groups = {0};
    for (size_t i = 0; i < profile->column_count; i++) {
        const struct profile_column *column = &profile->columns[i];
        if (!column->open.group)
            continue;
        size_t at = 0;
        while (at < groups.len && groups.at[at] != column->open.group)
            at++;
        if (at == groups.len) {
            *list_add(arena, &groups) = column->open.group;
            *list_add(arena, &findings) = finding_of(&column->open);
        }
        texts_add(arena, &findings.at[at].fields, arena_text(arena, str_of(column->name)));
    }
    for (size_t kind = 0; kind < COUNT(profile->volume); kind++) {
        const struct usual_volume *volume = &profile->volume[kind];
        if (volume->open.group)
            *list_add(arena, &findings) = finding_of(&volume->open);
        if (!volume->open_repeats.group)
            continue;
        struct value_finding repeated = finding_of(&volume->open_repeats);
        for (size_t i = 0; i < profile->column_count; i++)
            if (profile->columns[i].key)
                texts_add(arena, &repeated.fields,
                          arena_text(arena, str_of(profile->columns[i].name)));
        *list_add(arena, &findings) = repeated;
    }
    return findings;
}

/* The runs since it opened were not learnt, so the next one starts the field's history anew. */
static void acknowledge_column(const struct profile *profile, struct profile_column *column)
{
    const struct open_finding *open = &column->open;
    float *most = column->movement.most, share = (float)open->records / (float)(open->of + 1);
    if (open->kind == FINDING_BLANKED)
        most[MOVED_TO_NULL] = fmaxf(most[MOVED_TO_NULL], share);
    if (open->kind == FINDING_FLATTENED)
        most[MOVED_TO_COMMONEST] = fmaxf(most[MOVED_TO_COMMONEST], share);
    column->movement.resets += open->is_reset;
    column->open = (struct open_finding){0};
    profile_restart_column(profile, column);
}

void profile_acknowledge(struct profile *profile)
{
    for (size_t i = 0; i < profile->column_count; i++)
        if (profile->columns[i].open.group)
            acknowledge_column(profile, &profile->columns[i]);
    for (size_t kind = 0; kind < COUNT(profile->volume); kind++) {
        struct usual_volume *volume = &profile->volume[kind];
        if (volume->open.group)
            profile_learn_volume(volume, volume->open.records, volume->time, true);
        if (volume->open_repeats.group)
            volume->repeats.high =
                (float)volume->open_repeats.records / (float)(volume->open_repeats.of + 1);
        volume->open = volume->open_repeats = (struct open_finding){0};
    }
}

text_list profile_fields(struct arena *arena, const struct profile *profile)
{
    text_list names = {0};
    for (size_t i = 0; i < profile->column_count; i++)
        texts_add(arena, &names, arena_text(arena, str_of(profile->columns[i].name)));
    return names;
}

profile_series profile_history(struct arena *arena, const struct profile *profile,
                               const char *field)
{
    profile_series series = {0};
    const struct profile_column *column = find_column(profile, field);
    for (size_t i = 0; column && i < column->point_count; i++)
        *list_add(arena, &series) = column->points[i];
    return series;
}
