#include "agent/gate/examine.h"

#include "agent/gate/guess_renames.h"
#include "agent/gate/key_format.h"
#include "agent/gate/layout_drift.h"
#include "agent/gate/map_keys.h"
#include "agent/gate/value_drift.h"
#include "agent/shape/mixed_names.h"

static bool is_paired(const pairing_list *pairings, const struct pairing *candidate)
{
    list_each (pairing, pairings)
        if (text_equal(pairing->from, candidate->from) || text_equal(pairing->to, candidate->to))
            return true;
    return false;
}

static void add_pairing(struct arena *arena, struct comparison *comparison, struct pairing pairing,
                        const struct corrections *corrections)
{
    if (!is_paired(&comparison->pairings, &pairing) &&
        !texts_have(&corrections->denied, pairing.from))
        *list_add(arena, &comparison->pairings) = pairing;
}

/* Whether the old field has gone, or at least is in no record that has the new one. */
static bool takes_over(const struct comparison *comparison, const struct field *was,
                       const struct field *now)
{
    const struct field *lingering = shape_find(comparison->run, was->name);
    return !lingering ||
           (!shape_find(comparison->baseline, now->name) && mixed_names_possible(lingering, now));
}

/* The operator's word holds even while the old field lingers. The configuration's waits for it to
 * go. */
static void add_approved(struct arena *arena, struct comparison *comparison,
                         const rename_list *renames, const struct corrections *corrections)
{
    list_each (rename, renames) {
        const struct field *was = shape_match(comparison->baseline, rename->from);
        const struct field *now = shape_match(comparison->run, rename->to);
        if (was && now && (renames == &corrections->renames || takes_over(comparison, was, now)))
            add_pairing(arena, comparison,
                        (struct pairing){
                            .from = was->name, .to = now->name, .similarity = 1, .approved = true},
                        corrections);
    }
}

/* Loads what is to be compared. The uses are bound to the run if `as_run`, else to the baseline. */
static struct examination *set_up(const struct job *job, const struct run *run, bool as_run,
                                  struct err *err)
{
    struct examination *examination = arena_alloc(job->arena, sizeof *examination);
    const struct model *model = &examination->model;
    if (!model_load(job, &examination->model, err) ||
        !queue_shape(job, run->sequence, &examination->stored, err))
        return NULL;
    examination->shape =
        mixed_names_join(job->arena, &examination->stored, &model->baseline.followed);
    struct mapping bound =
        model_run_mapping(job, model, &examination->shape, as_run ? run_old_order(run) : 0);
    examination->comparison = (struct comparison){
        .baseline = &model->baseline.shape,
        .run = &examination->shape,
        .uses =
            as_run || !model->baseline.version ? bound.uses : model_mapping(job, model, NULL).uses,
        .followed = model->baseline.followed,
        .retired = model->baseline.retired,
        .nulls = job->resource->nulls,
        .keyless = mapping_finds_no_key(&bound, &examination->shape),
        .repeated = run->checkpoint.digest == run->before.digest,
        .excerpt = run->logged && 2 * run->records < model->delivery.done.live,
    };
    return examination;
}

/* The first vital use that the run cannot serve, judged without the gate. */
static const struct use *unserved(const struct comparison *comparison, bool strict)
{
    list_each (use, &comparison->uses) {
        bool lacks = use_is_vital(use) && !shape_may_have(comparison->run, use->field) &&
                     !texts_have(&comparison->retired, use->field);
        if ((use->kind == USE_KEY && comparison->keyless) || drift_is_unknown(comparison, use) ||
            (lacks && use->kind != USE_KEY && (strict || drift_brings_field(comparison, NULL))))
            return use;
    }
    return NULL;
}

bool examine_again(const struct job *job, const struct run *run, bool strict, struct err *err)
{
    const struct examination *examination = set_up(job, run, true, err);
    const struct use *use =
        examination && run->records ? unserved(&examination->comparison, strict) : NULL;
    if (!use)
        return examination;
    err_set(err, ERR_OPERATOR, "field.unknown", "`%s` names `%s`, which no record of the run has",
            use_names[use->kind], use->field);
    return err_hint(err,
                    "Correct or remove that name, or list the field's new name under `renamed`. "
                    "`siphon drift reject` discards the run.");
}

bool examine_old(const struct job *job, const struct run *run, bool *served, struct err *err)
{
    const struct examination *examination = set_up(job, run, true, err);
    *served = examination && !unserved(&examination->comparison, false);
    return examination;
}

bool examine_settle_orders(struct shape *shape, const field_order_list *orders)
{
    list_each (given, orders)
        list_each (field, &shape->fields)
            if (text_equal(field->name, given->field))
                field->notation.orders = 1U << given->order;
    return orders->len;
}

struct examination *examine(const struct job *job, struct run *run,
                            const struct corrections *corrections, struct err *err)
{
    static const struct corrections none = {0};
    struct examination *examination = set_up(job, run, false, err);
    if (!examination)
        return NULL;
    struct comparison *comparison = &examination->comparison;
    if (!run->records) { /* it has no shape, but may have too few records */
        examination->drift.next = examination->model.baseline.shape;
        return value_drift_examine(job, run, examination, err) ? examination : NULL;
    }
    corrections = corrections ? corrections : &none;
    examination->denied = corrections->denied;
    if (!map_keys_seek(job, run, &corrections->renames, examination, err))
        return NULL;
    add_approved(job->arena, comparison, &corrections->renames, corrections);
    add_approved(job->arena, comparison, &job->resource->renamed, corrections);
    if (!map_keys_seek(job, run, &none.renames, examination, err) ||
        !guess_renames(job, run, comparison, err) ||
        !key_format_check(job, run, &examination->model, &comparison->respelled, err))
        return NULL;
    list_each (guess, &run->gate.guesses)
        add_pairing(job->arena, comparison, *guess, corrections);
    if (!map_keys_seek(job, run, &none.renames, examination, err))
        return NULL;
    examination->drift = drift_compare(job->arena, comparison);
    examination->drift.resettled |=
        examine_settle_orders(&examination->drift.next, &corrections->orders);
    drift_judge(job->arena, &examination->drift, comparison, &job->resource->drift);
    examination->pauses = examination->drift.pauses;
    layout_drift_examine(job, run, examination);
    return value_drift_examine(job, run, examination, err) ? examination : NULL;
}
