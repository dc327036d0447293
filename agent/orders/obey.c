#include "agent/orders/orders.h"

#include "agent/orders/change.h"
#include "agent/review/accept.h"
#include "agent/review/discard.h"
#include "agent/state/channel.h"
#include "agent/state/inbox.h"
#include "agent/sync/sync.h"
#include "platform/base/log.h"

/* One order, for one resource. */
struct duty {
    struct order order;
    struct inbox_entry entry;
    const char *signer;
    struct held held;
    const inbox_list *all;
};

/* Inside a transaction, which it fails if another process has been faster. */
static void settle(const struct job *job, const struct duty *duty, const struct err *refusal)
{
    struct err *failure = store_failure(job->store);
    if (inbox_is_settled(job, duty->order.id, failure) && err_none(failure))
        err_set(failure, ERR_RETRY, "run.busy", "another process has dealt with the order");
    if (!err_none(failure))
        return;
    inbox_settle(job, duty->order.id);
    orders_announce(job, &duty->order, duty->signer,
                    order_is_standing(&duty->order) ? duty->held.run.id : duty->order.run_id,
                    refusal);
}

/* An acceptance also uses up the standing approvals of its change, or they would pass it twice. */
static void note_done(void *context, const struct job *job)
{
    const struct duty *duty = context;
    struct order other;
    settle(job, duty, NULL);
    list_each (entry, duty->all)
        if (entry->text && duty->order.action == ORDER_ACCEPT &&
            order_parse(job->arena, entry->text, &other) && order_is_standing(&other) &&
            text_equal(other.change, duty->order.change))
            inbox_settle(job, other.id);
}

static bool refuse_protected(const char *field, struct err *err)
{
    err_set(err, ERR_OPERATOR, "order.protected",
            "it could let the values of `%s` load, which `drop` or `hash` protects", field);
    return err_hint(err, "That can be decided only at the site.");
}

static bool is_corrected(const struct corrections *corrections, const struct shape *baseline,
                         const struct field *field)
{
    list_each (rename, &corrections->renames)
        if (shape_match(baseline, rename->from) == field)
            return true;
    list_each (name, &corrections->denied)
        if (shape_match(baseline, *name) == field || text_equal(*name, field->name))
            return true;
    return false;
}

/* An order has no say in what became of a protected field, and leaves each one protected. */
static bool check_protection(const struct job *job, const struct duty *duty,
                             const struct decision *decision, const struct acceptance *plan,
                             struct err *err)
{
    const struct examination *unaided = duty->held.examination;
    if (!unaided)
        return true;
    list_each (finding, &unaided->values.findings)
        if (finding->leaks)
            return refuse_protected(texts_join(job->arena, &finding->fields, "`, `"), err);
    const struct model model = gate_outcome(job, unaided, true);
    const struct transform *before = model_mapping(job, &unaided->model, NULL).transform;
    const struct transform *after = model_mapping(job, &model, &unaided->shape).transform;
    list_each (change, &unaided->drift.changes) {
        bool hidden = change->was && ((change->lost && use_hides(change->lost)) ||
                                      transform_trace(before, change->was->name).hidden);
        if (hidden &&
            ((change->lost && !change->pairing) ||
             is_corrected(&decision->corrections, unaided->comparison.baseline, change->was)))
            return refuse_protected(change->was->name, err);
    }
    list_each (field, &unaided->shape.fields)
        if (transform_trace(after, field->name).hidden &&
            !transform_trace(plan->mapping.transform, field->name).hidden)
            return refuse_protected(field->name, err);
    return !text_equal(plan->obstacle.code, "accept.protected_lost") ||
           refuse_protected("a renamed field", err);
}

static bool refuse_other(const char *what, struct err *err)
{
    err_set(err, ERR_OPERATOR, "order.other_run", "%s", what);
    return err_hint(err, "See what `siphon home sites` shows now, and decide on that.");
}

/* `*applies` is false for a standing approval of some other change, which is no refusal. */
static bool check_held(const struct job *job, struct duty *duty, bool *applies, struct err *err)
{
    const struct order *order = &duty->order;
    if (!held_load(job, &duty->held, err))
        return false;
    const cJSON *change = duty->held.run.id ? orders_describe(job, &duty->held) : NULL;
    bool same = change && text_equal(change_id(job->arena, change), order->change);
    if (order_is_standing(order))
        return (*applies = same && !change_unfit_to_stand(change));
    if (!text_equal(duty->held.run.id, order->run_id))
        return refuse_other(arena_printf(job->arena, "%s is not the held run", order->run_id), err);
    if (!same)
        return refuse_other("the run is held by another change than the one that was shown", err);
    return order->action != ORDER_ACCEPT || change_deletes(change) <= order->deletes ||
           refuse_other("the run would delete more rows than were shown", err);
}

/* Nobody has seen what this run would lose, so a standing approval must find that it is nothing. */
static bool loses_nothing(const struct job *job, const struct acceptance *plan)
{
    cJSON *effects = json_object(job->arena);
    orders_add_misfits(job, plan, effects);
    return json_get(effects, "misfits") && !json_count(json_get(effects, "misfits"), "values");
}

/* The plan's stamp is from before the change was looked at, and accepting insists on it. */
static bool accept(const struct job *job, struct duty *duty, bool *applies, struct err *err)
{
    const struct order *order = &duty->order;
    struct decision decision = {.corrections = {order->renames, order->denied},
                                .repair = order->repair,
                                .witness = {note_done, duty}};
    struct acceptance plan;
    if (!accept_stamp(job, &decision.stamp, err) || !check_held(job, duty, applies, err))
        return false;
    return accept_plan(job, &decision, &plan, err) &&
           check_protection(job, duty, &decision, &plan, err) &&
           (!order_is_standing(order) || (*applies = loses_nothing(job, &plan))) &&
           accept_held(job, &decision, &plan, err);
}

static bool is_the_run(void *context, const struct job *job, const run_list *doomed,
                       struct err *err)
{
    const struct duty *duty = context;
    return text_equal(run_stamp(job->arena, doomed->at), run_stamp(job->arena, &duty->held.run)) ||
           refuse_other("the run has just been decided", err);
}

static bool carry_out(const struct job *job, struct duty *duty, bool *applies, struct err *err)
{
    if (!orders_check(job, duty->entry.text, duty->entry.signature, &(struct order){0},
                      &duty->signer, err)) {
        *applies = !order_is_standing(&duty->order);
        return false;
    }
    if (duty->order.action == ORDER_ACCEPT)
        return accept(job, duty, applies, err);
    if (duty->order.action == ORDER_REJECT)
        return check_held(job, duty, applies, err) &&
               discard_queued(job, duty->order.skip, &(struct consent){is_the_run, duty, note_done},
                              &(run_list){0}, err);
    store_begin(job->store);
    note_done(duty, job);
    return store_commit(job->store, err);
}

static bool is_for(const struct job *job, const struct order *order, bool held)
{
    if (order_is_standing(order))
        return held;
    return text_equal(order->target, job->resource->name) ||
           (order->action == ORDER_SYNC &&
            (!order->target || text_equal(order->target, job->resource->connection)));
}

/* Returns whether it was carried out. One that met a passing fault waits for the next sync. */
static bool attend_to(const struct job *job, struct duty *duty, uint64_t *refused)
{
    struct err err = {0}, failure = {0};
    bool applies = true;
    if (carry_out(job, duty, &applies, &err))
        return true;
    if (!applies || err.kind == ERR_RETRY || text_equal(err.code, "accept.stale"))
        return false;
    store_begin(job->store);
    settle(job, duty, &err);
    *refused += store_commit(job->store, &failure);
    return false;
}

/* Those for this very run come before standing approvals, which know less. */
static bool attend_to_one(const struct job *job, const inbox_list *all, struct order *done,
                          uint64_t *refused)
{
    struct err err = {0};
    struct run head;
    if (!queue_head(job, &head, &err))
        return false;
    for (int standing = 0; standing <= 1; standing++) {
        list_each (entry, all) {
            struct duty duty = {.entry = *entry, .all = all};
            if (entry->text && order_parse(job->arena, entry->text, &duty.order) &&
                order_is_standing(&duty.order) == standing &&
                is_for(job, &duty.order, head.stage == STAGE_HELD) &&
                !inbox_is_settled(job, entry->id, &err) && attend_to(job, &duty, refused)) {
                *done = duty.order;
                return true;
            }
        }
    }
    return false;
}

outcome_list orders_attend(const struct job *job, outcome_list outcomes, uint64_t *refused)
{
    struct err err = {0};
    inbox_list all = {0};
    if (job->rehearsal || !channel_is_used(job->config, CHANNEL_HOME))
        return outcomes;
    (void)inbox_all(job, &all, &err);
    for (struct order done; attend_to_one(job, &all, &done, refused ? refused : &(uint64_t){0});) {
        const outcome_list earlier = outcomes;
        const outcome_list later =
            done.action == ORDER_SYNC ? sync_resource(job, false) : sync_resume(job);
        outcomes = (outcome_list){0};
        list_each (outcome, &earlier)
            if (outcome->status == STATUS_DELIVERED || outcome->status == STATUS_FAILED)
                *list_add(job->arena, &outcomes) = *outcome;
        outcomes_add(job->arena, &outcomes, later);
    }
    if (!err_none(&err) || !orders_publish(job, &err))
        log_failure(job->resource->name, err.code, err.message, err.hint);
    return outcomes;
}
