#include "agent/review/accept.h"

#include <inttypes.h>

#include "agent/gate/map_keys.h"
#include "agent/review/held.h"
#include "agent/review/mapping_edit.h"
#include "agent/review/repair.h"
#include "agent/state/event.h"
#include "agent/state/profiles.h"
#include "agent/state/warnings.h"
#include "agent/sync/sync.h"
#include "platform/base/text.h"

static bool refuse_name(struct arena *arena, const char *name, const struct shape *shape,
                        const char *whose, struct err *err)
{
    text_list names = shape_names(arena, shape, false);
    err_set(err, ERR_USAGE, "accept.unknown_field", "%s has no field `%s`", whose, name);
    return err_hint(err, "%s", text_suggest(arena, name, &names));
}

/* Checks the names, and spells them as the shapes do. */
static bool check_corrections(const struct job *job, const struct examination *examination,
                              const struct corrections *given, struct corrections *checked,
                              struct err *err)
{
    const struct shape *baseline = &examination->model.baseline.shape, *run = &examination->shape;
    text_list olds = {0}, news = {0};
    checked->orders = given->orders;
    list_each (name, &given->denied) {
        const struct field *known = shape_match(baseline, *name), *was = NULL;
        list_each (change, &examination->drift.changes)
            if (change->was && text_equal(change->was->name, known ? known->name : *name))
                was = change->was;
        if (!was && !known)
            return refuse_name(job->arena, *name, baseline, "the baseline", err);
        if (!was) {
            err_set(err, ERR_USAGE, "accept.conflict", "the run has not lost `%s`", *name);
            return err_hint(err,
                            "--no-rename takes the old name, as `siphon drift show` gives it.");
        }
        texts_add(job->arena, &checked->denied, was->name);
    }
    list_each (rename, &given->renames) {
        const struct field *was = shape_match(baseline, rename->from),
                           *now = shape_match(run, rename->to);
        if (!was || !now)
            return was ? refuse_name(job->arena, rename->to, run, "the held run", err)
                       : refuse_name(job->arena, rename->from, baseline, "the baseline", err);
        if (texts_have(&olds, was->name) || texts_have(&news, now->name) ||
            texts_have(&checked->denied, was->name) ||
            (shape_find(baseline, now->name) && shape_find(run, was->name))) {
            err_set(err, ERR_USAGE, "accept.conflict", "`%s` cannot become `%s`", was->name,
                    now->name);
            return err_hint(err,
                            "Name each field once. The old one must be gone, or the new one new. "
                            "To feed a column from another field, use `siphon mapping set`.");
        }
        texts_add(job->arena, &olds, was->name);
        texts_add(job->arena, &news, now->name);
        *list_add(job->arena, &checked->renames) = (struct rename){was->name, now->name};
    }
    return true;
}

static bool refuse_lost(const struct job *job, const struct change *change, struct err *err)
{
    const char *name = change_name(change), *word = shell_word(job->arena, name);
    if (use_steers(change->lost)) {
        const char *role = use_names[change->lost->kind];
        err_set(err, ERR_OPERATOR, arena_printf(job->arena, "accept.%s_lost", role),
                "the run has lost its %s `%s`", role, name);
        return err_hint(err, "Add --rename %s=NEW_NAME, or set `%s` in the configuration.", word,
                        role);
    }
    err_set(
        err, ERR_OPERATOR, "accept.protected_lost",
        "`%s` names `%s`, which the run has lost. Under a new name it would be loaded unprotected",
        use_names[change->lost->kind], name);
    return err_hint(err, "Add --rename %s=NEW_NAME, or --no-rename %s if it is really gone.", word,
                    word);
}

/* If a guess by name alone is wrong, one of the other new fields is what had to be protected. */
static bool is_gamble(const struct drift *drift, const struct change *change)
{
    bool others = false;
    list_each (other, &drift->changes)
        others |= other->kind == CHANGE_ADDED;
    return others && use_hides(change->lost) && !change->pairing->proven;
}

static bool check_resolved(const struct job *job, const struct examination *examination,
                           const struct mapping *mapping, struct err *err)
{
    bool keyless = mapping_finds_no_key(mapping, &examination->shape);
    list_each (change, &examination->drift.changes) {
        if (change->lost && change->pairing && is_gamble(&examination->drift, change))
            return refuse_lost(job, change, err);
        if (!change->lost || change->pairing)
            continue;
        bool denied = texts_have(&examination->denied, change_name(change));
        bool needed = use_steers(change->lost);
        if (needed ? keyless ||
                         (change->kind != CHANGE_EMPTIED && (examination->shape.listed || !denied))
                   : !denied)
            return refuse_lost(job, change, err);
    }
    return !keyless ||
           refuse_lost(job,
                       &(struct change){.was = &(struct field){.name = mapping->key.at[0]},
                                        .lost = &(struct use){.kind = USE_KEY}},
                       err);
}

static bool check_leaks(const struct job *job, const struct examination *examination,
                        const text_list *exposed, struct err *err)
{
    list_each (finding, &examination->values.findings) {
        list_each (field, &finding->fields) {
            if (!finding->leaks || texts_have(exposed, *field) ||
                transform_trace(examination->values.mapping.transform, *field).hidden)
                continue;
            err_set(err, ERR_OPERATOR, "accept.leak",
                    "`%s` has the values of a dropped or hashed field, and would load them in the "
                    "clear",
                    *field);
            return err_hint(err,
                            "Reject the run, or `drop` or `hash` that field too. If they are not "
                            "that field's values, add --expose %s.",
                            shell_word(job->arena, *field));
        }
    }
    return true;
}

static void find_null_columns(const struct job *job, const struct examination *examination,
                              const struct mapping *mapping, text_list *names)
{
    list_each (column, &mapping->columns) {
        list_each (change, &examination->drift.changes) {
            bool empties = change->kind == CHANGE_REMOVED || change->kind == CHANGE_EMPTIED;
            if (empties && column->source &&
                shape_within(examination->comparison.baseline, column->source,
                             change_name(change)) &&
                !texts_have(names, column->name))
                texts_add(job->arena, names, column->name);
        }
    }
}

static const char *stamp_of(const struct job *job, const struct run *head,
                            const struct model *model)
{
    return arena_printf(job->arena, "%s %" PRIu64 " %" PRIx64, run_stamp(job->arena, head),
                        model->baseline.version,
                        hash_mix(job->config->digest, model_read_settings(job, model)));
}

bool accept_stamp(const struct job *job, const char **stamp, struct err *err)
{
    struct run head;
    struct model model;
    return queue_head(job, &head, err) && model_load(job, &model, err) &&
           (*stamp = stamp_of(job, &head, &model));
}

static bool check_current(const struct job *job, const struct decision *decision,
                          struct acceptance *plan, struct err *err)
{
    const struct run *run = &plan->run;
    const char *held = run_is_held(run) ? run->id : "none";
    plan->stamp = stamp_of(job, run, &plan->model);
    if (decision->stamp && !text_equal(decision->stamp, plan->stamp)) {
        err_set(err, ERR_OPERATOR, "accept.stale",
                "the queue, the mapping or the configuration has changed, so nothing was saved");
        return err_hint(err, "Reload to see how things are now.");
    }
    if (!decision->run_id || (run_is_held(run) && text_equal(decision->run_id, held)))
        return true;
    err_set(err, ERR_OPERATOR, "accept.other_run",
            "%s is not the held run (%s is), so nothing was accepted", decision->run_id, held);
    return err_hint(err, "See `siphon drift show %s`.",
                    shell_word(job->arena, job->resource->name));
}

static bool plan_drift(const struct job *job, const struct corrections *given,
                       struct acceptance *plan, struct err *err)
{
    struct corrections corrections = {0};
    struct examination *unaided = examine(job, &plan->run, NULL, err);
    if (!unaided || !map_keys_seek(job, &plan->run, &given->renames, unaided, err) ||
        !check_corrections(job, unaided, given, &corrections, err) ||
        !(plan->examination = examine(job, &plan->run, &corrections, err)))
        return false;
    plan->model = gate_outcome(job, plan->examination, true);
    plan->shape = plan->examination->shape;
    list_each (pairing, &plan->examination->comparison.pairings)
        *list_add(job->arena, &plan->followed) = (struct rename){pairing->from, pairing->to};
    return true;
}

bool accept_plan(const struct job *job, const struct decision *decision, struct acceptance *plan,
                 struct err *err)
{
    const struct run *run = &plan->run;
    *plan = (struct acceptance){0};
    if (!queue_head(job, &plan->run, err) || !model_load(job, &plan->model, err) ||
        !check_current(job, decision, plan, err) ||
        !(run->stage == STAGE_HELD
              ? plan_drift(job, &decision->corrections, plan, err)
              : !run->id || queue_shape(job, run->sequence, &plan->shape, err)))
        return false;
    if (run->stage == STAGE_BRAKED)
        plan->model.baseline.resettled +=
            examine_settle_orders(&plan->model.baseline.shape, &decision->corrections.orders);
    if (plan->examination && decision->repair &&
        !repair_make(job, run, plan->examination, &plan->model, err))
        return false;
    if (plan->examination && !decision->repair)
        (void)repair_retire(job, run, plan->examination, &plan->model, &plan->obstacle);
    if (decision->repair && !plan->examination) {
        err_set(err, ERR_OPERATOR, "repair.refused",
                "no run is held for a swap or a change of scale");
        return err_hint(err, "Only a held run can be repaired. Set `valueDrift.mode: pause`, or "
                             "use `siphon mapping set`.");
    }
    list_each (edit, &decision->edits)
        if (!mapping_edit_apply(job, &plan->model, edit, err))
            return false;
    plan->mapping = model_mapping(job, &plan->model, &plan->shape);
    if (plan->examination) {
        (void)(err_none(&plan->obstacle) &&
               check_resolved(job, plan->examination, &plan->mapping, &plan->obstacle) &&
               check_leaks(job, plan->examination, &decision->exposed, &plan->obstacle));
        find_null_columns(job, plan->examination, &plan->mapping, &plan->null_columns);
    }
    return true;
}

/* Should the run come to delete still more, the brake holds it again. */
static void release_brake(const struct job *job, struct run *run)
{
    run->brake.deletes_accepted = run->brake.deletes;
    run->stage = STAGE_PASSED;
    struct event event = event_new(job, "drift.accepted", run->id);
    json_add_count(event.data, "deletes", run->brake.deletes);
    event_put(job, event);
    queue_save(job, run);
}

static bool acknowledge(const struct job *job, struct acceptance *plan, struct err *err)
{
    struct baseline *baseline = &plan->model.baseline;
    if (!(plan->acknowledged = warning_count(&baseline->warnings, WARNING_VALUES_DRIFT)))
        return true;
    struct profile *profile = profiles_load(job, err);
    if (!profile)
        return false;
    profile_acknowledge(profile);
    baseline->warnings = (warning_list){0};
    store_begin(job->store);
    profiles_replace(job, profile);
    baseline_replace(job, baseline);
    warnings_update(job, NULL);
    return store_commit(job->store, err);
}

bool accept_held(const struct job *job, const struct decision *decision, struct acceptance *plan,
                 struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct job locked = job_within(job, &arena);
    if (!job_lock(&locked, JOB_DELIVERY, err) || !accept_plan(job, decision, plan, err))
        return false;
    *err = plan->obstacle;
    if (!err_none(err) || (!run_is_held(&plan->run) && !decision->edits.len))
        return err_none(err) && acknowledge(job, plan, err);
    plan->run_id = run_is_held(&plan->run) ? plan->run.id : NULL;
    store_begin(job->store);
    if (decision->edits.len || plan->model.repairs.len)
        model_save_edits(job, &plan->model);
    if (plan->examination) {
        plan->run.brake.deletes_accepted = decision->deletes;
        gate_pass(job, &plan->run, plan->examination, true);
    } else if (plan->run_id) {
        if (decision->deletes)
            plan->run.brake.deletes = decision->deletes;
        plan->deletes = plan->run.brake.deletes;
        if (decision->corrections.orders.len)
            baseline_replace(job, &plan->model.baseline);
        release_brake(job, &plan->run);
    }
    if (decision->witness.note)
        decision->witness.note(decision->witness.context, job);
    return store_commit(job->store, err);
}

bool accept_foresee(const struct job *job, const struct decision *decision,
                    struct row_forecast *rows, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct job copy = job_within(job, &arena);
    struct acceptance plan;
    copy.rehearsal = true;
    return (copy.store = store_open_copy(&arena, job->store, job->resource->name, err)) &&
           accept_held(&copy, decision, &plan, err) && forecast_rows(&copy, rows, err);
}

void accept_rehearse(const struct job *job, struct outcome *held)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct job copy = job_within(job, &arena);
    struct acceptance acceptance;
    struct err err = {0};
    copy.store = store_open_copy(&arena, job->store, job->resource->name, &err);

    /* Once for the gate, and perhaps once more for the brake. */
    while (copy.store &&
           accept_held(&copy, &(struct decision){.run_id = held->run_id}, &acceptance, &err)) {
        outcome_list outcomes = sync_resume(&copy);
        list_each (outcome, &outcomes)
            if (outcome->sequence == held->sequence)
                held->counts = outcome->counts;
    }
}
