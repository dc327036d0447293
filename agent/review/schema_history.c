#include "agent/review/schema_history.h"

const struct version *schema_history_find(const version_list *versions, uint64_t number)
{
    return number && number <= versions->len ? &versions->at[number - 1] : NULL;
}

const struct version *schema_history_at(const version_list *versions, int64_t time)
{
    const struct version *found = NULL;
    list_each (version, versions)
        if (version->state == VERSION_ACCEPTED && version->time <= time)
            found = version;
    return found;
}

/* Up from `from` to the common ancestor, undoing renames, and then down to `to`. */
static void add_path(struct arena *arena, const version_list *versions, const struct version *from,
                     const struct version *to, rename_list *renames)
{
    if (from == to)
        return;
    if (from && (!to || from->number > to->number)) {
        for (size_t i = from->renamed.len; i--;)
            *list_add(arena, renames) =
                (struct rename){from->renamed.at[i].to, from->renamed.at[i].from};
        add_path(arena, versions, schema_history_find(versions, from->parent), to, renames);
        return;
    }
    add_path(arena, versions, from, schema_history_find(versions, to->parent), renames);
    list_each (rename, &to->renamed)
        *list_add(arena, renames) = *rename;
}

diff_list schema_history_diff(struct arena *arena, const version_list *versions,
                              const struct version *left, const struct version *right)
{
    static const struct shape nothing = {0};
    rename_list renames = {0};
    add_path(arena, versions, left, right, &renames);
    return diff_shapes(arena, left ? &left->shape : &nothing, &right->shape, &renames);
}

/* Each field of each version belongs to one story, which it inherits from the version before. */
sighting_list schema_history_trace(struct arena *arena, const version_list *versions,
                                   const char *name)
{
    struct map stories = {0}, wanted = {0};
    sighting_list all = {0}, found = {0};
    LIST(size_t) story_of = {0};
    list_each (version, versions) {
        diff_list lines = schema_history_diff(
            arena, versions, schema_history_find(versions, version->parent), version);
        const struct field *named = shape_match(&version->shape, name);
        list_each (line, &lines) {
            size_t story =
                line->left ? map_get(&stories, version->parent, str_of(line->left->name)) : all.len;
            if (line->right)
                map_put(arena, &stories, version->number, str_of(line->right->name), story);
            if (named && line->right == named)
                map_put(arena, &wanted, story, STR(""), 0);
            line->moved = false;
            if (!line->left || !line->right || diff_label(arena, line)[0] ||
                !text_equal(line->left->name, line->right->name)) {
                *list_add(arena, &all) = (struct sighting){version, *line};
                *list_add(arena, &story_of) = story;
            }
        }
    }
    for (size_t i = 0; i < all.len; i++)
        if (map_get(&wanted, story_of.at[i], STR("")) != MAP_NONE)
            *list_add(arena, &found) = all.at[i];
    return found;
}
