#include "agent/state/resources.h"

#include "agent/source/database_query.h"
#include "agent/state/found.h"

static bool is_written_out(const struct job *listing, const struct found_table *table)
{
    list_each (resource, &listing->config->resources)
        if (text_equal(resource->connection, listing->resource->connection) &&
            (text_equal(resource->resource_key, table->key) || database_table_is(resource, table)))
            return true;
    return false;
}

bool resources_wants(const struct job *listing, const struct found_table *table)
{
    return discovery_wants(listing->resource->discovery, table) && !is_written_out(listing, table);
}

static void add_table(const struct job *listing, const struct found_table *table,
                      const char *target, job_list *jobs)
{
    const char *key = target ? strchr(target, '/') : NULL;
    if (key && !text_equal(key + 1, table->key))
        return;
    const struct config_resource resource =
        discovery_resource(listing->arena, listing->config, listing->resource->discovery, table);
    struct job *job = list_add(listing->arena, jobs);
    *job = *listing;
    job->resource = arena_copy(listing->arena, &resource, sizeof resource);
}

/* Settings that match no table are a resource too, which fails, or a slip would go unnoticed. */
void resources_add_found(const struct job *listing, const found_list *tables, const char *target,
                         job_list *jobs)
{
    const struct discovery *discovery = listing->resource->discovery;
    text_list settled = {0};
    list_each (table, tables) {
        if (table->withheld || !resources_wants(listing, table))
            continue;
        add_table(listing, table, target, jobs);
        if (discovery_settings(discovery, table->key))
            texts_add(listing->arena, &settled, table->key);
    }
    list_each (item, &discovery->settings)
        if (tables->len && !texts_have(&settled, item->key->text))
            add_table(listing, &(struct found_table){.key = item->key->text}, target, jobs);
}

static bool is_of_connection(const char *target, const struct config_resource *resource)
{
    return !target ||
           str_equal((struct str){target, strcspn(target, "/")}, str_of(resource->connection));
}

job_list resources_listings(struct arena *arena, const struct config *config, struct store *store,
                            const char *target)
{
    job_list jobs = {0};
    list_each (each, &config->discoveries)
        if (is_of_connection(target, (*each)->listing))
            *list_add(arena, &jobs) = (struct job){
                .arena = arena, .config = config, .resource = (*each)->listing, .store = store};
    return jobs;
}

job_list resources_streams(struct arena *arena, const struct config *config, struct store *store,
                           const char *target)
{
    job_list jobs = {0};
    list_each (stream, &config->streams)
        if (stream->captured && is_of_connection(target, stream))
            *list_add(arena, &jobs) =
                (struct job){.arena = arena, .config = config, .resource = stream, .store = store};
    return jobs;
}

job_list resources_select(struct arena *arena, const struct config *config, struct store *store,
                          const char *target)
{
    job_list jobs = {0}, listings = resources_listings(arena, config, store, target);
    list_each (resource, &config->resources)
        if (!target || text_equal(target, resource->name) ||
            text_equal(target, resource->connection))
            *list_add(arena, &jobs) = (struct job){
                .arena = arena, .config = config, .resource = resource, .store = store};
    list_each (listing, &listings) {
        struct found found;
        (void)found_load(listing, &found, &(struct err){0}); /* the listing fails for that */
        resources_add_found(listing, &found.tables, target, &jobs);
    }
    return jobs;
}

bool resources_orphaned(struct arena *arena, const struct config *config, struct store *store,
                        text_list *orphans, struct err *err)
{
    SCOPED(arena_free) struct arena briefly = {0};
    text_list configured = {0};
    job_list jobs = {0};
    for (struct key at = {0}; store_next(store, key_of(TABLE_QUEUE, NULL), &at, NULL, err);
         key_pass_name(&at)) {
        if (!jobs.len)
            jobs = resources_select(&briefly, config, store, NULL);
        while (configured.len < jobs.len)
            texts_add(&briefly, &configured, jobs.at[configured.len].resource->name);
        if (!texts_have(&configured, key_name(&at)))
            texts_add(arena, orphans, arena_text(arena, str_of(key_name(&at))));
    }
    return err_none(err);
}
