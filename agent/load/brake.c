#include "agent/load/brake.h"

#include "agent/state/event.h"
#include "platform/base/clock.h"

/* Losing this many rows or fewer is never suspicious, however small the table. */
enum { BRAKE_FLOOR = 10 };

static uint64_t lost_rows(const struct config_resource *resource, const struct changes *changes)
{
    uint64_t lost = changes->counts.deleted - changes->replaced;
    if (resource->mode == SYNC_OVERWRITE)
        return changes->added < lost ? lost - changes->added : 0;
    /* Under a new key with other values, an id that is used again is now another record's. */
    return lost + (lost && changes->rekeyed && changes->whole ? changes->changed : 0);
}

struct run_at_brake brake_judge(const struct job *job, const struct receipt *done,
                                const struct changes *changes, const struct run *run)
{
    const struct config_resource *resource = job->resource;
    bool rescoped = done->scope && run->checkpoint.scope && run->checkpoint.scope != done->scope;
    uint64_t lost = rescoped ? changes->counts.deleted : lost_rows(resource, changes);
    bool many =
        lost > BRAKE_FLOOR && (double)lost * 100 > resource->max_deletes * (double)changes->live;

    /* An overwrite is judged by how far the table shrinks, but more rows than that may go. */
    uint64_t deletes = resource->mode == SYNC_OVERWRITE ? changes->counts.deleted : lost;
    return (struct run_at_brake){.deletes = many || rescoped ? deletes : 0,
                                 .live = changes->live,
                                 .deletes_accepted = run->brake.deletes_accepted,
                                 .rekeyed = changes->rekeyed,
                                 .rescoped = rescoped};
}

bool brake_apply(const struct job *job, const struct receipt *done, const struct changes *changes,
                 struct run *run, struct err *err)
{
    const struct run_at_brake brake = brake_judge(job, done, changes, run);
    bool news = run->stage != STAGE_BRAKED;
    run->stage = brake.deletes > brake.deletes_accepted ? STAGE_BRAKED : STAGE_PASSED;
    if (run->stage != STAGE_BRAKED)
        return true;
    store_begin(job->store);
    if (news) {
        struct event event = event_new(job, "deletes.held", run->id);
        json_add_count(event.data, "deletes", brake.deletes);
        json_add_count(event.data, "liveRows", changes->live);
        event_put(job, event);
        run->held_at = clock_now();
    }
    run->brake = brake;
    queue_save(job, run);
    return store_commit(job->store, err);
}
