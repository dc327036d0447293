#include "agent/inspect/inspect.h"

#include "agent/destination/destination.h"
#include "agent/inspect/first_records.h"
#include "agent/load/forecast.h"
#include "agent/source/source.h"
#include "platform/db/db.h"

#define LONGEST_WAIT CLOCK_MINUTE

static void add_job(struct arena *arena, endpoint_list *endpoints, struct job job, bool is_source)
{
    struct config_resource *hurried = arena_alloc(arena, sizeof *hurried);
    *hurried = *job.resource;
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
                              .is_source = is_source};
    *list_add(arena, &endpoint->jobs) = job;
}

endpoint_list inspect_endpoints(struct arena *arena, const struct config *config,
                                struct store *store, const char *name)
{
    endpoint_list endpoints = {0};
    job_list named_jobs = resources_select(arena, config, store, name),
             all = resources_select(arena, config, store, NULL);
    list_each (job, &named_jobs)
        add_job(arena, &endpoints, *job, true);
    list_each (connection, &config->bare_connections)
        if (!name || text_equal(name, connection->connection))
            add_job(arena, &endpoints,
                    (struct job){
                        .arena = arena, .config = config, .resource = connection, .store = store},
                    true);
    list_each (destination, &config->destinations) {
        bool named = !name || text_equal(name, destination->name), used = false;
        list_each (job, &all) {
            if (text_equal(job->resource->destination.name, destination->name) &&
                (named || text_equal(name, job->resource->name))) {
                add_job(arena, &endpoints, *job, false);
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
            add_job(
                arena, &endpoints,
                (struct job){.arena = arena, .config = config, .resource = &any, .store = store},
                false);
    }
    return endpoints;
}

static struct db *connect_to(struct arena *arena, const struct endpoint *endpoint, struct err *err)
{
    const struct job *job = endpoint->jobs.at;
    return (endpoint->is_source
                ? source_of(job->resource)->connect
                : destination_of(job->resource)->connect)(arena, job->resource, job->store, err);
}

static bool is_database(const struct endpoint *endpoint)
{
    const struct config_resource *resource = endpoint->jobs.at->resource;
    return endpoint->is_source ? source_of(resource)->connect : destination_of(resource)->connect;
}

static void test_reading(const struct job *given, struct probe *probe)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct job job = job_within(given, &arena);
    struct first_records first_records;
    if (probe_note(probe, arena_printf(probe->arena, "read %s", job.resource->resource_key),
                   first_records_take(&job, &first_records, &probe->err) &&
                       first_records_check_names(&job, &first_records, &probe->err)))
        warning_join(probe->arena, &probe->findings.at[probe->findings.len - 1].warnings,
                     &first_records.warnings);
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

void inspect_test(const struct endpoint *endpoint, struct probe *probe)
{
    SCOPED(arena_free) struct arena arena = {0};
    if (endpoint->is_source && is_database(endpoint) &&
        !probe_note(probe, "connect", connect_to(&arena, endpoint, &probe->err)))
        return;
    list_each (job, &endpoint->jobs) {
        if (endpoint->is_source && job->resource->name)
            test_reading(job, probe);
        else if (!endpoint->is_source &&
                 (!probe->findings.len || !probe->findings.at->failure)) /* it can be reached */
            test_destination(job, probe);
    }
}

struct lister {
    struct arena *arena;
    listing *columns;
};

static bool list_column(void *context, const struct str *cells, struct err *err)
{
    struct arena *arena = ((struct lister *)context)->arena;
    *list_add(arena, ((struct lister *)context)->columns) =
        (struct listed_column){.schema = arena_text(arena, cells[0]),
                               .table = arena_text(arena, cells[1]),
                               .name = arena_text(arena, cells[2]),
                               .type = arena_text(arena, cells[3]),
                               .nullable = str_equal(cells[4], STR("1")),
                               .key = str_equal(cells[5], STR("1"))};
    return err_none(err);
}

static bool list_fields(const struct job *job, listing *columns, struct err *err)
{
    struct first_records first_records;
    if (!job->resource->name) {
        err_set(err, ERR_USAGE, "usage.target",
                "%s has no resources, and only a database lists what it has",
                job->resource->connection);
        return err_hint(
            err,
            "Add one under `resources`, with just its `path` or `command`, to see its fields.");
    }
    if (!first_records_take(job, &first_records, err))
        return false;
    list_each (field, &first_records.shape.fields)
        if (field_is_shown(field))
            *list_add(job->arena, columns) =
                (struct listed_column){.schema = NULL,
                                       .table = job->resource->resource_key,
                                       .name = field->name,
                                       .type = field_type_text(job->arena, field),
                                       .nullable = field->nullable,
                                       .key = texts_have(&job->resource->key, field->name)};
    return true;
}

bool inspect_list(const struct endpoint *endpoint, listing *columns, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    if (is_database(endpoint)) {
        struct db *db = connect_to(&arena, endpoint, err);
        return db && db->query(db,
                               &(struct db_query){
                                   .sql = db->catalog_query,
                                   .row = list_column,
                                   .context = &(struct lister){endpoint->jobs.at->arena, columns}},
                               err);
    }
    list_each (job, &endpoint->jobs)
        if (endpoint->is_source && !list_fields(job, columns, err))
            return false;
    return true;
}

bool inspect_starts_table(const listing *columns, const struct listed_column *column)
{
    return column == columns->at || !text_equal(column->schema, column[-1].schema) ||
           !text_equal(column->table, column[-1].table);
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

void inspect_listing_json(cJSON *object, const listing *columns)
{
    cJSON *tables = json_add_array(object, "tables"), *list = NULL;
    list_each (column, columns) {
        if (inspect_starts_table(columns, column)) {
            cJSON *table = json_add_object(tables, NULL);
            json_add_text(table, "schema", column->schema);
            json_add_text(table, "name", column->table);
            list = json_add_array(table, "columns");
        }
        cJSON *entry = json_add_object(list, NULL);
        json_add_text(entry, "name", column->name);
        json_add_text(entry, "type", column->type);
        json_add_flag(entry, "nullable", column->nullable);
        json_add_flag(entry, "key", column->key);
    }
}
