#include <math.h>

#include "agent/values/comparison.h"

static const double CLOSED_NOVELTY = 0.12; /* the chance of a new value, by Good and Turing */
static const double SIZE_MARGIN = 0.5;
static const double DATE_MARGIN = 400 * 86400.0;

static double form_of(const struct cell *cell)
{
    return cell->kind << 8 | cell->form;
}

struct population population_of(struct arena *arena, const struct cell *cells, size_t count)
{
    struct population all = {
        .cells = arena_alloc(arena, count * sizeof *all.cells),
        .digests = numbers_open(arena, count),
        .forms = numbers_open(arena, count),
        .kind = CELL_TEXT,
        .shortest = UINT8_MAX,
    };
    size_t kinds[CELL_KINDS] = {0};
    for (const struct cell *cell = cells; cell < cells + count; cell++) {
        if (!cell_is_filled(cell))
            continue;
        all.cells[all.len++] = cell;
        all.digests.at[all.digests.len++] = cell->digest;
        if (!all.forms.len || all.forms.at[all.forms.len - 1] != form_of(cell))
            all.forms.at[all.forms.len++] = form_of(cell);
        all.shortest = cell->length < all.shortest ? cell->length : all.shortest;
        all.longest = cell->length > all.longest ? cell->length : all.longest;
        kinds[cell->kind] += !(cell->traits & TRAIT_PLACEHOLDER);
    }
    for (enum cell_kind kind = CELL_NUMBER; kind < CELL_KINDS; kind++)
        all.kind = kinds[kind] > kinds[all.kind] ? kind : all.kind;
    all.numbers = numbers_open(arena, all.kind == CELL_TEXT ? 0 : kinds[all.kind]);
    for (size_t i = 0; i < all.len && all.kind != CELL_TEXT; i++)
        if (cell_is(all.cells[i], all.kind) && !(all.cells[i]->traits & TRAIT_PLACEHOLDER))
            all.numbers.at[all.numbers.len++] = all.cells[i]->number;
    numbers_sort(&all.digests);
    numbers_sort(&all.forms);
    numbers_sort(&all.numbers);
    all.repeats = numbers_repeats(&all.digests);
    return all;
}

bool population_has(const struct population *population, const struct cell *cell)
{
    return numbers_count(&population->digests, cell->digest);
}

bool population_has_form(const struct population *population, const struct cell *cell)
{
    return numbers_count(&population->forms, form_of(cell));
}

bool population_is_closed(const struct population *population)
{
    return population->len >= FEWEST_RECORDS &&
           share_of(population->repeats.once, population->len) <= CLOSED_NOVELTY;
}

bool population_admits(const struct population *population, const struct cell *cell)
{
    if (population_has(population, cell))
        return true;
    if (!population_has_form(population, cell) ||
        (cell->kind == CELL_TEXT && population_is_closed(population)))
        return false;
    if (!population->numbers.len || !cell_is(cell, population->kind)) {
        int margin = (population->longest - population->shortest + 3) / 4;
        return cell->length >= population->shortest - margin &&
               cell->length <= population->longest + margin;
    }
    double low = numbers_quantile(&population->numbers, 0);
    double high = numbers_quantile(&population->numbers, 1);
    if (cell->kind == CELL_DATE)
        return cell->number >= low - (high - low) / 4 && cell->number <= high + DATE_MARGIN;
    return cell->number >= low - SIZE_MARGIN * fabs(low) &&
           cell->number <= high + SIZE_MARGIN * fabs(high);
}

double population_distance(const struct population *now, const struct population *earlier)
{
    size_t strange = 0;
    for (size_t i = 0; i < now->len; i++)
        strange += !population_admits(earlier, now->cells[i]);
    bool numbers = now->kind == CELL_NUMBER && earlier->kind == CELL_NUMBER;
    return fmax(share_of(strange, now->len),
                numbers ? numbers_apart(&now->numbers, &earlier->numbers) : 0);
}
