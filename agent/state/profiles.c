#include "agent/state/profiles.h"

#include "agent/state/checkpoint.h"

struct profile *profiles_load(const struct job *job, struct err *err)
{
    SCOPED(buf_free) struct buf stored = {0};
    (void)store_previous(job->store, job_key(job, TABLE_PROFILE), &(struct key){0}, &stored, err);
    return err_none(err)
               ? profile_open(job->arena,
                              (struct str){arena_text(job->arena, buf_str(&stored)), stored.len})
               : NULL;
}

static void put(const struct job *job, struct key key, const struct profile *profile)
{
    SCOPED(buf_free) struct buf stored = {0};
    profile_write(profile, &stored);
    store_put(job->store, key, buf_str(&stored));
}

void profiles_save(const struct job *job, const struct profile *profile, uint64_t sequence,
                   uint64_t head)
{
    struct key prefix = job_key(job, TABLE_PROFILE);
    bool has_fallback = false;
    for (struct key at = {0};
         store_previous(job->store, prefix, &at, NULL, store_failure(job->store));) {
        bool delivered = key_last_number(&at) < head;
        if (has_fallback || !delivered)
            store_delete(job->store, at);
        has_fallback |= delivered;
    }
    put(job, key_and(prefix, sequence), profile);
}

void profiles_replace(const struct job *job, const struct profile *profile)
{
    struct key at = {0};
    if (store_previous(job->store, job_key(job, TABLE_PROFILE), &at, NULL,
                       store_failure(job->store)))
        put(job, at, profile);
}

void profiles_undo(const struct job *job, uint64_t sequence)
{
    for (struct key at = {0}; store_previous(job->store, job_key(job, TABLE_PROFILE), &at, NULL,
                                             store_failure(job->store)) &&
                              key_last_number(&at) >= sequence;)
        store_delete(job->store, at);
}

static struct key sample_key(const struct job *job, uint64_t sequence, const text_list *key)
{
    const char *names = texts_join(job->arena, key, "\n");
    return key_and(key_and(job_key(job, TABLE_RUN_SAMPLE), sequence),
                   checkpoint_key_of(job, names));
}

void profiles_save_sample(const struct job *job, uint64_t sequence, const text_list *key,
                          const struct value_sample *sample)
{
    SCOPED(buf_free) struct buf stored = {0};
    value_sample_write(sample, &stored);
    store_put(job->store, sample_key(job, sequence, key), buf_str(&stored));
}

bool profiles_load_sample(const struct job *job, uint64_t sequence, const text_list *key,
                          struct value_sample *sample, bool *found, struct err *err)
{
    SCOPED(buf_free) struct buf stored = {0};
    bool ok = store_get(job->store, sample_key(job, sequence, key), &stored, err);
    *found = stored.len;
    for (struct str rest = buf_str(&stored); rest.len;)
        value_sample_offer(sample, str_take_sized(&rest));
    return ok;
}
