#include "agent/mapping/names.h"

#include "platform/base/text.h"

static bool is_visible_ascii(char c)
{
    return c > ' ' && c < 0x7f;
}

/* Every column meets every rename here, so most pairs are told apart without folding. */
static bool folds_alike(const char *a, const char *b)
{
    for (size_t i = 0; is_visible_ascii(a[i]) && is_visible_ascii(b[i]); i++)
        if ((a[i] | 0x20) != (b[i] | 0x20))
            return false;
    SCOPED(arena_free) struct arena arena = {0};
    return text_equal(text_fold(&arena, str_of(a)), text_fold(&arena, str_of(b)));
}

static const char *follow(struct arena *arena, const struct names *names, const char *name,
                          const char *from, const char *to)
{
    if (names->shape->listed && folds_alike(name, from))
        return to;
    return shape_moved(arena, names->shape, name, from, to);
}

static void add_once(struct arena *arena, const struct names *names, text_list *all,
                     const char *name)
{
    const struct field *field = shape_match(names->shape, name);
    name = field ? field->name : name;
    if (!texts_have(all, name))
        texts_add(arena, all, name);
}

static text_list names_ahead(struct arena *arena, const struct names *names, const char *name,
                             size_t since)
{
    const rename_list *followed = &names->followed;
    text_list all = {0};
    for (size_t i = since; i < followed->len; i++)
        name = follow(arena, names, name, followed->at[i].from, followed->at[i].to);
    add_once(arena, names, &all, name);
    list_each (rename, &names->approved)
        add_once(arena, names, &all, name = follow(arena, names, name, rename->from, rename->to));
    return all;
}

text_list names_all(struct arena *arena, const struct names *names, const char *name, size_t since)
{
    const rename_list *followed = &names->followed;
    text_list all = names_ahead(arena, names, name, since);
    name = all.len ? all.at[0] : name;
    for (size_t i = followed->len; i--;) {
        const char *earlier = follow(arena, names, name, followed->at[i].to, followed->at[i].from);
        bool passed_on = false; /* to another field, which has been renamed to it */
        for (size_t j = i + 1; j < followed->len && earlier != name; j++)
            passed_on |= text_equal(followed->at[j].to, earlier);
        if (earlier != name && (names->old || !passed_on))
            add_once(arena, names, &all, earlier);
        name = earlier;
    }
    return all;
}

const char *names_resolve(struct arena *arena, const struct names *names, const char *name,
                          size_t since)
{
    text_list all = (names->old ? names_all : names_ahead)(arena, names, name, since);
    list_each (each, &all)
        if (shape_find(names->shape, *each))
            return *each;
    return all.len ? all.at[0] : name;
}
