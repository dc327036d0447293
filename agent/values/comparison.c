#include "agent/values/comparison.h"

#include <math.h>

#include "platform/base/map.h"

enum {
    MOST_CELLS = 24000, /* of a run, so a wide table is judged by fewer records */
    FEWEST_ROWS = 12,
    FEWEST_INCREMENTS = 3, /* that make a history. One snapshot does */
    FEWEST_EARLIER = 64,
    TELLING_LENGTH = 5, /* a shorter value is the same as a hidden one by chance */
};

static void match_rows(struct comparison *comparison, const sampled_list *records)
{
    const struct profile *profile = comparison->profile;
    for (size_t i = 0; i < comparison->rows.len; i++) {
        uint64_t hash = records->at[i].hash;
        struct compared_row *row = &comparison->rows.at[i];
        *row = (struct compared_row){
            .is = {.id = hash_mix(hash, comparison->run->seed) >> 8,
                   .depth = (uint32_t)__builtin_clzll(hash | 1)},
            .kept = NO_ROW,
            .superseded =
                comparison->keyed && i + 1 < records->len && records->at[i + 1].hash == hash,
        };
        comparison->repeats += row->superseded;
        if (!comparison->keyed || row->superseded)
            continue;
        for (size_t at = 0; at < profile->row_count && row->kept == NO_ROW; at++)
            if (profile->rows[at].id == row->is.id)
                row->kept = at;
        if (row->kept == NO_ROW)
            continue;
        comparison->known++;
        comparison->pair_of[row->kept] = i + 1;
    }
}

static void open_fields(struct comparison *comparison)
{
    static const struct usual_values no_values;
    static const struct usual_movement no_movement;
    struct arena *arena = comparison->arena;
    const struct profile *profile = comparison->profile;
    const struct value_run *run = comparison->run;
    size_t rows = comparison->rows.len;
    struct map columns = {0};
    for (size_t i = 0; i < profile->column_count; i++)
        map_put(arena, &columns, 0, str_of(profile->columns[i].name), i);
    bool *taken = arena_alloc(arena, profile->column_count);

    for (size_t i = 0; i < comparison->fields.len; i++) {
        const struct value_field *is = &run->fields.at[i];
        size_t at = map_get(&columns, 0, str_of(is->was ? is->was : is->name));
        at = at == MAP_NONE ? map_get(&columns, 0, str_of(is->name)) : at;
        const struct profile_column *column =
            at == MAP_NONE || taken[at] ? NULL : &profile->columns[at];
        if (column)
            taken[at] = true;
        bool has_history =
            column && column->values[run->complete].runs >= (run->complete ? 1 : FEWEST_INCREMENTS);
        comparison->fields.at[i] = (struct compared_field){
            .comparison = comparison,
            .is = is,
            .column = column,
            .reader = {.order = is->conventions.order,
                       .mark = is->conventions.mark,
                       .seed = run->seed},
            .hidden = is->hidden || (column && column->leaked),
            .rows = rows,
            .now = arena_alloc(arena, rows * sizeof(struct cell)),
            .before = arena_alloc(arena, rows * sizeof(struct cell)),
            .usual = has_history ? &column->values[run->complete] : &no_values,
            .movement = column ? &column->movement : &no_movement,
            .marked = arena_alloc(arena, rows),
        };
    }
}

struct row_reader {
    struct comparison *comparison;
    struct map fields; /* by name */
    size_t row, next;  /* the field that comes next in a record that has them in order */
    struct buf path, cast;
};

static void read_value(struct row_reader *reader, struct str name, struct value value)
{
    struct comparison *comparison = reader->comparison;
    size_t at = reader->next;
    if (at >= comparison->fields.len ||
        !str_equal(name, str_of(comparison->fields.at[at].is->name)))
        at = map_get(&reader->fields, 0, name);
    if (at == MAP_NONE)
        return;
    reader->next = at + 1;
    struct compared_field *field = &comparison->fields.at[at];
    struct cell *cell = &field->now[reader->row];
    *cell = cell_read(&field->reader, value);
    reader->cast.len = 0;
    if (field->is->cast && cast_value(field->is->cast, value, &reader->cast) == CAST_MISFIT)
        cell->traits |= TRAIT_UNFIT;
}

/* One walk finds every field, where record_find would take one for each. An array's first element
 * stands for all of them. */
static void read_object(struct row_reader *reader, struct str object)
{
    size_t start = reader->path.len;
    while (object.len) {
        struct member member = member_take(&object);
        reader->path.len = start;
        buf_add(&reader->path, member.name);
        while (member.value.kind == VALUE_ARRAY && member.value.bytes.len) {
            struct str elements = member.value.bytes;
            member.value = value_take(&elements);
            buf_add(&reader->path, STR("[]"));
        }
        read_value(reader, buf_str(&reader->path), member.value);
        if (member.value.kind == VALUE_OBJECT) {
            buf_char(&reader->path, '.');
            read_object(reader, member.value.bytes);
        }
    }
}

static void read_rows(struct comparison *comparison, const sampled_list *records)
{
    struct row_reader reader = {.comparison = comparison};
    for (size_t i = 0; i < comparison->fields.len; i++)
        map_put(comparison->arena, &reader.fields, 0, str_of(comparison->fields.at[i].is->name), i);
    for (; reader.row < comparison->rows.len; reader.row++) {
        list_each (field, &comparison->fields)
            field->now[reader.row] = (struct cell){.kind = CELL_NULL, .number = NAN};
        reader.path.len = reader.next = 0;
        read_object(&reader, records->at[reader.row].record);
    }
    buf_free(&reader.path);
    buf_free(&reader.cast);
}

static struct cell recall(const struct compared_field *field, size_t row)
{
    const struct profile_column *column = field->column;
    struct cell_reader reader = {
        .order = column->order, .mark = column->mark, .seed = field->reader.seed};
    struct cell cell = cell_recall(&column->cells[row], &reader);
    if (field->hidden)
        cell_hide(&cell);
    return cell;
}

static void pair_rows(struct compared_field *field)
{
    for (size_t i = 0; i < field->rows; i++) {
        size_t kept = field->comparison->rows.at[i].kept;
        struct cell *now = &field->now[i], *before = &field->before[i];
        bool paired = field->column && kept != NO_ROW;
        /* The same text is the same value, even if a convention has been corrected since. */
        bool same = paired && cell_is_kept_as(now, &field->column->cells[kept]);
        if (field->hidden)
            cell_hide(now);
        if (paired)
            *before = same ? *now : recall(field, kept);
        field->pairs += before->kind != CELL_UNKNOWN;
    }
}

/* Even where it makes no finding, a copy of a hidden value is neither kept nor shown. */
static void hide_copies(struct comparison *comparison, const struct compared_field *hidden)
{
    list_each (field, &comparison->fields) {
        for (size_t i = 0; i < field->rows; i++) {
            struct cell *cell = &field->now[i];
            if (cell->length >= TELLING_LENGTH &&
                (cell->folded == hidden->now[i].folded || cell->folded == hidden->before[i].folded))
                cell_hide(cell);
        }
    }
}

struct comparison *comparison_open(struct arena *arena, const struct profile *profile,
                                   const struct value_run *run)
{
    sampled_list records = value_sample_records(arena, run->sample);
    size_t fields = run->fields.len < RECORD_MOST_FIELDS ? run->fields.len : RECORD_MOST_FIELDS;
    size_t most = MOST_CELLS / (fields + 1) > FEWEST_ROWS ? MOST_CELLS / (fields + 1) : FEWEST_ROWS;
    size_t rows = records.len < most ? records.len : most;
    struct comparison *comparison = arena_alloc(arena, sizeof *comparison);
    *comparison = (struct comparison){
        .arena = arena,
        .profile = profile,
        .run = run,
        .keyed = value_sample_is_keyed(run->sample),
        .pair_of = arena_alloc(arena, profile->row_count * sizeof(size_t)),
        .rows = {.at = arena_alloc(arena, rows * sizeof(struct compared_row)), .len = rows},
        .fields = {.at = arena_alloc(arena, fields * sizeof(struct compared_field)), .len = fields},
    };
    match_rows(comparison, &records);
    open_fields(comparison);
    read_rows(comparison, &records);
    list_each (field, &comparison->fields)
        pair_rows(field);
    list_each (field, &comparison->fields)
        if (field->is->hidden)
            hide_copies(comparison, field);
    list_each (field, &comparison->fields)
        measure_field(field);
    return comparison;
}

/* As many as the run calls for, so that a small run costs little. */
const struct population *comparison_earlier(struct compared_field *field)
{
    if (field->earlier)
        return field->earlier;
    struct arena *arena = field->comparison->arena;
    size_t row = field->column ? field->comparison->profile->row_count : 0, count = 0;
    size_t most = FEWEST_EARLIER + 4 * field->rows < row ? FEWEST_EARLIER + 4 * field->rows : row;
    struct cell *cells = arena_alloc(arena, most * sizeof *cells);
    while (count < most && row--) {
        size_t pair = field->comparison->pair_of[row];
        if (field->column->cells[row].len)
            cells[count++] = pair ? field->before[pair - 1] : recall(field, row);
    }
    struct population earlier = population_of(arena, cells, count);
    field->earlier = arena_copy(arena, &earlier, sizeof earlier);
    return field->earlier;
}
