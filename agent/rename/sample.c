#include "agent/rename/sample.h"

/* Very wide records are sampled more thinly. */
enum { MOST_BYTES = 2 << 20, FEWEST_COMPARED = 3 };

struct fingerprints sample_fingerprints(const struct sample *sample, size_t row)
{
    const struct buf *fingerprints = &sample->rows[row].fingerprints;
    return (struct fingerprints){(const void *)fingerprints->at,
                                 fingerprints->len / sizeof(struct fingerprint)};
}

static size_t place_of(const struct sample *sample, uint64_t id)
{
    size_t at = sample->len;
    while (at && sample->rows[at - 1].id >= id)
        at--;
    return at;
}

static bool has(const struct sample *sample, size_t at, uint64_t id)
{
    return at < sample->len && sample->rows[at].id == id;
}

static void put(struct sample *sample, uint64_t id, struct fingerprints fingerprints)
{
    size_t at = place_of(sample, id);
    struct sample_row *row = &sample->rows[at];
    if (!has(sample, at, id)) {
        memmove(row + 1, row, (sample->len++ - at) * sizeof *row);
        *row = (struct sample_row){id};
    }
    sample->bytes += fingerprints.len * sizeof *fingerprints.at - row->fingerprints.len;
    row->fingerprints.len = 0;
    buf_add(&row->fingerprints, (struct str){(const char *)fingerprints.at,
                                             fingerprints.len * sizeof *fingerprints.at});
    while (sample->len > SAMPLE_SIZE || sample->bytes > MOST_BYTES) {
        row = &sample->rows[--sample->len];
        sample->bytes -= row->fingerprints.len;
        sample->ceiling = row->id;
        buf_free(&row->fingerprints);
    }
}

void sample_offer(struct sample *sample, uint64_t id, struct str record)
{
    if (id < sample->ceiling)
        put(sample, id, fingerprint_read(&sample->reader, record));
}

static struct field_volatility *volatility_for(struct sample *sample, uint32_t field)
{
    size_t at = map_get(&sample->volatility_index, field, STR(""));
    if (at != MAP_NONE)
        return &sample->volatilities.at[at];
    map_put(sample->arena, &sample->volatility_index, field, STR(""), sample->volatilities.len);
    struct field_volatility *volatility = list_add(sample->arena, &sample->volatilities);
    volatility->field = field;
    return volatility;
}

enum volatility sample_volatility(const struct sample *sample, uint32_t field)
{
    size_t at = map_get(&sample->volatility_index, field, STR(""));
    if (at == MAP_NONE || sample->volatilities.at[at].compared < FEWEST_COMPARED)
        return VOLATILITY_UNKNOWN;
    return sample->volatilities.at[at].changed * 2 > sample->volatilities.at[at].compared
               ? VOLATILITY_VOLATILE
               : VOLATILITY_STABLE;
}

static void compare_rows(struct sample *sample, struct fingerprints before, struct fingerprints now)
{
    for (size_t i = 0; i < now.len; i++) {
        const struct fingerprint *was = fingerprint_find(before, now.at[i].field);
        if (was) {
            struct field_volatility *volatility = volatility_for(sample, was->field);
            volatility->compared++;
            volatility->changed += was->value != now.at[i].value;
        }
    }
}

void sample_follow(struct sample *sample, const struct sample *earlier, bool keep)
{
    for (size_t i = 0; i < earlier->len; i++) {
        uint64_t id = earlier->rows[i].id;
        size_t at = place_of(sample, id);
        if (has(sample, at, id))
            compare_rows(sample, sample_fingerprints(earlier, i), sample_fingerprints(sample, at));
        else if (keep && id < sample->ceiling)
            put(sample, id, sample_fingerprints(earlier, i));
    }

    /* A run in which nothing changed, such as a reload, says nothing of what usually does. */
    bool telling = false;
    list_each (volatility, &sample->volatilities)
        telling |= volatility->changed > 0;
    if (telling)
        return;
    sample->volatilities.len = 0;
    sample->volatility_index = (struct map){0};
    list_each (volatility, &earlier->volatilities)
        *volatility_for(sample, volatility->field) = *volatility;
}

void sample_write(const struct sample *sample, struct buf *out)
{
    buf_varint(out, sample->len);
    for (size_t row = 0; row < sample->len; row++) {
        struct fingerprints fingerprints = sample_fingerprints(sample, row);
        buf_u64(out, sample->rows[row].id);
        buf_varint(out, fingerprints.len);
        for (const struct fingerprint *fingerprint = fingerprints.at;
             fingerprint && fingerprint < fingerprints.at + fingerprints.len; fingerprint++) {
            buf_u64(out, (uint64_t)fingerprint->field << 32 | fingerprint->value);
            buf_varint(out, (uint64_t)fingerprint->form << 3 | fingerprint->rarity << 1U |
                                fingerprint->branded);
        }
    }
    list_each (volatility, &sample->volatilities) {
        buf_varint(out, volatility->field);
        buf_varint(out, volatility->compared);
        buf_varint(out, volatility->changed);
    }
}

static void read_row(struct sample *sample, struct str *stored)
{
    SCOPED(buf_free) struct buf all = {0};
    uint64_t id = str_take_u64(stored), count = str_take_varint(stored);
    for (uint64_t i = 0; i < count; i++) {
        uint64_t both = str_take_u64(stored), rest = str_take_varint(stored);
        struct fingerprint fingerprint = {.field = (uint32_t)(both >> 32),
                                          .value = (uint32_t)both,
                                          .form = (uint16_t)(rest >> 3),
                                          .rarity = rest >> 1 & 3,
                                          .branded = rest & 1};
        buf_add(&all, (struct str){(const char *)&fingerprint, sizeof fingerprint});
    }
    put(sample, id,
        (struct fingerprints){(const void *)all.at, all.len / sizeof(struct fingerprint)});
}

static void close_sample(void *handle)
{
    struct sample *sample = handle;
    for (size_t i = 0; i < sample->len; i++)
        buf_free(&sample->rows[i].fingerprints);
    fingerprint_reader_free(&sample->reader);
}

struct sample *sample_open(struct arena *arena, struct str stored)
{
    struct sample *sample = arena_own(arena, arena_alloc(arena, sizeof *sample), close_sample);
    sample->arena = arena;
    sample->ceiling = UINT64_MAX;
    for (uint64_t rows = str_take_varint(&stored); rows; rows--)
        read_row(sample, &stored);
    while (stored.len) {
        struct field_volatility *volatility =
            volatility_for(sample, (uint32_t)str_take_varint(&stored));
        volatility->compared = (uint32_t)str_take_varint(&stored);
        volatility->changed = (uint32_t)str_take_varint(&stored);
    }
    return sample;
}
