#include "agent/load/id_kind.h"

#include "agent/mapping/identity.h"
#include "storage/keyindex.h"

/* How many rows, deleted ones too, have an id of each kind. */
struct id_counts {
    bool keyed;
    uint64_t plain, protected;
};

static bool count_id(void *context, const char *id, struct err *err)
{
    struct id_counts *counts = context;
    size_t digits = strspn(id, "0123456789abcdef");
    counts->protected += !counts->keyed && str_starts(str_of(id), STR(PROTECTED_ID_PREFIX));
    counts->plain += counts->keyed ? strstr(id, "sha256:") != NULL
                                   : digits == 2 * IDENTITY_STEM_SIZE && id[digits] == '-';
    return err_none(err);
}

static bool count_ids(const struct job *job, struct destination *destination,
                      struct id_counts *counts, struct err *err)
{
    const struct destination_driver *driver = destination_of(job->resource);
    return !driver->list || driver->list(destination, true, count_id, counts, err);
}

/* In a reload the table knows better than the state. */
static bool has_plain_ids(const struct changes_setup *setup, const struct changes *changes,
                          bool *plain, struct err *err)
{
    const struct receipt *done = &setup->model->delivery.done;
    struct id_counts counts = {.keyed = changes->mapping.key.len};
    if (setup->reload && !count_ids(setup->job, setup->destination, &counts, err))
        return false;
    bool by_state =
        done->key_digest ? done->key_digest == changes->key_digest : !setup->run->guarded;
    *plain = !counts.protected && (counts.plain || by_state);
    return true;
}

static bool refuse_dropped_key(const struct job *job, const struct mapping *mapping,
                               struct err *err)
{
    const char *key = texts_join(job->arena, &mapping->key, ", ");
    err_set(err, ERR_OPERATOR, "ids.guessable",
            "`drop` hides the key (%s), but the id would be its plain digest, from which it can be "
            "guessed",
            key);
    return err_hint(err, "Add a `hash` step for that field before the `drop`, or set `ids: plain` "
                         "if its values cannot be guessed.");
}

bool id_kind_choose(const struct changes_setup *setup, struct changes *changes, struct err *err)
{
    const struct mapping *mapping = &changes->mapping;
    enum id_kind wanted = setup->job->resource->ids;
    enum exposure exposure = protected_id_exposure(mapping);
    bool plain = wanted == IDS_PLAIN || !exposure;
    changes->key_digest = identity_terms(&mapping->key, mapping->transform);
    if (!plain && !wanted && !has_plain_ids(setup, changes, &plain, err))
        return false;
    if (plain)
        return true;
    if (exposure == EXPOSURE_DROPPED_KEY)
        return refuse_dropped_key(setup->job, mapping, err);
    changes->protection = protected_id_open(setup->job->arena, mapping);
    changes->key_digest = protected_id_terms(changes->protection);
    return true;
}

bool id_kind_count_guessable(const struct job *job, struct destination *destination,
                             const struct mapping *mapping, const struct receipt *receipt,
                             uint64_t *count, struct err *err)
{
    *count = 0;
    if (job->resource->ids == IDS_PLAIN)
        return true;
    if (protected_id_exposure(mapping) && !receipt->protected_ids) {
        const struct keyindex *index = keyindex_open(
            job->arena, job->store,
            &(struct keyindex_update){.resource = job->resource->name, .from = receipt->serial},
            err);
        *count = index ? keyindex_count(index) : 0;
        return index;
    }
    /* After a switch, the old rows are still there until someone deletes them. */
    bool switched = warning_find(&receipt->warnings, WARNING_IDS_GUESSABLE) &&
                    (receipt->protected_ids || mapping->key.len);
    struct id_counts counts = {.keyed = mapping->key.len};
    bool ok = !switched || count_ids(job, destination, &counts, err);
    *count = counts.plain;
    return ok;
}
