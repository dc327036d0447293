#include "agent/load/load.h"

#include "agent/load/audit.h"
#include "agent/load/brake.h"
#include "agent/state/event.h"
#include "platform/base/clock.h"
#include "platform/base/log.h"
#include "storage/keyindex.h"

static const char *state_id(const struct job *job)
{
    return store_keyring(job->store)->state_id;
}

bool load_begin(struct attempt *attempt, bool read_only, struct err *err)
{
    const struct job *job = attempt->job;
    const struct destination_driver *driver = destination_of(job->resource);
    if (!model_load(job, &attempt->model, err) ||
        !(attempt->destination =
              driver->open(job->arena, job->resource, job->store, read_only, err)))
        return false;
    attempt->mapping = model_mapping(job, &attempt->model, NULL);
    struct expectation expected = model_expectation(&attempt->model, &attempt->mapping.columns);
    expected.writes = attempt->runs.len && !read_only;
    if (!driver->begin)
        return true;
    bool ok = driver->begin(attempt->destination, &expected, &attempt->ledger, err);
    attempt->standing = ledger_standing(&attempt->model.delivery, &attempt->ledger,
                                        job->config->site, state_id(job));
    return ok;
}

/* The destination has the pending runs, so the key index moves on and they leave the outbox. */
bool load_acknowledge(struct attempt *attempt, struct err *err)
{
    const struct job *job = attempt->job;
    struct delivery *delivery = &attempt->model.delivery;
    if (delivery->pending.rereads > delivery->done.rereads)
        warning_set(job->arena, &delivery->warnings, WARNING_ROWS_DIFFER, 0, NULL);
    delivery->done = delivery->pending;
    delivery->pending = (struct receipt){0};
    delivery->taken_over = NULL;
    struct receipt *done = &delivery->done;
    share_list shares = done->shares.len
                            ? done->shares
                            : (share_list){&(struct share){done->run_id, done->counts}, 1};
    outcome_list delivered = {0};
    done->shares = (share_list){0};
    delivery->after_due |=
        job->resource->output.after && done->counts.written + done->counts.deleted;
    store_begin(job->store);
    delivery_save(job, delivery);
    keyindex_keep(job->store, job->resource->name, done->serial);
    list_each (share, &shares) {
        struct run head;
        if (!queue_head(job, &head, store_failure(job->store)) ||
            !text_equal(share->run_id, head.id))
            continue; /* it was rejected in the meantime */
        queue_remove(job, &head, STATUS_DELIVERED, &share->counts);
        *list_add(job->arena, &delivered) = (struct outcome){.run_id = head.id,
                                                             .status = STATUS_DELIVERED,
                                                             .time = clock_now(),
                                                             .sequence = head.sequence,
                                                             .counts = share->counts,
                                                             .files = head.files};
        if (job->config->tells_deliveries) {
            const struct event event = event_new(job, "run.delivered", head.id);
            json_pack(event.data, counts_layout, &share->counts);
            event_put(job, event);
        }
    }
    if ((attempt->acknowledged = store_commit(job->store, err)))
        attempt->delivered = delivered;
    return attempt->acknowledged;
}

/* Only a snapshot, or a read that began from nothing, can make up for what the table has lost. */
bool load_ask_for_reload(struct attempt *attempt, struct err *err)
{
    const struct job *job = attempt->job;
    struct delivery *delivery = &attempt->model.delivery;
    const text_list *altered = &attempt->ledger.altered;
    bool under_way = !delivery->done.run_id || delivery->done.reload < delivery->reloads;
    if (delivery->done.run_id && !delivery->taken_over && !under_way)
        log_warning(
            "%s: table %s is not as the last run left it%s, so the resource is reloaded in full",
            job->resource->name, job->resource->output.table,
            altered->len
                ? arena_printf(job->arena, " (in %s)", texts_join(job->arena, altered, ", "))
                : "");
    if (delivery->done.run_id && under_way && !attempt->runs.len)
        log_warning("%s: table %s needs a reload, but the source has nothing to load",
                    job->resource->name, job->resource->output.table);
    if (under_way || (attempt->runs.len && attempt->runs.at->complete))
        return true;
    delivery->reloads++;
    attempt->reload_due = true;
    return delivery_commit(job, delivery, err);
}

/* A rehearsal casts into the columns that the table would have, and fails as a delivery would. */
static bool rehearse(struct attempt *attempt, struct changes *changes, struct err *err)
{
    const struct destination_driver *driver = destination_of(attempt->job->resource);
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
    const struct job *job = attempt->job;
    const struct receipt *done = &attempt->model.delivery.done;
    const struct run *run = attempt->runs.at;
    if (reload || run->checkpoint.reload > done->reload)
        receipt->replay_since = changes->live ? attempt->ledger.now : 0;
    receipt->added_at = changes->added || (job->resource->mode == SYNC_APPEND && changes->changed)
                            ? attempt->ledger.now
                            : done->added_at;
    audit_note_unfilled(job, done, &attempt->ledger, receipt);
    const bool remapped = done->run_id && done->settings != receipt->settings;
    receipt->remapped_at = remapped ? attempt->ledger.now : done->remapped_at;
    receipt->restated = remapped ? 0 : done->restated;
    if (job->resource->mode == SYNC_APPEND && receipt->remapped_at)
        receipt->restated +=
            changes->counts.written - changes->added - changes->changed - changes->older;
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
    const struct job *job = attempt->job;
    struct delivery *delivery = &attempt->model.delivery;
    delivery->pending = (struct receipt){0};
    store_begin(job->store);
    delivery_save(job, delivery);
    keyindex_keep(job->store, job->resource->name, delivery->done.serial);
    return store_commit(job->store, err);
}

static struct changes_setup setup_for(struct attempt *attempt)
{
    uint64_t theirs = attempt->ledger.serial, ours = attempt->model.delivery.done.serial;
    return (struct changes_setup){.job = attempt->job,
                                  .model = &attempt->model,
                                  .run = attempt->runs.at,
                                  .run_count = attempt->runs.len,
                                  .destination = attempt->destination,
                                  .ledger = &attempt->ledger,
                                  .generation = (theirs > ours ? theirs : ours) + 1,
                                  .reload = attempt->standing == STANDING_RELOAD};
}

bool load_foresee(struct attempt *attempt, struct row_forecast *rows, struct err *err)
{
    const struct job *job = attempt->job;
    const struct changes_setup setup = setup_for(attempt);
    struct changes changes;
    if (ledger_is_anothers(attempt->standing))
        return ledger_refuse(job, attempt->standing, &attempt->ledger, err);
    if (!forget_pending(attempt, err) || !changes_plan(&setup, &changes, err))
        return false;
    *rows = (struct row_forecast){
        .counts = changes.counts,
        .added = changes.added,
        .clashes = changes.clashes,
        .brake = brake_judge(job, &attempt->model.delivery.done, &changes, setup.run),
        .changed = changes.changed,
        .keyless = changes.keyless,
        .other_key = changes.live && (changes.rekeyed || setup.run->gate.renamed_key)};
    return true;
}

bool load_runs(struct attempt *attempt, struct err *err)
{
    const struct job *job = attempt->job;
    struct delivery *delivery = &attempt->model.delivery;
    const struct receipt *done = &delivery->done;
    struct run *run = attempt->runs.at;
    const struct changes_setup setup = setup_for(attempt);
    struct changes changes;
    if (!forget_pending(attempt, err) || !changes_plan(&setup, &changes, err) ||
        !brake_apply(job, done, &changes, run, err))
        return false;
    if (run->stage == STAGE_BRAKED)
        return true;

    struct receipt receipt = {
        .run_id = run[attempt->runs.len - 1].id,
        .serial = setup.generation,
        .reload = run->checkpoint.reload,
        .rereads = delivery->rereads,
        .key_digest = changes.key_digest,
        .mode = job->resource->mode,
        .live = changes.live + changes.added - changes.counts.deleted,
        .replay_since = done->replay_since,
        .automatic = changes.mapping.automatic,
        .shares = attempt->runs.len > 1 ? changes.shares : (share_list){0},
        .settings = model_read_settings(job, &attempt->model),
        .scope = changes.whole || !done->scope ? run->checkpoint.scope : done->scope,
        .protected_ids = run->records ? changes.protection != NULL : done->protected_ids,
        .rehearsed = job->rehearsal,
    };
    if (!write_rows(attempt, &changes, setup.reload, &receipt, err))
        return false;
    changes_conclude(&changes);
    receipt.counts = changes.counts;
    if (!audit_run(&setup, &changes, &receipt, err))
        return false;
    delivery->pending = receipt;
    if (run->full)
        delivery->doubts_settled = delivery->doubts;
    store_begin(job->store);
    delivery_save(job, delivery);
    model_save_sample(job, changes.sample);
    struct ledger entry = {.site = job->config->site,
                           .state_id = state_id(job),
                           .run_id = receipt.run_id,
                           .serial = setup.generation,
                           .key = run->records ? changes_key_names(job->arena, &changes) : NULL};
    const struct destination_driver *driver = destination_of(job->resource);
    return store_commit(job->store, err) &&
           (job->rehearsal || !driver->commit ||
            driver->commit(attempt->destination, &entry, err)) &&
           load_acknowledge(attempt, err);
}

bool load_nothing(struct attempt *attempt, struct err *err)
{
    const struct job *job = attempt->job;
    const struct load load = {.mapping = &attempt->mapping, .columns = &attempt->mapping.columns};
    return (!attempt->ledger.needs_mending || job->rehearsal ||
            destination_of(job->resource)->mend(attempt->destination, &load, err)) &&
           audit_idle(job, &attempt->model, attempt->destination, err);
}
