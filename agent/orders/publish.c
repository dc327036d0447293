#include "agent/orders/orders.h"

#include "agent/gate/value_drift.h"
#include "agent/orders/change.h"
#include "agent/review/findings.h"
#include "agent/review/preview.h"
#include "agent/values/finding_report.h"
#include "platform/base/clock.h"

/* After which a destination that did not answer is asked again. */
#define ASK_AGAIN (15 * CLOCK_MINUTE)

/* A change's note may have a line's number, so it is kept only where nothing else tells. */
static void add_change(struct arena *arena, const struct change *change, cJSON *entry)
{
    json_add_text(entry, "kind", change_kind_names[change->kind]);
    if (change->kind == CHANGE_RENAMED) {
        json_add_text(entry, "from", change->was->name);
        json_add_text(entry, "to", change->now->name);
        json_add_text(entry, "evidence", change->pairing->evidence);
    } else if (change->kind == CHANGE_TYPE) {
        const char *was = field_type_text(arena, change->was),
                   *now = field_type_text(arena, change->now);
        json_add_text(entry, "name", change->now->name);
        json_add_text(entry, "from", was);
        json_add_text(entry, "to", now);
        json_add_text(entry, "cause", text_equal(was, now) && !change->codes ? change->note : NULL);
    } else {
        json_add_text(entry, "name", change_name(change));
        json_add_text(entry, "type", change->kind == CHANGE_ADDED ? field_type(change->now) : NULL);
    }
    json_add_text(entry, "lost", change->lost ? use_names[change->lost->kind] : NULL);
    json_add_texts(entry, "columns", &change->columns);
}

static void add_finding(struct arena *arena, const struct examination *examination,
                        const struct value_finding *finding, cJSON *entry)
{
    text_list columns = value_drift_columns(arena, &examination->values.mapping, finding);
    json_add_text(entry, "kind", finding_kind_name(finding->kind));
    json_add_texts(entry, "fields", &finding->fields);
    json_add_texts(entry, "holds", &finding->holds);
    if (finding->kind == FINDING_SCALED)
        json_add_number(entry, "factor", finding->factor);
    json_add_text(entry, "cause",
                  finding->leaks ? "a dropped or hashed field's values would load in the clear"
                                 : NULL);
    json_add_count(entry, "count", finding->records);
    json_add_count(entry, "of", finding->of);
    json_add_texts(entry, "columns", &columns);
}

cJSON *orders_describe(const struct job *job, const struct held *held)
{
    const struct run_at_brake *brake = &held->run.brake;
    cJSON *change = json_object(job->arena);
    json_add_text(change, "connection", job->resource->connection);
    json_add_text(change, "resource", job->resource->resource_key);
    json_add_count(change, "records", held->run.records);
    cJSON *entries = json_add_array(change, "changes");
    if (held->examination) {
        list_each (each, &held->examination->drift.changes)
            add_change(job->arena, each, json_add_object(entries, NULL));
        list_each (each, &held->examination->values.findings)
            add_finding(job->arena, held->examination, each, json_add_object(entries, NULL));
        return change;
    }
    cJSON *entry = json_add_object(entries, NULL);
    json_add_text(entry, "kind", "DELETES");
    json_add_text(entry, "cause",
                  brake->rekeyed    ? "the key has changed"
                  : brake->rescoped ? "row security has changed"
                                    : NULL);
    json_add_count(entry, "count", brake->deletes);
    json_add_count(entry, "of", brake->live);
    return change;
}

void orders_add_misfits(const struct job *job, const struct acceptance *plan, cJSON *change)
{
    struct limits limits = {0};
    struct preview preview;
    text_list columns = {0};
    uint64_t values = 0;
    (void)forecast_acceptance(job, &plan->model, &plan->mapping, &limits);
    if (!preview_run(job, plan, &limits, &preview, &(struct err){0}))
        return;
    for (size_t i = 0; i < plan->mapping.columns.len; i++) {
        values += preview.columns[i].misfits;
        if (preview.columns[i].misfits)
            texts_add(job->arena, &columns, plan->mapping.columns.at[i].name);
    }
    cJSON *misfits = json_add_object(change, "misfits");
    json_add_count(misfits, "values", values);
    json_add_texts(misfits, "columns", &columns);
}

/* Returns false if the destination should be asked again. */
static bool add_effects(const struct job *job, cJSON *change)
{
    const struct decision as_it_is = {0};
    struct acceptance plan;
    struct row_forecast forecast;
    if (!accept_plan(job, &as_it_is, &plan, &(struct err){0}) || !err_none(&plan.obstacle))
        return true;
    orders_add_misfits(job, &plan, change);
    if (!accept_foresee(job, &as_it_is, &forecast, &(struct err){0}))
        return false;
    cJSON *rows = json_add_object(change, "rows");
    json_add_count(rows, "live", forecast.brake.live);
    json_add_count(rows, "added", forecast.added);
    json_add_count(rows, "deleted", forecast.counts.deleted);
    return true;
}

bool orders_publish(const struct job *given, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct job job = job_within(given, &arena);
    struct held held;
    const char *basis;
    if (!queue_head(&job, &held.run, err) || !run_is_held(&held.run) ||
        !accept_stamp(&job, &basis, err))
        return err_none(err);
    const cJSON *kept = queue_load_change(&job, &held.run, err);
    int64_t again_at = (int64_t)json_count(kept, "againAt");
    if ((text_equal(json_text(kept, "basis"), basis) && (!again_at || again_at > clock_now())) ||
        !held_load(&job, &held, err) || !held.run.id)
        return err_none(err);
    cJSON *document = json_object(&arena), *change = orders_describe(&job, &held);
    json_add_text(change, "id", change_id(&arena, change));
    json_add_flag(change, "repairable",
                  held.examination && findings_can_be_repaired(&job, &held.run, held.examination));
    json_add_count(document, "againAt",
                   add_effects(&job, change) ? 0 : (uint64_t)(clock_now() + ASK_AGAIN));
    json_add_text(document, "basis", basis);
    json_add_copy(document, "change", change);
    store_begin(job.store);
    queue_save_change(&job, &held.run, document);
    return store_commit(job.store, err);
}
