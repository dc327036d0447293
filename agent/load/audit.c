#include "agent/load/audit.h"

#include "agent/load/id_kind.h"
#include "platform/base/hash.h"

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
    warning_set(job->arena, &receipt->warnings, WARNING_VALUES_UNFIT,
                warning_count(&found, WARNING_VALUES_UNFIT), found.len ? &found.at->fields : NULL);
    return true;
}

static bool audit_ids(const struct job *job, struct destination *destination,
                      const struct mapping *mapping, struct receipt *receipt, struct err *err)
{
    text_list hidden = {0};
    uint64_t count;
    if (!id_kind_count_guessable(job, destination, mapping, receipt, &count, err))
        return false;
    list_each (use, &mapping->uses)
        if (use_hides(use))
            texts_add(job->arena, &hidden, use->field);
    warning_set(job->arena, &receipt->warnings, WARNING_IDS_GUESSABLE, count, &hidden);
    return true;
}

void audit_note_unfilled(const struct job *job, const struct receipt *done,
                         const struct ledger *ledger, struct receipt *receipt)
{
    receipt->unfilled_at = ledger->unfilled.len ? ledger->now : done->unfilled_at;
    texts_append(job->arena, &receipt->unfilled, done->unfilled);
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

/* Counts the rows from before `*since` that lack one of `columns`, or all for none. The time is
 * cleared once no row is left. */
static bool audit_older(const struct job *job, struct destination *destination,
                        enum warning_code code, int64_t *since, const text_list *columns,
                        struct receipt *receipt, struct err *err)
{
    const struct destination_driver *driver = destination_of(job->resource);
    uint64_t count = 0;
    if (job->resource->ignored_warnings[code] || job->rehearsal)
        return true;
    if (*since && driver->count_older &&
        !driver->count_older(destination, *since, columns, &count, err))
        return false;
    *since = count ? *since : 0;
    warning_set(job->arena, &receipt->warnings, code, count, columns);
    return true;
}

static bool audit_left_behind(const struct job *job, struct destination *destination,
                              const struct mapping *mapping, struct receipt *receipt,
                              struct err *err)
{
    text_list names = {0};
    list_each (name, &receipt->unfilled)
        if (is_written(mapping, destination, *name))
            texts_add(job->arena, &names, *name);
    receipt->unfilled_at = names.len ? receipt->unfilled_at : 0;
    bool ok = audit_older(job, destination, WARNING_COLUMNS_UNFILLED, &receipt->unfilled_at, &names,
                          receipt, err) &&
              audit_older(job, destination, WARNING_KEYS_CHANGED, &receipt->rekeyed_at,
                          &(text_list){0}, receipt, err);
    receipt->unfilled = receipt->unfilled_at ? names : (text_list){0};
    return ok;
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
    return audit_keys(setup, changes, receipt, err) &&
           audit_ids(setup->job, setup->destination, &changes->mapping, receipt, err) &&
           audit_left_behind(setup->job, setup->destination, &changes->mapping, receipt, err) &&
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
        (!job->config->unattended && !audit_left_behind(job, destination, &mapping, done, err)) ||
        !audit_unfit(job, destination, &mapping.columns, stands && !job->config->unattended, done,
                     err))
        return false;
    return digest_of(done) == before || delivery_commit(job, &model->delivery, err);
}
