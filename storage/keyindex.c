#include "storage/keyindex.h"

#include "platform/base/hash.h"
#include "platform/base/map.h"

/* A block that grows to twice this is split here, so both halves have room to grow. */
enum { BLOCK_SIZE = 32 * 1024 };

/* A manifest lists these. A block holds the hashes up to `last`; the final one holds the rest. */
struct block {
    uint64_t last, number, count;
};

typedef LIST(struct block) block_list;

struct keyindex {
    struct store *store;
    struct keyindex_update update;
    uint64_t next_number;

    block_list old;
    size_t at;   /* the old block that the walk has reached */
    bool loaded; /* whether it is in `in` */
    struct buf in;
    struct str rest;

    struct buf out, manifest, batch;
    struct block growing, half; /* `out`, and its first `half_len` bytes */
    size_t half_len;
};

uint64_t keyindex_hash(const char *id)
{
    return hash_bytes(str_of(id), 0);
}

static bool read_manifest(struct arena *arena, struct store *store, const char *resource,
                          uint64_t generation, block_list *blocks, struct err *err)
{
    SCOPED(buf_free) struct buf value = {0};
    struct key key = key_at(TABLE_MANIFEST, resource, generation);
    if (!store_get(store, key, &value, err))
        return false;
    struct str rest = buf_str(&value);
    if (generation && !str_take_varint(&rest))
        return store_damaged(store, key, err);
    while (rest.len) {
        struct block *block = list_add(arena, blocks);
        block->last = str_take_u64(&rest);
        block->number = str_take_varint(&rest);
        block->count = str_take_varint(&rest);
    }
    return true;
}

static void list_block(struct keyindex *index, struct block block)
{
    buf_u64(&index->manifest, block.last);
    buf_varint(&index->manifest, block.number);
    buf_varint(&index->manifest, block.count);
}

static bool write_batch(struct keyindex *index, struct err *err)
{
    store_begin(index->store);
    store_batch_put(index->store, &index->batch);
    return store_commit(index->store, err);
}

/* Makes a new block of the first `len` bytes of `out`. */
static bool emit(struct keyindex *index, struct block block, size_t len, struct err *err)
{
    block.number = index->next_number++;
    list_block(index, block);
    store_batch_add(index->store, &index->batch,
                    key_at(TABLE_INDEX, index->update.resource, block.number),
                    (struct str){index->out.at, len});
    index->out.len -= len;
    memmove(index->out.at, index->out.at + len, index->out.len);
    index->growing.count -= block.count;
    index->half_len = 0;
    return index->batch.len < STORE_BATCH_SIZE || write_batch(index, err);
}

bool keyindex_put(struct keyindex *index, const struct keyindex_entry *entry, struct err *err)
{
    /* Ids with one hash stay in one block, because the manifest knows only hashes. */
    if (entry->hash != index->growing.last) {
        if (index->half_len && index->out.len >= 2 * (size_t)BLOCK_SIZE &&
            !emit(index, index->half, index->half_len, err))
            return false;
        if (!index->half_len && index->out.len >= BLOCK_SIZE) {
            index->half = index->growing;
            index->half_len = index->out.len;
        }
    }
    /* A parent stands behind the id's NUL, where the first version does not look. */
    const struct str id = {entry->id, strlen(entry->id) + 1};
    buf_varint(&index->out, id.len + (entry->parent ? sizeof entry->parent : 0));
    buf_add(&index->out, id);
    if (entry->parent)
        buf_u64(&index->out, entry->parent);
    buf_u64(&index->out, entry->raw);
    buf_u64(&index->out, entry->loaded);
    buf_varint(&index->out, entry->file_order);
    index->growing.last = entry->hash;
    index->growing.count++;
    return true;
}

static struct keyindex_entry take_entry(struct str *rest)
{
    struct str name = str_take_sized(rest);
    struct keyindex_entry entry = {.id = str_take(&name, strlen(name.at) + 1).at};
    entry.parent = str_take_u64(&name);
    entry.hash = keyindex_hash(entry.id);
    entry.raw = str_take_u64(rest);
    entry.loaded = str_take_u64(rest);
    entry.file_order = str_take_varint(rest);
    return entry;
}

static bool pass_over(struct keyindex *index, const struct keyindex_entry *entry, struct err *err)
{
    const struct keyindex_update *update = &index->update;
    return update->vanish && !(update->spares && update->spares(update->context, entry->parent))
               ? update->vanish(update->context, entry->id, err)
               : keyindex_put(index, entry, err);
}

static bool load_block(struct keyindex *index, struct err *err)
{
    if (index->loaded || index->at == index->old.len)
        return true;
    struct key key = key_at(TABLE_INDEX, index->update.resource, index->old.at[index->at].number);
    if (!store_get(index->store, key, &index->in, err))
        return false;
    index->loaded = true;
    index->rest = buf_str(&index->in);
    return index->in.len || store_damaged(index->store, key, err);
}

static bool leave_block(struct keyindex *index, struct err *err)
{
    if (index->update.vanish && !load_block(index, err))
        return false;
    while (index->rest.len) {
        struct keyindex_entry entry = take_entry(&index->rest);
        if (!pass_over(index, &entry, err))
            return false;
    }
    bool unchanged = !index->loaded || str_equal(buf_str(&index->in), buf_str(&index->out));
    if (unchanged) {
        list_block(index, index->old.at[index->at]);
        index->out.len = index->half_len = index->growing.count = 0;
    }
    index->at++;
    index->loaded = false;
    return !index->out.len || emit(index, index->growing, index->out.len, err);
}

/* Goes through the block up to the id. */
static bool reach(struct keyindex *index, uint64_t hash, const char *id, bool writes,
                  struct keyindex_entry *old, struct err *err)
{
    if (!load_block(index, err))
        return false;
    *old = (struct keyindex_entry){0};
    for (struct str ahead = index->rest; ahead.len && !old->id; index->rest = ahead) {
        struct keyindex_entry entry = take_entry(&ahead);
        int order = entry.hash != hash ? (entry.hash < hash ? -1 : 1) : strcmp(entry.id, id);
        if (order > 0)
            break;
        if (order == 0)
            *old = entry;
        else if (writes && !pass_over(index, &entry, err))
            return false;
    }
    return true;
}

static bool lies_ahead(const struct keyindex *index, uint64_t hash)
{
    return index->at + 1 < index->old.len && index->old.at[index->at].last < hash;
}

bool keyindex_find(struct keyindex *index, uint64_t hash, const char *id,
                   struct keyindex_entry *old, struct err *err)
{
    while (lies_ahead(index, hash))
        if (!leave_block(index, err))
            return false;
    return reach(index, hash, id, true, old, err);
}

bool keyindex_look(struct keyindex *index, uint64_t hash, const char *id,
                   struct keyindex_entry *found, struct err *err)
{
    for (; lies_ahead(index, hash); index->at++)
        index->loaded = false;
    return reach(index, hash, id, false, found, err);
}

bool keyindex_finish(struct keyindex *index, struct err *err)
{
    while (index->at < index->old.len)
        if (!leave_block(index, err))
            return false;
    if (index->out.len && !emit(index, index->growing, index->out.len, err))
        return false;
    store_batch_add(index->store, &index->batch,
                    key_at(TABLE_MANIFEST, index->update.resource, index->update.to),
                    buf_str(&index->manifest));
    return write_batch(index, err);
}

uint64_t keyindex_count(const struct keyindex *index)
{
    uint64_t count = 0;
    list_each (block, &index->old)
        count += block->count;
    return count;
}

static void close_index(void *handle)
{
    struct keyindex *index = handle;
    buf_free(&index->in);
    buf_free(&index->out);
    buf_free(&index->manifest);
    buf_free(&index->batch);
}

struct keyindex *keyindex_open(struct arena *arena, struct store *store,
                               const struct keyindex_update *update, struct err *err)
{
    struct keyindex *index = arena_own(arena, arena_alloc(arena, sizeof *index), close_index);
    *index = (struct keyindex){.store = store, .update = *update};
    buf_varint(&index->manifest, 1); /* so that the manifest of an empty index is not empty */
    struct key last = {0};
    if (store_previous(store, key_of(TABLE_INDEX, update->resource), &last, NULL, err))
        index->next_number = key_last_number(&last) + 1;
    return err_none(err) &&
                   read_manifest(arena, store, update->resource, update->from, &index->old, err)
               ? index
               : NULL;
}

bool keyindex_each(struct store *store, const char *resource, uint64_t generation,
                   keyindex_entry_fn *each, void *context, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct keyindex *index = keyindex_open(
        &arena, store, &(struct keyindex_update){.resource = resource, .from = generation}, err);
    for (; index && index->at < index->old.len && load_block(index, err);
         index->at++, index->loaded = false)
        while (index->rest.len) {
            struct keyindex_entry entry = take_entry(&index->rest);
            if (!each(context, &entry, err))
                return false;
        }
    return err_none(err);
}

void keyindex_keep(struct store *store, const char *resource, uint64_t generation)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct err *err = store_failure(store);
    block_list blocks = {0};
    struct map used = {0};
    if (!read_manifest(&arena, store, resource, generation, &blocks, err))
        return;
    list_each (block, &blocks)
        map_put(&arena, &used, block->number, STR(""), 0);
    for (struct key at = {0}; store_next(store, key_of(TABLE_INDEX, resource), &at, NULL, err);)
        if (map_get(&used, key_last_number(&at), STR("")) == MAP_NONE)
            store_delete(store, at);
    for (struct key at = {0}; store_next(store, key_of(TABLE_MANIFEST, resource), &at, NULL, err);)
        if (key_last_number(&at) != generation)
            store_delete(store, at);
}
