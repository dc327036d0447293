#include "agent/values/detector.h"

#include "platform/base/text.h"

/* Chance alone may raise one alarm in so many runs, whatever the number of fields. */
static const double CALM_RUNS = 2000;
static const double TESTS_PER_FIELD = 4;

/* What no history has shown is still taken to befall this share of the records. */
static const double LEAST_CHANCE = 0.02;

enum { LONGEST_EXAMPLE = 80 };

double surprise_needed(const struct comparison *comparison)
{
    return log(CALM_RUNS * TESTS_PER_FIELD * (double)(comparison->fields.len + 1));
}

bool beyond_chance(const struct comparison *comparison, size_t hits, size_t tries, double chance)
{
    return surprise_of(hits, tries, chance) > surprise_needed(comparison);
}

bool goes_by_history(const struct compared_field *field)
{
    bool mostly_new = !field->comparison->run->complete && 2 * field->pairs < field->rows;
    return field->usual->runs && (!has_pairs(field) || field->is->key || mostly_new);
}

/* Records come in batches that are alike, so a share that has wandered must go further still. */
static bool is_beyond(const struct compared_field *field, double share, struct span usual,
                      size_t of, double step)
{
    double wander = fmin(2 * (usual.high - usual.low), 0.6 * (1 - usual.high));
    double chance = fmax(usual.high, 1 / (field->usual->records + 2.0));
    return field->usual->runs && share >= usual.high + fmax(step, wander) &&
           beyond_chance(field->comparison, (size_t)lround(share * (double)of), of, chance);
}

bool share_leapt(const struct compared_field *field, enum measure measure, size_t of, double step)
{
    return is_beyond(field, field->measures[measure], field->usual->of[measure], of, step);
}

bool share_sank(const struct compared_field *field, enum measure measure, size_t of, double step)
{
    struct span usual = field->usual->of[measure];
    return is_beyond(field, 1 - field->measures[measure],
                     (struct span){.low = 1 - usual.high, .high = 1 - usual.low}, of, step);
}

bool many_moved(const struct compared_field *field, size_t hits, size_t of, double usual,
                double step)
{
    return has_pairs(field) &&
           share_of(hits, of) >= usual + fmax(step, fmin(usual, (1 - usual) / 2)) &&
           beyond_chance(field->comparison, hits, of, fmax(usual, LEAST_CHANCE));
}

size_t mark_rows(struct compared_field *field, cell_test *test, const void *context)
{
    size_t count = 0;
    for (size_t i = 0; i < field->rows; i++) {
        field->marked[i] = test(&field->before[i], &field->now[i], context);
        count += field->marked[i];
    }
    return count;
}

size_t mark_changes(struct compared_field *field, cell_test *test, const void *context)
{
    size_t count = 0;
    for (size_t i = 0; i < field->rows; i++) {
        const struct cell *before = &field->before[i], *now = &field->now[i];
        field->marked[i] =
            cell_is_filled(before) && before->digest != now->digest && test(before, now, context);
        count += field->marked[i];
    }
    return count;
}

size_t mark_trait(struct compared_field *field, unsigned trait)
{
    size_t count = 0;
    for (size_t i = 0; i < field->rows; i++) {
        field->marked[i] = field->now[i].traits & trait;
        count += field->marked[i];
    }
    return count;
}

bool found_by_key(const struct compared_field *field, struct value_finding *finding, size_t records,
                  const char *text)
{
    found_by_history(field, finding, records, text);
    finding->of = field->pairs;
    finding->by_key = true;
    return true;
}

bool found_by_history(const struct compared_field *field, struct value_finding *finding,
                      size_t records, const char *text)
{
    finding->records = records;
    finding->of = field->rows;
    finding->text = text;
    return true;
}

static const char *show_cell(struct arena *arena, const struct cell *cell)
{
    if (!cell->text.len)
        return NULL;
    struct str start = str_take(&(struct str){cell->text.at, cell->text.len}, LONGEST_EXAMPLE);
    start.len = text_valid_len(start);
    bool cut = cell->traits & TRAIT_PARTIAL || start.len < cell->text.len;
    return arena_printf(arena, "%s%s", arena_text(arena, start), cut ? "…" : "");
}

static const char *show_key(const struct comparison *comparison, size_t row)
{
    text_list parts = {0};
    list_each (field, &comparison->fields) {
        if (!field->is->key)
            continue;
        if (field->now[row].traits & TRAIT_SECRET)
            return NULL;
        const char *part = show_cell(comparison->arena, &field->now[row]);
        if (part)
            texts_add(comparison->arena, &parts, part);
    }
    return parts.len ? texts_join(comparison->arena, &parts, ", ") : NULL;
}

void add_examples(const struct compared_field *field, struct value_finding *finding, size_t most)
{
    struct arena *arena = field->comparison->arena;
    for (size_t i = 0; i < field->rows && most; i++) {
        if (!field->marked[i] || (field->before[i].traits | field->now[i].traits) & TRAIT_SECRET)
            continue;
        most--;
        *list_add(arena, &finding->examples) = (struct finding_example){
            .key = show_key(field->comparison, i),
            .field = field->is->name,
            .before = show_cell(arena, &field->before[i]),
            .after = show_cell(arena, &field->now[i]),
            .is_new = field->before[i].kind == CELL_UNKNOWN,
        };
    }
}
