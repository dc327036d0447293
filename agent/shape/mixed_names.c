#include "agent/shape/mixed_names.h"

bool mixed_names_possible(const struct field *older, const struct field *newer)
{
    return older && newer && older != newer && text_equal(older->parent, newer->parent) &&
           older->present + newer->present <= newer->chances;
}

rename_list mixed_names_find(struct arena *arena, const struct shape *shape,
                             const rename_list *renames)
{
    rename_list found = {0};
    list_each (rename, renames) {
        const struct field *old = shape_find(shape, rename->from);
        const char *newest = rename->to;
        for (const struct rename *later = rename + 1; old && later < renames->at + renames->len;
             later++)
            newest = shape_moved(arena, shape, newest, later->from, later->to);
        if (mixed_names_possible(old, shape_find(shape, newest)))
            *list_add(arena, &found) = (struct rename){rename->from, newest};
    }
    return found;
}

/* Cells of several types are text, as they are within one file. */
static void absorb(struct field *field, const struct field *other, bool listed)
{
    field->dated = (field->dated || !field->types) && (other->dated || !other->types) &&
                   (field->dated || other->dated);
    field->in_run.casts = !field->types   ? other->in_run.casts
                          : !other->types ? field->in_run.casts
                                          : field->in_run.casts & other->in_run.casts;
    field->types |= other->types;
    if (listed && field->types & (field->types - 1))
        field->types = TYPE_STRING;
    field->nullable |= other->nullable;
    field->timed |= other->timed;
    field->open |= other->open;
    field->in_run.filled |= other->in_run.filled;
    field->notation.orders |= other->notation.orders;
    field->in_run.convincing &= other->in_run.convincing;
    field->notation.gaps |= other->notation.gaps;
    field->notation.marks |= other->notation.marks;
    field->present += other->present;
    field->in_run.holds += other->in_run.holds;
}

struct shape mixed_names_join(struct arena *arena, const struct shape *shape,
                              const rename_list *renames)
{
    rename_list straddled = mixed_names_find(arena, shape, renames);
    if (!straddled.len)
        return *shape;
    struct shape joined = shape_emptied(shape);
    struct map places = {0};
    list_each (field, &shape->fields) {
        struct field moved = *field;
        list_each (rename, &straddled) {
            moved.name = shape_moved(arena, shape, moved.name, rename->from, rename->to);
            if (moved.parent)
                moved.parent = shape_moved(arena, shape, moved.parent, rename->from, rename->to);
        }
        size_t at = map_get(&places, 0, str_of(moved.name));
        if (at < joined.fields.len) {
            absorb(&joined.fields.at[at], &moved, shape->listed);
        } else {
            map_put(arena, &places, 0, str_of(moved.name), joined.fields.len);
            *list_add(arena, &joined.fields) = moved;
        }
    }
    shape_arrange(arena, &joined);
    list_each (field, &joined.fields)
        if (field->parent)
            field->chances = shape_find(&joined, field->parent)->in_run.holds;
    return joined;
}
