#include "storage/sorter.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "platform/crypto/crypto.h"
#include "platform/os/file.h"

enum { BLOCK_SIZE = 16 * 1024 };

struct slot {
    uint64_t key;
    uint32_t offset, len;
};

/* A sorted stretch of the file. */
struct lane {
    off_t at, end;
    struct buf block;
    struct str rest;
    struct sorter_item item;
};

struct sorter {
    struct arena *arena;
    const char *folder;
    size_t memory;
    struct buf slots, payloads, sealed;
    bool reading;
    size_t taken; /* from `slots`, when nothing was spilled */

    int fd;
    off_t size;
    struct crypto_seal *seal;
    LIST(struct lane) lanes; /* a heap while reading, with the finished ones behind `live` */
    size_t live;
};

static int compare(struct sorter_item a, struct sorter_item b)
{
    if (a.key != b.key)
        return a.key < b.key ? -1 : 1;
    size_t shared = a.payload.len < b.payload.len ? a.payload.len : b.payload.len;
    int order = memcmp(a.payload.at, b.payload.at, shared);
    return order ? order : (a.payload.len > shared) - (b.payload.len > shared);
}

static size_t slot_count(const struct sorter *sorter)
{
    return sorter->slots.len / sizeof(struct slot);
}

static struct sorter_item item_of(const struct sorter *sorter, const struct slot *slot)
{
    return (struct sorter_item){slot->key,
                                {buf_str(&sorter->payloads).at + slot->offset, slot->len}};
}

static struct sorter_item item_at(const struct sorter *sorter, size_t index)
{
    return item_of(sorter, (const struct slot *)(const void *)sorter->slots.at + index);
}

static int compare_slots(const void *a, const void *b, void *sorter)
{
    return compare(item_of(sorter, a), item_of(sorter, b));
}

/* Keys are hashes or ordinals, and so spread evenly. Dealt out by their value, only a few at a time
 * are left to compare. */
static void sort_slots(struct sorter *sorter)
{
    SCOPED(buf_free) struct buf dealt = {0};
    const size_t count = slot_count(sorter), piles = count + 2;
    const struct slot *from = (const void *)sorter->slots.at;
    struct slot *to = (void *)buf_room(&dealt, sorter->slots.len);
    uint32_t *ends = mem_zeroed((piles + 1) * sizeof *ends);
    uint64_t least = UINT64_MAX, most = 0;
    for (size_t i = 0; i < count; i++) {
        least = from[i].key < least ? from[i].key : least;
        most = from[i].key > most ? from[i].key : most;
    }
    unsigned shift = 0;
    while (count && (most - least) >> shift >= piles)
        shift++;
    for (size_t i = 0; i < count; i++)
        ends[((from[i].key - least) >> shift) + 1]++;
    for (size_t i = 1; i < piles; i++)
        ends[i] += ends[i - 1];
    for (size_t i = 0; i < count; i++)
        to[ends[(from[i].key - least) >> shift]++] = from[i];
    for (size_t i = 0, start = 0; i < piles; start = ends[i++])
        if (ends[i] - start > 1)
            qsort_r(to + start, ends[i] - start, sizeof *to, compare_slots, sorter);
    if (count)
        memcpy(sorter->slots.at, to, sorter->slots.len);
    free(ends);
}

static bool fail(const struct sorter *sorter, struct err *err)
{
    return err_system(err, "state.io", "use a temporary file in", sorter->folder);
}

static struct str label_of(const off_t *offset)
{
    return (struct str){(const char *)offset, sizeof *offset};
}

static bool write_block(struct sorter *sorter, struct buf *block, struct err *err)
{
    sorter->sealed.len = 0;
    buf_u64(&sorter->sealed, 0);
    crypto_seal(sorter->seal, label_of(&sorter->size), buf_str(block), &sorter->sealed);
    uint64_t len = sorter->sealed.len - sizeof len;
    memcpy(sorter->sealed.at, &len, sizeof len);
    sorter->size += (off_t)sorter->sealed.len;
    block->len = 0;
    return file_write_all(sorter->fd, buf_str(&sorter->sealed)) || fail(sorter, err);
}

static bool read_block(struct sorter *sorter, struct lane *lane, struct err *err)
{
    uint64_t len = 0;
    sorter->sealed.len = 0;
    errno = EIO;
    if (pread(sorter->fd, &len, sizeof len, lane->at) != sizeof len || len > (uint64_t)lane->end ||
        pread(sorter->fd, buf_room(&sorter->sealed, len), len, lane->at + (off_t)sizeof len) !=
            (ssize_t)len ||
        !crypto_unseal(sorter->seal, label_of(&lane->at), (struct str){sorter->sealed.at, len},
                       &lane->block))
        return fail(sorter, err);
    lane->at += (off_t)(sizeof len + len);
    lane->rest = buf_str(&lane->block);
    return true;
}

static bool spill(struct sorter *sorter, struct err *err)
{
    if (sorter->fd < 0 && (sorter->fd = file_scratch(sorter->folder)) < 0)
        return fail(sorter, err);
    SCOPED(buf_free) struct buf block = {0};
    struct lane *lane = list_add(sorter->arena, &sorter->lanes);
    lane->at = sorter->size;
    sort_slots(sorter);
    for (size_t i = 0, count = slot_count(sorter); i < count; i++) {
        struct sorter_item item = item_at(sorter, i);
        buf_varint(&block, item.key);
        buf_sized(&block, item.payload);
        if ((block.len >= BLOCK_SIZE || i + 1 == count) && !write_block(sorter, &block, err))
            return false;
    }
    lane->end = sorter->size;
    sorter->slots.len = sorter->payloads.len = 0;
    return true;
}

bool sorter_add(struct sorter *sorter, uint64_t key, struct str payload, struct err *err)
{
    if (sorter->slots.len + sorter->payloads.len >= sorter->memory && !spill(sorter, err))
        return false;
    struct slot slot = {key, (uint32_t)sorter->payloads.len, (uint32_t)payload.len};
    buf_add(&sorter->slots, (struct str){(const char *)&slot, sizeof slot});
    buf_add(&sorter->payloads, payload);
    return true;
}

static void swap_lanes(struct sorter *sorter, size_t a, size_t b)
{
    struct lane held = sorter->lanes.at[a];
    sorter->lanes.at[a] = sorter->lanes.at[b];
    sorter->lanes.at[b] = held;
}

/* Moves the lane at `parent` on by one item and sifts it down to its place in the heap. */
static bool advance(struct sorter *sorter, size_t parent, struct err *err)
{
    struct lane *lanes = sorter->lanes.at, *lane = &lanes[parent];
    if (!lane->rest.len && lane->at == lane->end) {
        swap_lanes(sorter, parent, --sorter->live);
    } else {
        if (!lane->rest.len && !read_block(sorter, lane, err))
            return false;
        lane->item.key = str_take_varint(&lane->rest);
        lane->item.payload = str_take_sized(&lane->rest);
    }
    for (size_t child; (child = parent * 2 + 1) < sorter->live; parent = child) {
        child += child + 1 < sorter->live && compare(lanes[child + 1].item, lanes[child].item) < 0;
        if (compare(lanes[parent].item, lanes[child].item) <= 0)
            break;
        swap_lanes(sorter, parent, child);
    }
    return true;
}

static bool start_reading(struct sorter *sorter, struct err *err)
{
    sorter->reading = true;
    if (!sorter->lanes.len) {
        sort_slots(sorter);
        return true;
    }
    if (!spill(sorter, err))
        return false;
    buf_free(&sorter->slots);
    buf_free(&sorter->payloads);
    sorter->live = sorter->lanes.len;
    for (size_t i = sorter->live; i--;)
        if (!advance(sorter, i, err))
            return false;
    return true;
}

bool sorter_next(struct sorter *sorter, struct sorter_item *item, struct err *err)
{
    if (!(sorter->reading ? !sorter->live || advance(sorter, 0, err) : start_reading(sorter, err)))
        return false;
    if (sorter->live)
        *item = sorter->lanes.at[0].item;
    else if (sorter->taken < slot_count(sorter))
        *item = item_at(sorter, sorter->taken++);
    else
        return false;
    return true;
}

static void close_sorter(void *handle)
{
    struct sorter *sorter = handle;
    list_each (lane, &sorter->lanes)
        buf_free(&lane->block);
    buf_free(&sorter->slots);
    buf_free(&sorter->payloads);
    buf_free(&sorter->sealed);
    if (sorter->fd >= 0)
        (void)close(sorter->fd);
}

struct sorter *sorter_open(struct arena *arena, const char *folder, size_t memory)
{
    struct sorter *sorter = arena_alloc(arena, sizeof *sorter);
    *sorter = (struct sorter){.arena = arena, .folder = folder, .memory = memory, .fd = -1};
    sorter->seal = crypto_seal_throwaway(arena);
    return arena_own(arena, sorter, close_sorter);
}
