#include "agent/state/checkpoint.h"

#define AT(member) offsetof(struct checkpoint, member)

const struct json_layout checkpoint_layout[] = {
    {"stamp", JSON_TEXT, AT(stamp)},
    {"digest", JSON_HASH, AT(digest)},
    {"settings", JSON_HASH, AT(settings)},
    {"reload", JSON_COUNT, AT(reload)},
    {"rereads", JSON_COUNT, AT(rereads)},
    {"secrets", JSON_HASH, AT(secrets)},
    {"full", JSON_HASH, AT(full)},
    {"rank", JSON_COUNT, AT(file_order)},
    {"sequence", JSON_COUNT, AT(sequence)},
    {"skipped", JSON_FLAG, AT(skipped)},
    {"warnings", JSON_LIST, AT(warnings), warning_layout, sizeof(struct warning)},
    {"scope", JSON_HASH, AT(scope)},
    {"zone", JSON_HASH, AT(zone)},
    {"position", JSON_TEXT, AT(position)},
    {"resumed", JSON_FLAG, AT(resumed)},
    {"completeAt", JSON_COUNT, AT(complete_at)},
    {0},
};

uint64_t checkpoint_key_of(const struct job *job, const char *name)
{
    return keyring_digest(store_keyring(job->store), str_of(name));
}

bool checkpoint_load(const struct job *job, uint64_t key, struct checkpoint *checkpoint,
                     struct err *err)
{
    return document_get(job->arena, job->store, key_and(job_key(job, TABLE_CHECKPOINT), key),
                        checkpoint_layout, checkpoint, err);
}

void checkpoint_save(const struct job *job, uint64_t key, const struct checkpoint *checkpoint)
{
    document_put(job->store, key_and(job_key(job, TABLE_CHECKPOINT), key), checkpoint_layout,
                 checkpoint);
}
