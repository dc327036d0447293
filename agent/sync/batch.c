#include "agent/sync/batch.h"

#include "agent/gate/gate.h"
#include "agent/state/profiles.h"

enum { MOST_RUNS = 256, MOST_RECORDS = 20000 };

static bool is_plain(const struct job *job, const struct model *model, const struct run *run)
{
    const struct receipt *done = &model->delivery.done;
    return run_is_part(run) && run->records && run->records <= MOST_RECORDS &&
           !run->before.digest && !run->full && !run->checkpoint.warnings.len &&
           !(run->replay && done->replay_since) && run->checkpoint.reload == done->reload &&
           run->checkpoint.settings == done->settings &&
           done->settings == model_read_settings(job, model) && !done->respelled;
}

/* The mapping is bound to the first run's names. */
static bool digest_names(const struct job *given, const struct run *run, uint64_t *digest,
                         struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct job job = job_within(given, &arena);
    struct shape shape;
    if (!queue_shape(&job, run->sequence, &shape, err))
        return false;
    *digest = shape.listed;
    list_each (field, &shape.fields)
        *digest += hash_bytes(str_of(field->name), 0);
    return true;
}

bool batch_gather(const struct job *job, const struct model *model, const struct batch_size *size,
                  run_list *runs, struct err *err)
{
    uint64_t records = runs->at->records, names, others;
    if (size->most < 2 || !runs->at->gate.quiet || !is_plain(job, model, runs->at))
        return true;
    struct job learning = *job;
    uint64_t learnt = 0; /* the last run that the profile has taken in */
    if (!digest_names(job, runs->at, &names, err) ||
        !(learning.profile = profiles_load(job, err)) || !store_group_begin(job->store, err))
        return false;
    for (struct run next;
         runs->len < size->most && queue_next(job, &runs->at[runs->len - 1], &next, err);) {
        records += next.records;
        bool waiting = next.stage == STAGE_WAITING;
        if (records > MOST_RECORDS || !is_plain(job, model, &next) ||
            !digest_names(job, &next, &others, err) || others != names ||
            !gate_pass_if_quiet(&learning, &next, err) || !next.gate.quiet)
            break;
        learnt = waiting ? next.sequence : learnt;
        *list_add(job->arena, runs) = next;
    }
    *err = (struct err){0}; /* a run that is in trouble says so when it is the head */
    store_begin(job->store);
    if (learnt && profile_fields(job->arena, learning.profile).len)
        profiles_save(job, learning.profile, learnt, runs->at->sequence);
    bool saved = store_commit(job->store, err);
    return store_group_commit(job->store, saved ? err : &(struct err){0}) && saved;
}

void batch_note(struct batch_size *size, bool delivered)
{
    if (!delivered) {
        size->most = 1;
        size->wait = size->last_wait = 2 * size->last_wait + 1;
    } else if (size->wait) {
        size->wait--;
    } else if (size->most < MOST_RUNS) {
        size->most = size->most ? 2 * size->most : 2;
    }
}
