#include "config/discovery.h"

#include <fnmatch.h>

#include "config/assemble.h"
#include "config/tables.h"
#include "platform/base/hash.h"
#include "platform/base/text.h"

#define AT(member) offsetof(struct discovery, member)

const struct option discovery_options[] = {
    {"include", option_texts, AT(include)},
    {"exclude", option_texts, AT(exclude)},
    {"onNew", option_choice, AT(on_new), CHOICES("add", "report")},
    {"name", option_text, AT(naming)},
    {0},
};

/* Rows without a key cannot be told from their successors, so marks on them would say nothing. */
static void add_defaults(const struct node *node, struct config_resource *resource)
{
    const struct node *output = node_get(node, "output"), *indexes = node_get(output, "indexes");
    if (!node_get(output, "fields"))
        resource->output.automatic = resource->output.native = true;
    resource->output.key_index = !indexes || indexes->items.len;
    if (!node_get(node, "detectDeletes"))
        resource->detect_deletes = !resource->cursor || resource->full_every ||
                                   (resource->captured && !resource->table.keyless);
    if (resource->table.keyless && !resource->key.len && resource->detect_deletes &&
        !node_get(node, "syncMode"))
        resource->mode = SYNC_OVERWRITE;
}

static struct config_resource read_table(struct loader *loader, const struct config *config,
                                         const struct discovery *discovery,
                                         const struct found_table *table, const struct node *own)
{
    const struct node key = {.file = own->file, .line = own->line, .text = table->key};
    const struct node *node = assemble_resource(loader, own, discovery->defaults);
    struct config_resource resource = *discovery->shared;
    resource.table = *table;
    resource_read(loader, config, &(struct node_item){&key, node}, &resource);
    add_defaults(node, &resource);
    return resource;
}

struct discovery *discovery_read(struct loader *loader, const struct config *config,
                                 const struct node *connection, const struct config_resource *given)
{
    struct arena *arena = loader->arena;
    const struct node *node = node_get(connection, "tables");
    struct discovery *discovery = arena_alloc(arena, sizeof *discovery);
    struct config_resource *shared = arena_copy(arena, given, sizeof *given);
    *discovery = (struct discovery){
        .folder = loader->folder, .defaults = node_get(connection, "defaults"), .shared = shared};
    shared->discovery = discovery;
    options_read(loader, "tables", node, &(struct option_group){discovery_options, discovery}, 1);
    if (!node_get(node, "include"))
        texts_add(arena, &discovery->include, "*");
    if (discovery->naming && !strstr(discovery->naming, "{table}"))
        node_problem(loader, node_get(node, "name"),
                     "`name` must have {table} in it, as \"erp_{table}\" has");
    struct config_resource listing =
        read_table(loader, config, discovery, &(struct found_table){.key = DISCOVERY_LISTING},
                   node_like(arena, connection));
    listing.stale_after = 0;
    listing.output.table = "siphon_test";
    discovery->listing = arena_copy(arena, &listing, sizeof listing);
    return discovery;
}

bool discovery_take_settings(struct loader *loader, const struct config *config,
                             struct discovery *discovery, const struct node_item *item)
{
    if (text_equal(item->key->text, DISCOVERY_LISTING))
        node_problem(loader, item->key, "settings for all tables belong under `defaults`");
    if (node_get(item->value, "table") || node_get(item->value, "query"))
        return false;
    (void)read_table(loader, config, discovery, &(struct found_table){.key = item->key->text},
                     item->value);
    *list_add(loader->arena, &discovery->settings) = *item;
    return true;
}

const struct node *discovery_settings(const struct discovery *discovery, const char *key)
{
    list_each (item, &discovery->settings)
        if (text_equal(item->key->text, key))
            return item->value;
    return NULL;
}

/* Its settings have been checked, and its key is valid, so there are no problems to look at. */
struct config_resource discovery_resource(struct arena *arena, const struct config *config,
                                          const struct discovery *discovery,
                                          const struct found_table *table)
{
    static const struct node none = {.kind = NODE_MAP, .text = ""};
    const struct node *own = discovery_settings(discovery, table->key);
    return read_table(&(struct loader){arena, discovery->folder}, config, discovery, table,
                      own ? own : &none);
}

const char *found_name(struct arena *arena, const struct found_table *table)
{
    return table->in_default ? table->name
                             : arena_printf(arena, "%s.%s", table->schema, table->name);
}

static bool is_name(const char *pattern, const struct found_table *table)
{
    SCOPED(arena_free) struct arena arena = {0};
    return strcasecmp(pattern, found_name(&arena, table)) == 0 ||
           strcasecmp(pattern, arena_printf(&arena, "%s.%s", table->schema, table->name)) == 0;
}

/* Without a dot it is about the table alone, so that tmp_* is not about the schema tmp_load. */
static bool matches(const char *pattern, const struct found_table *table)
{
    SCOPED(buf_free) struct buf whole = {0};
    buf_printf(&whole, "%s.%s", table->schema, table->name);
    return fnmatch(pattern, table->name, FNM_CASEFOLD) == 0 ||
           (strchr(pattern, '.') && fnmatch(pattern, buf_text(&whole), FNM_CASEFOLD) == 0);
}

bool discovery_takes(const char *pattern, const struct found_table *table)
{
    return (table->ordinary && matches(pattern, table)) || is_name(pattern, table);
}

bool discovery_wants(const struct discovery *discovery, const struct found_table *table)
{
    bool wanted = false;
    list_each (pattern, &discovery->include)
        wanted = wanted || discovery_takes(*pattern, table);
    list_each (pattern, &discovery->exclude)
        wanted = wanted && !matches(*pattern, table) && !is_name(*pattern, table);
    return wanted && !str_starts(str_of(table->name), STR("_siphon")) &&
           !text_equal(table->schema, "_siphon_raw");
}

bool discovery_names(const struct discovery *discovery, const struct found_table *table)
{
    list_each (pattern, &discovery->include)
        if (is_name(*pattern, table))
            return true;
    return false;
}

const char *discovery_key(struct arena *arena, const struct discovery *discovery,
                          const struct found_table *table, bool contested)
{
    SCOPED(buf_free) struct buf key = {0};
    struct str rest = str_of(discovery->naming   ? discovery->naming
                             : table->in_default ? "{table}"
                                                 : "{schema}_{table}");
    while (rest.len)
        buf_add(&key, str_skip(&rest, STR("{table}"))    ? str_of(table->name)
                      : str_skip(&rest, STR("{schema}")) ? str_of(table->schema)
                                                         : str_take(&rest, 1));
    for (char *c = buf_text(&key); *c; c++)
        if ((uint8_t)*c <= ' ' || strchr("/*\x7f", *c))
            *c = '_';
    const char *lead =
        strchr("-.", key.at[0]) || resource_table_is_reserved(key.at) ? "table_" : "";
    const char *name = arena_printf(arena, "%s%s", lead, key.at);
    if (!contested && strlen(name) <= COLUMN_NAME_MOST &&
        text_valid_len(str_of(name)) == strlen(name))
        return name;
    uint64_t digest = hash_bytes(str_of(table->name), hash_bytes(str_of(table->schema), 0));
    size_t len =
        text_valid_len((struct str){name, strnlen(name, COLUMN_NAME_MOST - strlen("_12345678"))});
    return arena_printf(arena, "%.*s_%08x", (int)len, name, (unsigned)digest);
}
