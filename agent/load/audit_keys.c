/* Keys that repeat, are missing, or have changed. */
#include "agent/load/audit.h"
#include "platform/base/log.h"
#include "platform/base/text.h"
#include "storage/keyindex.h"

/* Without a key an id has its file's name in it, so a row whose file is gone cannot come twice. */
static bool is_rekeyed_by_file(const struct changes_setup *setup, const struct changes *changes)
{
    bool reprotected = !changes->mapping.key.len &&
                       (changes->protection || setup->model->delivery.done.protected_ids);
    return run_is_part(setup->run) && !reprotected &&
           (changes->rekeyed || (setup->run->gate.respelled && !changes->respelled));
}

/* A key such as date_trunc('day', at) moves with the zone that its query runs in. */
static bool is_rekeyed_by_zone(const struct changes_setup *setup, const struct changes *changes)
{
    const struct receipt *done = &setup->model->delivery.done;
    return done->run_id && setup->run->complete && setup->run->checkpoint.zone != done->zone &&
           changes->mapping.key.len && changes->added && changes->added == changes->distinct;
}

/* Whether the key was renamed to a field under which most records meet no row, or another's. */
static bool is_rekeyed_by_rename(const struct run *run, const struct changes *changes)
{
    return run->gate.renamed_key && run->complete && changes->live &&
           2 * (changes->added + changes->changed) > changes->distinct && changes->added;
}

struct file_rows {
    uint64_t file_order, count;
};

static bool count_row(void *context, const struct keyindex_entry *entry, struct err *err)
{
    struct file_rows *rows = context;
    rows->count += entry->file_order == rows->file_order;
    return err_none(err);
}

/* A file that keeps some records and loses others has been corrected, which without a key leaves
 * the old rows beside the new. One that keeps none is just the next under that name. */
static bool count_corrected(const struct changes_setup *setup, const struct changes *changes,
                            uint64_t *count, struct err *err)
{
    const struct job *job = setup->job;
    struct file_rows stale = {setup->run->before.file_order};
    bool ok = !changes->reread || keyindex_each(job->store, job->resource->name, setup->generation,
                                                count_row, &stale, err);
    *count = stale.count + (changes->live ? warning_count(&setup->model->delivery.done.warnings,
                                                          WARNING_KEYS_MISSING)
                                          : 0);
    return ok;
}

bool audit_keys(const struct changes_setup *setup, const struct changes *changes,
                struct receipt *receipt, struct err *err)
{
    const struct config_resource *resource = setup->job->resource;
    const struct run *run = setup->run;
    struct arena *arena = setup->job->arena;
    uint64_t left_over =
        changes->live + changes->added - changes->counts.deleted - changes->distinct;
    receipt->zone = run->checkpoint.zone;
    receipt->respelled = left_over ? changes->respelled : 0;
    if (is_rekeyed_by_file(setup, changes) || is_rekeyed_by_zone(setup, changes) ||
        (left_over && is_rekeyed_by_rename(run, changes)))
        receipt->rekeyed_at = setup->ledger->now;
    else if (left_over || !changes->whole)
        receipt->rekeyed_at = setup->model->delivery.done.rekeyed_at;
    if (changes->counts.deleted && (changes->rekeyed || (changes->respelled && changes->replaced)))
        log_note("%s: records have new ids, which replace those of %s", resource->name,
                 text_plural(arena, changes->counts.deleted, "row"));

    /* A read from a cursor shows neither whether keys repeat nor whether rows are left over. */
    if (!run->complete && !run_is_part(run))
        return true;
    bool keeps_old =
        !changes->mapping.key.len && resource->mode == SYNC_DEDUP && !resource->detect_deletes;
    if (keeps_old && run_is_part(run) && !count_corrected(setup, changes, &left_over, err))
        return false;
    warning_set(arena, &receipt->warnings, WARNING_KEYS_MISSING, keeps_old ? left_over : 0, NULL);
    warning_set(arena, &receipt->warnings, WARNING_KEYS_REPEATED,
                run->complete ? changes->clashes : 0, &changes->mapping.key);
    /* The read has counted those that lack a `key`, but does not look for a primary key. */
    warning_set(arena, &receipt->warnings, WARNING_RECORDS_REJECTED,
                resource->key.len ? 0 : changes->keyless, NULL);
    return true;
}
