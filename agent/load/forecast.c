#include "agent/load/forecast.h"

#include "agent/load/load.h"
#include "agent/mapping/identity.h"
#include "platform/base/clock.h"

#define LONGEST_WAIT (5 * CLOCK_SECOND)

static bool ask(const struct job *job, const struct model *model, const struct mapping *mapping,
                forecast_list *forecasts, struct limits *limits, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct destination_driver *driver = destination_of(job->resource);
    column_list columns = {0};
    forecast_list found = {0};
    if (!driver->foresee)
        return true;
    list_each (column, &mapping->columns)
        *list_add(&arena, &columns) = *column;
    const struct expectation expected = model_expectation(model, &columns);
    struct destination *destination = driver->open(&arena, job->resource, job->store, true, err);
    bool ok = destination && driver->foresee(destination, &expected, &found, err);
    if (destination)
        *limits = destination->limits;
    list_each (forecast, &found)
        *list_add(job->arena, forecasts) = (struct forecast){
            arena_text(job->arena, str_of(forecast->text)),
            forecast->obstacle ? arena_copy(job->arena, forecast->obstacle, sizeof(struct err))
                               : NULL};
    return ok;
}

bool forecast_next(const struct job *job, forecast_list *forecasts, struct err *err)
{
    struct model model;
    if (!model_load(job, &model, err))
        return false;
    struct mapping mapping = model_mapping(job, &model, NULL);
    uint64_t before = model.delivery.done.key_digest;
    if (before && mapping.key.len &&
        model_fetch_hash_keys(job, mapping.transform, &(struct err){0}) &&
        before != identity_terms(&mapping.key, mapping.transform))
        list_add(job->arena, forecasts)->text =
            "the key has changed, so each record will get a new row in place of its old one";
    return ask(job, &model, &mapping, forecasts, &(struct limits){0}, err);
}

/* A person is waiting for the answer. */
static struct job hurried(const struct job *given)
{
    struct config_resource *resource = arena_copy(given->arena, given->resource, sizeof *resource);
    struct job job = *given;
    resource->timeout = resource->timeout < LONGEST_WAIT ? resource->timeout : LONGEST_WAIT;
    job.resource = resource;
    return job;
}

bool forecast_rows(const struct job *given, struct row_forecast *rows, struct err *err)
{
    const struct job job = hurried(given);
    struct run head;
    struct attempt attempt = {.job = &job, .runs = {&head, 1}};
    return queue_head(&job, &head, err) && load_begin(&attempt, true, err) &&
           load_foresee(&attempt, rows, err);
}

forecast_list forecast_acceptance(const struct job *given, const struct model *model,
                                  const struct mapping *mapping, struct limits *limits)
{
    const struct job job = hurried(given);
    forecast_list forecasts = {0};
    struct err err = {0};
    if (!ask(&job, model, mapping, &forecasts, limits, &err))
        list_add(job.arena, &forecasts)->text =
            arena_printf(job.arena, "the table could not be looked at: %s", err.message);
    return forecasts;
}

void forecast_json(cJSON *object, const forecast_list *forecasts)
{
    cJSON *list = json_add_array(object, "forecast");
    list_each (forecast, forecasts) {
        cJSON *entry = json_add_object(list, NULL);
        json_add_text(entry, "text", forecast->text);
        if (forecast->obstacle)
            json_add_error(entry, forecast->obstacle);
    }
}
