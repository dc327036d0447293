#include "agent/state/baseline.h"

enum { CURRENT, PREVIOUS };

const char *const version_state_names[] = {"accepted", "held", "rejected"};

static const struct json_layout rename_layout[] = {
    {"from", JSON_TEXT, offsetof(struct rename, from)},
    {"to", JSON_TEXT, offsetof(struct rename, to)},
    {0},
};

static const struct json_layout turn_layout[] = {
    {"field", JSON_TEXT, offsetof(struct turn, field)},
    {"sequence", JSON_COUNT, offsetof(struct turn, sequence)},
    {"order", JSON_SMALL, offsetof(struct turn, order)},
    {"mark", JSON_SMALL, offsetof(struct turn, mark)},
    {0},
};

static const struct json_layout baseline_layout[] = {
    {"version", JSON_COUNT, offsetof(struct baseline, version)},
    {"shape", JSON_STRUCT, offsetof(struct baseline, shape), shape_layout},
    {"layout", JSON_STRUCT, offsetof(struct baseline, layout), layout_layout},
    {"followed", JSON_LIST, offsetof(struct baseline, followed), rename_layout,
     sizeof(struct rename)},
    {"retired", JSON_TEXTS, offsetof(struct baseline, retired)},
    {"unreviewed", JSON_TEXTS, offsetof(struct baseline, unreviewed)},
    {"turns", JSON_LIST, offsetof(struct baseline, turns), turn_layout, sizeof(struct turn)},
    {"warnings", JSON_LIST, offsetof(struct baseline, warnings), warning_layout,
     sizeof(struct warning)},
    {"resettled", JSON_COUNT, offsetof(struct baseline, resettled)},
    {0},
};

static const struct json_layout version_layout[] = {
    {"number", JSON_COUNT, offsetof(struct version, number)},
    {"state", JSON_SMALL, offsetof(struct version, state)},
    {"hash", JSON_TEXT, offsetof(struct version, hash)},
    {"runId", JSON_TEXT, offsetof(struct version, run_id)},
    {"time", JSON_COUNT, offsetof(struct version, time)},
    {"parent", JSON_COUNT, offsetof(struct version, parent)},
    {"renamed", JSON_LIST, offsetof(struct version, renamed), rename_layout, sizeof(struct rename)},
    {"shape", JSON_STRUCT, offsetof(struct version, shape), shape_layout},
    {0},
};

bool baseline_load(const struct job *job, struct baseline *baseline, struct err *err)
{
    bool ok = document_get(job->arena, job->store, key_and(job_key(job, TABLE_BASELINE), CURRENT),
                           baseline_layout, baseline, err);
    shape_index(job->arena, &baseline->shape);
    return ok;
}

void baseline_save(const struct job *job, const struct baseline *was, const struct baseline *now)
{
    document_put(job->store, key_and(job_key(job, TABLE_BASELINE), PREVIOUS), baseline_layout, was);
    baseline_replace(job, now);
}

void baseline_replace(const struct job *job, const struct baseline *now)
{
    document_put(job->store, key_and(job_key(job, TABLE_BASELINE), CURRENT), baseline_layout, now);
}

void baseline_undo(const struct job *job)
{
    SCOPED(buf_free) struct buf previous = {0};
    if (store_get(job->store, key_and(job_key(job, TABLE_BASELINE), PREVIOUS), &previous,
                  store_failure(job->store)))
        store_put(job->store, key_and(job_key(job, TABLE_BASELINE), CURRENT), buf_str(&previous));
}

bool baseline_version(const struct job *job, uint64_t number, struct version *version,
                      struct err *err)
{
    bool ok = document_get(job->arena, job->store, key_and(job_key(job, TABLE_VERSION), number),
                           version_layout, version, err);
    shape_index(job->arena, &version->shape);
    return ok;
}

bool baseline_versions(const struct job *job, version_list *versions, struct err *err)
{
    for (struct key at = {0}; store_next(job->store, job_key(job, TABLE_VERSION), &at, NULL, err);)
        if (!baseline_version(job, key_last_number(&at), list_add(job->arena, versions), err))
            return false;
    return err_none(err);
}

uint64_t baseline_add_version(const struct job *job, struct version version)
{
    struct key prefix = job_key(job, TABLE_VERSION);
    if (!version.number) {
        /* A file that was rejected and comes back is the same change, not another. */
        struct version last;
        version.number = store_next_number(job->store, prefix);
        if (baseline_version(job, version.number - 1, &last, store_failure(job->store)) &&
            last.state == VERSION_REJECTED && text_equal(last.hash, version.hash))
            version.number--;
    }
    document_put(job->store, key_and(prefix, version.number), version_layout, &version);
    return version.number;
}

void baseline_reject_version(const struct job *job, uint64_t number)
{
    struct version version;
    if (baseline_version(job, number, &version, store_failure(job->store)) && version.hash) {
        version.state = VERSION_REJECTED;
        (void)baseline_add_version(job, version);
    }
}
