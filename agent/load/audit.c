#include "agent/load/audit.h"

#include "agent/load/id_kind.h"
#include "platform/base/hash.h"
#include "platform/base/log.h"
#include "platform/base/text.h"
#include "storage/keyindex.h"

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
        if (use_hides(use))
            warning_add(job->arena, &found, WARNING_IDS_GUESSABLE, 0, use->field);
    warning_take(job->arena, &receipt->warnings, WARNING_IDS_GUESSABLE, &found);
    return true;
}

void audit_note_unfilled(const struct job *job, const struct receipt *done,
                         const struct ledger *ledger, struct receipt *receipt)
{
    receipt->unfilled_at = ledger->unfilled.len ? ledger->now : done->unfilled_at;
    list_each (name, &done->unfilled)
        texts_add(job->arena, &receipt->unfilled, *name);
    list_each (name, &ledger->unfilled)
        if (!texts_have(&receipt->unfilled, *name))
            texts_add(job->arena, &receipt->unfilled, *name);
}

static bool is_written(const struct mapping *mapping, const struct destination *destination,
                       const char *name)
{
    list_each (column, &mapping->columns)
        if (text_equal(column->name, name))
            return true;
    return text_equal(name, "_siphon_deleted_at") ||
           (text_equal(name, "data") && destination->wants_data);
}

static bool audit_unfilled(const struct job *job, struct destination *destination,
                           const struct mapping *mapping, struct receipt *receipt, struct err *err)
{
    warning_list found = {0};
    text_list names = {0};
    uint64_t count = 0;
    if (job->resource->ignored_warnings[WARNING_COLUMNS_UNFILLED] || job->rehearsal)
        return true;
    list_each (name, &receipt->unfilled)
        if (is_written(mapping, destination, *name))
            texts_add(job->arena, &names, *name);
    if (names.len && !destination_of(job->resource)
                          ->count_older(destination, receipt->unfilled_at, &names, &count, err))
        return false;
    receipt->unfilled = count ? names : (text_list){0};
    warning_add(job->arena, &found, WARNING_COLUMNS_UNFILLED, count, NULL);
    list_each (name, &names)
        warning_add(job->arena, &found, WARNING_COLUMNS_UNFILLED, 0, *name);
    warning_take(job->arena, &receipt->warnings, WARNING_COLUMNS_UNFILLED, &found);
    return true;
}

static bool audit_old_keys(const struct job *job, struct destination *destination,
                           struct receipt *receipt, struct err *err)
{
    const struct destination_driver *driver = destination_of(job->resource);
    warning_list found = {0};
    uint64_t count = 0;
    if (job->resource->ignored_warnings[WARNING_KEYS_CHANGED] || job->rehearsal)
        return true;
    if (receipt->rekeyed_at && driver->count_older &&
        !driver->count_older(destination, receipt->rekeyed_at, &(text_list){0}, &count, err))
        return false;
    receipt->rekeyed_at = count ? receipt->rekeyed_at : 0;
    warning_add(job->arena, &found, WARNING_KEYS_CHANGED, count, NULL);
    warning_take(job->arena, &receipt->warnings, WARNING_KEYS_CHANGED, &found);
    return true;
}

/* Without a key an id has its file's name in it, so a row whose file is gone cannot come twice. */
static void note_new_ids(const struct changes_setup *setup, const struct changes *changes,
                         struct receipt *receipt)
{
    const struct job *job = setup->job;
    const struct receipt *done = &setup->model->delivery.done;
    bool left_over = changes->live + changes->added > changes->counts.deleted + changes->distinct;
    bool reprotected = !changes->mapping.key.len && (changes->protection || done->protected_ids);
    bool by_file = run_is_part(setup->run) && !reprotected &&
                   (changes->rekeyed || (setup->run->gate.respelled && !changes->respelled));
    /* A key such as date_trunc('day', at) moves with the zone that its query runs in. */
    bool by_zone = done->run_id && setup->run->complete &&
                   setup->run->checkpoint.zone != done->zone && changes->mapping.key.len &&
                   changes->added && changes->added == changes->distinct;
    receipt->zone = setup->run->checkpoint.zone;
    receipt->respelled = left_over ? changes->respelled : 0;
    receipt->rekeyed_at = by_file || by_zone             ? setup->ledger->now
                          : changes->whole && !left_over ? 0
                                                         : done->rekeyed_at;
    if (changes->counts.deleted && (changes->rekeyed || (changes->respelled && changes->replaced)))
        log_note("%s: records have new ids, which replace those of %s", job->resource->name,
                 text_plural(job->arena, changes->counts.deleted, "row"));
}

struct file_order_count {
    uint64_t file_order, count;
};

static bool count_file_order(void *context, const struct keyindex_entry *entry, struct err *err)
{
    struct file_order_count *counted = context;
    counted->count += entry->file_order == counted->file_order;
    return err_none(err);
}

/* A file that keeps some records and loses others has been corrected, which without a key leaves
 * the old rows beside the new. One that keeps none is just the next under that name. */
static bool audit_corrected_file(const struct changes_setup *setup, const struct changes *changes,
                                 warning_list *warnings, struct err *err)
{
    const struct job *job = setup->job;
    struct file_order_count stale = {setup->run->before.file_order};
    warning_list found = {0};
    if (!run_is_part(setup->run))
        return true;
    bool wanted = !changes->mapping.key.len && job->resource->mode == SYNC_DEDUP;
    if (wanted && changes->live)
        warning_take(job->arena, &found, WARNING_KEYS_MISSING, warnings);
    if (wanted && changes->reread &&
        !keyindex_each(job->store, job->resource->name, setup->generation, count_file_order, &stale,
                       err))
        return false;
    warning_add(job->arena, &found, WARNING_KEYS_MISSING, stale.count, NULL);
    warning_take(job->arena, warnings, WARNING_KEYS_MISSING, &found);
    return true;
}

/* Only a snapshot shows whether keys repeat or rows are left over. */
static void audit_keys(const struct changes_setup *setup, const struct changes *changes,
                       warning_list *warnings)
{
    static const enum warning_code codes[] = {WARNING_KEYS_REPEATED, WARNING_RECORDS_REJECTED};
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
    if (setup->run->complete)
        warning_take(arena, warnings, WARNING_KEYS_MISSING, &found);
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
    note_new_ids(setup, changes, receipt);
    return audit_corrected_file(setup, changes, &receipt->warnings, err) &&
           audit_old_keys(setup->job, setup->destination, receipt, err) &&
           audit_ids(setup->job, setup->destination, &changes->mapping, receipt, err) &&
           audit_unfilled(setup->job, setup->destination, &changes->mapping, receipt, err) &&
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
        (!job->config->unattended && !(audit_unfilled(job, destination, &mapping, done, err) &&
                                       audit_old_keys(job, destination, done, err))) ||
        !audit_unfit(job, destination, &mapping.columns, stands && !job->config->unattended, done,
                     err))
        return false;
    if (digest_of(done) == before)
        return true;
    store_begin(job->store);
    delivery_save(job, &model->delivery);
    return store_commit(job->store, err);
}
