#include "agent/rename/rename.h"

#include <stdlib.h>

#include "agent/rename/name_similarity.h"
#include "agent/rename/similarity.h"
#include "agent/shape/mixed_names.h"

/* Past MOST_PAIRS, a field is compared only with those near its own place in the list. */
enum { MOST_PAIRS = 40000, MOST_CANDIDATES = 1000, MOST_SURVIVORS = 32, KEY_TRIES = 3 };

enum { KEPT, FADING };

typedef LIST(struct candidate) candidate_list;

struct search {
    struct arena *arena;
    const struct rename_case *given;
    const struct comparison *comparison;
    struct map kept; /* the run's names for the fields that both shapes have */
    candidate_list olds, news;
    link_list survivors;
    struct evidence *evidence;
};

struct match {
    struct candidate *was, *now;
    struct similarity similarity;
};

static bool is_reported(const struct search *search, const struct field *field)
{
    list_each (change, &search->given->drift->changes)
        if (change->kind == CHANGE_ADDED ? change->now == field
                                         : change->kind == CHANGE_REMOVED && change->was == field)
            return true;
    return false;
}

/* Whether a field that was in every record now leaves room for a new one that may be its heir. */
static bool is_fading(const struct search *search, const struct field *was)
{
    const struct shape *run = search->comparison->run;
    const struct field *lingering = shape_find(run, was->name);
    if (!lingering || was->present < was->chances || lingering->present == lingering->chances)
        return false;
    list_each (now, &run->fields)
        if (!shape_find(search->comparison->baseline, now->name) &&
            mixed_names_possible(lingering, now))
            return true;
    return false;
}

static void find_candidates(struct search *search, const struct shape *shape,
                            candidate_list *candidates)
{
    struct arena *arena = search->arena;
    bool old = shape == search->comparison->baseline;
    const char *after = NULL;
    size_t offset = 0;
    list_each (field, &shape->fields) {
        const char *name =
            old ? drift_paired_name(arena, search->comparison, field->name) : field->name;
        size_t kept = map_get(&search->kept, 0, str_of(name));
        if (kept == FADING && !old)
            continue;
        if (kept == KEPT) {
            after = name;
            offset = 0;
            continue;
        }
        bool reported =
            candidates->len < MOST_CANDIDATES && (kept == FADING || is_reported(search, field));
        if (candidates->len == MOST_CANDIDATES || field_is_elements(field) ||
            (!reported && drift_ignores(shape, field, search->given->ignore)))
            continue;
        struct candidate *candidate = list_add(arena, candidates);
        *candidate = (struct candidate){
            .field = field,
            .fingerprint = fingerprint_field(field->name),
            .words = name_similarity_words(arena, field->name + str_of(field->parent).len),
            .parent =
                old ? drift_paired_name(arena, search->comparison, field->parent) : field->parent,
            .after = after,
            .offset = offset++,
            .reported = reported};
        for (const struct field *above = field; above->parent;
             above = shape_find(shape, above->parent))
            candidate->depth++;
    }
}

static void find_survivors(struct search *search)
{
    list_each (field, &search->comparison->baseline->fields) {
        const char *name = drift_paired_name(search->arena, search->comparison, field->name);
        if (!shape_find(search->comparison->run, name))
            continue;
        bool fading = name == field->name && is_fading(search, field);
        map_put(search->arena, &search->kept, 0, str_of(name), fading ? FADING : KEPT);
        if (!fading && search->survivors.len < MOST_SURVIVORS)
            *list_add(search->arena, &search->survivors) =
                (struct link){fingerprint_field(field->name), fingerprint_field(name)};
    }
}

/* The new field that looks most like a lost one, after `rank` better ones. */
static uint32_t stand_in(struct search *search, uint32_t part, size_t rank)
{
    struct {
        double score;
        uint32_t fingerprint;
    } best[KEY_TRIES + 1] = {0};
    list_each (was, &search->olds) {
        if (was->fingerprint != part)
            continue;
        list_each (now, &search->news) {
            struct similarity s = similarity_of(search->evidence, search->given->sample, was, now);
            size_t at = KEY_TRIES;
            double score = s.score + s.resemblance.telling + s.resemblance.forms;
            for (; at && best[at - 1].score < score; at--)
                best[at] = best[at - 1];
            best[at].score = score;
            best[at].fingerprint = now->fingerprint;
        }
    }
    return best[rank].fingerprint;
}

/* The key, with stand-ins for its lost parts. Says whether any is lost. */
static bool key_anchor(struct search *search, size_t rank, link_list *anchor)
{
    bool lost = false;
    list_each (use, &search->comparison->uses) {
        if (use->kind != USE_KEY)
            continue;
        const char *name = drift_paired_name(search->arena, search->comparison, use->field);
        bool here = shape_find(search->comparison->run, name);
        uint32_t was = fingerprint_field(use->field);
        *list_add(search->arena, anchor) = (struct link){
            was, here ? fingerprint_field(name) : stand_in(search, was, lost ? 0 : rank)};
        lost |= !here;
    }
    return lost;
}

static link_list most_distinct(struct search *search, link_list links)
{
    struct link *best = links.at;
    list_each (link, &links)
        if (evidence_distinctness(search->evidence, link->was) >
            evidence_distinctness(search->evidence, best->was))
            best = link;
    return (link_list){best, best != NULL};
}

/* Without its key, a record is known by the key under a new name, by its most distinct remaining
 * field, by all that remain, or by the most distinct field that may have been renamed. */
static bool pair_records(struct search *search, struct err *err)
{
    link_list *anchors = arena_alloc(search->arena, (KEY_TRIES + 3) * sizeof *anchors);
    bool lost = key_anchor(search, 0, &anchors[0]);
    if (anchors[0].len && !lost)
        return evidence_pair(search->evidence, anchors, 1, true, &search->survivors, err);
    size_t count = lost;
    for (; lost && count < KEY_TRIES; count++)
        (void)key_anchor(search, count, &anchors[count]);
    link_list witnesses = {0};
    list_each (link, &search->survivors)
        *list_add(search->arena, &witnesses) = *link;
    for (size_t i = 0; i < search->olds.len && i < MOST_SURVIVORS; i++)
        *list_add(search->arena, &witnesses) = (struct link){
            search->olds.at[i].fingerprint, stand_in(search, search->olds.at[i].fingerprint, 0)};
    size_t survivors = search->survivors.len;
    if (survivors) {
        anchors[count++] = most_distinct(search, search->survivors);
        anchors[count++] = search->survivors;
    }
    anchors[count++] =
        most_distinct(search, (link_list){witnesses.at + survivors, witnesses.len - survivors});
    return evidence_pair(search->evidence, anchors, count, false, &witnesses, err);
}

/* Outer fields first, so that an object is paired whole rather than child by child. */
static int by_promise(const void *a, const void *b)
{
    const struct match *first = a, *second = b;
    size_t depths[] = {
        first->was->depth < first->now->depth ? first->was->depth : first->now->depth,
        second->was->depth < second->now->depth ? second->was->depth : second->now->depth};
    if (depths[0] != depths[1])
        return depths[0] < depths[1] ? -1 : 1;
    return (first->similarity.score < second->similarity.score) -
           (first->similarity.score > second->similarity.score);
}

static void take(const struct shape *shape, candidate_list *candidates, const struct field *field)
{
    list_each (candidate, candidates)
        candidate->taken |= shape_within(shape, candidate->field->name, field->name) != NULL;
}

/* An object that has gained a child no longer has the same value, but its other children do. */
static void weigh_children(struct search *search, struct match *match)
{
    const struct comparison *comparison = search->comparison;
    double sum = 0, count = 0, proven = 0;
    list_each (was, &search->olds) {
        const char *rest =
            shape_within(comparison->baseline, was->field->name, match->was->field->name);
        if (!rest || !rest[0])
            continue;
        count++;
        list_each (now, &search->news) {
            if (text_equal(shape_within(comparison->run, now->field->name, match->now->field->name),
                           rest)) {
                struct similarity s =
                    similarity_of(search->evidence, search->given->sample, was, now);
                sum += similarity_as_child(&s);
                proven += similarity_is_proven(&s);
            }
        }
    }
    if ((count >= 2 || proven > 0) && sum > match->similarity.score * count)
        match->similarity = (struct similarity){.score = sum / count,
                                                .agreement = {.excess = 1, .weight = proven},
                                                .by_children = true};
}

static void choose(struct search *search, struct arena *results, pairing_list *guesses)
{
    LIST(struct match) matches = {0};
    size_t reach = MOST_PAIRS / search->olds.len;
    list_each (was, &search->olds) {
        ptrdiff_t middle =
            (was - search->olds.at) * (ptrdiff_t)search->news.len / (ptrdiff_t)search->olds.len;
        list_each (now, &search->news) {
            if ((size_t)labs(now - search->news.at - middle) > reach)
                continue;
            struct match match = {.was = was, .now = now};
            match.similarity = similarity_of(search->evidence, search->given->sample, was, now);
            if (now->field->in_run.holds && was->reported && now->reported)
                weigh_children(search, &match);
            if (match.similarity.score >= RENAME_THRESHOLD)
                *list_add(search->arena, &matches) = match;
        }
    }
    if (matches.len)
        qsort(matches.at, matches.len, sizeof *matches.at, by_promise);
    list_each (match, &matches) {
        if (match->was->taken || match->now->taken)
            continue;
        take(search->comparison->baseline, &search->olds, match->was->field);
        take(search->comparison->run, &search->news, match->now->field);
        *list_add(results, guesses) =
            (struct pairing){.from = match->was->field->name,
                             .to = match->now->field->name,
                             .similarity = match->similarity.score,
                             .evidence = similarity_explain(results, &match->similarity),
                             .proven = similarity_is_proven(&match->similarity)};
    }
}

bool rename_guess(struct arena *results, const struct rename_case *given, pairing_list *guesses,
                  struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct search search = {.arena = &arena, .given = given, .comparison = given->comparison};
    find_survivors(&search);
    find_candidates(&search, given->comparison->baseline, &search.olds);
    find_candidates(&search, given->comparison->run, &search.news);
    if (!search.olds.len || !search.news.len)
        return true;

    link_list fields = {0};
    list_each (was, &search.olds)
        list_add(&arena, &fields)->was = was->fingerprint;
    list_each (now, &search.news)
        list_add(&arena, &fields)->now = now->fingerprint;
    if (!(search.evidence = evidence_gather(&arena, given->sample, &given->scan, &fields, err)) ||
        !pair_records(&search, err))
        return false;
    choose(&search, results, guesses);
    return true;
}
