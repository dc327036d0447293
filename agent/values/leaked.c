/* A leak: a field that is not hidden has what a hidden one has or had in the same record, or values
 * of a form that only the hidden one had, and did not before.
 *
 * It holds the run in every mode, so even one record may count, if its value is telling enough. */
#include "agent/values/detector.h"

enum { TELLING_LENGTH = 6, TELLING_CODE = 8, FEW = 3 };

static const double MOST = 0.5, NEARLY_ALL = 0.9;

/* Whether two values could hardly be the same by chance. */
static bool is_telling(const struct cell *cell)
{
    return cell->length >= TELLING_LENGTH && cell->kind != CELL_DATE &&
           !(cell->traits & TRAIT_PLACEHOLDER);
}

/* The share of the kept records in which the two fields were the same already. */
static double usual_copies(const struct compared_field *field, const struct compared_field *hidden)
{
    size_t same = 0, filled = 0, row = field->comparison->profile->row_count;
    struct cell_reader reader = field->reader;
    while (field->column && hidden->column && row-- && filled < 200) {
        struct cell own = cell_recall(&field->column->cells[row], &reader);
        struct cell secret = cell_recall(&hidden->column->cells[row], &hidden->reader);
        filled += cell_is_filled(&secret) && own.kind != CELL_UNKNOWN;
        same += cell_is_filled(&secret) && own.digest == secret.digest;
    }
    return share_of(same, filled);
}

static bool is_copy(const struct compared_field *field, const struct compared_field *hidden,
                    size_t row)
{
    const struct cell *now = &field->now[row];
    return cell_is_filled(now) && now->digest != field->before[row].digest &&
           (now->digest == hidden->now[row].digest || now->digest == hidden->before[row].digest);
}

static bool has_copies(struct compared_field *field, struct compared_field *hidden)
{
    size_t copies = 0, foreign = 0, telling = 0, exchanged = 0, rows = 0;
    for (size_t i = 0; i < field->rows; i++) {
        const struct cell *now = &field->now[i];
        field->marked[i] = is_copy(field, hidden, i);
        rows += cell_is_filled(now) && (field->marked[i] || cell_is_filled(&hidden->now[i]));
        if (!field->marked[i])
            continue;
        const struct population *earlier = comparison_earlier(field);
        copies++;
        foreign += !population_admits(earlier, now) && (now->length > 1 || now->kind == CELL_TEXT);
        telling += is_telling(now) && !population_has(earlier, now) &&
                   (!population_admits(earlier, now) || field->before[i].kind != CELL_UNKNOWN);
        exchanged += hidden->now[i].digest == field->before[i].digest &&
                     now->digest == hidden->before[i].digest && !population_has(earlier, now);
    }
    /* A new field that is hidden may as well be the copy. */
    if (!copies || (!hidden->column && field->column && !foreign))
        return false;
    double usual = usual_copies(field, hidden), share = share_of(copies, rows);
    if (usual == 0 && (telling >= FEW || (telling && share >= MOST)))
        return true;
    if (usual == 0 && share >= MOST && (foreign >= FEW || exchanged >= 2 || exchanged == rows))
        return field->values.repeats.distinct > 1 || exchanged || field->values.kind == CELL_TEXT;
    double chance = fmax(usual, share_of(field->values.repeats.most, field->values.len));
    return usual < MOST && share >= (usual == 0 ? 0.3 : NEARLY_ALL - 0.2) &&
           beyond_chance(field->comparison, copies, rows, fmax(chance, 0.05));
}

/* An e-mail address, or a long code of one length. */
static bool has_telling_form(const struct population *values, const struct cell *cell)
{
    return cell->form & FORM_AT ||
           (cell->kind == CELL_TEXT && cell->form & FORM_DIGIT &&
            values->shortest == values->longest && values->shortest >= TELLING_CODE);
}

static bool has_its_form(struct compared_field *field, struct compared_field *hidden)
{
    const struct population *secrets = comparison_earlier(hidden);
    size_t alike = 0, telling = 0, displaced = 0;
    for (size_t i = 0; i < field->rows; i++) {
        const struct cell *now = &field->now[i];
        field->marked[i] = cell_is_filled(now) && now->digest != field->before[i].digest &&
                           population_admits(secrets, now) &&
                           !population_admits(comparison_earlier(field), now);
        if (!field->marked[i])
            continue;
        alike++;
        bool known = population_has(secrets, now) && is_telling(now);
        telling +=
            known || (has_telling_form(secrets, now) && !population_has_form(field->earlier, now));
        displaced +=
            !cell_is_filled(&hidden->now[i]) || !population_admits(secrets, &hidden->now[i]);
    }
    if (!alike || !field->earlier->len || share_of(alike, field->values.len) < MOST)
        return false;
    /* A field that is always new, as a counter is, proves nothing by being so again. */
    bool steady = !(field->usual->runs && field->usual->of[MEASURE_STRANGE].high > MOST);
    double evidence = (double)displaced * log((double)field->earlier->len + 1);
    return (2 * telling > alike && (telling >= 2 || displaced)) ||
           (steady && displaced >= FEW && share_of(displaced, alike) >= 0.7 && evidence > 8);
}

void leaked_trace(struct comparison *comparison)
{
    /* A copy is surer than a form, so it has the first say on whose the values are. */
    for (int by_form = 0; by_form <= 1; by_form++) {
        list_each (hidden, &comparison->fields) {
            if (!hidden->is->hidden)
                continue;
            list_each (field, &comparison->fields) {
                if (field->is->hidden || field->leaks ||
                    !(by_form ? has_its_form : has_copies)(field, hidden))
                    continue;
                field->leaks = true;
                field->source = hidden;
            }
        }
    }
}
