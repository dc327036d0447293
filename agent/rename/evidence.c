#include "agent/rename/evidence.h"

#include <math.h>

/* Agreement that chance gives once in four thousand times counts in full. */
#define FULL_BITS 12.0

/* Records are taken as paired only if some other field agrees in this share of them. */
#define LEAST_SUPPORT 0.4

enum { MOST_SIGHTINGS = 200000, MOST_COPIED = 4 << 20 };

/* One field in the records of a sample. */
struct values {
    const struct fingerprint *at[SAMPLE_SIZE];
    size_t rows, filled, distinct;
    struct map counts, forms; /* how often each value and each form comes up */
};

/* For each record of the old sample, the record of the run that is the same one. */
struct pairs {
    const link_list *anchor;
    struct map rows; /* from the anchor's values to the row; SAMPLE_SIZE if several have them */
    struct fingerprints found[SAMPLE_SIZE];
    size_t count, copied;
    double support;
};

struct evidence {
    struct arena *arena;
    const struct sample *old;
    struct sample *new; /* the first records of the run */
    const struct scan *scan;
    uint64_t records;
    struct map old_values, new_fields, sightings; /* old values that each new field has anywhere */
    struct map cached[2];
    LIST(struct values *) cache;
    struct pairs *attempts, *pairs;
    size_t attempt_count;
};

static size_t count_in(const struct map *map, uint64_t key)
{
    size_t count = map_get(map, key, STR(""));
    return count == MAP_NONE ? 0 : count;
}

static size_t add_one(struct arena *arena, struct map *map, uint64_t key)
{
    size_t count = count_in(map, key) + 1;
    map_put(arena, map, key, STR(""), count);
    return count;
}

static const struct values *values_of(struct evidence *evidence, const struct sample *sample,
                                      uint32_t field)
{
    struct arena *arena = evidence->arena;
    struct map *cached = &evidence->cached[sample == evidence->new];
    if (count_in(cached, field))
        return evidence->cache.at[count_in(cached, field) - 1];
    struct values *values = *list_add(arena, &evidence->cache) = arena_alloc(arena, sizeof *values);
    map_put(arena, cached, field, STR(""), evidence->cache.len);
    for (values->rows = 0; values->rows < sample->len; values->rows++) {
        const struct fingerprint *fingerprint =
            fingerprint_find(sample_fingerprints(sample, values->rows), field);
        if ((values->at[values->rows] = fingerprint)) {
            values->filled++;
            values->distinct += add_one(arena, &values->counts, fingerprint->value) == 1;
            (void)add_one(arena, &values->forms, fingerprint->form);
        }
    }
    return values;
}

static void note_record(void *context, struct str record)
{
    struct evidence *evidence = context;
    sample_offer(evidence->new, evidence->records++, record);
    struct fingerprints fingerprints = fingerprint_read(&evidence->new->reader, record);
    for (size_t i = 0; i < fingerprints.len && evidence->sightings.len < MOST_SIGHTINGS; i++)
        if (count_in(&evidence->new_fields, fingerprints.at[i].field) &&
            count_in(&evidence->old_values, fingerprints.at[i].value))
            (void)add_one(evidence->arena, &evidence->sightings,
                          (uint64_t)fingerprints.at[i].field << 32 | fingerprints.at[i].value);
}

struct evidence *evidence_gather(struct arena *arena, const struct sample *old,
                                 const struct scan *scan, const link_list *fields, struct err *err)
{
    struct evidence *evidence = arena_alloc(arena, sizeof *evidence);
    *evidence = (struct evidence){
        .arena = arena, .old = old, .new = sample_open(arena, STR("")), .scan = scan};
    list_each (field, fields) {
        (void)add_one(arena, &evidence->new_fields, field->now);
        const struct values *values = values_of(evidence, old, field->was);
        for (size_t i = 0; i < values->rows; i++)
            if (values->at[i])
                (void)add_one(arena, &evidence->old_values, values->at[i]->value);
    }
    return scan->run(scan->context, note_record, evidence, err) ? evidence : NULL;
}

double evidence_distinctness(struct evidence *evidence, uint32_t was)
{
    const struct values *values = values_of(evidence, evidence->old, was);
    return values->rows ? (double)values->distinct / (double)values->rows : 0;
}

struct resemblance evidence_resemblance(struct evidence *evidence, struct link link)
{
    static const double worth[] = {
        [RARITY_SMALL] = 0.1, [RARITY_COMMON] = 0.25, [RARITY_RARE] = 0.9};
    const struct values *old = values_of(evidence, evidence->old, link.was);
    const struct values *new = values_of(evidence, evidence->new, link.now);
    if (!old->filled || !new->filled)
        return (struct resemblance){old->filled == new->filled ? 1 : 0.5};
    double forms = 0, brands = 0, sighted = 0, known = 0;
    for (size_t i = 0; i < old->rows; i++) {
        const struct fingerprint *fingerprint = old->at[i];
        if (!fingerprint)
            continue;
        double shared = fmin(1 / (double)old->filled,
                             (double)count_in(&new->forms, fingerprint->form) /
                                 (double)(new->filled *count_in(&old->forms, fingerprint->form)));
        forms += shared;
        brands += fingerprint->branded ? shared : 0;
        if (count_in(&evidence->sightings, (uint64_t)link.now << 32 | fingerprint->value))
            sighted += worth[fingerprint->rarity] / (double)old->filled;
    }
    for (size_t i = 0; i < new->rows; i++)
        if (new->at[i] && count_in(&old->counts, new->at[i]->value))
            known += worth[new->at[i]->rarity] / (double)new->filled;
    bool varied = old->distinct >= 3 && new->distinct >= 2;
    return (struct resemblance){forms, varied ? fmax(fmax(sighted, known), 0.7 * brands) : 0};
}

/* 0 when all its fields are empty. */
static uint64_t anchor_value(const link_list *anchor, struct fingerprints fingerprints, bool now)
{
    uint64_t value = 0;
    list_each (link, anchor) {
        const struct fingerprint *fingerprint =
            fingerprint_find(fingerprints, now ? link->now : link->was);
        value += fingerprint ? hash_mix(fingerprint->value, link->was) : 0;
    }
    return value;
}

static void pair_record(void *context, struct str record)
{
    struct evidence *evidence = context;
    struct fingerprints fingerprints = fingerprint_read(&evidence->new->reader, record);
    size_t size = fingerprints.len * sizeof *fingerprints.at;
    for (size_t i = 0; i < evidence->attempt_count; i++) {
        struct pairs *pairs = &evidence->attempts[i];
        size_t row =
            map_get(&pairs->rows, anchor_value(pairs->anchor, fingerprints, true), STR(""));
        if (row >= SAMPLE_SIZE || pairs->copied > MOST_COPIED)
            continue;
        pairs->count += !pairs->found[row].at; /* and the later record wins, as in a load */
        pairs->found[row] = (struct fingerprints){
            arena_copy(evidence->arena, fingerprints.at, size), fingerprints.len};
        pairs->copied += size;
    }
}

static struct agreement agreement_in(struct evidence *evidence, const struct pairs *pairs,
                                     struct link link)
{
    static const double least_chance[] = {0.5, 0.1, 0.02, 0.005};
    const struct values *old = values_of(evidence, evidence->old, link.was);
    struct agreement agreement = {0};
    double chance = 0, bits = 0;
    for (size_t i = 0; i < old->rows; i++) {
        const struct fingerprint *was = old->at[i],
                                 *now = fingerprint_find(pairs->found[i], link.now);
        bool lingers = !now && link.was != link.now && fingerprint_find(pairs->found[i], link.was);
        if (!pairs->found[i].at || (!was && !now) || lingers)
            continue;
        agreement.compared++;
        bool same = was && now && was->value == now->value;
        agreement.same += same;

        /* By the other records: one's own value is always there. */
        double others = fmax(1, (double)old->filled - 1);
        chance += now ? (double)(count_in(&old->counts, now->value) - same) / others : 0;
        bits -= was ? log2(fmax(least_chance[was->rarity],
                                (double)(count_in(&old->counts, was->value) - 1) / others))
                    : 0;
    }
    if (chance < (double)agreement.compared)
        agreement.excess =
            fmax(0, ((double)agreement.same - chance) / ((double)agreement.compared - chance));

    /* Flags tend to go together, and so do fields that are filled only now and then. */
    bool binary = old->distinct <= 2 && old->filled > 2, sparse = old->filled * 10 < old->rows;
    agreement.weight = fmin(1, bits / FULL_BITS / (binary || sparse ? 4 : 1));
    return agreement;
}

static bool anchors_on(const struct pairs *pairs, struct link link)
{
    list_each (part, pairs->anchor)
        if (part->was == link.was && part->now == link.now)
            return true;
    return false;
}

/* How well the other fields bear the pairing out, or -1 if none of them can. */
static double support_of(struct evidence *evidence, const struct pairs *pairs,
                         const link_list *witnesses)
{
    double support = -1;
    list_each (link, witnesses) {
        struct agreement agreement = agreement_in(evidence, pairs, *link);
        if (!anchors_on(pairs, *link) && agreement.weight >= 0.5)
            support = fmax(support, agreement.excess);
    }
    return support;
}

static double merit_of(const struct pairs *pairs)
{
    double support = pairs->support < 0 ? LEAST_SUPPORT : pairs->support;
    return support < LEAST_SUPPORT ? 0 : support * (double)pairs->count;
}

bool evidence_pair(struct evidence *evidence, const link_list *anchors, size_t count, bool trusted,
                   const link_list *witnesses, struct err *err)
{
    evidence->attempts = arena_alloc(evidence->arena, count * sizeof *evidence->attempts);
    evidence->attempt_count = count;
    for (size_t i = 0; i < count; i++) {
        struct pairs *pairs = &evidence->attempts[i];
        pairs->anchor = &anchors[i];
        for (size_t row = 0; row < evidence->old->len; row++) {
            uint64_t value =
                anchor_value(&anchors[i], sample_fingerprints(evidence->old, row), false);
            bool usable = value && map_get(&pairs->rows, value, STR("")) == MAP_NONE;
            map_put(evidence->arena, &pairs->rows, value, STR(""), usable ? row : SAMPLE_SIZE);
        }
    }
    if (count && !evidence->scan->run(evidence->scan->context, pair_record, evidence, err))
        return false;
    for (struct pairs *pairs = evidence->attempts; pairs < evidence->attempts + count; pairs++) {
        pairs->support = trusted ? 1 : support_of(evidence, pairs, witnesses);
        if (merit_of(pairs) > (evidence->pairs ? merit_of(evidence->pairs) : 0))
            evidence->pairs = pairs;
    }
    return true;
}

struct agreement evidence_agreement(struct evidence *evidence, struct link link)
{
    const struct pairs *pairs = evidence->pairs;
    if (!pairs)
        return (struct agreement){0};
    struct agreement agreement = agreement_in(evidence, pairs, link);
    if (!anchors_on(pairs, link))
        return agreement;

    /* These records were paired because they agree here. What counts is that so many could be, or
     * that the other fields then agree as well. */
    agreement.compared =
        evidence->old->len < evidence->records ? evidence->old->len : evidence->records;
    agreement.same = pairs->count;
    agreement.excess = fmax(pairs->support, (double)agreement.same / (double)agreement.compared);
    return agreement;
}
