#include "agent/inspect/inspect.h"

#include "agent/destination/destination.h"
#include "agent/source/source.h"
#include "platform/base/clock.h"

#define LONGEST_WAIT CLOCK_MINUTE

static void add_job(endpoint_list *endpoints, struct job job,
                    const struct config_resource *resource, bool is_source)
{
    struct arena *arena = job.arena;
    struct config_resource *hurried = arena_copy(arena, resource, sizeof *resource);
    if (!hurried->timeout || hurried->timeout > LONGEST_WAIT)
        hurried->timeout = LONGEST_WAIT;
    job.resource = hurried;
    const char *name = is_source ? hurried->connection : hurried->destination.name;
    struct endpoint *endpoint = NULL;
    list_each (each, endpoints)
        if (each->is_source == is_source && text_equal(each->name, name))
            endpoint = each;
    if (!endpoint)
        *(endpoint = list_add(arena, endpoints)) =
            (struct endpoint){.config = is_source ? &hurried->source : &hurried->destination,
                              .name = name,
                              .is_source = is_source,
                              .is_database = is_source ? source_of(hurried)->connect
                                                       : destination_of(hurried)->connect};
    *list_add(arena, &endpoint->jobs) = job;
}

endpoint_list inspect_endpoints(struct arena *arena, const struct config *config,
                                struct store *store, const char *name)
{
    endpoint_list endpoints = {0};
    const struct job site = {.arena = arena, .config = config, .store = store};
    job_list named_jobs = resources_select(arena, config, store, name),
             all = resources_select(arena, config, store, NULL);
    const bool of_one = name && strchr(name, '/');
    job_list listings = resources_listings(arena, config, store, of_one ? "" : name);
    list_each (job, &named_jobs)
        if (of_one || !job->resource->discovery) /* its listing stands for it */
            add_job(&endpoints, site, job->resource, true);
    list_each (job, &listings)
        add_job(&endpoints, site, job->resource, true);
    list_each (connection, &config->bare_connections)
        if (!name || text_equal(name, connection->connection))
            add_job(&endpoints, site, connection, true);
    list_each (destination, &config->destinations) {
        bool named = !name || text_equal(name, destination->name), used = false;
        list_each (job, &all) {
            if (text_equal(job->resource->destination.name, destination->name) &&
                (named || text_equal(name, job->resource->name))) {
                add_job(&endpoints, site, job->resource, false);
                used = true;
            }
        }
        struct config_resource any = {.name = "test/test",
                                      .org_id = config->org_id,
                                      .connection = "test",
                                      .connection_id = "test",
                                      .resource_key = "test",
                                      .destination = *destination,
                                      .output.table = "siphon_test"};
        if (named && !used)
            add_job(&endpoints, site, &any, false);
    }
    return endpoints;
}

struct db *inspect_connect(struct arena *arena, const struct endpoint *endpoint, struct err *err)
{
    const struct job *job = endpoint->jobs.at;
    return (endpoint->is_source
                ? source_of(job->resource)->connect
                : destination_of(job->resource)->connect)(arena, job->resource, job->store, err);
}
