#include "agent/gate/key_format.h"

#include "agent/mapping/identity.h"
#include "agent/state/records.h"
#include "storage/keyindex.h"

/* A twentieth of a large run holds enough of the sample. Digests of values are short, so among many
 * records one match can be chance. */
enum { LEAST_SEARCHED = 20000, SEARCHED_SHARE = 20, FEW_RECORDS = 1000, BEYOND_CHANCE = 3 };

enum { SURELY_UNDIGESTED = 400 }; /* bytes of an id, by any destination */

struct search {
    const text_list *key;
    struct sample *sample;
    struct identity *identity;
    enum date_order order;
    struct map rows; /* of the sample, by what their keys mean */
    enum { UNSEEN, RESPELLED, KEPT } fates[SAMPLE_SIZE];
    size_t respelled;
};

static void index_sample(struct arena *arena, struct search *search)
{
    for (size_t row = 0; row < search->sample->len; row++) {
        uint64_t meaning = 0;
        list_each (field, search->key) {
            const struct fingerprint *fingerprint = fingerprint_find(
                sample_fingerprints(search->sample, row), fingerprint_field(*field));
            meaning = hash_mix(meaning, fingerprint ? fingerprint->value : 0);
        }
        map_put(arena, &search->rows, meaning, STR(""), row);
    }
}

/* Whether most of the values beside the key are the same. */
static bool is_same_record(struct search *search, size_t row, struct str record)
{
    struct fingerprints was = sample_fingerprints(search->sample, row);
    struct fingerprints now = fingerprint_read(&search->sample->reader, record);
    size_t same = 0;
    for (size_t i = 0; i < was.len; i++) {
        const struct fingerprint *fingerprint = fingerprint_find(now, was.at[i].field);
        same += fingerprint && fingerprint->value == was.at[i].value;
    }
    return same == was.len || 2 * same > was.len + search->key->len;
}

static size_t find_row(struct search *search, struct str record, enum date_order order)
{
    uint64_t meaning = 0;
    search->sample->reader.order = order;
    list_each (field, search->key)
        meaning = hash_mix(
            meaning,
            fingerprint_of(&search->sample->reader, record_find(record, str_of(*field))).value);
    search->sample->reader.order = ORDER_UNSET;
    return map_get(&search->rows, meaning, STR(""));
}

static void look_at(struct search *search, struct str record)
{
    size_t row = find_row(search, record, search->order);
    if (row == MAP_NONE && search->order)
        row = find_row(search, record, ORDER_UNSET);
    if (row == MAP_NONE || search->fates[row] == KEPT)
        return;
    const char *id = identity_of(search->identity, record);
    if (!id)
        return;
    if (keyindex_hash(id) == search->sample->rows[row].id || strlen(id) > SURELY_UNDIGESTED) {
        search->respelled -= search->fates[row] == RESPELLED; /* 7 and 007 are two records */
        search->fates[row] = KEPT;
    } else if (search->fates[row] == UNSEEN && is_same_record(search, row, record)) {
        search->respelled++;
        search->fates[row] = RESPELLED;
    }
}

static bool search_run(const struct job *job, struct run *run, const struct mapping *mapping,
                       struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct search search = {
        .key = &mapping->key,
        .sample = model_load_sample(job, err),
        .identity = identity_open(&arena, &mapping->key, mapping->transform, &(struct limits){0}),
        .order = job->resource->conventions.order};
    if (!search.sample)
        return false;
    index_sample(&arena, &search);
    struct records *records = records_open(&arena, job, run, 1, NULL);
    uint64_t left = search.sample->len ? LEAST_SEARCHED + run->records / SEARCHED_SHARE : 0;
    for (struct run_record found; (left || search.respelled) && records_next(records, &found, err);
         left -= left > 0)
        look_at(&search, found.record);
    run->gate.respelled =
        search.respelled >= (run->complete && run->records <= FEW_RECORDS ? 1 : BEYOND_CHANCE);
    return err_none(err);
}

bool key_format_check(const struct job *job, struct run *run, const struct model *model,
                      text_list *key, struct err *err)
{
    struct mapping mapping = model_mapping(job, model, NULL);
    const struct receipt *done = &model->delivery.done;
    bool hidden = mapping_hides_key(&mapping);
    if (hidden && !model_fetch_hash_keys(job, mapping.transform, &(struct err){0}))
        return true; /* the delivery will say so */
    bool comparable = mapping.key.len && job->resource->mode != SYNC_OVERWRITE &&
                      !done->respelled &&
                      done->key_digest == identity_terms(&mapping.key, mapping.transform);
    if (comparable && !run->gate.respelled && !search_run(job, run, &mapping, err))
        return false;
    if (comparable && run->gate.respelled)
        *key = mapping.key;
    return true;
}
