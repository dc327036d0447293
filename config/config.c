#include "config/config.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "config/assemble.h"
#include "config/tables.h"
#include "platform/base/clock.h"
#include "platform/base/log.h"
#include "platform/base/text.h"
#include "platform/os/file.h"

#define AT(member) offsetof(struct config, member)

static const struct option outbox_options[] = {
    {"maxSize", option_size, AT(outbox_size), "10GiB"},
    {"maxPerResource", option_size, AT(outbox_per_resource)},
    {0},
};

static const struct option event_options[] = {
    {"delivered", option_flag, AT(tells_deliveries)},
    {0},
};

const struct option site_options[] = {
    {"orgId", option_text, AT(org_id), "default"},
    {"site", option_text, AT(site)},
    {"stateDir", option_path, AT(state_dir), "state"},
    {"keyFile", option_path, AT(key_file), "master.key"},
    {"outbox", option_section, 0, .detail = outbox_options},
    {"history", option_duration, AT(history), "90d"},
    {"events", option_section, 0, .detail = event_options},
    {"parallel", option_count, AT(parallel), "4"},
    {"webhook", option_webhook, AT(webhook)},
    {"home", option_home, AT(home)},
    {"console", option_console, AT(console)},
    {"alerts", option_alerts, AT(alerts)},
    {.key = "include"},
    {.key = "vars"},
    {.key = "destinations"},
    {.key = "connections"},
    {0},
};

const struct option connection_options[] = {
    {"connectionId", option_text, offsetof(struct config_resource, connection_id)},
    {"schedule", option_schedule, offsetof(struct config_resource, schedule), "15m"},
    {"extraction", option_section, offsetof(struct config_resource, drift),
     .detail = extraction_options},
    {"source", .flags = OPTION_REQUIRED},
    {.key = "destination"},
    {.key = "tables"},
    {.key = "defaults"},
    {.key = "resources"},
    {0},
};

const struct option typed_options[] = {{.key = "type"}, {0}};

static void check_name(struct loader *loader, const struct node *key)
{
    if (!config_is_name(key->text))
        node_problem(loader, key, "`%s` cannot be a name. A name is " CONFIG_NAME_RULE, key->text);
}

static void use_driver(struct loader *loader, const struct config_driver *driver,
                       struct config_endpoint *endpoint)
{
    endpoint->driver = driver;
    endpoint->options = arena_alloc(loader->arena, driver->size);
    options_preset(loader, driver->options, endpoint->options);
}

/* `owner` is the name that a secret of the endpoint would go by. */
static void read_endpoint(struct loader *loader, const char *owner, const struct node *node,
                          const struct config_driver *const *drivers,
                          struct config_endpoint *endpoint)
{
    const struct node *type = node_get(node, "type");
    text_list types = {0};
    for (; *drivers && !(type && text_equal(type->text, (*drivers)->type)); drivers++)
        texts_add(loader->arena, &types, (*drivers)->type);
    if (!type) {
        node_problem(loader, node, "`%s` needs the key `type` (one of: %s)", endpoint->name,
                     texts_join(loader->arena, &types, ", "));
    } else if (!*drivers) {
        option_unknown(loader, "type", type, &types);
    } else {
        use_driver(loader, *drivers, endpoint);
        const struct option_group groups[] = {{(*drivers)->options, endpoint->options},
                                              {.options = typed_options}};
        loader->endpoint = owner;
        options_read(loader, endpoint->name, node, groups, COUNT(groups));
        if ((*drivers)->check)
            (*drivers)->check(loader, node, endpoint->options);
        endpoint->digest =
            options_digest((*drivers)->options, node, OPTION_REREAD | OPTION_REWRITE);
    }
}

static const char *expand_site(struct loader *loader, const struct node *node, const char *id,
                               const char *site)
{
    for (const char *at, *from = id; (at = strstr(from, "${site}"));) {
        int before = (int)(at - id);
        id = arena_printf(loader->arena, "%.*s%s%s", before, id, site, at + strlen("${site}"));
        from = id + before + strlen(site);
    }
    if (strstr(id, "${") || strlen(id) > 200)
        node_problem(loader, node,
                     "`connectionId` is at most 200 bytes, and only ${site} is "
                     "filled in. Correct `%s`",
                     id);
    return id;
}

static void check_own_id(struct loader *loader, const struct node *node,
                         const struct config_resource *a, const struct config_resource *b)
{
    if (text_equal(a->connection_id, b->connection_id) && !text_equal(a->connection, b->connection))
        node_problem(loader, node,
                     "%s and %s could overwrite each other's rows. Give each connection its own "
                     "`connectionId`",
                     b->connection, a->connection);
}

/* NULL if the connection has no `tables`. */
static struct discovery *read_tables(struct loader *loader, const struct node *node,
                                     const struct config_resource *shared, struct config *config)
{
    const struct node *tables = node_get(node, "tables");
    list_each (other, &config->discoveries)
        check_own_id(loader, node, shared, (*other)->shared);
    if (!tables || !shared->source.driver)
        return NULL;
    if (!shared->source.driver->lists) {
        node_problem(loader, tables,
                     "only a database has `tables`. List the others under `resources`");
        return NULL;
    }
    list_each (other, &config->resources)
        check_own_id(loader, node, shared, other);
    struct discovery *discovery = discovery_read(loader, config, node, shared);
    *list_add(loader->arena, &config->discoveries) = discovery;
    return discovery;
}

static void add_stream(struct loader *loader, struct config_resource *shared, struct config *config)
{
    struct config_capture *capture =
        (void *)((char *)shared->source.options + shared->source.driver->capture);
    capture_name(loader->arena, capture, config->site, shared->connection);
    shared->capture = capture;
    shared->captured = capture->mode == CAPTURE_LOG;
    struct config_resource *stream = list_add(loader->arena, &config->streams);
    *stream = *shared;
    stream->resource_key = CAPTURE_STREAM;
    stream->name = arena_printf(loader->arena, "%s/" CAPTURE_STREAM, shared->connection);
    stream->timeout = 10 * CLOCK_MINUTE;
}

/* The resources of a connection. */
struct siblings {
    const struct config_resource *shared;
    const struct node *connection;
    struct discovery *discovery;
    bool *begun;
};

/* The one that `forEach` names comes first, wherever it stands. */
static void read_resource(struct loader *loader, const struct siblings *siblings, size_t index,
                          struct config *config)
{
    const struct node *all = node_get(siblings->connection, "resources");
    const struct node_item *entry = &all->items.at[index];
    struct config_resource resource = *siblings->shared;
    if (siblings->begun[index])
        return;
    siblings->begun[index] = true;
    check_name(loader, entry->key);
    if (siblings->discovery && discovery_take_settings(loader, config, siblings->discovery, entry))
        return;
    const struct node *node = assemble_resource(loader, entry->value,
                                                node_get(siblings->connection, "defaults")),
                      *parent = node_get(node, "forEach");
    for (size_t i = 0; parent && i < all->items.len; i++)
        if (text_equal(all->items.at[i].key->text, parent->text))
            read_resource(loader, siblings, i, config);
    resource_read(loader, config, &(struct node_item){entry->key, node}, &resource);
    *list_add(loader->arena, &config->resources) = resource;
}

static void read_connection(struct loader *loader, const struct node_item *item,
                            const struct config_drivers *drivers, struct config *config)
{
    const char *name = item->key->text;
    const struct node *node = item->value;
    struct config_resource shared = {.org_id = config->org_id,
                                     .connection = name,
                                     .connection_id = name,
                                     .source.name = "source"};
    check_name(loader, item->key);
    options_preset(loader, connection_options, &shared);
    options_read(loader, name, node, &(struct option_group){connection_options, &shared}, 1);
    const struct node *id = node_get(node, "connectionId"), *source = node_get(node, "source");
    const struct node *destination = node_get(node, "destination");
    const struct node *resources = node_get(node, "resources");
    if (id)
        shared.connection_id = expand_site(loader, id, shared.connection_id, config->site);
    if (destination)
        resource_pick_destination(loader, config, destination, &shared.destination);
    else if (config->destinations.len == 1)
        shared.destination = config->destinations.at[0];
    if (source)
        read_endpoint(loader, name, source, drivers->sources, &shared.source);
    if (shared.source.driver && shared.source.driver->capture)
        add_stream(loader, &shared, config);

    struct discovery *discovery = read_tables(loader, node, &shared, config);
    if (!discovery && (!resources || !resources->items.len))
        *list_add(loader->arena, &config->bare_connections) = shared;
    /* Which keys a resource has depends on its source. */
    if (!shared.source.driver || !resources || !option_is_map(loader, "resources", resources))
        return;
    const struct siblings siblings = {
        &shared, node, discovery, arena_alloc(loader->arena, resources->items.len * sizeof(bool))};
    for (size_t i = 0; i < resources->items.len; i++)
        read_resource(loader, &siblings, i, config);
}

static void read_destinations(struct loader *loader, const struct node *node,
                              const struct config_driver *const *drivers, struct config *config)
{
    if (node && option_is_map(loader, "destinations", node))
        list_each (item, &node->items) {
            struct config_endpoint *destination = list_add(loader->arena, &config->destinations);
            destination->name = item->key->text;
            check_name(loader, item->key);
            read_endpoint(loader, destination->name, item->value, drivers, destination);
        }
    if (!config->destinations.len) {
        struct config_endpoint *embedded = list_add(loader->arena, &config->destinations);
        embedded->name = "local";
        use_driver(loader, drivers[0], embedded);
    }
}

void config_parse(struct loader *loader, struct str text, const struct config_drivers *drivers,
                  struct config *config)
{
    char *host = arena_alloc(loader->arena, HOST_NAME_MAX + 1);
    config->site = gethostname(host, HOST_NAME_MAX) == 0 ? host : "localhost";
    options_preset(loader, site_options, config);
    const struct node *root = assemble(loader, text, &config->shared_digest);
    if (!root)
        return;
    config->digest = root->digest;
    const struct option_group site = {site_options, config};
    options_read(loader, "the configuration", root, &site, 1);
    if (!config->parallel)
        node_problem(loader, node_get(root, "parallel"), "`parallel` must be 1 or more");
    if (!config->outbox_per_resource)
        config->outbox_per_resource = config->outbox_size / 2;
    read_destinations(loader, node_get(root, "destinations"), drivers->destinations, config);
    const struct node *connections = node_get(root, "connections");
    if (connections && option_is_map(loader, "connections", connections))
        list_each (item, &connections->items)
            read_connection(loader, item, drivers, config);
    config->secret_variables = loader->secret_variables;
    config->reads_need_state = loader->reads_need_state;
}

const char *config_named(const char *given)
{
    const char *named = given ? given : getenv("SIPHON_CONFIG");
    return named && named[0] ? named : NULL;
}

const char *config_locate(const char *given)
{
    if (config_named(given))
        return config_named(given);
    const char *system = "/etc/siphon/siphon.yaml";
    return file_exists("siphon.yaml") || !file_exists(system) ? "siphon.yaml" : system;
}

bool config_read(struct loader *loader, const char *path, struct buf *text, struct err *err)
{
    loader->folder = file_folder(loader->arena, loader->path = path);
    if (file_read(path, CONFIG_MOST, text))
        return true;
    err_set(err, ERR_USAGE, "config.unreadable", "cannot read the configuration %s: %s", path,
            strerror(errno));
    return err_hint(err, "Name it with -c FILE, or write one with `siphon init --from FILE`.");
}

bool config_load(struct loader *loader, const char *path, const struct config_drivers *drivers,
                 struct config *config, struct err *err)
{
    SCOPED(buf_free) struct buf text = {0};
    if (!config_read(loader, config->path = path, &text, err))
        return false;
    config_parse(loader, buf_str(&text), drivers, config);
    return true;
}

bool config_is_outdated(const struct config *config)
{
    SCOPED(arena_free) struct arena arena = {0};
    SCOPED(buf_free) struct buf text = {0};
    struct loader loader = {&arena};
    const struct node *root = config_read(&loader, config->path, &text, &(struct err){0})
                                  ? assemble(&loader, buf_str(&text), &(uint64_t){0})
                                  : NULL;
    return !root || loader.problems.len || root->digest != config->digest;
}

const char *config_problem_text(const struct loader *loader, const struct problem *problem)
{
    return arena_printf(loader->arena, "%s:%zu: %s", problem->file ? problem->file : loader->path,
                        problem->line, problem->text);
}

bool config_refuse_problems(const struct loader *loader, const char *path, struct err *err)
{
    list_each (problem, &loader->problems)
        log_note("%s", config_problem_text(loader, problem));
    if (!loader->problems.len)
        return true;
    err_set(err, ERR_USAGE, "config.invalid", "%s has %s", path,
            text_plural(loader->arena, loader->problems.len, "problem"));
    return err_hint(err, "Correct the lines above, then run `siphon check`.");
}
