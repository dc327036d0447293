#include "agent/state/queue.h"

#include <inttypes.h>

#include "agent/state/history.h"
#include "platform/base/clock.h"
#include "platform/base/text.h"
#include "storage/outbox.h"

static const struct json_layout pairing_layout[] = {
    {"from", JSON_TEXT, offsetof(struct pairing, from)},
    {"to", JSON_TEXT, offsetof(struct pairing, to)},
    {"similarity", JSON_REAL, offsetof(struct pairing, similarity)},
    {"proven", JSON_FLAG, offsetof(struct pairing, proven)},
    {"evidence", JSON_TEXT, offsetof(struct pairing, evidence)},
    {0},
};

#define AT(member) offsetof(struct run, member)

static const struct json_layout run_layout[] = {
    {"id", JSON_TEXT, AT(id)},
    {"sequence", JSON_COUNT, AT(sequence)},
    {"readAt", JSON_COUNT, AT(read_at)},
    {"heldAt", JSON_COUNT, AT(held_at)},
    {"records", JSON_COUNT, AT(records)},
    {"unparsed", JSON_COUNT, AT(unparsed)},
    {"gone", JSON_COUNT, AT(gone)},
    {"logged", JSON_FLAG, AT(logged)},
    {"bytes", JSON_COUNT, AT(bytes)},
    {"stage", JSON_SMALL, AT(stage)},
    {"markKey", JSON_HASH, AT(checkpoint_key)},
    {"mark", JSON_STRUCT, AT(checkpoint), checkpoint_layout},
    {"before", JSON_STRUCT, AT(before), checkpoint_layout},
    {"totals", JSON_TEXT, AT(totals)},
    {"layouts", JSON_LIST, AT(layouts), layout_layout, sizeof(struct layout)},
    {"complete", JSON_FLAG, AT(complete)},
    {"full", JSON_FLAG, AT(full)},
    {"guarded", JSON_FLAG, AT(guarded)},
    {"seen", JSON_FLAG, AT(seen)},
    {"part", JSON_TEXT, AT(part)},
    {"files", JSON_LIST, AT(files), file_layout, sizeof(struct read_file)},
    {"folder", JSON_TEXT, AT(folder)},
    {"version", JSON_COUNT, AT(gate.version)},
    {"replay", JSON_FLAG, AT(replay)},
    {"quiet", JSON_FLAG, AT(gate.quiet)},
    {"findings", JSON_COUNT, AT(gate.findings)},
    {"reason", JSON_TEXT, AT(gate.reason)},
    {"renamedKey", JSON_FLAG, AT(gate.renamed_key)},
    {"guessed", JSON_FLAG, AT(gate.guessed)},
    {"respelled", JSON_FLAG, AT(gate.respelled)},
    {"movedBaseline", JSON_FLAG, AT(gate.moved_baseline)},
    {"guesses", JSON_LIST, AT(gate.guesses), pairing_layout, sizeof(struct pairing)},
    {"deletes", JSON_COUNT, AT(brake.deletes)},
    {"live", JSON_COUNT, AT(brake.live)},
    {"deletesAccepted", JSON_COUNT, AT(brake.deletes_accepted)},
    {"rekeyed", JSON_FLAG, AT(brake.rekeyed)},
    {"rescoped", JSON_FLAG, AT(brake.rescoped)},
    {"plan", JSON_HASH, AT(sent.plan)},
    {"confirmed", JSON_COUNT, AT(sent.confirmed)},
    {0},
};

static const struct json_layout sequence_layout[] = {
    {"lastSequence", JSON_COUNT, AT(sequence)}, {"lastRun", JSON_TEXT, AT(id)}, {0}};

bool queue_head(const struct job *job, struct run *head, struct err *err)
{
    *head = (struct run){0};
    return document_next(job->arena, job->store, job_key(job, TABLE_QUEUE), &(struct key){0},
                         run_layout, head, err) ||
           err_none(err);
}

bool queue_next(const struct job *job, const struct run *run, struct run *next, struct err *err)
{
    struct key prefix = job_key(job, TABLE_QUEUE), at = key_and(prefix, run->sequence);
    return document_next(job->arena, job->store, prefix, &at, run_layout, next, err);
}

bool queue_list(const struct job *job, run_list *runs, struct err *err)
{
    struct run run;
    for (struct key at = {0}; document_next(job->arena, job->store, job_key(job, TABLE_QUEUE), &at,
                                            run_layout, &run, err);)
        *list_add(job->arena, runs) = run;
    return err_none(err);
}

bool queue_backlog(const struct job *job, struct backlog *backlog, struct err *err)
{
    *backlog = (struct backlog){0};
    for (struct key at = {0};; backlog->runs++) {
        SCOPED(arena_free) struct arena briefly = {0};
        struct run run;
        if (!document_next(backlog->runs ? &briefly : job->arena, job->store,
                           job_key(job, TABLE_QUEUE), &at, run_layout, &run, err))
            return err_none(err);
        if (!backlog->runs)
            backlog->head = run;
        backlog->records += run.records + run.gone;
        backlog->bytes += run.bytes;
    }
}

bool queue_outcomes(const struct job *job, outcome_list *outcomes, struct err *err)
{
    for (struct key at = {0};;) {
        SCOPED(arena_free) struct arena briefly = {0};
        struct run run;
        if (!document_next(&briefly, job->store, job_key(job, TABLE_QUEUE), &at, run_layout, &run,
                           err))
            return err_none(err);
        const struct outcome outcome = run_outcome(&run);
        *list_add(job->arena, outcomes) = outcome_copy(job->arena, &outcome);
    }
}

bool queue_shape(const struct job *job, uint64_t sequence, struct shape *shape, struct err *err)
{
    bool ok = document_get(job->arena, job->store, key_and(job_key(job, TABLE_SHAPE), sequence),
                           shape_layout, shape, err);
    shape_index(job->arena, shape);
    return ok;
}

bool queue_last_shape(const struct job *job, struct shape *shape, struct err *err)
{
    struct key at = {0};
    bool any = store_previous(job->store, job_key(job, TABLE_SHAPE), &at, NULL, err);
    return err_none(err) && queue_shape(job, any ? key_last_number(&at) : 0, shape, err);
}

bool queue_number(const struct job *job, struct run *run, struct err *err)
{
    struct run last;
    if (!document_get(job->arena, job->store, job_key(job, TABLE_READING), sequence_layout, &last,
                      err))
        return false;
    run->sequence = last.sequence + 1;
    run->id = job_new_run_id(job, last.id);
    return true;
}

void queue_save(const struct job *job, const struct run *run)
{
    document_put(job->store, key_and(job_key(job, TABLE_QUEUE), run->sequence), run_layout, run);
}

void queue_save_shape(const struct job *job, const struct run *run, const struct shape *shape)
{
    document_put(job->store, key_and(job_key(job, TABLE_SHAPE), run->sequence), shape_layout,
                 shape);
}

void queue_add(const struct job *job, const struct run *run, const struct shape *shape)
{
    queue_save(job, run);
    checkpoint_save(job, run->checkpoint_key, &run->checkpoint);
    queue_save_shape(job, run, shape);
    document_put(job->store, job_key(job, TABLE_READING), sequence_layout, run);
}

void queue_reserve(const struct job *job, const struct run *run)
{
    checkpoint_save(job, run->checkpoint_key, &run->before);
    document_put(job->store, job_key(job, TABLE_READING), sequence_layout, run);
}

void queue_remove(const struct job *job, const struct run *run, enum status status,
                  const struct counts *counts)
{
    outbox_remove(job->store, job->resource->name, run->sequence);
    store_delete(job->store, key_and(job_key(job, TABLE_SHAPE), run->sequence));
    store_delete(job->store, key_and(job_key(job, TABLE_RUN_SAMPLE), run->sequence));
    store_delete(job->store, key_and(job_key(job, TABLE_QUEUE), run->sequence));
    history_add(job, &(struct outcome){.run_id = run->id,
                                       .status = status,
                                       .time = clock_now(),
                                       .sequence = run->sequence,
                                       .counts = *counts,
                                       .files = run->files});
}

void queue_abandon(const struct job *job, uint64_t sequence)
{
    outbox_remove(job->store, job->resource->name, sequence);
    store_delete(job->store, key_and(job_key(job, TABLE_REJECTS), sequence));
}

struct outcome run_outcome(const struct run *run)
{
    return (struct outcome){
        .run_id = run->id,
        .status = run_is_held(run) ? STATUS_HELD : STATUS_QUEUED,
        .time = run->read_at,
        .sequence = run->sequence,
        .files = run->files,
        .counts = {.read = run->records + run->unparsed + (run->logged ? run->gone : 0),
                   .rejected = run->unparsed}};
}

const char *run_reason(struct arena *arena, const struct run *run)
{
    if (run->stage == STAGE_BRAKED)
        return arena_printf(arena, "%s of %s would be deleted",
                            text_count(arena, run->brake.deletes),
                            text_plural(arena, run->brake.live, "row"));
    return run->gate.reason ? run->gate.reason : "its fields or values have changed";
}

const char *run_stamp(struct arena *arena, const struct run *run)
{
    return run_is_held(run)
               ? arena_printf(arena, "%s %d %" PRIu64, run->id, run->stage, run->brake.deletes)
               : "";
}

const cJSON *queue_load_change(const struct job *job, const struct run *head, struct err *err)
{
    SCOPED(buf_free) struct buf text = {0};
    const cJSON *kept =
        run_is_held(head) && store_get(job->store, job_key(job, TABLE_CHANGE), &text, err)
            ? json_parse(job->arena, buf_str(&text))
            : NULL;
    return text_equal(json_text(kept, "stamp"), run_stamp(job->arena, head)) ? kept : NULL;
}

void queue_save_change(const struct job *job, const struct run *head, cJSON *document)
{
    json_add_text(document, "stamp", run_stamp(job->arena, head));
    store_put(job->store, job_key(job, TABLE_CHANGE), str_of(json_line(job->arena, document)));
}
