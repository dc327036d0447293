#include "agent/gate/repair_watch.h"

#include <math.h>
#include <stdlib.h>

#include "agent/record/number.h"

enum { FEWEST = 3, ONE_IN = 20 };

/* NAN for none, and for zero, which is the same in every unit. */
static double number_in(struct str record, const struct value_field *field, struct buf *text)
{
    struct value value = record_find(record, str_of(field->name));
    struct number number;
    if (value_is_null(value) || value.kind >= VALUE_OBJECT ||
        !number_read(value.bytes, value.kind == VALUE_NUMBER ? MARK_POINT : field->conventions.mark,
                     &number) ||
        number.ambiguous)
        return NAN;
    text->len = 0;
    number_write(&number, text);
    double amount = strtod(buf_text(text), NULL);
    return amount != 0 ? amount : NAN;
}

static bool is_within(const struct profile_point *point, double value)
{
    return value >= point->low && value <= point->high;
}

static size_t count(struct arena *arena, const struct value_sample *sample,
                    const struct value_field *field, const struct profile_point *last, double grown,
                    double factor)
{
    SCOPED(buf_free) struct buf text = {0};
    sampled_list records = value_sample_records(arena, sample);
    size_t numbers = 0, outside = 0, nearer = 0;
    list_each (each, &records) {
        double value = number_in(each->record, field, &text) / grown;
        numbers += isnan(value) ? 0 : 1;
        outside += !is_within(last, value) && is_within(last, value * factor);
        nearer += fabs(log(value * factor / last->middle)) < fabs(log(value / last->middle));
    }
    /* A range that reaches down to zero takes in any smaller unit, but its middle does not. */
    return outside >= FEWEST && outside * ONE_IN >= numbers ? outside
           : nearer >= FEWEST && nearer * 3 > numbers * 2   ? nearer
                                                            : 0;
}

size_t repair_watch_strays(struct arena *arena, const struct value_examination *values,
                           const char *name, double grown, double factor)
{
    list_each (field, &values->run.fields) {
        if (!text_equal(field->name, name))
            continue;
        profile_series history = profile_history(arena, values->profile, field->was);
        for (size_t i = history.len; i--;)
            if (history.at[i].low < history.at[i].middle &&
                history.at[i].middle < history.at[i].high)
                return count(arena, values->run.sample, field, &history.at[i], grown, factor);
    }
    return 0;
}

/* `records` is 0 for all. */
static void add_finding(const struct job *job, struct value_examination *values,
                        enum finding_kind kind, const char *field, uint64_t records,
                        const char *text)
{
    struct value_finding *finding = list_add(job->arena, &values->findings);
    *finding =
        (struct value_finding){.kind = kind,
                               .records = records,
                               .of = value_sample_records(job->arena, values->run.sample).len,
                               .text = text};
    finding->records = records ? records : finding->of;
    texts_add(job->arena, &finding->fields, field);
}

void repair_watch(const struct job *job, struct value_examination *values)
{
    repair_list active = repairs_active(job->arena, &values->mapping.repairs);
    list_each (repair, &active) {
        bool reported = false;
        list_each (finding, &values->findings)
            reported |=
                finding->kind < FINDING_CHECK && texts_have(&finding->fields, repair->source);
        double factor = (double)repair->factor.digits * pow(10, -repair->factor.exponent);
        size_t strays = reported || !repair->factor.digits
                            ? 0
                            : repair_watch_strays(job->arena, values, repair->source, 1, factor);
        if (strays)
            add_finding(job, values, FINDING_JUMPED, repair->source, strays,
                        "seems to be back in its old unit");
        list_each (use, &values->mapping.uses)
            if (!use_follows_repairs(use) && text_equal(use->field, repair->field) &&
                (use->kind == USE_FILTER || !text_equal(repair->field, repair->source)))
                add_finding(job, values, FINDING_CHECK, use->field, 0,
                            arena_printf(job->arena, "is taken by `%s` without its repair",
                                         use_names[use->kind]));
    }
}
