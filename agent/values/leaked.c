/* A leak: a field that is not hidden has what a hidden one has or had in the same record, or values
 * of a form that only the hidden one had, and did not before.
 *
 * It holds the run in every mode, so even one record may count, if its value is telling enough.
 * Case is disregarded throughout, since an address in capitals is no better hidden. */
#include "agent/values/detector.h"

enum { TELLING_LENGTH = 6, TELLING_CODE = 8, FEW = 3, LETTERS = FORM_UPPER | FORM_LOWER };

static const double MOST = 0.5, NEARLY_ALL = 0.9;

/* It marks the rows that show the leak. */
typedef bool leak_test(struct compared_field *field, struct compared_field *hidden);

/* Whether two values could hardly be the same by chance. */
static bool is_telling(const struct cell *cell)
{
    return cell->length >= TELLING_LENGTH && cell->kind != CELL_DATE &&
           !(cell->traits & TRAIT_PLACEHOLDER);
}

static bool is_address(const struct cell *cell)
{
    return (cell->form & (FORM_AT | FORM_SPACE | FORM_POINT)) == (FORM_AT | FORM_POINT);
}

static size_t count_addresses(const struct population *population)
{
    size_t count = 0;
    for (size_t i = 0; i < population->len; i++)
        count += is_address(population->cells[i]);
    return count;
}

static size_t count_same(const struct population *population, const struct cell *cell)
{
    size_t count = 0;
    for (size_t i = 0; i < population->len; i++)
        count += population->cells[i]->folded == cell->folded;
    return count;
}

static bool in_any_case(bool test(const struct population *, const struct cell *),
                        const struct population *population, const struct cell *cell)
{
    struct cell recased = *cell;
    for (unsigned letters = FORM_UPPER; letters <= LETTERS && cell->form & LETTERS; letters++) {
        recased.form = (uint8_t)((cell->form & ~(unsigned)LETTERS) | letters);
        if (test(population, &recased))
            return true;
    }
    return test(population, cell);
}

static bool admits(const struct population *population, const struct cell *cell)
{
    return in_any_case(population_admits, population, cell);
}

static bool has_form(const struct population *population, const struct cell *cell)
{
    return in_any_case(population_has_form, population, cell);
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
        same += cell_is_filled(&secret) && own.folded == secret.folded;
    }
    return share_of(same, filled);
}

static bool is_copy(const struct compared_field *field, const struct compared_field *hidden,
                    size_t row)
{
    const struct cell *now = &field->now[row];
    return cell_is_filled(now) && now->folded != field->before[row].folded &&
           (now->folded == hidden->now[row].folded || now->folded == hidden->before[row].folded);
}

/* Whether one copy is enough: the hidden value was this record's alone, and has either left its
 * field or is out of place in the other. */
static bool is_proof(struct compared_field *field, struct compared_field *hidden, size_t row)
{
    const struct cell *now = &field->now[row], *was = &field->before[row];
    if (was->kind == CELL_UNKNOWN || now->folded != hidden->before[row].folded || !is_telling(now))
        return false;
    bool left = hidden->now[row].folded != now->folded;
    bool exchanged = hidden->now[row].folded == was->folded;
    return (exchanged || now->length >= TELLING_CODE) &&
           (left || !admits(comparison_earlier(field), now)) &&
           !count_same(comparison_earlier(field), now) &&
           (is_address(now) || count_same(comparison_earlier(hidden), now) <= 1);
}

static bool has_copies(struct compared_field *field, struct compared_field *hidden)
{
    size_t copies = 0, foreign = 0, telling = 0, exchanged = 0, proofs = 0, rows = 0;
    for (size_t i = 0; i < field->rows; i++) {
        const struct cell *now = &field->now[i];
        field->marked[i] = is_copy(field, hidden, i);
        rows += cell_is_filled(now) && (field->marked[i] || cell_is_filled(&hidden->now[i]));
        if (!field->marked[i])
            continue;
        const struct population *earlier = comparison_earlier(field);
        copies++;
        proofs += is_proof(field, hidden, i);
        foreign += !admits(earlier, now) && (now->length > 1 || now->kind == CELL_TEXT);
        telling += is_telling(now) && !population_has(earlier, now) &&
                   (!admits(earlier, now) || field->before[i].kind != CELL_UNKNOWN);
        exchanged += hidden->now[i].folded == field->before[i].folded &&
                     now->folded == hidden->before[i].folded && !population_has(earlier, now);
    }
    /* A new field that is hidden may as well be the copy. */
    if (!copies || (!hidden->column && field->column && !foreign))
        return false;
    double usual = usual_copies(field, hidden), share = share_of(copies, rows);
    if (usual == 0 && (proofs || telling >= FEW || (telling && share >= MOST)))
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
        field->marked[i] = cell_is_filled(now) && now->folded != field->before[i].folded &&
                           admits(secrets, now) && !admits(comparison_earlier(field), now);
        if (!field->marked[i])
            continue;
        alike++;
        bool known = is_telling(now) && count_same(secrets, now);
        telling += known || (has_telling_form(secrets, now) && !has_form(field->earlier, now));
        displaced += !cell_is_filled(&hidden->now[i]) || !admits(secrets, &hidden->now[i]);
    }
    if (!alike || !field->earlier->len || share_of(alike, field->values.len) < MOST)
        return false;
    /* A field that is always new, as a counter is, proves nothing by being so again. */
    bool steady = !(field->usual->runs && field->usual->of[MEASURE_STRANGE].high > MOST);
    double evidence = (double)displaced * log((double)field->earlier->len + 1);
    return (2 * telling > alike && (telling >= 2 || displaced)) ||
           (steady && displaced >= FEW && share_of(displaced, alike) >= 0.7 && evidence > 8);
}

/* Of a large snapshot only the first rows were kept. One beyond them may be as it always was. */
static size_t count_covered(const struct comparison *comparison)
{
    const struct profile *profile = comparison->profile;
    bool partly = comparison->run->complete && profile->volume[true].last > profile->row_count;
    return partly && profile->row_count < comparison->rows.len ? profile->row_count
                                                               : comparison->rows.len;
}

/* A blank is a loss only to a field that was always filled. */
static bool has_lost_form(struct compared_field *hidden, const struct cell *cell)
{
    if (!cell_is_filled(cell) || cell->traits & TRAIT_PLACEHOLDER)
        return hidden->usual->runs && hidden->usual->of[MEASURE_NULLS].high == 0 &&
               !count_same(comparison_earlier(hidden), cell);
    return !(cell->form & FORM_AT) && !has_form(comparison_earlier(hidden), cell);
}

/* In some records, however few, the hidden field has lost its form and this one has gained it. A
 * form that is not telling counts only if the hidden field got this one's in exchange. */
static bool has_taken_its_form(struct compared_field *field, struct compared_field *hidden)
{
    const struct population *secrets = comparison_earlier(hidden), *own = comparison_earlier(field);
    if (secrets->len < FEWEST_RECORDS || !field->column)
        return false;
    bool by_address =
        share_of(count_addresses(secrets), secrets->len) >= MOST && !count_addresses(own);
    size_t telling = 0, exchanged = 0, covered = count_covered(field->comparison);
    for (size_t i = 0; i < field->rows; i++) {
        const struct cell *now = &field->now[i], *theirs = &hidden->now[i];
        field->marked[i] = false;
        if (!is_telling(now) || now->folded == field->before[i].folded)
            continue;
        bool gained = admits(secrets, now) && !admits(own, now);
        bool sure = is_address(now)
                        ? by_address
                        : gained && has_telling_form(secrets, now) && !has_form(own, now);
        sure = sure && has_lost_form(hidden, theirs);
        bool crossed =
            gained && cell_is_filled(theirs) && admits(own, theirs) && !admits(secrets, theirs);
        field->marked[i] = sure || crossed;
        telling += sure && i < covered;
        exchanged += crossed && i < covered;
    }
    return telling || exchanged >= FEW;
}

void leaked_trace(struct comparison *comparison)
{
    /* A copy is surer than a form, so it has the first say on whose the values are. */
    static leak_test *const tests[] = {has_copies, has_its_form, has_taken_its_form};
    for (size_t i = 0; i < COUNT(tests); i++) {
        list_each (hidden, &comparison->fields) {
            if (!hidden->is->hidden)
                continue;
            list_each (field, &comparison->fields) {
                if (field->is->hidden || field->leaks || !tests[i](field, hidden))
                    continue;
                field->leaks = true;
                field->source = hidden;
            }
        }
    }
}
