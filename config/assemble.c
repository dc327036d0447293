#include "config/assemble.h"

#include <errno.h>
#include <glob.h>

#include "config/option.h"
#include "platform/base/hash.h"
#include "platform/base/map.h"
#include "platform/base/text.h"
#include "platform/os/file.h"

enum { DESTINATIONS, CONNECTIONS, VARS, SECTIONS };
enum { FILLED_MOST = 16 * CONFIG_MOST };

static const char *section_names[SECTIONS] = {"destinations", "connections", "vars"};

struct assembly {
    struct loader *loader;
    struct node *sections[SECTIONS];
    struct map names; /* of each section, to the index of the item */
    size_t filled;    /* the bytes of text that variables have made */
};

static void add_named(struct assembly *assembly, size_t section, struct node *map,
                      struct node_item item)
{
    struct arena *arena = assembly->loader->arena;
    size_t first = map_get(&assembly->names, section, str_of(item.key->text));
    if (first == MAP_NONE) {
        map_put(arena, &assembly->names, section, str_of(item.key->text), map->items.len);
        node_add(arena, map, item);
        return;
    }
    const struct node *other = map->items.at[first].key;
    node_problem(assembly->loader, item.key, "`%s` is also defined at %s:%zu. Keep one",
                 item.key->text, other->file ? other->file : assembly->loader->path, other->line);
}

static size_t section_of(const struct node *key)
{
    size_t section = 0;
    while (section < SECTIONS && !text_equal(section_names[section], key->text))
        section++;
    return section;
}

static void add_section(struct assembly *assembly, const struct node_item *item)
{
    size_t section = section_of(item->key);
    if (section == SECTIONS)
        node_problem(assembly->loader, item->key,
                     "`%s` belongs in the main file. An included one has only `destinations`, "
                     "`connections` and `vars`",
                     item->key->text);
    else if (option_is_map(assembly->loader, item->key->text, item->value))
        list_each (each, &item->value->items)
            add_named(assembly, section, assembly->sections[section], *each);
}

static void include_file(struct assembly *assembly, const struct node *where, const char *path)
{
    SCOPED(buf_free) struct buf text = {0};
    struct loader *loader = assembly->loader;
    if (!file_read(path, CONFIG_MOST, &text)) {
        node_problem(loader, where, "cannot read %s: %s", path, strerror(errno));
        return;
    }
    loader->file = arena_text(loader->arena, str_of(path));
    const struct node *root = node_parse(loader, buf_str(&text));
    loader->file = NULL;
    if (root && option_is_map(loader, "an included file", root))
        list_each (item, &root->items)
            add_section(assembly, item);
}

static int stops_glob(const char *path, int cause)
{
    (void)path;
    return cause != ENOENT;
}

/* A pattern may match nothing, but a plain name must be there. */
static void include(struct assembly *assembly, const struct node *node)
{
    struct loader *loader = assembly->loader;
    text_list patterns = {0};
    option_texts(loader, &(struct option){.key = "include"}, node, &patterns);
    list_each (pattern, &patterns) {
        glob_t found = {0};
        if (!strpbrk(*pattern, "*?["))
            include_file(assembly, node, file_join(loader->arena, loader->folder, *pattern));
        else if (glob(file_join(loader->arena, file_glob_of(loader->arena, loader->folder),
                                *pattern),
                      0, stops_glob, &found) == GLOB_ABORTED)
            node_problem(loader, node, "cannot list the folder of `%s`", *pattern);
        for (size_t i = 0; i < found.gl_pathc; i++)
            include_file(assembly, node, found.gl_pathv[i]);
        globfree(&found);
    }
}

/* What `${name}` would be if it were left as it is. */
enum place { ANYWHERE, IN_ROWS, IN_NAME_OR_FILTER };

/* Elsewhere it may be meant for a shell. In rows too, unless a variable seems lost or misspelt. */
static void check_unknown(struct assembly *assembly, const struct node *node, struct str name,
                          enum place place)
{
    SCOPED(arena_free) struct arena arena = {0};
    text_list known = {0};
    if (!place || assembly->loader->problems.len)
        return;
    list_each (item, &assembly->sections[VARS]->items)
        texts_add(&arena, &known, item->key->text);
    assembly->filled += known.len;
    const char *word = arena_text(&arena, name);
    if (place == IN_NAME_OR_FILTER || !known.len || text_nearest(word, &known))
        node_problem(assembly->loader, node, "`vars` has no `%s`. Define it, or correct the name",
                     word);
}

/* What a variable brings is not searched again. */
static const struct node *fill_text(struct assembly *assembly, const struct node *node,
                                    enum place place)
{
    SCOPED(buf_free) struct buf text = {0};
    struct node filled = *node;
    const char *rest = node->text;
    for (const char *open, *close; assembly->filled <= FILLED_MOST && (open = strstr(rest, "${")) &&
                                   (close = strchr(open, '}'));) {
        const struct str name = {open + 2, (size_t)(close - open - 2)};
        size_t index = map_get(&assembly->names, VARS, name);
        if (index == MAP_NONE)
            check_unknown(assembly, node, name, place);
        const struct node *value =
            index == MAP_NONE ? NULL : assembly->sections[VARS]->items.at[index].value;
        buf_add(&text, (struct str){rest, (size_t)(open - rest)});
        buf_add(&text, value ? str_of(value->text) : STR("${"));
        filled.plain &= !value || value->plain;
        assembly->filled += value ? strlen(value->text) : (size_t)(close - open);
        rest = value ? close + 1 : open + 2;
    }
    if (rest == node->text)
        return node;
    buf_add(&text, str_of(rest));
    filled.text = arena_text(assembly->loader->arena, buf_str(&text));
    filled.digest = hash_bytes(buf_str(&text), 0);
    return arena_copy(assembly->loader->arena, &filled, sizeof filled);
}

static enum place place_under(const struct node *key, enum place outer, bool top)
{
    const char *name = key ? key->text : "";
    if (text_equal(name, top ? "site" : outer ? "filter" : NULL))
        return IN_NAME_OR_FILTER;
    return !outer && (text_equal(name, "transform") || text_equal(name, "output")) ? IN_ROWS
                                                                                   : outer;
}

static const struct node *fill(struct assembly *assembly, const struct node *node, enum place place,
                               bool top)
{
    if (node->kind == NODE_SCALAR)
        return fill_text(assembly, node, place);
    struct node *filled = node_like(assembly->loader->arena, node);
    list_each (item, &node->items) {
        struct node_item next = {
            item->key ? fill(assembly, item->key, place, false) : NULL,
            fill(assembly, item->value, place_under(item->key, place, top), false)};
        if (next.key) /* two keys may have come to be the same */
            add_named(assembly, (size_t)filled, filled, next);
        else
            node_add(assembly->loader->arena, filled, next);
    }
    return filled;
}

static void add_under(struct arena *arena, struct node *map, const char *name,
                      const struct node *value)
{
    const struct node key = {
        .line = value->line, .text = name, .digest = hash_bytes(str_of(name), 0)};
    node_add(arena, map, (struct node_item){arena_copy(arena, &key, sizeof key), value});
}

const struct node *assemble(struct loader *loader, struct str text, uint64_t *shared)
{
    struct arena *arena = loader->arena;
    struct assembly assembly = {.loader = loader};
    const struct node *root = node_parse(loader, text);
    if (!root || root->kind != NODE_MAP)
        return root;
    struct node *whole = node_like(arena, root);
    for (size_t i = 0; i < SECTIONS; i++)
        assembly.sections[i] = node_like(arena, root);
    list_each (item, &root->items)
        if (section_of(item->key) < SECTIONS)
            add_section(&assembly, item);
        else if (!text_equal(item->key->text, "include") && !text_equal(item->key->text, "site"))
            node_add(arena, whole, *item);
    if (node_get(root, "include") && loader->path)
        include(&assembly, node_get(root, "include"));
    for (size_t i = 0; i < VARS; i++)
        add_under(arena, whole, section_names[i], assembly.sections[i]);
    *shared = whole->digest;
    if (node_get(root, "site"))
        add_under(arena, whole, "site", node_get(root, "site"));

    list_each (item, &assembly.sections[VARS]->items)
        if (item->value->kind != NODE_SCALAR || (item->value->plain && !item->value->text[0]))
            (void)option_is_text(loader, item->key->text, item->value);
    const struct node *filled = node_get(root, "vars") || node_get(root, "include")
                                    ? fill(&assembly, whole, ANYWHERE, true)
                                    : whole;
    if (assembly.filled > FILLED_MOST)
        node_problem(loader, root,
                     "with its `vars` filled in, the configuration passes the limit of 64 MiB");
    return filled;
}

static bool names_field(const struct node *names, const char *field)
{
    list_each (item, &names->items)
        if (text_equal(item->value->text, field))
            return true;
    return text_equal(names->text, field);
}

/* A resource's step reads as if it met the field's own values. */
static void check_hashed(struct loader *loader, const struct node *own, const struct node *hashed)
{
    list_each (step, &own->items) {
        const struct node *hash = node_get(node_get(step->value, "hash"), "fields"),
                          *field = hash ? hash : node_get(node_get(step->value, "filter"), "field");
        for (size_t i = 0; field && i <= field->items.len; i++) {
            const char *name = i ? field->items.at[i - 1].value->text : field->text;
            if (name[0] && names_field(hashed, name))
                node_problem(loader, field,
                             "`defaults` has hashed `%s` before this step. Remove one of them, or "
                             "move the `hash` here",
                             name);
        }
    }
}

/* The steps of both run, so that a resource's own cannot undo a `drop` or `hash` for all. */
static const struct node *join_steps(struct loader *loader, const struct node *own,
                                     const struct node *inherited)
{
    struct arena *arena = loader->arena;
    struct node *joined = node_like(arena, inherited);
    list_each (item, &inherited->items) {
        const struct node *hashed = node_get(node_get(item->value, "hash"), "fields");
        if (hashed)
            check_hashed(loader, own, hashed);
        node_add(arena, joined, *item);
    }
    list_each (item, &own->items)
        node_add(arena, joined, *item);
    return joined;
}

static const struct node *overlay(struct loader *loader, const struct node *own,
                                  const struct node *inherited)
{
    struct arena *arena = loader->arena;
    static const char *nested[] = {"output", "extraction", "schemaDrift", "valueDrift"};
    if (!inherited || inherited->kind != NODE_MAP || (own->kind != NODE_MAP && !node_is_null(own)))
        return own;
    struct node *map = node_like(arena, own);
    list_each (item, &own->items) {
        const struct node *value = item->value, *other = node_get(inherited, item->key->text);
        if (texts_have(&(text_list){nested, COUNT(nested)}, item->key->text))
            value = overlay(loader, value, other);
        else if (text_equal(item->key->text, "transform") && other && other->kind == NODE_LIST &&
                 (value->kind == NODE_LIST || node_is_null(value)))
            value = join_steps(loader, value, other);
        node_add(arena, map, (struct node_item){item->key, value});
    }
    node_inherit(arena, map, inherited);
    return map;
}

const struct node *assemble_resource(struct loader *loader, const struct node *own,
                                     const struct node *defaults)
{
    return defaults && option_is_map(loader, "defaults", defaults) ? overlay(loader, own, defaults)
                                                                   : own;
}
