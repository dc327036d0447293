/* The drift review and mapping editor. The page sends its whole decision with every call, first to
 * see what would come of it, and at last to save it. */
#include "agent/console/console.h"
#include "agent/load/forecast.h"
#include "agent/mapping/repair_report.h"
#include "agent/review/accept.h"
#include "agent/review/discard.h"
#include "agent/review/held.h"
#include "agent/review/mapping_edit.h"
#include "agent/review/schema_history.h"
#include "agent/shape/report.h"
#include "agent/sync/sync.h"
#include "platform/base/log.h"

/* A rename to null says that the field is gone. */
static struct decision decision_of(const struct console_call *call)
{
    struct decision decision = {.stamp = json_text(call->body, "stamp"),
                                .repair = json_flag(call->body, "repair"),
                                .deletes = json_count(call->body, "deletes")};
    const cJSON *each;
    cJSON_ArrayForEach (each, json_get(call->body, "renames")) {
        struct rename rename = {json_word(each, "from"), json_text(each, "to")};
        if (rename.to)
            *list_add(call->arena, &decision.corrections.renames) = rename;
        else
            texts_add(call->arena, &decision.corrections.denied, rename.from);
    }
    cJSON_ArrayForEach (each, json_get(call->body, "orders"))
        *list_add(call->arena, &decision.corrections.orders) = (struct field_order){
            json_word(each, "field"),
            text_equal(json_text(each, "order"), "mdy") ? ORDER_MDY : ORDER_DMY};
    cJSON_ArrayForEach (each, json_get(call->body, "columns"))
        *list_add(call->arena, &decision.edits) =
            (struct saved_column){.name = json_word(each, "name"),
                                  .from = json_text(each, "from"),
                                  .type = json_text(each, "type")};
    return decision;
}

/* What a column can be fed from, and the column that each would get by itself. */
static void add_choices(const struct job *job, const struct acceptance *plan, cJSON *result)
{
    const struct transform *transform = plan->mapping.transform;
    cJSON *list = json_add_array(result, "choices");
    list_each (field, &plan->model.baseline.shape.fields) {
        struct trace trace = transform_trace(transform, field->name);
        if (!trace.name || column_from_problem(job->arena, trace.name))
            continue;
        cJSON *entry = json_add_object(list, NULL);
        json_add_text(entry, "field", field->name);
        json_add_text(entry, "from", trace.name);
        json_add_text(entry, "name", automatic_name(job->arena, trace.name, false));
        json_add_text(entry, "type", automatic_type(field, trace, "string"));
    }
}

static void add_shapes(const struct job *job, const struct acceptance *plan, cJSON *result)
{
    const struct baseline *was = &plan->examination->model.baseline, *now = &plan->model.baseline;
    rename_list renames = {now->followed.at + was->followed.len,
                           now->followed.len - was->followed.len};
    diff_list lines = diff_shapes(job->arena, &was->shape, &now->shape, &renames);
    schema_history_diff_json(job->arena, result, &lines);
    json_add_count(result, "fromVersion", was->version);
    cJSON *entry = report_changes_json(job->arena, result, &plan->examination->drift)->child;
    list_each (change, &plan->examination->drift.changes) {
        json_add_text(entry, "lost", change->lost ? use_names[change->lost->kind] : NULL);
        json_add_text(entry, "reason", change->note);
        entry = entry->next;
    }
}

bool editor_show(const struct job *job, const struct console_call *call, struct err *err)
{
    const struct decision decision = decision_of(call);
    struct acceptance plan;
    struct held held;
    struct limits limits = {0};
    cJSON *result = call->result;
    if (!held_load(job, &held, err) || !accept_plan(job, &decision, &plan, err))
        return false;
    json_add_text(result, "stamp", plan.stamp);
    json_add_text(result, "heldStamp", run_stamp(job->arena, &plan.run));
    json_add_text(result, "destination", job->resource->destination.name);
    json_add_text(result, "table",
                  destination_of(job->resource)->connect ? job->resource->output.table : NULL);
    if (held.run.id &&
        text_equal(run_stamp(job->arena, &held.run), json_text(result, "heldStamp"))) {
        held.detailed = true;
        held_json(job, &held, json_add_object(result, "held"));
        if (held.examination && !held.examination->values.leaks)
            profile_show_held(job->arena, &held.examination->values, result);
    }
    if (plan.examination)
        add_shapes(job, &plan, result);
    add_choices(job, &plan, result);
    forecast_list forecasts = forecast_acceptance(job, &plan.model, &plan.mapping, &limits);
    forecast_json(result, &forecasts);
    cJSON *columns = json_add_array(result, "columns");
    list_each (column, &plan.mapping.columns)
        mapping_edit_column_json(job->arena, json_add_object(columns, NULL), column);
    repairs_json(job->arena, result, &plan.mapping.repairs);
    json_add_texts(result, "nullColumns", &plan.null_columns);

    /* Until the gate has looked, and what it found lost is accounted for, protected values could
     * show under a new name. */
    if (!err_none(&plan.obstacle))
        json_add_error(json_add_object(result, "obstacle"), &plan.obstacle);
    else if (plan.run.stage != STAGE_WAITING)
        outlook_add_preview(job, &decision, &plan, &limits, result);
    if (err_none(&plan.obstacle) && run_is_held(&plan.run))
        outlook_add_rows(job, &decision, result);
    return true;
}

bool editor_save(const struct job *job, const struct console_call *call, struct err *err)
{
    struct decision decision = decision_of(call);
    struct acceptance acceptance;
    decision.stamp = json_word(call->body, "stamp");
    if (!accept_held(job, &decision, &acceptance, err))
        return false;
    log_note("%s: the console has saved %s", job->resource->name,
             acceptance.run_id ? acceptance.run_id : "the mapping");
    if (acceptance.run.id)
        actions_report(job, sync_resume(job), call);
    return true;
}

static bool refuse_discard(const char *cause, struct err *err)
{
    err_set(err, ERR_OPERATOR, "accept.stale",
            "the queue has changed, so nothing was discarded: %s", cause);
    return err_hint(err, "Reload to see what is held now.");
}

#define DECIDED "that run is already decided"

/* The page has asked, and says what it showed. */
static bool is_as_shown(void *body, const struct job *job, const run_list *doomed, struct err *err)
{
    if (!run_is_held(doomed->at) ||
        !text_equal(run_stamp(job->arena, doomed->at), json_text(body, "heldStamp")))
        return refuse_discard(DECIDED, err);
    return json_flag(body, "skip") || doomed->len == json_count(body, "runs") ||
           refuse_discard("more runs have come behind it", err);
}

bool editor_discard(const struct job *job, const struct console_call *call, struct err *err)
{
    run_list discarded = {0};
    struct run head;
    if (!discard_queued(job, json_flag(call->body, "skip"),
                        &(struct consent){is_as_shown, (void *)call->body}, &discarded, err) ||
        !queue_head(job, &head, err))
        return false;
    if (!discarded.len)
        return refuse_discard(DECIDED, err);
    list_each (run, &discarded)
        log_note("%s: the console has discarded %s", job->resource->name, run->id);
    json_add_count(call->result, "discarded", discarded.len);
    if (head.id)
        actions_report(job, sync_resume(job), call);
    return true;
}
