#include "agent/values/sample.h"

#include <stdlib.h>

enum { MOST_RECORDS = 768, MOST_BYTES = 2 << 20, LARGEST_RECORD = MOST_BYTES / 8 };

struct value_sample {
    LIST(struct str) key;
    struct sampled *heap; /* the highest hash on top; it owns the records */
    size_t len, cap, bytes;
    uint64_t offered;
    uint64_t limit; /* a hash from here on has no chance */
};

static void release(void *thing)
{
    struct value_sample *sample = thing;
    for (size_t i = 0; i < sample->len; i++)
        free((void *)sample->heap[i].record.at);
    free(sample->heap);
}

struct value_sample *value_sample_open(struct arena *arena, const text_list *key)
{
    struct value_sample *sample = arena_alloc(arena, sizeof *sample);
    sample->limit = UINT64_MAX;
    list_each (name, key)
        *list_add(arena, &sample->key) = str_of(arena_text(arena, str_of(*name)));
    return arena_own(arena, sample, release);
}

/* A key mostly stands at the front, and record_find would read on to the end. */
static struct value find_first(struct str record, struct str name)
{
    for (struct str rest = record; rest.len;) {
        struct member member = member_take(&rest);
        if (str_equal(member.name, name))
            return member.value;
    }
    return record_find(record, name);
}

static uint64_t hash_key(const struct value_sample *sample, struct str record)
{
    uint64_t hash = 0;
    bool found = false;
    list_each (name, &sample->key) {
        struct value value = find_first(record, *name);
        found |= !value_is_null(value);
        hash = hash_bytes(value_is_null(value) ? STR("") : value.bytes, hash);
    }
    return found ? hash : hash_bytes(record, 0);
}

static bool is_above(const struct sampled *a, const struct sampled *b)
{
    return a->hash != b->hash ? a->hash > b->hash : a->order > b->order;
}

static void push(struct value_sample *sample, struct sampled item)
{
    if (sample->len == sample->cap) {
        sample->cap = 2 * sample->cap + 8;
        sample->heap = mem_check(realloc(sample->heap, sample->cap * sizeof item));
    }
    size_t at = sample->len++;
    for (; at && is_above(&item, &sample->heap[(at - 1) / 2]); at = (at - 1) / 2)
        sample->heap[at] = sample->heap[(at - 1) / 2];
    sample->heap[at] = item;
    sample->bytes += item.record.len;
}

static void drop_highest(struct value_sample *sample)
{
    struct sampled *heap = sample->heap, highest = heap[0], last = heap[--sample->len];
    size_t at = 0;
    for (size_t child = 1; child < sample->len; at = child, child = 2 * at + 1) {
        child += child + 1 < sample->len && is_above(&heap[child + 1], &heap[child]);
        if (!is_above(&heap[child], &last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    sample->limit = highest.hash;
    sample->bytes -= highest.record.len;
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it loses track of the top record
    free((void *)highest.record.at);
}

void value_sample_offer(struct value_sample *sample, struct str record)
{
    uint64_t hash = hash_key(sample, record);
    if (hash >= sample->limit || record.len > LARGEST_RECORD)
        return;
    char *copy = mem_check(malloc(record.len + 1));
    if (record.len)
        memcpy(copy, record.at, record.len);
    push(sample,
         (struct sampled){.hash = hash, .order = sample->offered++, .record = {copy, record.len}});
    while (sample->len > MOST_RECORDS || sample->bytes > MOST_BYTES)
        drop_highest(sample);
}

static int by_hash(const void *a, const void *b)
{
    return is_above(a, b) - is_above(b, a);
}

sampled_list value_sample_records(struct arena *arena, const struct value_sample *sample)
{
    if (!sample || !sample->len)
        return (sampled_list){0};
    struct sampled *sorted = arena_copy(arena, sample->heap, sample->len * sizeof *sorted);
    qsort(sorted, sample->len, sizeof *sorted, by_hash);
    return (sampled_list){.at = sorted, .len = sample->len};
}

bool value_sample_is_keyed(const struct value_sample *sample)
{
    return sample && sample->key.len;
}

void value_sample_write(const struct value_sample *sample, struct buf *out)
{
    SCOPED(arena_free) struct arena arena = {0};
    sampled_list records = value_sample_records(&arena, sample);
    list_each (each, &records)
        buf_sized(out, each->record);
}
