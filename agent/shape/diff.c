#include "agent/shape/diff.h"

enum { SUMMARY_NAMES = 4 };

static const struct field *counterpart(struct arena *arena, const struct field *field,
                                       const struct shape *right, const rename_list *renames)
{
    const char *name = field->name;
    list_each (rename, renames)
        name = shape_moved(arena, right, name, rename->from, rename->to);
    return shape_find(right, name);
}

static void add_line(struct arena *arena, diff_list *lines, struct diff_line line)
{
    if ((line.left && field_is_shown(line.left)) || (line.right && field_is_shown(line.right)))
        *list_add(arena, lines) = line;
}

diff_list diff_shapes(struct arena *arena, const struct shape *left, const struct shape *right,
                      const rename_list *renames)
{
    const struct field **origins = arena_alloc(arena, (right->fields.len + 1) * sizeof *origins);
    bool *kept = arena_alloc(arena, left->fields.len + 1);
    list_each (field, &left->fields) {
        const struct field *now = counterpart(arena, field, right, renames);
        if (now && !origins[now - right->fields.at]) {
            origins[now - right->fields.at] = field;
            kept[field - left->fields.at] = true;
        }
    }
    diff_list lines = {0};
    size_t passed = 0; /* fields of `left` */
    for (size_t i = 0; i <= right->fields.len; i++) {
        const struct field *was = origins[i];
        size_t upto = i == right->fields.len ? left->fields.len
                      : was                  ? (size_t)(was - left->fields.at)
                                             : 0;
        bool moved = was && upto < passed;
        for (; passed < left->fields.len && (passed < upto || !kept[passed]); passed++)
            if (!kept[passed])
                add_line(arena, &lines, (struct diff_line){.left = &left->fields.at[passed]});
        passed += was && passed == upto;
        if (i < right->fields.len)
            add_line(arena, &lines, (struct diff_line){was, &right->fields.at[i], moved});
    }
    return lines;
}

/* A child whose parent was renamed has not been renamed itself. */
static const char *own_name(const struct field *field)
{
    return field->name + str_of(field->parent).len;
}

static text_list labels_of(struct arena *arena, const struct diff_line *line)
{
    const struct field *left = line->left, *right = line->right;
    text_list labels = {0};
    if (!left || !right) {
        texts_add(arena, &labels, left ? "removed" : "added");
        return labels;
    }
    if (!text_equal(own_name(left), own_name(right)))
        texts_add(arena, &labels, "renamed");
    if (left->types != right->types || left->dated != right->dated)
        texts_add(arena, &labels, "retyped");
    if (field_is_nullable(left) != field_is_nullable(right))
        texts_add(arena, &labels, "nullability");
    if (line->moved)
        texts_add(arena, &labels, "moved");
    return labels;
}

const char *diff_label(struct arena *arena, const struct diff_line *line)
{
    text_list labels = labels_of(arena, line);
    return texts_join(arena, &labels, ", ");
}

const char *diff_summary(struct arena *arena, const diff_list *lines)
{
    static const char *const kinds[] = {"removed", "renamed",     "retyped",
                                        "added",   "nullability", "moved"};
    text_list parts = {0};
    for (size_t i = 0; i < COUNT(kinds); i++) {
        text_list names = {0};
        size_t count = 0;
        list_each (line, lines) {
            text_list labels = labels_of(arena, line);
            if (!texts_have(&labels, kinds[i]) || count++ >= SUMMARY_NAMES)
                continue;
            const char *name = (line->right ? line->right : line->left)->name;
            texts_add(arena, &names,
                      text_equal(kinds[i], "renamed")
                          ? arena_printf(arena, "%s → %s", line->left->name, name)
                          : name);
        }
        if (count > SUMMARY_NAMES)
            texts_add(arena, &names, arena_printf(arena, "%zu more", count - SUMMARY_NAMES));
        if (count)
            texts_add(arena, &parts,
                      arena_printf(arena, "%s %s", kinds[i], texts_join(arena, &names, ", ")));
    }
    return texts_join(arena, &parts, "; ");
}
