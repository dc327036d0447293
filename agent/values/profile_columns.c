/* Which fields a profile has, as they come, go and are renamed. */
#include <stdlib.h>

#include "agent/values/detector.h"

enum {
    MOST_COLUMNS = 1200, /* beyond that, those that a run lacks go at once */
    ABSENT_RUNS = 200,   /* and otherwise after so many runs */
};

void profile_attach_columns(struct profile *profile, struct comparison *comparison)
{
    size_t *places = arena_alloc(comparison->arena, comparison->fields.len * sizeof *places);
    size_t count = profile->column_count;
    for (size_t i = 0; i < comparison->fields.len; i++) {
        struct compared_field *field = &comparison->fields.at[i];
        places[i] = field->column ? (size_t)(field->column - profile->columns) : count++;
        /* These point into the columns, which are about to move. */
        field->usual = arena_copy(comparison->arena, field->usual, sizeof *field->usual);
        field->movement = arena_copy(comparison->arena, field->movement, sizeof *field->movement);
    }
    for (size_t i = 0; i < comparison->fields.len; i++)
        if (places[i] == profile->column_count)
            profile_add_column(profile, str_of(comparison->fields.at[i].is->name));
    for (size_t i = 0; i < comparison->fields.len; i++) {
        struct compared_field *field = &comparison->fields.at[i];
        struct profile_column *column = &profile->columns[places[i]];
        if (!text_equal(column->name, field->is->name)) {
            for (size_t other = 0; other < count; other++)
                if (profile->columns[other].last_run != profile->runs &&
                    text_equal(profile->columns[other].name, field->is->name))
                    profile->columns[other].last_run = profile->runs - ABSENT_RUNS;
            free(column->name);
            column->name = mem_check(strdup(field->is->name));
        }
        if (column->type != unfit_type(field))
            for (size_t kind = 0; kind < COUNT(column->values); kind++)
                column->values[kind].of[MEASURE_UNFIT] = (struct span){.low = NAN, .high = NAN};
        column->type = unfit_type(field);
        column->key = field->is->key;
        column->last_run = profile->runs;
        field->column = column;
    }
}

void profile_drop_absent_columns(struct profile *profile, bool complete)
{
    for (size_t i = profile->column_count; i--;) {
        uint32_t absence = profile->runs - profile->columns[i].last_run;
        if (absence && complete)
            profile->columns[i].open = (struct open_finding){0};
        if (absence >= ABSENT_RUNS || (absence && profile->column_count > MOST_COLUMNS))
            profile_drop_column(profile, i);
    }
}
