#include "agent/load/rebuild.h"

#include "agent/load/load.h"
#include "agent/state/warnings.h"

static struct meaning meaning_of(const struct job *job, const struct model *model,
                                 const struct column *repaired)
{
    const struct column *column = column_unrepaired(repaired);
    const struct config_resource *resource = job->resource;
    const bool automatic = column->origin == ORIGIN_AUTOMATIC;
    uint64_t unit =
        hash_mix(hash_mix((uint64_t)column->factor.digits, (uint64_t)column->factor.exponent),
                 column->conventions.epoch) +
        repaired->hashed;
    uint64_t format = hash_mix(resource->conventions.order, resource->conventions.mark);
    if (!automatic && column->type.kind == COLUMN_TIMESTAMP)
        unit = hash_bytes(str_of(resource->conventions.zone), unit);
    format = hash_bytes(
        str_of(automatic ? resource->conventions.zone : column_type_text(job->arena, column->type)),
        format);
    list_each (null, &resource->nulls)
        format += hash_bytes(str_of(*null), 0);
    return (struct meaning){column->name,
                            column->source ? column->source : column->from,
                            model->baseline.followed.len,
                            unit,
                            format,
                            automatic};
}

enum change_of_meaning { MEANING_SAME, MEANING_REFORMATTED, MEANING_MOVED };

/* An automatic column comes with its field, so no older row has a value for it. An earlier version
 * has noted no meanings. */
static enum change_of_meaning change_of(const struct attempt *attempt, const struct meaning *now)
{
    const struct mapped *mapped = &attempt->model.delivery.mapped;
    bool was_automatic = false;
    list_each (was, &mapped->meanings) {
        was_automatic |= was->automatic;
        if (!text_equal(was->column, now->column))
            continue;
        const char *field = names_resolve(attempt->job->arena, &attempt->mapping.transform->names,
                                          was->field, was->since);
        if (!text_equal(field, now->field) || was->unit != now->unit)
            return MEANING_MOVED;
        return was->format != now->format ? MEANING_REFORMATTED : MEANING_SAME;
    }
    if (!mapped->settings)
        return MEANING_REFORMATTED;
    return now->automatic && was_automatic ? MEANING_SAME : MEANING_MOVED;
}

static bool has_turned(const struct attempt *attempt, const struct column *column)
{
    const struct baseline *baseline = &attempt->model.baseline;
    list_each (turn, &baseline->turns)
        if ((column_is_numeric(column->type.kind) || column_is_time(column->type.kind)) &&
            mapping_was_field(attempt->job->arena, baseline->followed, &baseline->shape,
                              turn->field, column->source))
            return true;
    return false;
}

/* Keeps the columns that have changed earlier, unless they have left the mapping. Without `data`
 * there is no checking, so only what changes every value counts. */
static void find_changed(struct attempt *attempt)
{
    const struct job *job = attempt->job;
    const struct receipt *done = &attempt->model.delivery.done;
    struct mapped *mapped = &attempt->model.delivery.mapped;
    const uint64_t settings = model_read_settings(job, &attempt->model);
    text_list changed = {0}, moved = {0};
    list_each (column, &attempt->mapping.columns) {
        const struct meaning meaning = meaning_of(job, &attempt->model, column);
        const enum change_of_meaning change =
            mapped->settings != settings ? change_of(attempt, &meaning) : MEANING_SAME;
        const bool anew = change == MEANING_MOVED || (change && attempt->destination->keeps_data &&
                                                      !has_turned(attempt, column));
        if (anew)
            mapped->before = done->settings == settings ? done->remapped_at : attempt->ledger.now;
        if (!(anew || texts_have(&mapped->changed, column->name)) ||
            !(column->source || column->constant))
            continue;
        texts_add(job->arena, &changed, column->name);
        if (change == MEANING_MOVED || texts_have(&mapped->moved, column->name))
            texts_add(job->arena, &moved, column->name);
    }
    mapped->changed = changed;
    mapped->moved = moved;
}

static bool call_driver(struct attempt *attempt, struct rebuild *rebuild, struct err *err)
{
    const struct load load = {.mapping = &attempt->mapping, .columns = &attempt->mapping.columns};
    rebuild->moved = attempt->model.delivery.mapped.moved;
    return destination_of(attempt->job->resource)
        ->rebuild(attempt->destination, &load, rebuild, err);
}

static bool count_stale(struct attempt *attempt, uint64_t *count, struct err *err)
{
    const struct job *job = attempt->job;
    struct delivery *delivery = &attempt->model.delivery;
    struct rebuild trial = {
        .dry = true, .before = delivery->mapped.before, .columns = delivery->mapped.changed};
    if (!attempt->destination->keeps_data) {
        const bool ok =
            destination_of(job->resource)
                ->count_older(attempt->destination, trial.before, &(text_list){0}, count, err);
        *count -= *count < delivery->done.restated ? *count : delivery->done.restated;
        return ok;
    }
    if (!call_driver(attempt, &trial, err))
        return false;
    *count = trial.changed + trial.without_data;
    delivery->mapped.changed = (text_list){0};
    for (size_t i = 0; i < trial.columns.len; i++)
        if (trial.changed_in[i] || trial.without_data)
            texts_add(job->arena, &delivery->mapped.changed, trial.columns.at[i]);
    return true;
}

static bool save(struct attempt *attempt, uint64_t stale, struct err *err)
{
    const struct job *job = attempt->job;
    struct delivery *delivery = &attempt->model.delivery;
    struct mapped *mapped = &delivery->mapped;
    if (!stale)
        mapped->changed = mapped->moved = (text_list){0};
    warning_set(job->arena, &delivery->warnings, WARNING_COLUMNS_STALE,
                mapped->changed.len ? stale : 0, &mapped->changed);
    mapped->settings = model_read_settings(job, &attempt->model);
    mapped->meanings.len = 0;
    list_each (column, &attempt->mapping.columns)
        *list_add(job->arena, &mapped->meanings) = meaning_of(job, &attempt->model, column);
    return warnings_save_delivery(job, delivery, err);
}

/* Counting reads the older rows, so the service does it once for each change. */
static bool is_due(const struct job *job, const struct model *model)
{
    const struct delivery *delivery = &model->delivery;
    return delivery->done.run_id && (delivery->mapped.settings != model_read_settings(job, model) ||
                                     (delivery->mapped.changed.len && !job->config->unattended));
}

/* Seldom is anything due, so it looks without the lock first, and again once it has that. */
bool rebuild_watch(const struct job *given, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct job job = job_within(given, &arena);
    struct attempt attempt = {.job = &job};
    const struct delivery *delivery = &attempt.model.delivery;
    uint64_t stale = 0;
    if (job.rehearsal || !destination_of(job.resource)->rebuild ||
        !model_load(&job, &attempt.model, err) || !is_due(&job, &attempt.model))
        return err_none(err);
    if (!job_lock(&job, JOB_DELIVERY, err) || !model_load(&job, &attempt.model, err))
        return false;
    if (!delivery->done.remapped_at &&
        delivery->done.settings == model_read_settings(&job, &attempt.model) &&
        !delivery->mapped.changed.len) {
        attempt.mapping = model_mapping(&job, &attempt.model, NULL);
        return save(&attempt, 0, err);
    }
    if (!load_begin(&attempt, true, err))
        return false;
    if (attempt.standing != STANDING_IN_STEP)
        return true;
    find_changed(&attempt);
    return (!delivery->mapped.changed.len || count_stale(&attempt, &stale, err)) &&
           save(&attempt, stale, err);
}

static bool check_ready(const struct attempt *attempt, struct err *err)
{
    const struct job *job = attempt->job;
    if (ledger_is_anothers(attempt->standing))
        return ledger_refuse(job, attempt->standing, &attempt->ledger, err);
    if (!attempt->destination->keeps_data) {
        err_set(err, ERR_OPERATOR, "rebuild.no_data",
                "the destination has `data: false`, so table %s keeps no record to fill its "
                "columns from",
                job->resource->output.table);
        return err_hint(err,
                        "Only the source has them. Put back the files that are gone, and sync.");
    }
    if (attempt->standing == STANDING_IN_STEP)
        return true;
    err_set(err, ERR_OPERATOR, "rebuild.not_synced",
            "table %s is not as a run of this state left it", job->resource->output.table);
    return err_hint(err, "Run `siphon sync %s` first.", job->resource->name);
}

/* `output.after` is noted as due first, since a kill may come between the two commits. */
bool rebuild_table(const struct job *job, struct rebuild *rebuild, struct err *err)
{
    struct attempt attempt = {.job = job};
    struct delivery *delivery = &attempt.model.delivery;
    *rebuild = (struct rebuild){.dry = job->rehearsal};
    if (!job_lock(job, JOB_DELIVERY, err) || !load_begin(&attempt, true, err) ||
        !check_ready(&attempt, err))
        return false;
    list_each (column, &attempt.mapping.columns)
        if (column->source || column->constant)
            texts_add(job->arena,
                      has_turned(&attempt, column) ? &rebuild->spared : &rebuild->columns,
                      column->name);
    find_changed(&attempt);
    if (job->rehearsal)
        return call_driver(&attempt, rebuild, err);
    const bool was_due = delivery->after_due;
    delivery->after_due |= job->resource->output.after != NULL;
    if (!warnings_save_delivery(job, delivery, err) || !call_driver(&attempt, rebuild, err))
        return false;
    delivery->after_due &= was_due || rebuild->changed;
    delivery->done.counted = false;
    text_list left = {0};
    list_each (name, &delivery->mapped.changed)
        if (rebuild->without_data ||
            (texts_have(&rebuild->spared, *name) && texts_have(&rebuild->moved, *name)))
            texts_add(job->arena, &left, *name);
    delivery->mapped.changed = left;
    return save(&attempt,
                !left.len               ? 0
                : rebuild->without_data ? rebuild->without_data
                                        : rebuild->rows,
                err);
}
