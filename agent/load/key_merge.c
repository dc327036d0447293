#include "agent/load/key_merge.h"

#include "agent/load/run_keys.h"
#include "platform/base/log.h"
#include "platform/base/text.h"

/* Of no key: the rows are under several. */
enum { KEY_DIGEST_MIXED = 1 };

struct merge {
    const struct changes_setup *setup;
    struct changes *changes;
    struct sorter *todo;
    struct keyindex *index;
    struct run_keys *run_keys;
    bool deletes, among_children;
    uint64_t repeats;
    uint64_t *ends; /* the last ordinal of each run */

    /* The id being gathered: its last record, and whether the destination has it. */
    struct buf id, payload;
    struct run_keys_entry last;
    bool present;
};

static bool schedule(struct merge *merge, uint64_t ordinal, enum row_action action, const char *id,
                     struct err *err)
{
    merge->payload.len = 0;
    buf_char(&merge->payload, (char)action);
    buf_add(&merge->payload, str_of(id));
    merge->changes->digest = hash_bytes(buf_str(&merge->payload), merge->changes->digest + ordinal);
    return sorter_add(merge->todo, ordinal, buf_str(&merge->payload), err);
}

static bool vanish(void *context, const char *id, struct err *err)
{
    struct merge *merge = context;
    merge->changes->counts.deleted++;
    return schedule(merge, UINT64_MAX, ROW_GONE, id, err);
}

/* An id that the run lacks is gone after a reload, and has no file order under a new key. */
static bool forget(void *context, const char *id, struct err *err)
{
    struct merge *merge = context;
    return merge->setup->reload ||
           keyindex_put(merge->index, &(struct keyindex_entry){.hash = keyindex_hash(id), .id = id},
                        err);
}

static bool spares(void *context, uint64_t parent)
{
    const struct merge *merge = context;
    return parent != KEYINDEX_STRAY &&
           !(merge->among_children && run_keys_has_children_of(merge->run_keys, parent));
}

static bool has_history(const struct config_resource *resource)
{
    return resource->mode == SYNC_APPEND && destination_of(resource)->commit;
}

static const struct run *run_of(const struct merge *merge, uint64_t ordinal)
{
    size_t low = 0, high = merge->setup->run_count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (ordinal > merge->ends[middle])
            low = middle + 1;
        else
            high = middle;
    }
    return &merge->setup->run[low];
}

/* An old file is read after a newer one, whose record stays the current one. */
static bool superseded(struct merge *merge, const struct keyindex_entry *now,
                       const struct keyindex_entry *old, struct err *err)
{
    const struct changes_setup *setup = merge->setup;
    if (!has_history(setup->job->resource) || !run_of(merge, merge->last.ordinal)->replay ||
        now->raw == old->raw)
        return true;
    merge->changes->counts.written++;
    merge->changes->older++;
    return schedule(merge, merge->last.ordinal, ROW_OLDER, now->id, err);
}

/* An entry whose digests are 0 stands for a row that only the destination knows. */
static bool decide(struct merge *merge, struct err *err)
{
    const struct run *run = run_of(merge, merge->last.ordinal);
    struct keyindex_entry now = merge->last.entry, old;
    now.id = buf_text(&merge->id);
    if (!keyindex_find(merge->index, now.hash, now.id, &old, err))
        return false;
    if (merge->changes->rekeyed)
        old.file_order = 0;
    if (merge->setup->reload)
        old = merge->present ? (struct keyindex_entry){.hash = now.hash,
                                                       .id = now.id,
                                                       .file_order = old.file_order}
                             : (struct keyindex_entry){0};
    merge->changes->live += merge->present;
    if (merge->last.obsolete) {
        merge->changes->replaced += old.id && !merge->deletes && !merge->last.gone;
        return !old.id || vanish(merge, now.id, err);
    }
    if (!merge->last.ordinal)
        return merge->deletes ? vanish(merge, now.id, err) : keyindex_put(merge->index, &old, err);

    merge->changes->distinct++;
    bool known = old.raw || old.loaded;
    now.file_order = run->checkpoint.file_order;
    merge->changes->reread += old.file_order && old.file_order == run->before.file_order &&
                              old.file_order != now.file_order;
    if (now.file_order && old.file_order > now.file_order)
        return keyindex_put(merge->index, &old, err) && superseded(merge, &now, &old, err);
    merge->changes->added += !old.id;
    if (known && old.loaded == now.loaded && !run->full)
        return keyindex_put(merge->index, &now, err);
    enum row_action action = !known                                           ? ROW_NEW
                             : old.raw == now.raw || old.loaded == now.loaded ? ROW_SAME
                                                                              : ROW_CHANGED;
    merge->changes->counts.written++;
    merge->changes->changed += action == ROW_CHANGED;
    merge->changes->digest += now.loaded;
    return keyindex_put(merge->index, &now, err) &&
           schedule(merge, merge->last.ordinal, action, now.id, err);
}

static bool walk(struct merge *merge, struct err *err)
{
    bool gathering = false;
    for (struct run_keys_entry item; run_keys_next(merge->run_keys, &item, err); gathering = true) {
        if (gathering && item.entry.hash == merge->last.entry.hash &&
            text_equal(item.entry.id, buf_text(&merge->id))) {
            if (merge->last.ordinal &&
                run_of(merge, merge->last.ordinal) != run_of(merge, item.ordinal)) {
                err_set(err, ERR_DATA, "batch.overlap", "two runs of a batch have the same record");
                return false; /* and they are then delivered one by one */
            }
            merge->repeats += merge->last.ordinal != 0;
            merge->changes->clashes +=
                merge->last.ordinal && merge->last.entry.loaded != item.entry.loaded;
        } else {
            if (gathering && !decide(merge, err))
                return false;
            merge->id.len = 0;
            buf_add(&merge->id, str_of(item.entry.id));
            merge->present = !item.ordinal && !item.obsolete;
        }
        merge->last = item;
    }
    return err_none(err) && (!gathering || decide(merge, err)) &&
           keyindex_finish(merge->index, err);
}

/* A bad record may be the very one that seems gone. After a change of key the rows under the old
 * ids are not current, whether or not deletes are asked for. */
static bool may_delete(const struct changes_setup *setup, struct changes *changes)
{
    const struct config_resource *resource = setup->job->resource;
    changes->whole = setup->run->complete && !setup->run->unparsed && !changes->keyless;
    if (changes->rekeyed && !run_is_part(setup->run) && !changes->whole)
        changes->key_digest = KEY_DIGEST_MIXED; /* for the next clean run */
    return changes->whole && (config_deletes(resource) || changes->rekeyed);
}

/* A reload keeps nothing of the index but file orders, so that no older file overwrites a row whose
 * own file is gone. A history cannot use them: it would put versions behind a row that may be
 * older. */
static struct keyindex_update update_for(struct merge *merge)
{
    const struct changes_setup *setup = merge->setup;
    const struct config_resource *resource = setup->job->resource;
    struct keyindex_update update = {.resource = resource->name,
                                     .from = setup->model->delivery.done.serial,
                                     .to = setup->generation,
                                     .vanish = merge->deletes ? vanish : NULL,
                                     .context = merge};
    bool part = run_is_part(setup->run);
    if (setup->reload && (!part || has_history(resource)))
        update.from = 0;
    if (part && (setup->reload || merge->changes->rekeyed))
        update.vanish = forget;
    merge->among_children = resource->parent && setup->run->gone && !setup->run->unparsed &&
                            !merge->changes->keyless &&
                            !warning_count(&setup->run->checkpoint.warnings, WARNING_PAGES_UNREAD);
    const struct delivery *delivery = &setup->model->delivery;
    if (!merge->deletes &&
        (merge->among_children || (!update.vanish && delivery->done.rereads < delivery->rereads))) {
        update.vanish = vanish;
        update.spares = spares;
    }
    return update;
}

bool key_merge(const struct changes_setup *setup, struct changes *changes, struct sorter *todo,
               struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct job *job = setup->job;
    struct merge merge = {.setup = setup, .changes = changes, .todo = todo};
    merge.ends = arena_alloc(&arena, setup->run_count * sizeof *merge.ends);
    for (size_t i = 0; i < setup->run_count; i++)
        merge.ends[i] = (i ? merge.ends[i - 1] : 0) + setup->run[i].records;
    if (!(merge.run_keys = run_keys_take(&arena, setup, changes, err)))
        return false;
    merge.deletes = may_delete(setup, changes);
    struct keyindex_update update = update_for(&merge);
    if (!(merge.index = keyindex_open(&arena, job->store, &update, err)))
        return false;
    changes->live = setup->reload ? 0 : keyindex_count(merge.index);
    bool ok = walk(&merge, err);
    buf_free(&merge.id);
    buf_free(&merge.payload);
    if (ok && merge.repeats)
        log_warning("%s: %s had the same key as a later one in the run; the later record wins",
                    job->resource->name, text_plural(&arena, merge.repeats, "record"));
    return ok;
}
