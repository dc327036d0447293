#include "config/tables.h"

#include <stdlib.h>

#include "platform/base/clock.h"
#include "platform/base/hash.h"

void option_percent(struct loader *loader, const struct option *option, const struct node *node,
                    void *to)
{
    char *end = NULL;
    *(double *)to = strtod(node->text, &end);
    if (!char_is_digit(node->text[0]) || !text_equal(end, "%") || *(double *)to > 100)
        option_expect(loader, option, node, "a share from 0% to 100%");
}

void option_zone(struct loader *loader, const struct option *option, const struct node *node,
                 void *to)
{
    *(const char **)to = node->text;
    if (!clock_zone_exists(node->text))
        option_expect(loader, option, node,
                      "a name in this machine's time zone database, such as Europe/Berlin");
}

void option_renamed(struct loader *loader, const struct option *option, const struct node *node,
                    void *to)
{
    if (option_is_map(loader, option->key, node))
        list_each (item, &node->items)
            if (option_is_text(loader, item->key->text, item->value))
                *list_add(loader->arena, (rename_list *)to) =
                    (struct rename){item->key->text, item->value->text};
}

#define AT(member) offsetof(struct config_resource, member)

const struct option resource_options[] = {
    {"key", option_texts, AT(key), .flags = OPTION_REREAD},
    {"ids", option_choice, AT(ids), .flags = OPTION_REREAD, CHOICES("", "plain", "protected")},
    {"syncMode", option_choice, AT(mode), .flags = OPTION_REREAD,
     CHOICES("append_dedup", "overwrite", "append")},
    {"detectDeletes", option_flag, AT(detect_deletes), .flags = OPTION_REREAD},
    {"maxDeletes", option_percent, AT(max_deletes), "25%"},
    {"maxBadRecords", option_count, AT(max_bad_records)},
    {"staleAfter", option_duration, AT(stale_after)},
    {"compareEvery", option_duration, AT(compare_every)},
    {"timeout", option_duration, AT(timeout), "1h"},
    {"ignoreWarnings", option_warning_codes, AT(ignored_warnings)},
    {"nulls", option_texts, AT(nulls), .flags = OPTION_REWRITE},
    {"dateOrder", option_choice, AT(conventions.order), .flags = OPTION_REWRITE,
     CHOICES("", "dmy", "mdy", "ymd")},
    {"decimalMark", option_choice, AT(conventions.mark), .flags = OPTION_REWRITE,
     CHOICES("", ".", ",")},
    {"timezone", option_zone, AT(conventions.zone), "UTC", OPTION_REWRITE},
    {"checks", option_checks, AT(checks)},
    {"renamed", option_renamed, AT(renamed)},
    {"transform", option_transform, AT(transform), .flags = OPTION_REWRITE},
    {"output", option_section, AT(output), .flags = OPTION_REWRITE, .detail = output_options},
    {0},
};

const struct option cursor_options[] = {
    {"cursor", option_text, AT(cursor), .flags = OPTION_REREAD},
    {"fullEvery", option_duration, AT(full_every)},
    {0},
};

const struct option override_options[] = {
    {"extraction", option_section, AT(drift), .detail = extraction_options},
    {.key = "destination"},
    {0},
};

void resource_pick_destination(struct loader *loader, const struct config *config,
                               const struct node *name, struct config_endpoint *to)
{
    text_list names = {0};
    list_each (destination, &config->destinations) {
        if (text_equal(destination->name, name->text)) {
            *to = *destination;
            return;
        }
        texts_add(loader->arena, &names, destination->name);
    }
    option_unknown(loader, "destination", name, &names);
    to->name = name->text;
}

static void check_shared_table(struct loader *loader, const struct node *node,
                               const struct config_resource *a, const struct config_resource *b)
{
    if (text_equal(a->connection_id, b->connection_id) &&
        text_equal(a->resource_key, b->resource_key))
        node_problem(loader, node,
                     "%s and %s would overwrite each other's rows. Give each connection its own "
                     "`connectionId`",
                     b->name, a->name);
    list_each (mine, &a->output.columns)
        list_each (theirs, &b->output.columns)
            if (text_equal(mine->name, theirs->name) &&
                memcmp(&mine->type, &theirs->type, sizeof mine->type) != 0)
                node_problem(
                    loader, node,
                    "%s and %s share a table but give column `%s` different types. Make them agree",
                    b->name, a->name, mine->name);
}

bool config_may_resume(const struct config_resource *resource)
{
    return resource->cursor || resource->source.driver->resumes ||
           (resource->parent && config_may_resume(resource->parent));
}

static void check_cursor(struct loader *loader, const struct node *node,
                         const struct config_resource *resource)
{
    if (resource->full_every && !config_may_resume(resource) && !resource->captured)
        node_problem(loader, node_get(node, "fullEvery"),
                     "`fullEvery` needs a `cursor`: without one, every read is complete");
    bool deletes = resource->detect_deletes;
    if (resource->cursor && !resource->full_every && config_deletes(resource))
        node_problem(loader, node_get(node, deletes ? "detectDeletes" : "syncMode"),
                     "`%s` needs a complete read, which a `cursor` prevents. Add `fullEvery: 24h`, "
                     "or remove `cursor`",
                     deletes ? "detectDeletes" : "syncMode: overwrite");
}

/* What the parent is read with decides what is read for the child. */
static void take_parent(struct loader *loader, const struct config *config, const struct node *name,
                        struct config_resource *resource)
{
    list_each (other, &config->resources)
        if (text_equal(other->connection, resource->connection) &&
            text_equal(other->resource_key, name->text))
            resource->parent = arena_copy(loader->arena, other, sizeof *other);
    if (!resource->parent) {
        node_problem(
            loader, name,
            "`forEach` must name another resource of %s, and none that leads back to this one",
            resource->connection);
        return;
    }
    resource->read_digest = hash_mix(resource->read_digest, resource->parent->read_digest);
    if (!resource->full_every)
        resource->full_every = resource->parent->full_every;
}

bool resource_table_is_reserved(const char *table)
{
    return strncasecmp(table, "_siphon", strlen("_siphon")) == 0 ||
           strncasecmp(table, "sqlite_", strlen("sqlite_")) == 0;
}

static void check_indexes(struct loader *loader, const struct node *node,
                          const struct config_resource *resource)
{
    const struct config_output *output = &resource->output;
    if (output->indexes.len && !output->automatic && !output->columns.len && !resource->discovery)
        node_problem(loader, node_get(node, "output"),
                     "`indexes` needs typed columns. Set `output.fields`");
}

/* An index changes no row, and nor does what runs after a load. */
static const struct node *what_shapes_rows(struct arena *arena, const struct node *node)
{
    const struct node *output = node_get(node, "output");
    if (!node_get(output, "indexes") && !node_get(output, "after"))
        return node;
    struct node *resource = node_like(arena, node), *rest = node_like(arena, output);
    list_each (item, &output->items)
        if (!text_equal(item->key->text, "indexes") && !text_equal(item->key->text, "after"))
            node_add(arena, rest, *item);
    list_each (item, &node->items)
        if (item->value != output || rest->items.len)
            node_add(arena, resource,
                     (struct node_item){item->key, item->value == output ? rest : item->value});
    return resource;
}

static void check(struct loader *loader, const struct config *config, const struct node *node,
                  const struct config_resource *resource)
{
    const char *table = resource->output.table;
    if (strlen(table) > COLUMN_NAME_MOST || resource_table_is_reserved(table))
        node_problem(loader, node,
                     "`%s` cannot name a table: at most %d bytes, not starting with _siphon or "
                     "sqlite_. Set `output.table`",
                     table, COLUMN_NAME_MOST);
    if (!resource->destination.name)
        node_problem(loader, node, "%s needs a `destination`, as there are several",
                     resource->name);
    if (config_is_stream(resource))
        node_problem(loader, node, "`%s` stands for the stream of changes. Choose another key",
                     CAPTURE_STREAM);
    if (resource->timeout == 0)
        node_problem(loader, node_get(node, "timeout"), "`timeout` must be longer than 0");
    const struct node *key = node_get(node, "key");
    if (key && !resource->key.len)
        node_problem(loader, key, "`key` names no field. Name one, or remove `key`");
    list_each (field, &resource->key)
        if (strstr(*field, "[]."))
            node_problem(loader, key, "`%s` cannot be a key: it has many values in one record",
                         *field);
    list_each (other, &config->resources)
        if (strcasecmp(other->output.table, table) == 0 &&
            str_equal(str_of(other->output.schema), str_of(resource->output.schema)) &&
            text_equal(other->destination.name, resource->destination.name))
            check_shared_table(loader, node, resource, other);
    check_cursor(loader, node, resource);
    check_indexes(loader, node, resource);
    resource->source.driver->check_resource(loader, node, resource);
}

void resource_read(struct loader *loader, const struct config *config, const struct node_item *item,
                   struct config_resource *resource)
{
    static const struct option none[] = {{0}};
    const struct config_driver *driver = resource->source.driver;
    const struct node *node = item->value, *destination = node_get(node, "destination");

    resource->resource_key = resource->output.table = item->key->text;
    resource->name = arena_printf(loader->arena, "%s/%s", resource->connection, item->key->text);
    resource->options = arena_alloc(loader->arena, driver->resource_size);
    options_preset(loader, resource_options, resource);
    options_preset(loader, driver->resource_options, resource->options);
    const struct option_group groups[] = {{resource_options, resource},
                                          {driver->resource_options, resource->options},
                                          {driver->cursors ? cursor_options : none, resource},
                                          {override_options, resource}};
    options_read(loader, item->key->text, node, groups, COUNT(groups));
    if (destination)
        resource_pick_destination(loader, config, destination, &resource->destination);
    if (resource->destination.driver && resource->destination.driver->adapt_resource)
        resource->destination.driver->adapt_resource(loader, node, resource);

    resource->captured &= !node_get(node, "query");
    resource->write_digest = resource->destination.digest;
    resource->read_digest = resource->source.digest;
    const struct node *of_rows = what_shapes_rows(loader->arena, node);
    for (size_t i = 0; i < COUNT(groups); i++) {
        resource->write_digest += options_digest(groups[i].options, of_rows, OPTION_REWRITE);
        resource->read_digest += options_digest(groups[i].options, node, OPTION_REREAD);
    }
    resource->read_digest = hash_mix(resource->read_digest, resource->write_digest);
    if (node_get(node, "forEach"))
        take_parent(loader, config, node_get(node, "forEach"), resource);
    check(loader, config, node, resource);
    if (resource->captured && !node_get(node, "detectDeletes"))
        resource->detect_deletes = true;
}
