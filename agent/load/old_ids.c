#include "agent/load/old_ids.h"

#include "agent/record/json_parse.h"
#include "agent/rename/fingerprint.h"
#include "storage/keyindex.h"
#include "storage/sorter.h"

enum { STORED = 1, IN_RUN = 2 };

struct old_ids {
    const struct changes_setup *setup;
    const struct changes *changes;
    struct arena *arena;
    destination_id_fn *found;
    void *context;

    struct map file_orders; /* of the files that are read again */

    /* If keys are respelled: ids by what they mean, each followed by STORED or IN_RUN. */
    struct sorter *meanings;
    struct json_parser *json;
    struct fingerprint_reader reader;
    struct buf payload;
};

static uint64_t meaning_of(struct old_ids *ids, const char *id)
{
    struct value parts;
    if (ids->changes->mapping.key.len == 1 || json_parser_run(ids->json, str_of(id), &parts) ||
        parts.kind != VALUE_ARRAY)
        return fingerprint_meaning(&ids->reader, (struct value){VALUE_STRING, str_of(id)});
    uint64_t meaning = 0;
    while (parts.bytes.len)
        meaning = hash_mix(meaning, fingerprint_meaning(&ids->reader, value_take(&parts.bytes)));
    return meaning;
}

bool old_ids_see(struct old_ids *ids, const char *id, bool in_run, struct err *err)
{
    if (!ids->meanings)
        return true;
    ids->payload.len = 0;
    buf_add(&ids->payload, (struct str){id, strlen(id) + 1});
    buf_char(&ids->payload, in_run ? IN_RUN : STORED);
    return sorter_add(ids->meanings, meaning_of(ids, id), buf_str(&ids->payload), err);
}

static bool see_entry(void *context, const struct keyindex_entry *entry, struct err *err)
{
    struct old_ids *ids = context;
    if (map_get(&ids->file_orders, entry->file_order, STR("")) != MAP_NONE)
        return ids->found(ids->context, entry->id, err);
    return ids->setup->reload || entry->file_order >= ids->changes->respelled ||
           old_ids_see(ids, entry->id, false, err);
}

struct spelling {
    const char *id;
    unsigned where;
};

typedef LIST(struct spelling) spelling_list;

/* Of ids with one meaning, the stored ones give way to a new one. */
static bool settle_group(const struct old_ids *ids, const spelling_list *group, struct err *err)
{
    bool has_new = false;
    list_each (spelling, group)
        has_new |= spelling->where == IN_RUN;
    list_each (spelling, group)
        if (has_new && spelling->where == STORED && !ids->found(ids->context, spelling->id, err))
            return false;
    return true;
}

static bool pair_meanings(const struct old_ids *ids, struct err *err)
{
    struct sorter_item item;
    for (bool more = sorter_next(ids->meanings, &item, err); more;) {
        SCOPED(arena_free) struct arena arena = {0};
        spelling_list group = {0};
        for (const uint64_t meaning = item.key; more && item.key == meaning;
             more = sorter_next(ids->meanings, &item, err)) {
            if (!group.len || !text_equal(group.at[group.len - 1].id, item.payload.at))
                list_add(&arena, &group)->id = arena_text(&arena, str_of(item.payload.at));
            group.at[group.len - 1].where |= (unsigned)item.payload.at[item.payload.len - 1];
        }
        if (!err_none(err) || !settle_group(ids, &group, err))
            return false;
    }
    return err_none(err);
}

bool old_ids_find(struct old_ids *ids, destination_id_fn *found, void *context, struct err *err)
{
    const struct changes_setup *setup = ids->setup;
    const struct job *job = setup->job;
    bool rereading = ids->changes->rekeyed && run_is_part(setup->run);
    run_list queued = {0};
    ids->found = found;
    ids->context = context;
    if (!rereading && !ids->meanings)
        return true;
    if (rereading && !queue_list(job, &queued, err))
        return false;
    list_each (run, &queued)
        if (run->before.file_order)
            map_put(ids->arena, &ids->file_orders, run->before.file_order, STR(""), 0);
    return keyindex_each(job->store, job->resource->name, setup->model->delivery.done.serial,
                         see_entry, ids, err) &&
           (!ids->meanings || pair_meanings(ids, err));
}

static void close_ids(void *handle)
{
    struct old_ids *ids = handle;
    fingerprint_reader_free(&ids->reader);
    buf_free(&ids->payload);
}

static enum date_order order_of(const struct changes_setup *setup, const text_list *key)
{
    enum date_order order = setup->job->resource->conventions.order;
    list_each (name, key) {
        const struct field *field = shape_find(&setup->model->baseline.shape, *name);
        if (field && !order)
            order = clues_settle(field->notation.orders);
    }
    return order;
}

struct old_ids *old_ids_open(struct arena *arena, const struct changes_setup *setup,
                             const struct changes *changes)
{
    struct old_ids *ids = arena_own(arena, arena_alloc(arena, sizeof *ids), close_ids);
    *ids = (struct old_ids){.setup = setup, .changes = changes, .arena = arena};
    if (changes->respelled) {
        ids->meanings = sorter_open(arena, store_folder(setup->job->store), SORTER_MEMORY);
        ids->json = json_parser_open(arena);
        ids->reader.order = order_of(setup, &changes->mapping.key);
    }
    return ids;
}
