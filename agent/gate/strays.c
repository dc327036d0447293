#include "agent/gate/strays.h"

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

size_t strays_count(struct arena *arena, const struct value_examination *values, const char *name,
                    double grown, double factor)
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
