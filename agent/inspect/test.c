/* `siphon test`: tries each thing that a run needs. */
#include "agent/inspect/inspect.h"

#include "agent/capture/capture.h"
#include "agent/connect/database.h"
#include "agent/destination/destination.h"
#include "agent/load/forecast.h"
#include "agent/sync/discover.h"

static void test_reading(const struct job *given, struct probe *probe)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct job job = job_within(given, &arena);
    struct shape shape;
    warning_list warnings = {0};
    if (probe_note(probe, arena_printf(probe->arena, "read %s", job.resource->resource_key),
                   first_records_shape(&job, &shape, &warnings, &probe->err) &&
                       first_records_check_names(&job, &shape, &probe->err)))
        warning_join(probe->arena, &probe->findings.at[probe->findings.len - 1].warnings,
                     &warnings);
}

static void test_tables(const struct job *given, struct probe *probe, job_list *all)
{
    struct job listing = *given;
    struct found found;
    job_list tables = {0};
    listing.rehearsal = true;
    if (probe_note(probe, "list the tables", discover(&listing, &found, &probe->err)))
        resources_add_found(&listing, &found.tables, NULL, &tables);
    list_each (table, &tables) {
        test_reading(table, probe);
        *list_add(probe->arena, all) = *table;
    }
}

static void test_stream(const struct job *like, const job_list *resources, struct probe *probe)
{
    const job_list streams =
        resources_streams(probe->arena, like->config, like->store, like->resource->connection);
    list_each (stream, &streams) {
        struct config_resource hurried = *stream->resource;
        struct job job = *stream;
        hurried.timeout = like->resource->timeout;
        job.resource = &hurried;
        capture_test(&job, resources, probe);
    }
}

/* A table is looked at only if the rights to do so are there. */
static void test_destination(const struct job *job, struct probe *probe)
{
    const char *table = job->resource->output.table;
    forecast_list forecasts = {0};
    destination_of(job->resource)->test(probe, job->resource, job->store);
    list_each (finding, &probe->findings)
        if (finding->failure && !finding->of_table)
            return;
    size_t first = probe->findings.len;
    if (!forecast_next(job, &forecasts, &probe->err))
        (void)probe_note(probe, arena_printf(probe->arena, "use table %s", table), false);
    list_each (forecast, &forecasts)
        *list_add(probe->arena, &probe->findings) = (struct finding){
            .need = arena_printf(probe->arena, "table %s: %s", table, forecast->text),
            .failure = forecast->obstacle,
            .note = !forecast->obstacle};
    for (size_t i = first; i < probe->findings.len; i++)
        probe->findings.at[i].of_table = true;
}

static bool test_connecting(const struct endpoint *endpoint, struct probe *probe)
{
    SCOPED(arena_free) struct arena arena = {0};
    return probe_note(probe, "connect", inspect_connect(&arena, endpoint, &probe->err));
}

void inspect_test(const struct endpoint *endpoint, struct probe *probe)
{
    SCOPED(arena_free) struct arena connections = {0};
    job_list resources = {0};
    database_reuse(&connections);
    if (endpoint->is_source && endpoint->is_database && !test_connecting(endpoint, probe))
        return;
    const struct job *any = endpoint->jobs.at;
    if (endpoint->is_source && source_of(any->resource)->test &&
        !source_of(any->resource)
             ->test(&(struct source_call){&connections, any->config, any->resource, any->store},
                    probe))
        return;
    list_each (job, &endpoint->jobs) {
        if (job->resource->name && !config_is_listing(job->resource))
            *list_add(probe->arena, &resources) = *job;
        if (endpoint->is_source && config_is_listing(job->resource))
            test_tables(job, probe, &resources);
        else if (endpoint->is_source && job->resource->name)
            test_reading(job, probe);
        else if (!endpoint->is_source &&
                 (!probe->findings.len || !probe->findings.at->failure)) /* it can be reached */
            test_destination(job, probe);
    }
    if (endpoint->is_source)
        test_stream(any, &resources, probe);
}

void inspect_probe_json(cJSON *object, const struct probe *probe)
{
    cJSON *checks = json_add_array(object, "checks");
    list_each (finding, &probe->findings) {
        cJSON *check = json_add_object(checks, NULL);
        json_add_text(check, "need", finding->need);
        json_add_flag(check, "ok", !finding->failure);
        json_add_flag(check, "note", finding->note);
        cJSON *warnings = json_add_array(check, "warnings");
        list_each (warning, &finding->warnings)
            warning_json(json_add_object(warnings, NULL), warning);
        if (finding->failure)
            json_add_error(check, finding->failure);
    }
}
