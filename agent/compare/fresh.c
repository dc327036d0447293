#include "agent/compare/fresh.h"

#include <stdlib.h>

#include "agent/extract/extract.h"
#include "agent/gate/gate.h"
#include "agent/load/changes.h"

struct fresh {
    struct job job;
    struct model model;
    struct verdicts *verdicts;
    struct tally *tally;
    run_list runs;
    bool blocked; /* the gate has not passed them, so only what was delivered before may be sent */

    struct changes_setup setup;
    const column_list *columns;
    size_t next;
    struct arena planning; /* of one run */
    struct job planner;
    struct changes changes;
};

static void close_fresh(void *fresh)
{
    arena_free(&((struct fresh *)fresh)->planning);
}

/* Makes the copy's queue empty, and its checkpoints out of date. */
static bool start_over(struct fresh *fresh, struct err *err)
{
    const struct job *job = &fresh->job;
    run_list queued = {0};
    if (!queue_list(job, &queued, err) || !model_load(job, &fresh->model, err))
        return false;
    fresh->model.delivery.done.rereads = ++fresh->model.delivery.rereads;
    store_begin(job->store);
    list_each (run, &queued)
        queue_remove(job, run, STATUS_REJECTED, &(struct counts){0});
    delivery_save(job, &fresh->model.delivery);
    return store_commit(job->store, err);
}

static bool read_all(struct fresh *fresh, struct err *err)
{
    const struct extraction extraction = extract(&fresh->job, 0);
    if (!extraction.failures.len)
        return queue_list(&fresh->job, &fresh->runs, err);
    const struct failure *failure = &extraction.failures.at->failure;
    err_set(err, ERR_OPERATOR, failure->code, "%s", failure->message);
    return err_hint(err, "%s", failure->hint);
}

/* A field that `drop` or `hash` protects may have another name by now. */
static bool meet_gate(struct fresh *fresh, struct err *err)
{
    list_each (run, &fresh->runs) {
        SCOPED(arena_free) struct arena arena = {0};
        const struct job job = job_within(&fresh->job, &arena);
        struct run met = *run;
        if (fresh->blocked)
            break;
        if (!gate_meet(&job, &met, err))
            return false;
        if (!(fresh->blocked = run_is_held(&met)) && !examine_again(&job, &met, false, err))
            return false;
    }
    return model_load(&fresh->job, &fresh->model, err);
}

/* The key index then leaves each id to the first run that has it. */
static int newest_first(const void *a, const void *b)
{
    const uint64_t x = ((const struct run *)a)->checkpoint.file_order,
                   y = ((const struct run *)b)->checkpoint.file_order;
    return (x < y) - (x > y);
}

struct fresh *fresh_read(const struct job *job, struct job *copy, struct verdicts *verdicts,
                         struct tally *tally, struct err *err)
{
    struct fresh *fresh = arena_alloc(job->arena, sizeof *fresh);
    *fresh = (struct fresh){
        .job = *job, .verdicts = verdicts, .tally = tally, .blocked = tally->queued.len};
    fresh->job.rehearsal = true;
    if (!(fresh->job.store = store_open_copy(job->arena, job->store, job->resource->name, err)) ||
        !start_over(fresh, err) || !read_all(fresh, err) || !meet_gate(fresh, err))
        return NULL;
    if (fresh->runs.len)
        qsort(fresh->runs.at, fresh->runs.len, sizeof *fresh->runs.at, newest_first);
    *copy = fresh->job;
    return arena_own(job->arena, fresh, close_fresh);
}

/* Plans the next run as if the one before had been delivered. */
static bool plan(struct fresh *fresh, struct err *err)
{
    struct receipt *done = &fresh->model.delivery.done;
    struct run *run = &fresh->runs.at[fresh->next++];
    arena_free(&fresh->planning);
    fresh->planner = job_within(&fresh->job, &fresh->planning);
    run->full = true;
    run->replay = false;
    fresh->setup.run = run;
    fresh->setup.generation = done->serial + 1;
    if (!changes_plan(&fresh->setup, &fresh->changes, err))
        return false;
    done->serial++;
    done->key_digest = fresh->changes.key_digest;
    fresh->tally->rejected += fresh->changes.counts.rejected;
    fresh->tally->partial |= config_deletes(fresh->job.resource) && !fresh->changes.whole;
    const column_list *columns = &fresh->changes.mapping.columns;
    for (size_t i = 0; i < columns->len && i < fresh->columns->len; i++)
        columns->at[i].type = fresh->columns->at[i].type;
    store_begin(fresh->job.store);
    keyindex_keep(fresh->job.store, fresh->job.resource->name, done->serial);
    return store_commit(fresh->job.store, err);
}

static bool next_row(void *context, struct row *row, struct err *err)
{
    struct fresh *fresh = context;
    const struct receipt *done = &fresh->model.delivery.done;
    for (;;) {
        while (!fresh->next || !changes_next(&fresh->changes, row, err))
            if (!err_none(err) || fresh->next == fresh->runs.len || !plan(fresh, err))
                return false;
        const bool delivered = row->action == ROW_SAME;
        const bool sent = row->action != ROW_GONE &&
                          (!fresh->blocked ||
                           (delivered && done->settings == fresh->setup.run->checkpoint.settings));
        if (!(delivered && sent) &&
            !verdicts_add_change(fresh->verdicts, row->id, row->action, sent, err))
            return false;
        fresh->tally->same += sent;
        if (sent)
            return true;
    }
}

struct load fresh_load(struct fresh *fresh, struct destination *destination,
                       const struct ledger *ledger, column_list *columns)
{
    struct load load = {.columns = columns, .next = next_row, .context = fresh};
    fresh->columns = columns;
    fresh->setup = (struct changes_setup){.job = &fresh->planner,
                                          .model = &fresh->model,
                                          .run_count = 1,
                                          .destination = destination,
                                          .ledger = ledger};
    list_each (run, &fresh->runs)
        load.count += run->records;
    return load;
}
