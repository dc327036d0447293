#include "agent/format/csv_table.h"

#include <math.h>

/* The decimal mark is not settled yet, so all is worked out under both. */
enum { POINT, COMMA, MARKS };

struct csv_totals {
    const struct csv_columns *columns;
    size_t reach; /* columns up to the last that is added up */
    uint64_t records;
    struct sum {
        double under[MARKS];
        uint64_t count, nonzero;
    } sums[];
};

struct amount {
    double digits;      /* with the sign */
    double unit[MARKS]; /* of the last one */
};

/* Runs for each number of a file, and so is looser and quicker than number_read: it passes over
 * whatever is no digit, mark or sign. A wrong amount only keeps a sum from matching. */
static bool read_amount(struct str cell, struct amount *amount)
{
    double digits = 0, sign = 1, unit[MARKS] = {1, 1}, step[MARKS] = {1, 1};
    size_t count = 0, letters = 0;
    for (size_t i = 0; i < cell.len; i++) {
        char c = cell.at[i];
        if (char_is_digit(c)) {
            digits = digits * 10 + (c - '0');
            unit[POINT] *= step[POINT];
            unit[COMMA] *= step[COMMA];
            count++;
        } else if (c == '.' || c == ',') {
            step[c == ',' ? COMMA : POINT] = 0.1;
        } else if (c == '-' || c == '(' || str_starts(str_from(cell, i), STR("−"))) {
            sign = -1;
        } else if (char_is_letter(c) && ++letters > strlen("EUR")) {
            return false;
        }
    }
    *amount = (struct amount){sign * digits, {unit[POINT], unit[COMMA]}};
    return count;
}

static bool is_summed(const struct csv_column *column)
{
    return column->numeric && column->kinds[CSV_DATE] <= column->kinds[CSV_NUMBER];
}

struct csv_totals *csv_totals_open(struct arena *arena, const struct csv_columns *columns)
{
    struct csv_totals *totals =
        arena_alloc(arena, sizeof *totals + columns->len * sizeof *totals->sums);
    totals->columns = columns;
    for (size_t i = 0; i < columns->len; i++)
        if (is_summed(&columns->at[i]))
            totals->reach = i + 1;
    return totals;
}

void csv_totals_add(struct csv_totals *totals, struct str record)
{
    totals->records++;
    for (size_t i = 0; i < totals->reach; i++) {
        struct str cell = member_take(&record).value.bytes;
        struct amount amount;
        if (!is_summed(&totals->columns->at[i]) || !read_amount(cell, &amount))
            continue;
        totals->sums[i].count++;
        totals->sums[i].nonzero += amount.digits != 0;
        for (size_t mark = 0; mark < MARKS; mark++)
            totals->sums[i].under[mark] += amount.digits * amount.unit[mark];
    }
}

void csv_totals_reset(struct csv_totals *totals)
{
    totals->records = 0;
    memset(totals->sums, 0, totals->reach * sizeof *totals->sums);
}

/* A spreadsheet adds up unrounded values and shows rounded ones, whose errors partly cancel. */
static bool amounts_to(const struct amount *amount, const struct sum *sum, double divisor)
{
    for (size_t mark = 0; mark < MARKS; mark++) {
        double unit = amount->unit[mark], expected = sum->under[mark] / divisor;
        double rounding = unit < 1 ? unit * sqrt((double)sum->count) / divisor : 0;
        double slack = rounding + (divisor > 1 ? unit / 2 : 0) + fabs(expected) * 1e-10;
        if (fabs(amount->digits * unit - expected) <= slack)
            return true;
    }
    return false;
}

/* What the cells of a row are, beside the records above it. */
struct cells {
    enum csv_label label; /* of the first that is filled */
    size_t sums, trivial; /* of several values, and of one */
    size_t telling;       /* of at least three */
    size_t others, texts;
    size_t gaps; /* empty, in a column that the records fill */
};

static struct cells count_cells(const struct csv_totals *totals, struct str record)
{
    struct cells cells = {0};
    for (size_t i = 0, filled = 0; record.len; i++) {
        struct str cell = member_take(&record).value.bytes;
        const struct csv_column *column = &totals->columns->at[i];
        const struct sum *sum = &totals->sums[i];
        struct amount amount;
        const enum csv_kind kind = csv_kind_of(cell);
        if (kind == CSV_BLANK) {
            cells.gaps += column->kinds[CSV_BLANK] <= 1 && totals->columns->rows > 3;
        } else if (!filled++ && kind == CSV_TEXT) {
            cells.label = csv_label_of(cell);
        } else if (!is_summed(column) || !read_amount(cell, &amount)) {
            cells.texts++;
        } else if (amounts_to(&amount, sum, 1)) {
            cells.sums += sum->nonzero > 1;
            cells.telling += sum->nonzero > 2;
            cells.trivial += sum->nonzero == 1;
        } else { /* totals come with averages and counts */
            cells.others += !amounts_to(&amount, sum, (double)sum->count) &&
                            amount.digits != (double)totals->records;
        }
    }
    return cells;
}

enum csv_totals_verdict csv_totals_judge(const struct csv_totals *totals, struct str record,
                                         bool usual)
{
    const struct cells cells = count_cells(totals, record);
    const bool only_sums = !cells.others && !cells.texts;
    if (!cells.label)
        return only_sums && cells.telling && cells.telling + cells.gaps > 1 ? CSV_SUMS
                                                                            : CSV_NOT_TOTALS;
    /* Two records with the same number are no rarity, and neither is a firm named Total Wine. */
    const bool bare = cells.label == CSV_TOTAL && !cells.texts;
    if ((cells.sums && (cells.label == CSV_TOTAL || !cells.texts)) ||
        (bare && (usual || (cells.trivial && !cells.others))))
        return only_sums ? CSV_TOTALS : CSV_MAYBE_TOTALS;
    return bare && cells.gaps && cells.others ? CSV_MAYBE_TOTALS : CSV_NOT_TOTALS;
}
