#include "agent/load/forecast.h"

#include "agent/mapping/identity.h"
#include "platform/base/clock.h"

#define LONGEST_WAIT (5 * CLOCK_SECOND)

static bool ask(const struct job *job, const struct model *model, const struct mapping *mapping,
                forecast_list *forecasts, struct err *err)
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
    return ask(job, &model, &mapping, forecasts, err);
}

forecast_list forecast_acceptance(const struct job *given, const struct model *model,
                                  const struct mapping *mapping)
{
    struct config_resource hurried = *given->resource;
    struct job job = *given;
    forecast_list forecasts = {0};
    struct err err = {0};
    hurried.timeout = hurried.timeout < LONGEST_WAIT ? hurried.timeout : LONGEST_WAIT;
    job.resource = &hurried;
    if (!ask(&job, model, mapping, &forecasts, &err))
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
