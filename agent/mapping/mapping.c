#include "agent/mapping/mapping.h"

#include <strings.h>

#include "agent/shape/mixed_names.h"

static void point_column(const struct transform *transform, struct column *column, const char *from,
                         size_t since)
{
    column->source = transform_source(transform, from, since);
    const char *traced = column->source ? transform_trace(transform, column->source).name : NULL;
    column->from = traced ? traced : from;
    column->constant = transform_sets(transform, column->from);
}

static struct column *add_saved(struct arena *arena, struct mapping *mapping,
                                const struct saved_column *saved, enum column_origin origin)
{
    struct column *column = NULL;
    list_each (each, &mapping->columns)
        if (origin == ORIGIN_OVERRIDE && strcasecmp(each->name, saved->name) == 0)
            column = each;
    if (!column) {
        column = list_add(arena, &mapping->columns);
        column->name = saved->name;
    }
    column->origin = origin;
    column->native = false;
    column->untyped = origin == ORIGIN_AUTOMATIC && !saved->type;
    if (saved->from || !column->from)
        point_column(mapping->transform, column, saved->from ? saved->from : saved->name,
                     saved->since);
    if (saved->type)
        (void)column_type_parse(arena, saved->type, &column->type);
    if (saved->factor)
        (void)factor_parse(saved->factor, &column->factor);
    return column;
}

const struct column *column_unrepaired(const struct column *column)
{
    while (column->before_repair)
        column = column->before_repair;
    return column;
}

struct cast column_cast(const struct column *column, const struct limits *limits,
                        struct json_parser *json)
{
    return (struct cast){.type = limits_narrow(limits, column->type),
                         .conventions = column->conventions,
                         .factor = column->factor,
                         .native = column->native,
                         .json = json,
                         .utf16 = limits->utf16,
                         .holds = limits->holds};
}

bool mapping_was_field(struct arena *arena, rename_list followed, const struct shape *shape,
                       const char *once, const char *field)
{
    const text_list names =
        names_all(arena, &(struct names){shape, followed, .old = true}, once, 0);
    return texts_have(&names, field);
}

static void take_clues(struct conventions *conventions, const struct field *field)
{
    conventions->offsets |= field && field->notation.offsets;
    if (field && !conventions->order)
        conventions->order = clues_settle(field->notation.orders);
    if (field && !conventions->mark)
        conventions->mark = clues_settle(field->notation.marks);
}

/* The setting decides, else what the values have settled, which the baseline has learnt. An old
 * file goes by its own values, or by what held in its time. */
static void settle(struct arena *arena, const struct mapping_inputs *inputs,
                   const struct shape *run, struct column *column)
{
    struct conventions *conventions = &column->conventions;
    const struct field *known =
        column->source ? shape_find(inputs->baseline, column->source) : NULL;
    enum epoch epoch = column_is_time(column->type.kind) ? conventions->epoch : EPOCH_UNSET;
    *conventions = inputs->resource->conventions;
    conventions->epoch = epoch;
    column->narrows = known && automatic_narrows(known);
    if (!column->source)
        return;
    if (inputs->old)
        take_clues(conventions, shape_find(run, column->source));
    list_each (turn, &inputs->turns) {
        if (!inputs->old || inputs->old >= turn->sequence ||
            !mapping_was_field(arena, inputs->followed, run, turn->field, column->source))
            continue;
        conventions->order = conventions->order ? conventions->order : turn->order;
        conventions->mark = conventions->mark ? conventions->mark : turn->mark;
    }
    take_clues(conventions, known);
}

static void apply_repairs(struct arena *arena, const struct mapping_inputs *inputs,
                          const struct mapping *mapping, struct column *column)
{
    const struct column original = *column;
    list_each (repair, &mapping->repairs) {
        if (!text_equal(repair->field, original.source))
            continue;
        const struct column *before = arena_copy(arena, column, sizeof *column);
        const char *from = transform_trace(mapping->transform, repair->source).name;
        *column = original;
        column->before_repair = before;
        column->repaired_at = repair->run_id;
        column->source = from ? repair->source : NULL;
        column->from = from ? from : repair->source;
        column->factor =
            factor_shift(original.factor, repair->factor.exponent, repair->factor.digits < 0);
        settle(arena, inputs, mapping->transform->names.shape, column);
    }
}

/* A primary key is under the names that its shape has, so no followed rename moves it. */
static void bind_key(struct arena *arena, const struct mapping_inputs *inputs,
                     const struct names *names, struct mapping *mapping)
{
    const struct config_resource *resource = inputs->resource;
    const text_list *primary = names->shape->key.len ? &names->shape->key : &inputs->baseline->key;
    list_each (field, resource->key.len ? &resource->key : primary) {
        const char *name =
            names_resolve(arena, names, *field, resource->key.len ? 0 : names->followed.len);
        texts_add(arena, &mapping->key, name);
        *list_add(arena, &mapping->uses) = (struct use){.kind = USE_KEY, .field = name};
    }
    if (resource->cursor)
        *list_add(arena, &mapping->uses) = (struct use){
            .kind = USE_CURSOR, .field = names_resolve(arena, names, resource->cursor, 0)};
}

static unsigned place_in(const text_list *key, const char *field)
{
    list_each (part, key)
        if (text_equal(*part, field))
            return (unsigned)(part - key->at) + 1;
    return 0;
}

static const unsigned casts[COLUMN_KINDS] = {
    [COLUMN_INTEGER] = TYPE_NUMBER,     [COLUMN_NUMBER] = TYPE_NUMBER,
    [COLUMN_FLOAT] = TYPE_NUMBER,       [COLUMN_BOOLEAN] = TYPE_BOOLEAN,
    [COLUMN_DATE] = TYPE_DATE,          [COLUMN_TIMESTAMP] = TYPE_DATE,
    [COLUMN_LOCALTIMESTAMP] = TYPE_DATE};

struct mapping mapping_bind(struct arena *arena, const struct mapping_inputs *inputs)
{
    const struct config_resource *resource = inputs->resource;
    struct names names = {
        .shape = inputs->baseline, .followed = inputs->followed, .approved = resource->renamed};
    struct mapping mapping = {.automatic = inputs->automatic};
    /* An empty table sets no baseline, and has its columns all the same. */
    struct names typed = names;
    if (!inputs->baseline->fields.len && inputs->run && inputs->run->catalogued &&
        !inputs->run->records)
        typed.shape = inputs->run;
    if (resource->output.automatic)
        mapping.automatic =
            automatic_columns(arena, &inputs->automatic,
                              transform_open(arena, &resource->transform, &typed, &(use_list){0}),
                              resource->output.native, &mapping.omitted);

    if (inputs->run && inputs->run->records)
        names = (struct names){.shape = inputs->run,
                               .followed = names.followed,
                               .approved = names.approved,
                               .old = inputs->old};
    rename_list straddled = mixed_names_find(arena, names.shape, &inputs->followed);
    mapping.align = transform_of_renames(arena, &straddled);
    bind_key(arena, inputs, &names, &mapping);
    mapping.transform = transform_open(arena, &resource->transform, &names, &mapping.uses);

    mapping.repairs = repairs_bind(arena, &names, &inputs->repairs);
    list_each (declared, &resource->output.columns) {
        struct column *column = list_add(arena, &mapping.columns);
        *column = (struct column){.name = declared->name,
                                  .type = declared->type,
                                  .conventions.epoch = declared->epoch,
                                  .factor = declared->factor};
        point_column(mapping.transform, column, declared->from, 0);
    }
    if (resource->output.automatic)
        list_each (saved, &mapping.automatic) {
            struct column *column = add_saved(arena, &mapping, saved, ORIGIN_AUTOMATIC);
            column->saved = saved;
            column->native = resource->output.native;
            column->delivered = (size_t)(saved - mapping.automatic.at) < inputs->automatic.len;
        }
    list_each (saved, &inputs->overrides)
        (void)add_saved(arena, &mapping, saved, ORIGIN_OVERRIDE);
    list_each (column, &mapping.columns) {
        settle(arena, inputs, names.shape, column);
        apply_repairs(arena, inputs, &mapping, column);
        column->key_place =
            place_in(mapping.key.len ? &mapping.key : &typed.shape->key, column->source);
        column->hashed =
            column->source && transform_trace(mapping.transform, column->source).hashed;
        if (column->source)
            *list_add(arena, &mapping.uses) = (struct use){.kind = USE_COLUMN,
                                                           .field = column->source,
                                                           .column = column->name,
                                                           .casts = casts[column->type.kind]};
    }
    return mapping;
}

bool mapping_hides_key(const struct mapping *mapping)
{
    list_each (part, &mapping->key)
        if (transform_trace(mapping->transform, *part).hidden)
            return true;
    return false;
}

bool mapping_finds_no_key(const struct mapping *mapping, const struct shape *shape)
{
    list_each (name, &mapping->key) {
        const struct field *field = shape_find(shape, *name);
        if (field ? field->in_run.filled
                  : shape_may_have(shape, *name) && !texts_have(&shape->sought, *name))
            return false;
    }
    return mapping->key.len && shape->records;
}
