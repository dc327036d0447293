#include "agent/gate/gate.h"

#include "agent/gate/layout_drift.h"
#include "agent/gate/value_drift.h"
#include "agent/shape/report.h"
#include "agent/state/event.h"
#include "agent/state/event_words.h"
#include "agent/values/finding_report.h"
#include "config/yaml_text.h"
#include "platform/base/clock.h"
#include "platform/base/log.h"
#include "platform/base/text.h"

static bool spoils_columns(const struct change *change)
{
    return change->kind == CHANGE_REMOVED || change->codes ||
           (change->pairing && !change->pairing->approved);
}

static bool turns(unsigned was, unsigned now)
{
    return clues_settle(was) && clues_settle(now) && clues_settle(was) != clues_settle(now);
}

static void note_turns(struct arena *arena, const struct run *run, const struct shape *before,
                       struct baseline *next)
{
    list_each (field, &next->shape.fields) {
        const struct field *was = shape_find(before, field->name);
        if (was && (turns(was->notation.orders, field->notation.orders) ||
                    turns(was->notation.marks, field->notation.marks)))
            *list_add(arena, &next->turns) =
                (struct turn){field->name, run->sequence, clues_settle(was->notation.orders),
                              clues_settle(was->notation.marks)};
    }
}

struct model gate_outcome(const struct job *job, const struct examination *examination,
                          bool accepted)
{
    struct model model = examination->model;
    struct baseline *next = &model.baseline;
    next->shape = examination->drift.next;
    next->resettled += examination->drift.resettled;
    list_each (change, &examination->drift.changes)
        if (change->lost && texts_have(&examination->denied, change_name(change)))
            list_each (use, &examination->comparison.uses)
                if (shape_within(examination->comparison.baseline, use->field, change_name(change)))
                    texts_add(job->arena, &next->retired, use->field);
    list_each (change, &examination->drift.changes)
        if (!accepted && change->columns.len && spoils_columns(change) &&
            !texts_have(&next->unreviewed, change_name(change)))
            texts_add(job->arena, &next->unreviewed, change_name(change));
    next->followed = (rename_list){0};
    list_each (rename, &examination->model.baseline.followed)
        *list_add(job->arena, &next->followed) = *rename;
    list_each (pairing, &examination->comparison.pairings) {
        /* Renames apply in turn, so a child's starts from its parent's new name. */
        const char *from = pairing->from;
        for (size_t i = examination->model.baseline.followed.len; i < next->followed.len; i++)
            from = shape_moved(job->arena, &examination->model.baseline.shape, from,
                               next->followed.at[i].from, next->followed.at[i].to);
        if (accepted || pairing->approved)
            *list_add(job->arena, &next->followed) = (struct rename){from, pairing->to};
    }
    return model;
}

/* Returns the number of the version that `next` is, which is the baseline's if nothing changed. */
static uint64_t record_version(const struct job *job, struct run *run, const struct baseline *was,
                               const struct baseline *next, enum version_state state)
{
    struct version version = {.number = run->gate.version,
                              .state = state,
                              .hash = shape_hash(job->arena, &next->shape),
                              .run_id = run->id,
                              .time = run->held_at ? run->held_at : clock_now(),
                              .parent = was->version,
                              .shape = next->shape};
    if (!run->gate.version && text_equal(version.hash, shape_hash(job->arena, &was->shape)))
        return was->version;
    for (size_t i = was->followed.len; i < next->followed.len; i++)
        *list_add(job->arena, &version.renamed) = next->followed.at[i];
    return run->gate.version = baseline_add_version(job, version);
}

static void emit(const struct job *job, const char *type, const struct run *run,
                 const struct examination *examination, uint64_t version)
{
    struct event event = event_new(job, type, run->id);
    json_add_flag(event.data, "paused", run->stage == STAGE_HELD);
    json_add_count(event.data, "fromVersion", examination->model.baseline.version);
    json_add_count(event.data, "toVersion", version);
    report_event(event.data, &examination->drift);
    if (run->brake.deletes_accepted)
        json_add_count(event.data, "deletes", run->brake.deletes_accepted);
    if (examination->values.findings.len && text_equal(type, "drift.accepted"))
        findings_json(job->arena, event.data, &examination->values.findings);
    event_put(job, event);
}

static void emit_findings(const struct job *job, const struct run *run,
                          const finding_list *findings)
{
    if (!findings->len)
        return;
    struct event event = event_new(job, "values.drift", run->id);
    json_add_flag(event.data, "paused", run->stage == STAGE_HELD);
    findings_json(job->arena, event.data, findings);
    event_put(job, event);
}

static bool is_quiet(const struct job *job, const struct examination *examination)
{
    const struct drift *drift = &examination->drift;
    return !drift->changes.len && !examination->values.findings.len && !drift->resettled &&
           !examination->comparison.pairings.len &&
           text_equal(shape_hash(job->arena, &drift->next),
                      shape_hash(job->arena, &examination->model.baseline.shape));
}

/* The field that takes the key's place may hold other values, unless its own have shown it the
 * same. */
static bool replaces_key(const struct run *run, const struct examination *examination)
{
    list_each (pairing, &examination->comparison.pairings) {
        bool key = false, proven = false;
        list_each (use, &examination->comparison.uses)
            key |= use->kind == USE_KEY && text_equal(use->field, pairing->from);
        list_each (guess, &run->gate.guesses)
            proven |= guess->proven && text_equal(guess->from, pairing->from) &&
                      text_equal(guess->to, pairing->to);
        if (key && !proven)
            return true;
    }
    return false;
}

void gate_pass(const struct job *job, struct run *run, const struct examination *examination,
               bool accepted)
{
    const struct baseline *was = &examination->model.baseline;
    struct baseline next = gate_outcome(job, examination, accepted).baseline;
    bool held = run->stage == STAGE_HELD;
    run->stage = STAGE_PASSED;
    run->gate.moved_baseline = true;
    run->gate.renamed_key = replaces_key(run, examination);
    run->gate.quiet = !held && is_quiet(job, examination);
    next.version = record_version(job, run, was, &next, VERSION_ACCEPTED);
    next.layout = layout_drift_learn(job, run, examination);
    note_turns(job->arena, run, &was->shape, &next);
    value_drift_learn(job, run, examination, accepted, &next);
    baseline_save(job, was, &next);
    if (!accepted)
        emit_findings(job, run, &examination->values.findings);
    if (held || examination->drift.changes.len)
        emit(job, held ? "drift.accepted" : "schema.drift", run, examination, next.version);
    if (examination->enlarged)
        queue_save_shape(job, run, &examination->stored);
    queue_save(job, run);
}

static const char *reason_for(struct arena *arena, const struct examination *examination)
{
    cJSON *data = json_object(arena);
    report_event(data, &examination->drift);
    findings_json(arena, data, &examination->values.findings);
    return text_excerpt(arena, str_of(event_changes(arena, data)));
}

static void hold(const struct job *job, struct run *run, const struct examination *examination)
{
    struct baseline next = gate_outcome(job, examination, true).baseline;
    run->stage = STAGE_HELD;
    run->held_at = clock_now();
    run->gate.findings = examination->values.findings.len;
    run->gate.reason = reason_for(job->arena, examination);
    uint64_t version = record_version(job, run, &examination->model.baseline, &next, VERSION_HELD);
    if (examination->drift.changes.len)
        emit(job, "schema.drift", run, examination, version);
    emit_findings(job, run, &examination->values.findings);
    queue_save(job, run);
}

static void warn_of_changes(const struct job *job, const struct drift *drift)
{
    list_each (change, &drift->changes) {
        bool guess = change->pairing && !change->pairing->approved;
        if (change->kind != CHANGE_ADDED || job->resource->drift.warn_added)
            log_warning("%s: drift: %s %s%s%s%s", job->resource->name,
                        change_kind_names[change->kind], report_subject(job->arena, change),
                        guess ? " (probably; not followed)" : "", change->note ? "; " : "",
                        change->note ? change->note : "");
    }
}

/* Without a header a field may only be rare, so a slip in its name is only a warning. */
static void warn_of_unknown_fields(const struct job *job, const struct examination *examination)
{
    struct model model = gate_outcome(job, examination, false);
    struct mapping mapping = model_mapping(job, &model, NULL);
    const struct baseline *was = &examination->model.baseline;
    list_each (use, &mapping.uses) {
        if (shape_may_have(&model.baseline.shape, use->field) ||
            shape_find(&was->shape, use->field) || texts_have(&was->retired, use->field))
            continue;
        const struct field *near = shape_near(&model.baseline.shape, use->field);
        log_warning("%s: the configuration names `%s`, which no record has%s", job->resource->name,
                    use->field,
                    near ? arena_printf(job->arena, ". Did you mean `%s`?", near->name) : "");
    }

    list_each (column, &mapping.columns)
        if (!column->source && column->origin != ORIGIN_AUTOMATIC && !column->constant)
            log_warning("%s: column %s is mapped from `%s`, which `transform` takes away",
                        job->resource->name, column->name, column->from);
}

/* The lasting warning names no value, so the log does. */
static void note_placeholders(const struct job *job, const struct examination *examination)
{
    list_each (field, &examination->drift.next.fields) {
        const struct field *was = shape_find(&examination->model.baseline.shape, field->name);
        if (job->resource->output.automatic && field_is_spoilt(field) &&
            !(was && field_is_spoilt(was) && was->placeholders.len == field->placeholders.len))
            log_note("%s: `%s` is text only for its placeholders. Set `nulls: %s`",
                     job->resource->name, field->name, yaml_list(job->arena, &field->placeholders));
    }
}

bool gate_meet(const struct job *job, struct run *run, struct err *err)
{
    if (run->stage >= STAGE_PASSED || (!run->records && !run->complete && !run_is_part(run)))
        return true;

    /* An old file has an old shape, which is no news unless today's settings trip on it. */
    bool served = false;
    if (run->seen && run->stage == STAGE_WAITING &&
        (!examine_old(job, run, &served, err) || served))
        return served;
    struct examination *examination = examine(job, run, NULL, err);
    if (!examination)
        return false;
    if (examination->pauses && run->stage == STAGE_HELD)
        return true;
    store_begin(job->store);
    if (examination->pauses)
        hold(job, run, examination);
    else
        gate_pass(job, run, examination, false);
    if (!store_commit(job->store, err))
        return false;
    list_each (finding, &examination->values.findings)
        if (run->stage == STAGE_PASSED)
            log_warning("%s: drift: %s %s: %s", job->resource->name,
                        finding_kind_name(finding->kind), finding_subject(job->arena, finding),
                        finding_text(job->arena, finding));
    if (run->stage == STAGE_PASSED && run->records) {
        warn_of_changes(job, &examination->drift);
        note_placeholders(job, examination);
        if (run->checkpoint.settings != run->before.settings &&
            (run->complete || !examination->model.baseline.version))
            warn_of_unknown_fields(job, examination);
    }
    return true;
}

bool gate_pass_if_quiet(const struct job *given, struct run *run, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct job job = job_within(given, &arena);
    struct run copy = *run;
    if (run->stage != STAGE_WAITING)
        return true;
    const struct examination *examination = examine(&job, &copy, NULL, err);
    if (!examination || !is_quiet(&job, examination))
        return examination;
    store_begin(job.store);
    gate_pass(&job, run, examination, false);
    return store_commit(job.store, err);
}
