#include "agent/values/values.h"

#include "agent/values/detector.h"
#include "platform/base/text.h"

enum { EXAMPLES = 3 };

/* The most specific first. JUMPED and RECODED are last, since most of the others imply one. */
static const struct {
    enum finding_kind kind;
    field_detector *find;
} detectors[] = {
    {.kind = FINDING_SCALED, .find = scaled_find},
    {.kind = FINDING_DATES, .find = dates_find},
    {.kind = FINDING_FLATTENED, .find = flattened_find},
    {.kind = FINDING_BLANKED, .find = blanked_find},
    {.kind = FINDING_UNFIT, .find = unfit_find},
    {.kind = FINDING_GARBLED, .find = garbled_find},
    {.kind = FINDING_RECODED, .find = recoded_find},
    {.kind = FINDING_JUMPED, .find = jumped_find},
};

static void judge_field(struct compared_field *field, finding_list *findings)
{
    struct arena *arena = field->comparison->arena;
    if (!field->column || field->is->ignored || field->is->retyped || field->rows < FEWEST_RECORDS)
        return;
    for (size_t i = 0; i < COUNT(detectors) && !field->has_finding; i++) {
        struct value_finding finding = {.kind = detectors[i].kind};
        field->has_finding = detectors[i].find(field, &finding);
        if (!field->has_finding)
            continue;
        texts_add(arena, &finding.fields, field->is->name);
        add_examples(field, &finding, EXAMPLES);
        *list_add(arena, findings) = finding;
    }
}

finding_list detectors_run(struct comparison *comparison)
{
    finding_list findings = {0};
    leaked_trace(comparison);
    swapped_trace(comparison);
    swapped_find(comparison, &findings);
    list_each (field, &comparison->fields)
        judge_field(field, &findings);

    struct value_finding volume = {.kind = FINDING_VOLUME}, repeated = {.kind = FINDING_REPEATED};
    if (volume_find(comparison, &volume))
        *list_add(comparison->arena, &findings) = volume;
    if (repeated_find(comparison, &repeated))
        *list_add(comparison->arena, &findings) = repeated;
    return findings;
}

/* The longer a finding is open, the further values drift from those that it is measured by. So it
 * may come to look like a vaguer one. */
static bool is_same(const struct open_finding *open, const struct value_finding *finding)
{
    if (!open->group)
        return false;
    if (open->kind == FINDING_SCALED && finding->kind == FINDING_SCALED && !open->is_reset)
        return finding->factor / open->factor > 0.2 && finding->factor / open->factor < 5;
    return open->kind == finding->kind || finding->kind == FINDING_JUMPED ||
           finding->kind == FINDING_RECODED || (open->is_reset && finding->kind == FINDING_SCALED);
}

static bool is_news(const struct comparison *comparison, const struct value_finding *finding)
{
    const struct usual_volume *volume = &comparison->profile->volume[comparison->run->complete];
    if (finding->kind == FINDING_VOLUME)
        return !volume->open.group ||
               (volume->open.records < volume->open.of) != (finding->records < finding->of);
    if (finding->kind == FINDING_REPEATED)
        return !volume->open_repeats.group;
    list_each (field, &comparison->fields)
        if (texts_have(&finding->fields, field->is->name) &&
            (!field->column || !is_same(&field->column->open, finding)))
            return true;
    return finding->leaks;
}

static struct value_finding copy_finding(struct arena *arena, const struct value_finding *finding,
                                         bool with_examples)
{
    struct value_finding copy = *finding;
    copy.text = text_copy(arena, finding->text);
    copy.fields = copy.holds = (text_list){0};
    copy.examples.at = NULL;
    copy.examples.len = 0;
    list_each (name, &finding->fields)
        texts_add(arena, &copy.fields, text_copy(arena, *name));
    list_each (name, &finding->holds)
        texts_add(arena, &copy.holds, text_copy(arena, *name));
    for (size_t i = 0; with_examples && i < finding->examples.len; i++) {
        const struct finding_example *example = &finding->examples.at[i];
        *list_add(arena, &copy.examples) = (struct finding_example){
            .key = text_copy(arena, example->key),
            .field = text_copy(arena, example->field),
            .before = text_copy(arena, example->before),
            .after = text_copy(arena, example->after),
            .is_new = example->is_new,
        };
    }
    return copy;
}

/* A hidden field that the run lacks may have left its values in another. */
static struct value_run with_absent_secrets(struct arena *arena, const struct profile *profile,
                                            const struct value_run *run)
{
    struct value_run wider = *run;
    wider.fields.at = NULL;
    wider.fields.len = 0;
    list_each (field, &run->fields)
        *list_add(arena, &wider.fields) = *field;
    for (size_t i = 0; i < profile->column_count && run->fields.len; i++) {
        const struct profile_column *column = &profile->columns[i];
        bool absent = column->hidden && !column->leaked;
        for (size_t at = 0; absent && at < run->fields.len; at++)
            absent = !text_equal(run->fields.at[at].name, column->name) &&
                     !text_equal(run->fields.at[at].was, column->name);
        if (absent)
            *list_add(arena, &wider.fields) =
                (struct value_field){.name = column->name, .hidden = true, .ignored = true};
    }
    return wider;
}

finding_list values_judge(struct arena *arena, const struct profile *profile,
                          const struct value_run *run)
{
    finding_list news = {0};
    if (!profile->runs)
        return news;
    SCOPED(arena_free) struct arena scratch = {0};
    struct value_run wider = with_absent_secrets(&scratch, profile, run);
    struct comparison *comparison = comparison_open(&scratch, profile, &wider);
    finding_list findings = detectors_run(comparison);

    /* Where one hidden value has strayed, others may have, so such a run shows none at all. */
    bool leaks = false;
    list_each (finding, &findings)
        leaks |= finding->leaks;
    for (enum finding_kind kind = 0; kind < FINDING_CHECK; kind++)
        list_each (finding, &findings)
            if (finding->kind == kind && is_news(comparison, finding))
                *list_add(arena, &news) = copy_finding(arena, finding, !leaks);
    return news;
}
