#include "agent/sync/deliver.h"

#include "agent/gate/gate.h"
#include "agent/gate/guess_renames.h"
#include "agent/load/audit.h"
#include "agent/load/changes.h"
#include "agent/state/event.h"
#include "agent/sync/batch.h"
#include "platform/base/clock.h"
#include "platform/base/log.h"
#include "platform/db/db.h"
#include "storage/keyindex.h"

/* Losing this many rows or fewer is never suspicious, however small the table. */
enum { BRAKE_FLOOR = 10 };

enum { FIRST_PAUSE = 125, LONGEST_PAUSE = 2000 }; /* milliseconds */

/* One transaction with the destination, for the run at the head of the queue or for none. */
struct attempt {
    struct job job;
    struct arena *results;
    struct deliveries *deliveries;
    struct run run;
    run_list batch; /* that run, and those that go with it */
    const struct batch_size *batch_size;
    struct model model;
    struct mapping mapping; /* by the baseline */
    struct destination *destination;
    struct ledger ledger;
    bool more; /* the run has left the queue, so the next may go */
};

static const char *state_id(const struct job *job)
{
    return store_keyring(job->store)->state_id;
}

static enum standing standing_of(const struct attempt *attempt)
{
    if (!destination_of(attempt->job.resource)->begin)
        return STANDING_IN_STEP;
    return ledger_standing(&attempt->model.delivery, &attempt->ledger, attempt->job.config->site,
                           state_id(&attempt->job));
}

static bool begin(struct attempt *attempt, bool read_only, struct err *err)
{
    const struct job *job = &attempt->job;
    const struct destination_driver *driver = destination_of(job->resource);
    if (!model_load(job, &attempt->model, err) ||
        !(attempt->destination =
              driver->open(job->arena, job->resource, job->store, read_only, err)))
        return false;
    attempt->mapping = model_mapping(job, &attempt->model, NULL);
    struct expectation expected = model_expectation(&attempt->model, &attempt->mapping.columns);
    expected.writes = attempt->run.id && !read_only;
    return !driver->begin || driver->begin(attempt->destination, &expected, &attempt->ledger, err);
}

/* The destination has the pending run: the key index switches to it, and it leaves the outbox. */
static bool acknowledge(struct attempt *attempt, struct err *err)
{
    const struct job *job = &attempt->job;
    struct delivery *delivery = &attempt->model.delivery;
    *delivery = (struct delivery){delivery->pending, .reloads = delivery->reloads,
                                  .doubts = delivery->doubts};
    struct receipt *done = &delivery->done;
    share_list shares = done->shares.len
                            ? done->shares
                            : (share_list){&(struct share){done->run_id, done->counts}, 1};
    outcome_list *outcomes = &attempt->deliveries->outcomes;
    const size_t before = outcomes->len;
    done->shares = (share_list){0};
    store_begin(job->store);
    delivery_save(job, delivery);
    keyindex_keep(job->store, job->resource->name, done->serial);
    list_each (share, &shares) {
        struct run head;
        if (!queue_head(job, &head, store_failure(job->store)) ||
            !text_equal(share->run_id, head.id))
            continue; /* it was rejected in the meantime */
        queue_remove(job, &head, STATUS_DELIVERED, &share->counts);
        *list_add(attempt->results, outcomes) =
            (struct outcome){arena_text(attempt->results, str_of(head.id)), STATUS_DELIVERED,
                             clock_now(), head.sequence, share->counts};
    }
    attempt->more = store_commit(job->store, err);
    outcomes->len = attempt->more ? outcomes->len : before;
    attempt->deliveries->delivered += outcomes->len - before;
    return attempt->more;
}

/* Only a snapshot, or a read that began from nothing, can make up for what the table has lost. */
static bool ask_for_reload(struct attempt *attempt, struct err *err)
{
    struct delivery *delivery = &attempt->model.delivery;
    const text_list *altered = &attempt->ledger.altered;
    bool under_way = !delivery->done.run_id || delivery->done.reload < delivery->reloads;
    if (delivery->done.run_id && !delivery->taken_over && !under_way)
        log_warning(
            "%s: table %s is not as the last run left it%s, so the resource is reloaded in full",
            attempt->job.resource->name, attempt->job.resource->output.table,
            altered->len ? arena_printf(attempt->job.arena, " (in %s)",
                                        texts_join(attempt->job.arena, altered, ", "))
                         : "");
    if (delivery->done.run_id && under_way && !attempt->run.id)
        log_warning("%s: table %s needs a reload, but the source has nothing to load",
                    attempt->job.resource->name, attempt->job.resource->output.table);
    if (under_way || attempt->run.complete)
        return true;
    delivery->reloads++;
    attempt->deliveries->reload_due = true;
    store_begin(attempt->job.store);
    delivery_save(&attempt->job, delivery);
    return store_commit(attempt->job.store, err);
}

static uint64_t braked_rows(const struct attempt *attempt, const struct changes *changes)
{
    const struct config_resource *resource = attempt->job.resource;
    uint64_t lost = changes->counts.deleted - changes->replaced;
    if (changes->rekeyed && changes->whole &&
        resource->mode != SYNC_OVERWRITE) /* an id that is used again is now another record's */
        lost += changes->changed;
    if (resource->mode == SYNC_OVERWRITE)
        lost -= changes->added < lost ? changes->added : lost;
    bool many =
        lost > BRAKE_FLOOR && (double)lost * 100 > resource->max_deletes * (double)changes->live;
    if (attempt->run.rescoped) {
        many = true;
        lost = changes->counts.deleted;
    }
    return many && lost > attempt->run.deletes_accepted ? lost : 0;
}

static bool brake(struct attempt *attempt, uint64_t lost, uint64_t live, struct err *err)
{
    const struct job *job = &attempt->job;
    struct run *run = &attempt->run;
    store_begin(job->store);
    if (run->stage != STAGE_BRAKED) {
        struct event event = event_new(job, "deletes.held", run->id);
        json_add_count(event.data, "deletes", lost);
        json_add_count(event.data, "liveRows", live);
        event_put(job, event);
        run->held_at = clock_now();
    }
    run->stage = STAGE_BRAKED;
    run->deletes = lost;
    run->live = live;
    queue_save(job, run);
    return store_commit(job->store, err);
}

/* A rehearsal casts into the columns that the table would have, and stops where a delivery would.
 */
static bool rehearse(struct attempt *attempt, struct changes *changes, struct err *err)
{
    const struct destination_driver *driver = destination_of(attempt->job.resource);
    const struct expectation expected =
        model_expectation(&attempt->model, &changes->mapping.columns);
    forecast_list forecasts = {0};
    if (driver->foresee && !driver->foresee(attempt->destination, &expected, &forecasts, err))
        return false;
    list_each (forecast, &forecasts) {
        if (forecast->obstacle && changes->counts.written) {
            *err = *forecast->obstacle;
            return false;
        }
    }
    for (struct row row; changes_next(changes, &row, err);)
        continue;
    return err_none(err);
}

static bool write_rows(struct attempt *attempt, struct changes *changes, bool reload,
                       struct receipt *receipt, struct err *err)
{
    const struct job *job = &attempt->job;
    const struct receipt *done = &attempt->model.delivery.done;
    const struct run *run = &attempt->run;
    if (reload || run->checkpoint.reload > done->reload)
        receipt->replay_since = changes->live ? attempt->ledger.now : 0;
    receipt->added_at = changes->added || (job->resource->mode == SYNC_APPEND && changes->changed)
                            ? attempt->ledger.now
                            : done->added_at;
    audit_note_unfilled(job, done, &attempt->ledger, receipt);
    struct load load = {.run_id = receipt->run_id,
                        .mapping = &changes->mapping,
                        .columns = &changes->mapping.columns,
                        .unfilled = receipt->unfilled,
                        .inherited = reload || done->mode != job->resource->mode,
                        .replay_since = run->replay ? receipt->replay_since : 0,
                        .next = changes_next,
                        .confirm = changes_confirm,

                        .context = changes,
                        .count = changes->counts.written + changes->counts.deleted,
                        .deletes = changes->counts.deleted,
                        .older = changes->older};
    const struct destination_driver *driver = destination_of(job->resource);
    if (job->rehearsal)
        return rehearse(attempt, changes, err);
    return (driver->commit || changes_resume(changes, err)) &&
           driver->write(attempt->destination, &load, err);
}

static bool forget_pending(struct attempt *attempt, struct err *err)
{
    const struct job *job = &attempt->job;
    struct delivery *delivery = &attempt->model.delivery;
    delivery->pending = (struct receipt){0};
    store_begin(job->store);
    delivery_save(job, delivery);
    keyindex_keep(job->store, job->resource->name, delivery->done.serial);
    return store_commit(job->store, err);
}

static bool load_run(struct attempt *attempt, bool reload, struct err *err)
{
    const struct job *job = &attempt->job;
    struct delivery *delivery = &attempt->model.delivery;
    const struct receipt *done = &delivery->done;
    struct run *run = &attempt->run;
    uint64_t serial =
        (attempt->ledger.serial > done->serial ? attempt->ledger.serial : done->serial) + 1;
    *list_add(job->arena, &attempt->batch) = *run;
    if (!reload && !job->rehearsal && destination_of(job->resource)->commit &&
        !batch_gather(job, &attempt->model, attempt->batch_size, &attempt->batch, err))
        return false;
    const char *last_id = attempt->batch.at[attempt->batch.len - 1].id;
    const struct changes_setup setup = {job,
                                        &attempt->model,
                                        attempt->batch.at,
                                        attempt->batch.len,
                                        attempt->destination,
                                        &attempt->ledger,
                                        serial,
                                        reload};
    struct changes changes;
    bool heir =
        !done->run_id && attempt->ledger.run_id; /* of a state that may have followed renames */
    if (!examine_again(job, run, heir, err) || !forget_pending(attempt, err) ||
        !changes_plan(&setup, &changes, err))
        return false;
    run->rescoped = done->scope && run->checkpoint.scope && run->checkpoint.scope != done->scope;
    run->rekeyed = changes.rekeyed;
    uint64_t lost = braked_rows(attempt, &changes);
    if (lost)
        return brake(attempt, lost, changes.live, err);

    struct receipt receipt = {last_id,
                              serial,
                              run->checkpoint.reload,
                              changes.key_digest,
                              job->resource->mode,
                              done->replay_since,
                              changes.mapping.automatic};
    if (!write_rows(attempt, &changes, reload, &receipt, err))
        return false;
    changes_conclude(&changes);
    receipt.counts = changes.counts;
    receipt.shares = attempt->batch.len > 1 ? changes.shares : (share_list){0};
    receipt.settings = model_read_settings(job, &attempt->model);
    receipt.scope = changes.whole || !done->scope ? run->checkpoint.scope : done->scope;
    receipt.protected_ids = run->records ? changes.protection != NULL : done->protected_ids;
    if (!audit_run(&setup, &changes, &receipt, err))
        return false;
    receipt.rehearsed = job->rehearsal;
    delivery->pending = receipt;
    store_begin(job->store);
    delivery_save(job, delivery);
    guess_save_sample(job, changes.sample);
    struct ledger entry = {job->config->site, state_id(job), last_id, serial,
                           .key = run->records ? changes_key_names(job->arena, &changes) : NULL};
    const struct destination_driver *driver = destination_of(job->resource);
    return store_commit(job->store, err) &&
           (job->rehearsal || !driver->commit ||
            driver->commit(attempt->destination, &entry, err)) &&
           acknowledge(attempt, err);
}

/* With no run to deliver. */
static bool keep_up(struct attempt *attempt, struct err *err)
{
    const struct job *job = &attempt->job;
    const struct load load = {.mapping = &attempt->mapping, .columns = &attempt->mapping.columns};
    return (!attempt->ledger.needs_mending || job->rehearsal ||
            destination_of(job->resource)->mend(attempt->destination, &load, err)) &&
           audit_idle(job, &attempt->model, attempt->destination, err);
}

static bool try_head(struct attempt *attempt, struct err *err)
{
    const struct job *job = &attempt->job;
    struct run *run = &attempt->run;
    if (!queue_head(job, run, err) || (run->id && !gate_meet(job, run, err)))
        return false;
    if (run->stage == STAGE_HELD || (!run->id && attempt->deliveries->delivered))
        return true;
    if (!begin(attempt, job->rehearsal, err))
        return false;
    enum standing standing = standing_of(attempt);
    if (standing == STANDING_CONFIRMED)
        return acknowledge(attempt, err);
    if (standing > STANDING_RELOAD)
        return ledger_refuse(job, standing, &attempt->ledger, err);
    if (standing == STANDING_IN_STEP && !run->id)
        return keep_up(attempt, err);
    return (standing == STANDING_IN_STEP || ask_for_reload(attempt, err)) &&
           (!run->id || load_run(attempt, standing == STANDING_RELOAD, err));
}

/* Returns whether the next run may go. After giving way to a table's readers it tries again, and
 * leaves them the table for most of the time. */
static bool deliver_head(const struct job *job, struct deliveries *deliveries,
                         struct batch_size *size, struct err *err)
{
    const int64_t deadline = clock_steady() + db_lock_patience(job->resource->timeout);
    for (int64_t pause = FIRST_PAUSE;; pause = pause < LONGEST_PAUSE ? 2 * pause : pause) {
        struct arena arena = {0};
        struct attempt attempt = {job_within(job, &arena), job->arena, deliveries,
                                  .batch_size = size};
        bool ok = try_head(&attempt, err);
        bool again = !ok && err->kind == ERR_RETRY && attempt.destination &&
                     attempt.destination->gave_way && clock_steady() + pause < deadline;
        bool split = !ok && err->kind != ERR_RETRY && attempt.batch.len > 1;
        arena_free(&arena);
        if (ok || split)
            batch_note(size, ok);
        if (!again && !split)
            return ok && attempt.more;
        *err = (struct err){0};
        clock_sleep(split ? 0 : pause);
    }
}

struct deliveries deliver(const struct job *job)
{
    struct deliveries deliveries = {0};
    struct err err = {0};
    for (struct batch_size size = {0}; deliver_head(job, &deliveries, &size, &err);)
        continue;
    log_progress_end();

    size_t first = deliveries.outcomes.len;
    (void)queue_outcomes(job, &deliveries.outcomes, err_none(&err) ? &err : &(struct err){0});
    deliveries.failure = failure_of(job->arena, &err);
    if (first < deliveries.outcomes.len)
        deliveries.outcomes.at[first].failure = deliveries.failure;
    else if (deliveries.failure.code)
        *list_add(job->arena, &deliveries.outcomes) = job_failed(job, &err);
    return deliveries;
}

bool deliver_probe(const struct job *job, const char **run_id, enum standing *standing,
                   struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct attempt attempt = {job_within(job, &arena)};
    if (!begin(&attempt, true, err))
        return false;
    *standing = standing_of(&attempt);
    *run_id = arena_text(job->arena, str_of(attempt.ledger.run_id));
    return true;
}
