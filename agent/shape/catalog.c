#include "agent/shape/catalog.h"

#include "platform/base/hash.h"

static bool is_looked_into(const struct shape *catalog, const struct field *column,
                           const use_list *uses)
{
    list_each (use, uses)
        if (str_of(shape_within(catalog, use->field, column->name)).len)
            return true;
    return false;
}

text_list catalog_opaque(struct arena *arena, const struct shape *catalog, const use_list *uses)
{
    text_list names = {0};
    list_each (column, &catalog->fields)
        if (column->open && !is_looked_into(catalog, column, uses))
            texts_add(arena, &names, column->name);
    return names;
}

static void declare(struct field *field, const struct field *column, bool looked_into)
{
    field->catalog.declared = column->catalog.declared;
    field->catalog.allows_null = column->catalog.allows_null;
    if (!column->types)
        return;
    field->in_run.vacant = !field->types;
    field->meant = 0;
    field->types = column->types | (column->open && looked_into ? field->types : 0);
    field->open |= column->open && !looked_into;
    field->dated = column->dated;
    field->timed = column->timed;
    field->in_run.casts = column->dated ? TYPE_DATE : 0;
}

struct shape catalog_shape(struct arena *arena, const struct shape *catalog,
                           const struct shape *observed, const text_list *opaque)
{
    struct shape shape = shape_emptied(catalog);
    shape.records = observed->records;
    shape.sought = observed->sought;
    list_each (column, &catalog->fields) {
        const struct field *seen = shape_find(observed, column->name);
        struct field *field = list_add(arena, &shape.fields);
        *field = seen && !seen->parent ? *seen : (struct field){.name = column->name};
        declare(field, column, !texts_have(opaque, column->name));
    }
    list_each (field, &observed->fields)
        if (field->parent)
            *list_add(arena, &shape.fields) = *field;
    shape_arrange(arena, &shape);
    return shape;
}

uint64_t catalog_digest(const struct shape *catalog)
{
    uint64_t digest = 1;
    list_each (column, &catalog->fields)
        digest = hash_bytes(str_of(column->name), hash_bytes(str_of(column->catalog.declared),
                                                             digest + column->catalog.allows_null));
    list_each (name, &catalog->key)
        digest = hash_bytes(str_of(*name), digest);
    return digest;
}
