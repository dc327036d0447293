#include "agent/state/delivery.h"

#define AT(member) offsetof(struct receipt, member)

static const struct json_layout share_layout[] = {
    {"runId", JSON_TEXT, offsetof(struct share, run_id)},
    {"counts", JSON_STRUCT, offsetof(struct share, counts), counts_layout},
    {0},
};

static const struct json_layout receipt_layout[] = {
    {"runId", JSON_TEXT, AT(run_id)},
    {"serial", JSON_COUNT, AT(serial)},
    {"reload", JSON_COUNT, AT(reload)},
    {"rereads", JSON_COUNT, AT(rereads)},
    {"keyDigest", JSON_HASH, AT(key_digest)},
    {"mode", JSON_SMALL, AT(mode)},
    {"replaySince", JSON_COUNT, AT(replay_since)},
    {"automatic", JSON_LIST, AT(automatic), saved_column_layout, sizeof(struct saved_column)},
    {"counted", JSON_FLAG, AT(counted)},
    {"protectedIds", JSON_FLAG, AT(protected_ids)},
    {"addedAt", JSON_COUNT, AT(added_at)},
    {"unfilled", JSON_TEXTS, AT(unfilled)},
    {"unfilledAt", JSON_COUNT, AT(unfilled_at)},
    {"rekeyedAt", JSON_COUNT, AT(rekeyed_at)},
    {"remappedAt", JSON_COUNT, AT(remapped_at)},
    {"restated", JSON_COUNT, AT(restated)},
    {"respelled", JSON_COUNT, AT(respelled)},
    {"zone", JSON_HASH, AT(zone)},
    {"live", JSON_COUNT, AT(live)},
    {"shares", JSON_LIST, AT(shares), share_layout, sizeof(struct share)},
    {"settings", JSON_HASH, AT(settings)},
    {"scope", JSON_HASH, AT(scope)},
    {"warnings", JSON_LIST, AT(warnings), warning_layout, sizeof(struct warning)},
    {"rehearsed", JSON_FLAG, AT(rehearsed)},
    {"counts", JSON_STRUCT, AT(counts), counts_layout},
    {0},
};

static const struct json_layout meaning_layout[] = {
    {"column", JSON_TEXT, offsetof(struct meaning, column)},
    {"field", JSON_TEXT, offsetof(struct meaning, field)},
    {"since", JSON_COUNT, offsetof(struct meaning, since)},
    {"unit", JSON_HASH, offsetof(struct meaning, unit)},
    {"format", JSON_HASH, offsetof(struct meaning, format)},
    {"automatic", JSON_FLAG, offsetof(struct meaning, automatic)},
    {0},
};

static const struct json_layout mapped_layout[] = {
    {"settings", JSON_HASH, offsetof(struct mapped, settings)},
    {"meanings", JSON_LIST, offsetof(struct mapped, meanings), meaning_layout,
     sizeof(struct meaning)},
    {"changed", JSON_TEXTS, offsetof(struct mapped, changed)},
    {"moved", JSON_TEXTS, offsetof(struct mapped, moved)},
    {"before", JSON_COUNT, offsetof(struct mapped, before)},
    {0},
};

static const struct json_layout lost_layout[] = {{"key", JSON_HASH, 0}, {0}};

static const struct json_layout delivery_layout[] = {
    {"done", JSON_STRUCT, offsetof(struct delivery, done), receipt_layout},
    {"pending", JSON_STRUCT, offsetof(struct delivery, pending), receipt_layout},
    {"reloads", JSON_COUNT, offsetof(struct delivery, reloads)},
    {"doubts", JSON_COUNT, offsetof(struct delivery, doubts)},
    {"doubtsSettled", JSON_COUNT, offsetof(struct delivery, doubts_settled)},
    {"takenOver", JSON_TEXT, offsetof(struct delivery, taken_over)},
    {"rereads", JSON_COUNT, offsetof(struct delivery, rereads)},
    {"lost", JSON_LIST, offsetof(struct delivery, lost), lost_layout, sizeof(uint64_t)},
    {"afterDue", JSON_FLAG, offsetof(struct delivery, after_due)},
    {"mapped", JSON_STRUCT, offsetof(struct delivery, mapped), mapped_layout},
    {"comparedAt", JSON_COUNT, offsetof(struct delivery, compared_at)},
    {"warnings", JSON_LIST, offsetof(struct delivery, warnings), warning_layout,
     sizeof(struct warning)},
    {0},
};

bool delivery_load(const struct job *job, struct delivery *delivery, struct err *err)
{
    return document_get(job->arena, job->store, job_key(job, TABLE_DELIVERY), delivery_layout,
                        delivery, err);
}

void delivery_save(const struct job *job, const struct delivery *delivery)
{
    document_put(job->store, job_key(job, TABLE_DELIVERY), delivery_layout, delivery);
}

bool delivery_commit(const struct job *job, const struct delivery *delivery, struct err *err)
{
    store_begin(job->store);
    delivery_save(job, delivery);
    return store_commit(job->store, err);
}
