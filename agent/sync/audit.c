#include "agent/sync/audit.h"

#include "agent/sync/id_kind.h"
#include "platform/hash.h"

/* Counting reads the whole table, so it is done only if the count `may_differ`. */
static bool audit_unfit(const struct job *job, struct destination *destination,
                        const column_list *columns, bool may_differ, struct receipt *receipt,
                        struct err *err)
{
    const struct destination_driver *driver = destination_of(job->resource);
    bool wanted = !job->resource->ignored_warnings[WARNING_VALUES_UNFIT] && !job->rehearsal;
    warning_list found = {0};
    if (!driver->find_unfit || (receipt->counted && !may_differ))
        return true;
    if ((receipt->counted = wanted) && !driver->find_unfit(destination, columns, &found, err))
        return false;
    warning_take(job->arena, &receipt->warnings, WARNING_VALUES_UNFIT, &found);
    return true;
}

static bool audit_ids(const struct job *job, struct destination *destination,
                      const struct mapping *mapping, struct receipt *receipt, struct err *err)
{
    warning_list found = {0};
    uint64_t count;
    if (!id_kind_count_guessable(job, destination, mapping, receipt, &count, err))
        return false;
    warning_add(job->arena, &found, WARNING_IDS_GUESSABLE, count, NULL);
    list_each (use, &mapping->uses)
        if (use->kind == USE_DROP || use->kind == USE_HASH)
            warning_add(job->arena, &found, WARNING_IDS_GUESSABLE, 0, use->field);
    warning_take(job->arena, &receipt->warnings, WARNING_IDS_GUESSABLE, &found);
    return true;
}

/* Only a snapshot shows whether keys repeat or rows are left over. */
static void audit_keys(const struct changes_setup *setup, const struct changes *changes,
                       warning_list *warnings)
{
    static const enum warning_code codes[] = {WARNING_KEYS_REPEATED, WARNING_KEYS_MISSING,
                                              WARNING_RECORDS_REJECTED};
    const struct config_resource *resource = setup->job->resource;
    struct arena *arena = setup->job->arena;
    warning_list found = {0};
    if (!setup->run->complete && !run_is_part(setup->run))
        return;
    warning_add(arena, &found, WARNING_KEYS_REPEATED, setup->run->complete ? changes->clashes : 0,
                NULL);
    list_each (field, &changes->mapping.key)
        warning_add(arena, &found, WARNING_KEYS_REPEATED, 0, *field);
    if (setup->run->complete && !changes->mapping.key.len && resource->mode == SYNC_DEDUP &&
        !resource->detect_deletes)
        warning_add(arena, &found, WARNING_KEYS_MISSING,
                    changes->live + changes->added - changes->counts.deleted - changes->distinct,
                    NULL);
    if (!resource->key.len) /* the read does not look for a primary key */
        warning_add(arena, &found, WARNING_RECORDS_REJECTED, changes->keyless, NULL);
    for (size_t i = 0; i < COUNT(codes); i++)
        warning_take(arena, warnings, codes[i], &found);
}

bool audit_run(const struct changes_setup *setup, const struct changes *changes,
               struct receipt *receipt, struct err *err)
{
    const struct receipt *done = &setup->model->delivery.done;
    const struct counts *counts = &changes->counts;
    bool stood = warning_find(&done->warnings, WARNING_VALUES_UNFIT);
    bool replaces = counts->deleted || counts->written > changes->added;
    receipt->warnings = done->warnings;
    receipt->counted = done->counted || (setup->reload && !changes->live);
    audit_keys(setup, changes, &receipt->warnings);
    return audit_ids(setup->job, setup->destination, &changes->mapping, receipt, err) &&
           audit_unfit(setup->job, setup->destination, &changes->mapping.columns,
                       counts->cast_errors ||
                           (stood && (replaces || !setup->job->config->unattended)) ||
                           (setup->reload && (changes->live || stood)),
                       receipt, err);
}

static uint64_t digest_of(const struct receipt *receipt)
{
    uint64_t digest = receipt->counted;
    list_each (warning, &receipt->warnings)
        digest += hash_bytes(str_of(warning->code), hash_mix(warning->count, warning->fields.len));
    return digest;
}

bool audit_idle(const struct job *job, struct model *model, struct destination *destination,
                struct err *err)
{
    struct receipt *done = &model->delivery.done;
    struct mapping mapping = model_mapping(job, model, NULL);
    bool stands = warning_find(&done->warnings, WARNING_VALUES_UNFIT);
    uint64_t before = digest_of(done);
    if (!done->run_id || job->rehearsal)
        return true;
    if (!audit_ids(job, destination, &mapping, done, err) ||
        !audit_unfit(job, destination, &mapping.columns, stands && !job->config->unattended, done,
                     err))
        return false;
    if (digest_of(done) == before)
        return true;
    store_begin(job->store);
    ledger_save(job, &model->delivery);
    return store_commit(job->store, err);
}
