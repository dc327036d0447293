#include "agent/sync/census.h"

#include <inttypes.h>

#include "agent/mapping/identity.h"
#include "agent/record/json_parse.h"
#include "agent/record/render.h"
#include "agent/shape/sample.h"
#include "agent/sync/intake.h"
#include "agent/sync/old_ids.h"
#include "agent/sync/records.h"
#include "storage/rejects.h"
#include "storage/sorter.h"

struct census {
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
};

/* `name` is the id with its NUL, or a stem. Payloads sort by that and then by ordinal. */
static bool add(struct census *census, struct sorter *sorter, struct str name,
                const struct census_entry *item, struct err *err)
{
    census->payload.len = 0;
    buf_add(&census->payload, name);
    buf_u64(&census->payload, item->ordinal);
    buf_u64(&census->payload, item->entry.raw);
    buf_u64(&census->payload, item->entry.loaded);
    if (item->obsolete)
        buf_char(&census->payload, 1);
    return sorter_add(sorter, item->entry.hash, buf_str(&census->payload), err);
}

static struct census_entry decode(struct sorter_item item, size_t name_len)
{
    struct census_entry decoded = {{item.key, str_take(&item.payload, name_len).at}};
    decoded.ordinal = str_take_u64(&item.payload);
    decoded.entry.raw = str_take_u64(&item.payload);
    decoded.entry.loaded = str_take_u64(&item.payload);
    decoded.obsolete = item.payload.len;
    return decoded;
}

static bool add_id(struct census *census, const char *id, struct census_entry item, struct err *err)
{
    item.entry.hash = keyindex_hash(id);
    return add(census, census->entries, (struct str){id, strlen(id) + 1}, &item, err);
}

static bool add_present(void *context, const char *id, struct err *err)
{
    struct census *census = context;
    return add_id(census, id, (struct census_entry){0}, err) &&
           old_ids_see(census->old_ids, id, false, err);
}

static bool add_obsolete(void *census, const char *id, struct err *err)
{
    return add_id(census, id, (struct census_entry){.obsolete = true}, err);
}

static bool add_totals(struct census *census, struct err *err)
{
    const char *totals = census->setup->run->totals, *id = NULL;
    struct value record;
    if (totals && !json_parser_run(json_parser_open(census->arena), str_of(totals), &record))
        id = identity_of(census->identity, record.bytes);
    return !id || add_obsolete(census, id, err);
}

static bool set_aside(struct census *census, const struct run_record *found, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    SCOPED(buf_free) struct buf text = {0};
    const struct config_resource *resource = census->setup->job->resource;
    const char *cause = intake_keyless_cause(&arena, &census->changes->mapping.key);
    if (++census->changes->counts.rejected > resource->max_bad_records)
        return intake_refuse(resource, cause, found->line, err);
    render_json(&text, (struct value){VALUE_OBJECT, found->record});
    return rejects_add(
        census->rejects,
        &(struct reject){str_of(found->origin), str_of(cause), buf_str(&text), found->line}, err);
}

static bool count_record(struct census *census, const struct run_record *found, struct err *err)
{
    const struct mapping *mapping = &census->changes->mapping;
    const char *id = identity_of(census->identity, found->record);
    bool keyless = mapping->key.len && !id;
    struct str loaded = found->record;
    bool kept;
    if (!transform_apply(mapping->transform, &loaded, &kept, err)) {
        err_locate(err, "line %" PRIu64, found->line);
        return false;
    }
    census->changes->keyless += keyless && kept;
    if (keyless)
        return set_aside(census, found, err);
    if (!kept)
        return true;

    /* Only ids without a key, and versions, need to see past a rename. */
    bool undo = mapping->transform->names.followed.len &&
                (!mapping->key.len || census->setup->job->resource->mode == SYNC_APPEND);
    struct hash128 raw =
        undo ? identity_digest(census->identity, found->record) : record_digest(found->record);
    bool untouched = loaded.at == found->record.at && !undo;
    uint64_t content = untouched ? raw.low : record_digest(loaded).low;
    struct census_entry item = {{.raw = raw.low, .loaded = hash_mix(content, census->settings)},
                                found->ordinal};
    sample_offer(census->changes->sample, id ? keyindex_hash(id) : raw.high, found->record);
    if (id)
        return add_id(census, id, item, err) && old_ids_see(census->old_ids, id, true, err);

    uint8_t stem[IDENTITY_STEM_SIZE];
    if (census->changes->protection)
        raw = identity_digest(census->identity, protected_id_view(census->changes->protection,
                                                                  found->record, loaded));
    identity_stem(raw, found->run->part, stem);
    memcpy(&item.entry.hash, stem, sizeof item.entry.hash);
    return add(census, census->stems, (struct str){(const char *)stem, sizeof stem}, &item, err);
}

static bool number_occurrences(struct census *census, struct err *err)
{
    SCOPED(buf_free) struct buf id = {0};
    char last[IDENTITY_STEM_SIZE] = {0};
    uint64_t occurrence = 0;
    for (struct sorter_item item; sorter_next(census->stems, &item, err);) {
        occurrence = memcmp(last, item.payload.at, sizeof last) == 0 ? occurrence + 1 : 1;
        memcpy(last, item.payload.at, sizeof last);
        id.len = 0;
        buf_add(&id, census->changes->protection ? STR(PROTECTED_ID_PREFIX) : STR(""));
        buf_hex(&id, last, sizeof last);
        buf_printf(&id, "-%" PRIu64, occurrence);
        if (!add_id(census, buf_text(&id), decode(item, sizeof last), err))
            return false;
    }
    return err_none(err);
}

static bool count_run(struct census *census, struct err *err)
{
    const struct job *job = census->setup->job;
    struct records *records =
        records_open(census->arena, job, census->setup->run, census->setup->run_count, "comparing");
    for (struct run_record found; records_next(records, &found, err);) {
        found.record = transform_renamed(census->changes->mapping.align, found.record);
        if (!count_record(census, &found, err)) {
            err_locate(err, "%s", found.origin);
            return false;
        }
    }
    if (!err_none(err) || !number_occurrences(census, err))
        return false;
    store_begin(job->store);
    spool_finish(census->rejects);
    return store_commit(job->store, err);
}

static void close_census(void *census)
{
    buf_free(&((struct census *)census)->payload);
}

struct census *census_take(struct arena *arena, const struct changes_setup *setup,
                           struct changes *changes, struct err *err)
{
    const struct job *job = setup->job;
    const struct model *model = setup->model;
    struct census *census = arena_own(arena, arena_alloc(arena, sizeof *census), close_census);
    *census = (struct census){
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
    bool ok = count_run(census, err) && add_totals(census, err) &&
              (!setup->reload || destination_of(job->resource)
                                     ->list(setup->destination, false, add_present, census, err)) &&
              old_ids_find(census->old_ids, add_obsolete, census, err);
    return ok ? census : NULL;
}

bool census_next(struct census *census, struct census_entry *entry, struct err *err)
{
    struct sorter_item item;
    if (!sorter_next(census->entries, &item, err))
        return false;
    *entry = decode(item, strlen(item.payload.at) + 1);
    return true;
}
