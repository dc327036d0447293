#include "agent/rename/similarity.h"

#include <math.h>

#include "agent/rename/name_similarity.h"
#include "platform/base/text.h"

static double type_similarity(const struct field *was, const struct field *now)
{
    if (!was->types || !now->types)
        return 0.7;
    if (was->types == now->types)
        return was->dated == now->dated ? 1 : 0.2;
    return (now->types | now->in_run.casts) & was->types ? 0.5 : 0;
}

/* Without records to compare. The name leads, unless the values as a whole are telling. It is
 * squared because half a name in common, as in ship_city and bill_city, says little. */
static double score_by_looks(const struct similarity *s)
{
    double lead = 1 - (1 - s->name * s->name) * (1 - s->resemblance.telling);
    double score = 0.62 * lead + 0.14 * s->type + 0.08 * s->position + 0.16 * s->resemblance.forms;
    return s->type < 0.5 ? 0.7 * score : score;
}

/* The root lets a field be recognised although half of its values changed in the same run. */
static double score_by_values(const struct similarity *s)
{
    return 0.8 * sqrt(s->agreement.excess) + 0.1 * s->name + 0.05 * s->type + 0.05 * s->position;
}

/* How much it counts against a pair that the same records have other values. */
static double distrust(const struct similarity *s, const struct field *was)
{
    if (s->volatility == VOLATILITY_VOLATILE)
        return 0;
    if (s->name == 1)
        return 0.15;
    if (s->volatility == VOLATILITY_STABLE)
        return 0.5;
    return was->timed ? 0.25 : was->dated || was->types == TYPE_NUMBER ? 0.28 : 0.4;
}

struct similarity similarity_of(struct evidence *evidence, const struct sample *sample,
                                const struct candidate *was, const struct candidate *now)
{
    struct link link = {was->fingerprint, now->fingerprint};
    bool siblings = text_equal(was->parent, now->parent);
    struct name_similarity names = name_similarity_of(&was->words, &now->words);
    struct similarity s = {
        .name = names.score * (siblings ? 1 : 0.85),
        .type = type_similarity(was->field, now->field),
        .position = !siblings || !text_equal(was->after, now->after) ? 0
                    : was->offset == now->offset                     ? 1
                                                                     : 0.5,
        .agreement = evidence_agreement(evidence, link),
        .resemblance = evidence_resemblance(evidence, link),
        .volatility = sample_volatility(sample, was->fingerprint),
    };
    double weight = s.agreement.weight;

    /* Values that two fields share, but in different records, are a common vocabulary. So
     * are those of first_name and last_name. */
    s.resemblance.telling *= names.contrast ? 0.25 : 1;
    if (s.volatility != VOLATILITY_VOLATILE)
        s.resemblance.telling *= 1 - weight * (1 - s.agreement.excess);
    double looks = was->reported && now->reported ? score_by_looks(&s) : 0;
    s.score = fmax(weight * score_by_values(&s) + (1 - weight) * looks,
                   looks * (1 - weight * (1 - s.agreement.excess) * distrust(&s, was->field)));
    return s;
}

bool similarity_is_proven(const struct similarity *s)
{
    return s->agreement.weight >= 0.5 && s->agreement.excess >= 0.4;
}

double similarity_as_child(const struct similarity *s)
{
    return s->agreement.weight >= 0.5 && s->volatility != VOLATILITY_VOLATILE ? score_by_values(s)
                                                                              : 0.7 * s->type;
}

const char *similarity_explain(struct arena *arena, const struct similarity *s)
{
    const struct agreement *agreement = &s->agreement;
    if (s->by_children)
        return "the same fields inside it";
    text_list parts = {0};
    texts_add(
        arena, &parts,
        !agreement->compared
            ? "no records to compare"
            : arena_printf(arena, "same value in %s of %s%s", text_count(arena, agreement->same),
                           text_plural(arena, agreement->compared, "record"),
                           s->volatility == VOLATILITY_VOLATILE ? ", but it changes in every run"
                           : agreement->same && agreement->weight < 0.5 ? ", which may be chance"
                                                                        : ""));
    if (agreement->weight < 0.5 && s->resemblance.telling >= 0.4)
        texts_add(arena, &parts, "values of the same set or pattern");
    texts_add(arena, &parts,
              s->name == 1     ? "same name but for spelling"
              : s->name >= 0.5 ? "similar name"
                               : "different name");
    if (s->type == 1)
        texts_add(arena, &parts, "same type");
    if (s->position == 1)
        texts_add(arena, &parts, "same position");
    return texts_join(arena, &parts, "; ");
}
