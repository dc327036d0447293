#include "agent/values/check.h"

#include <stdlib.h>

#include "agent/record/date.h"
#include "agent/record/number.h"
#include "agent/record/render.h"
#include "platform/base/text.h"
#include "platform/crypto/crypto.h"

enum { EXAMPLES = 3 };
enum rule { RULE_REQUIRED, RULE_RANGE, RULE_IN, RULE_MATCHES, RULES };

struct checker {
    struct arena *arena;
    const check_list *checks;
    const struct value_field *fields;
    const text_list *key;
    struct tally {
        struct value_finding finding;
        bool broken[RULES];
    } * tallies;
    uint64_t records;
    struct buf *text, *scratch;
};

struct checker *checker_open(struct arena *arena, const check_list *checks,
                             const struct value_field *fields, const text_list *key)
{
    struct checker *checker = arena_alloc(arena, sizeof *checker);
    *checker =
        (struct checker){.arena = arena,
                         .checks = checks,
                         .fields = fields,
                         .key = key,
                         .tallies = arena_alloc(arena, checks->len * sizeof *checker->tallies),
                         .text = crypto_buffer(arena),
                         .scratch = crypto_buffer(arena)};
    return checker;
}

/* A date counts by its day as written. */
static bool is_in_range(const struct config_check *check, struct value value,
                        const struct value_field *field, struct buf *text)
{
    const struct conventions *conventions = &field->conventions;
    struct number number;
    struct date date;
    text->len = 0;
    if (check_bound_is_date(check->min ? check->min : check->max)) {
        if (!date_read(value.bytes, conventions->order, &date) || date.ambiguous)
            return false;
        date_write(&date, text);
        return (!check->min || strcmp(buf_text(text), check->min) >= 0) &&
               (!check->max || strcmp(buf_text(text), check->max) <= 0);
    }
    if (!number_read(value.bytes, value.kind == VALUE_NUMBER ? MARK_POINT : conventions->mark,
                     &number) ||
        number.ambiguous)
        return false;
    number_write_times(&number, field->cast->factor, text);
    long double amount = strtold(buf_text(text), NULL);
    return (!check->min || amount >= strtold(check->min, NULL)) &&
           (!check->max || amount <= strtold(check->max, NULL));
}

/* RULES if it breaks none. Only `required` minds a null. */
static enum rule broken_rule(const struct checker *checker, const struct config_check *check,
                             const struct value_field *field, struct value value)
{
    if (value_is_null(value) || (value_is_text(value) && !str_trim(value.bytes).len))
        return check->required ? RULE_REQUIRED : RULES;
    if ((check->min || check->max) &&
        (value.kind >= VALUE_OBJECT || !is_in_range(check, value, field, checker->text)))
        return RULE_RANGE;
    if (!check->in.len && !check->matches.compiled)
        return RULES;
    checker->text->len = 0;
    buf_add(checker->text, render_text(checker->scratch, value));
    const char *text = buf_text(checker->text);
    if (check->in.len && !texts_have(&check->in, text))
        return RULE_IN;
    return check->matches.compiled && regexec(check->matches.compiled, text, 0, NULL, 0)
               ? RULE_MATCHES
               : RULES;
}

static const char *shown(const struct checker *checker, struct value value)
{
    return value_is_null(value)
               ? NULL
               : text_excerpt(checker->arena, render_text(checker->scratch, value));
}

void checker_see(struct checker *checker, struct str record)
{
    checker->records++;
    for (size_t i = 0; i < checker->checks->len; i++) {
        const struct value_field *field = &checker->fields[i];
        struct value value =
            field->name ? record_find(record, str_of(field->name)) : (struct value){0};
        enum rule rule = broken_rule(checker, &checker->checks->at[i], field, value);
        struct value_finding *finding = &checker->tallies[i].finding;
        if (rule == RULES)
            continue;
        checker->tallies[i].broken[rule] = true;
        if (finding->records++ >= EXAMPLES || field->hidden)
            continue;
        text_list key = {0};
        list_each (part, checker->key)
            texts_add(
                checker->arena, &key,
                text_excerpt(checker->arena,
                             render_text(checker->scratch, record_find(record, str_of(*part)))));
        *list_add(checker->arena, &finding->examples) =
            (struct finding_example){.key = key.len ? texts_join(checker->arena, &key, ", ") : NULL,
                                     .field = field->name,
                                     .after = shown(checker, value),
                                     .is_new = true};
    }
}

/* The values of `in` are the records' own, and so stay out of the words. */
static const char *rules_text(struct arena *arena, const struct config_check *check,
                              const bool *broken)
{
    const char *const words[RULES] = {
        [RULE_REQUIRED] = "is missing",
        [RULE_RANGE] =
            !check->min  ? arena_printf(arena, "is not at most %s", check->max ? check->max : "")
            : check->max ? arena_printf(arena, "is not from %s to %s", check->min, check->max)
                         : arena_printf(arena, "is not at least %s", check->min),
        [RULE_IN] = "is none of the values listed",
        [RULE_MATCHES] = "does not match its pattern"};
    text_list said = {0};
    for (size_t rule = 0; rule < RULES; rule++)
        if (broken[rule])
            texts_add(arena, &said, words[rule]);
    return texts_join(arena, &said, ", or ");
}

void checker_conclude(const struct checker *checker, bool counts, finding_list *findings)
{
    struct arena *arena = checker->arena;
    for (size_t i = 0; i < checker->checks->len; i++) {
        const struct config_check *check = &checker->checks->at[i];
        struct value_finding finding = checker->tallies[i].finding;
        finding.kind = FINDING_CHECK;
        if (!check->field) {
            bool few = checker->records < check->records.min;
            finding.records = checker->records;
            finding.of = few ? check->records.min : check->records.max;
            finding.text = few ? "fewer records than `min`" : "more records than `max`";
            if (counts && (few || checker->records > check->records.max))
                *list_add(arena, findings) = finding;
            continue;
        }
        double allowed =
            check->tolerate.amount * (check->tolerate.percent ? (double)checker->records : 100);
        if ((double)finding.records * 100 <= allowed)
            continue;
        finding.of = checker->records;
        finding.text = rules_text(arena, check, checker->tallies[i].broken);
        texts_add(arena, &finding.fields, checker->fields[i].name);
        *list_add(arena, findings) = finding;
    }
}
