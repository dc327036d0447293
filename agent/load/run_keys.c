#include "agent/load/run_keys.h"

#include <inttypes.h>
#include <stdlib.h>

#include "agent/load/old_ids.h"
#include "agent/mapping/bad_record.h"
#include "agent/mapping/identity.h"
#include "agent/record/json_parse.h"
#include "agent/record/render.h"
#include "agent/rename/sample.h"
#include "agent/state/records.h"
#include "storage/rejects.h"
#include "storage/sorter.h"

struct run_keys {
    const struct changes_setup *setup;
    struct changes *changes;
    struct arena *arena;
    struct identity *identity;
    uint64_t settings;
    struct sorter *entries;
    struct sorter *stems; /* records without a key, before their occurrences are numbered */
    struct old_ids *old_ids;
    struct spool_writer *rejects;
    struct buf payload;
    LIST(uint64_t) parents; /* all of whose children the run has */
};

/* `name` is the id with its NUL, or a stem. Payloads sort by that and then by ordinal. */
static bool add(struct run_keys *run_keys, struct sorter *sorter, struct str name,
                const struct run_keys_entry *item, struct err *err)
{
    run_keys->payload.len = 0;
    buf_add(&run_keys->payload, name);
    buf_u64(&run_keys->payload, item->ordinal);
    buf_u64(&run_keys->payload, item->entry.raw);
    buf_u64(&run_keys->payload, item->entry.loaded);
    buf_varint(&run_keys->payload, item->entry.parent);
    if (item->obsolete)
        buf_char(&run_keys->payload, (char)item->gone);
    return sorter_add(sorter, item->entry.hash, buf_str(&run_keys->payload), err);
}

static struct run_keys_entry decode(struct sorter_item item, size_t name_len)
{
    struct run_keys_entry decoded = {
        .entry = {.hash = item.key, .id = str_take(&item.payload, name_len).at}};
    decoded.ordinal = str_take_u64(&item.payload);
    decoded.entry.raw = str_take_u64(&item.payload);
    decoded.entry.loaded = str_take_u64(&item.payload);
    decoded.entry.parent = str_take_varint(&item.payload);
    decoded.obsolete = item.payload.len;
    decoded.gone = decoded.obsolete && item.payload.at[0];
    return decoded;
}

static bool add_id(struct run_keys *run_keys, const char *id, struct run_keys_entry item,
                   struct err *err)
{
    item.entry.hash = keyindex_hash(id);
    return add(run_keys, run_keys->entries, (struct str){id, strlen(id) + 1}, &item, err);
}

static bool add_present(void *context, const char *id, struct err *err)
{
    struct run_keys *run_keys = context;
    return add_id(run_keys, id, (struct run_keys_entry){0}, err) &&
           old_ids_see(run_keys->old_ids, id, false, err);
}

static bool add_obsolete(void *run_keys, const char *id, struct err *err)
{
    return add_id(run_keys, id, (struct run_keys_entry){.obsolete = true}, err);
}

static bool add_gone(struct run_keys *run_keys, const char *id, struct err *err)
{
    const struct config_resource *resource = run_keys->setup->job->resource;
    return !id || !config_deletes(resource) ||
           add_id(run_keys, id, (struct run_keys_entry){.obsolete = true, .gone = true}, err);
}

static bool add_totals(struct run_keys *run_keys, struct err *err)
{
    const char *totals = run_keys->setup->run->totals, *id = NULL;
    struct value record;
    if (totals && !json_parser_run(json_parser_open(run_keys->arena), str_of(totals), &record))
        id = identity_of(run_keys->identity, record.bytes);
    return !id || add_obsolete(run_keys, id, err);
}

static bool set_aside(struct run_keys *run_keys, const struct run_record *found, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    SCOPED(buf_free) struct buf text = {0};
    const struct config_resource *resource = run_keys->setup->job->resource;
    const char *cause = bad_record_lacks_key(&arena, &run_keys->changes->mapping.key);
    if (++run_keys->changes->counts.rejected > resource->max_bad_records)
        return bad_record_refuse(resource, cause, found->line, err);
    render_json(&text, (struct value){VALUE_OBJECT, found->record});
    return rejects_add(run_keys->rejects,
                       &(struct reject){.origin = str_of(found->origin),
                                        .cause = str_of(cause),
                                        .text = buf_str(&text),
                                        .line = found->line},
                       err);
}

static uint64_t parent_of(const struct run_keys *run_keys, struct str record)
{
    return run_keys->setup->job->resource->parent
               ? record_digest(record_find(record, STR(CONFIG_PARENT)).bytes).low | 1
               : 0;
}

static int by_value(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

bool run_keys_has_children_of(const struct run_keys *run_keys, uint64_t parent)
{
    return run_keys->parents.len &&
           bsearch(&parent, run_keys->parents.at, run_keys->parents.len, sizeof parent, by_value);
}

static bool count_record(struct run_keys *run_keys, const struct run_record *found, struct err *err)
{
    const struct mapping *mapping = &run_keys->changes->mapping;
    const char *id = identity_of(run_keys->identity, found->record);
    bool keyless = mapping->key.len && !id;
    struct str loaded = found->record;
    bool kept;
    const uint64_t parent = parent_of(run_keys, found->record);
    if (found->gone && parent)
        *list_add(run_keys->arena, &run_keys->parents) = parent;
    if (found->gone)
        return parent || add_gone(run_keys, id, err);
    if (!transform_apply(mapping->transform, &loaded, &kept, err)) {
        err_locate(err, "line %" PRIu64, found->line);
        return false;
    }
    run_keys->changes->keyless += keyless && kept;
    if (keyless)
        return set_aside(run_keys, found, err);
    if (!kept)
        return !found->run->logged || add_gone(run_keys, id, err);

    /* Only ids without a key, and versions, need to see past a rename. */
    bool undo = mapping->transform->names.followed.len &&
                (!mapping->key.len || run_keys->setup->job->resource->mode == SYNC_APPEND);
    struct hash128 raw =
        undo ? identity_digest(run_keys->identity, found->record) : record_digest(found->record);
    bool untouched = loaded.at == found->record.at && !undo;
    uint64_t content = untouched ? raw.low : record_digest(loaded).low;
    struct run_keys_entry item = {.entry = {.raw = raw.low,
                                            .loaded = hash_mix(content, run_keys->settings),
                                            .parent = parent},
                                  .ordinal = found->ordinal};
    sample_offer(run_keys->changes->sample, id ? keyindex_hash(id) : raw.high, found->record);
    if (id)
        return add_id(run_keys, id, item, err) && old_ids_see(run_keys->old_ids, id, true, err);

    uint8_t stem[IDENTITY_STEM_SIZE];
    if (run_keys->changes->protection)
        raw = identity_digest(run_keys->identity, protected_id_view(run_keys->changes->protection,
                                                                    found->record, loaded));
    identity_stem(raw, found->run->part, stem);
    memcpy(&item.entry.hash, stem, sizeof item.entry.hash);
    return add(run_keys, run_keys->stems, (struct str){(const char *)stem, sizeof stem}, &item,
               err);
}

static bool number_occurrences(struct run_keys *run_keys, struct err *err)
{
    SCOPED(buf_free) struct buf id = {0};
    char last[IDENTITY_STEM_SIZE] = {0};
    uint64_t occurrence = 0;
    for (struct sorter_item item; sorter_next(run_keys->stems, &item, err);) {
        occurrence = memcmp(last, item.payload.at, sizeof last) == 0 ? occurrence + 1 : 1;
        memcpy(last, item.payload.at, sizeof last);
        id.len = 0;
        buf_add(&id, run_keys->changes->protection ? STR(PROTECTED_ID_PREFIX) : STR(""));
        buf_hex(&id, last, sizeof last);
        buf_printf(&id, "-%" PRIu64, occurrence);
        if (!add_id(run_keys, buf_text(&id), decode(item, sizeof last), err))
            return false;
    }
    return err_none(err);
}

static bool count_run(struct run_keys *run_keys, struct err *err)
{
    const struct job *job = run_keys->setup->job;
    struct records *records = records_open(run_keys->arena, job, run_keys->setup->run,
                                           run_keys->setup->run_count, "comparing");
    for (struct run_record found; records_next_change(records, &found, err);) {
        found.record = transform_renamed(run_keys->changes->mapping.align, found.record);
        if (!count_record(run_keys, &found, err)) {
            err_locate(err, "%s", found.origin);
            return false;
        }
    }
    if (!err_none(err) || !number_occurrences(run_keys, err))
        return false;
    if (run_keys->parents.len)
        qsort(run_keys->parents.at, run_keys->parents.len, sizeof(uint64_t), by_value);
    store_begin(job->store);
    spool_finish(run_keys->rejects);
    return store_commit(job->store, err);
}

static void close_run_keys(void *run_keys)
{
    buf_free(&((struct run_keys *)run_keys)->payload);
}

struct run_keys *run_keys_take(struct arena *arena, const struct changes_setup *setup,
                               struct changes *changes, struct err *err)
{
    const struct job *job = setup->job;
    const struct model *model = setup->model;
    struct run_keys *run_keys =
        arena_own(arena, arena_alloc(arena, sizeof *run_keys), close_run_keys);
    *run_keys = (struct run_keys){
        .setup = setup,
        .changes = changes,
        .arena = arena,
        .identity = identity_open(arena, &changes->mapping.key, changes->mapping.transform,
                                  &setup->destination->limits),
        .settings = hash_mix(job->resource->write_digest + model->baseline.resettled +
                                 model->delivery.doubts,
                             model_overrides_digest(model)),
        .entries = sorter_open(arena, store_folder(job->store), SORTER_MEMORY),
        .stems = sorter_open(arena, store_folder(job->store), SORTER_MEMORY),
        .old_ids = old_ids_open(arena, setup, changes),
        .rejects =
            spool_write(arena, job->store,
                        rejects_key(job->resource->name, setup->run->sequence, REJECT_DELIVERY)),
    };
    if (!job->resource->key.len)
        identity_allow_empty(run_keys->identity);
    bool ok =
        count_run(run_keys, err) && add_totals(run_keys, err) &&
        (!setup->reload || destination_of(job->resource)
                               ->list(setup->destination, false, add_present, run_keys, err)) &&
        old_ids_find(run_keys->old_ids, add_obsolete, run_keys, err);
    return ok ? run_keys : NULL;
}

bool run_keys_next(struct run_keys *run_keys, struct run_keys_entry *entry, struct err *err)
{
    struct sorter_item item;
    if (!sorter_next(run_keys->entries, &item, err))
        return false;
    *entry = decode(item, strlen(item.payload.at) + 1);
    return true;
}
