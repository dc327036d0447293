#include "agent/format/csv_kind.h"

#include "agent/record/date.h"
#include "agent/record/number.h"
#include "agent/record/placeholder.h"
#include "platform/base/text.h"

static bool is_among(struct str cell, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (str_equal_folded(cell, words[i]))
            return true;
    return false;
}

enum csv_kind csv_kind_of(struct str cell)
{
    struct number number;
    struct date date;
    cell = str_trim(cell);
    if (!cell.len || (placeholder_is(cell) && !csv_is_unit(cell)))
        return CSV_BLANK;
    bool year = cell.len == 4 && (str_starts(cell, STR("19")) || str_starts(cell, STR("20")));
    if (number_read(cell, MARK_UNSET, &number))
        return year ? CSV_YEAR : CSV_NUMBER;
    return date_read(cell, ORDER_UNSET, &date) ? CSV_DATE : CSV_TEXT;
}

bool csv_is_unit(struct str cell)
{
    static const char *const units[] = {"%",    "$",    "€",   "£",   "eur", "usd", "gbp", "chf",
                                        "pcs",  "mg",   "kg",  "lb",  "lbs", "mm",  "cm",  "km",
                                        "m/s",  "km/h", "m2",  "m²",  "m3",  "m³",  "ml",  "m3/h",
                                        "m³/h", "ms",   "sec", "bar", "psi", "kpa", "hpa", "kw",
                                        "kwh",  "mwh",  "hz",  "rpm", "degc"};
    bool bracketed = cell.len > 2 && (cell.at[0] == '(' || cell.at[0] == '[');
    return bracketed || str_starts(cell, STR("°")) || str_starts(cell, STR("---")) ||
           is_among(cell, units, COUNT(units));
}

enum csv_label csv_label_of(struct str cell)
{
    static const char *const words[] = {
        "subtotal",       "zwischensumme", "sous-total",    "total",  "totals",
        "grand total",    "sum",           "summe",         "gesamt", "gesamtsumme",
        "gesamtergebnis", "ergebnis",      "total général", "totale", "totaal",
        "totalt",         "suma",          "summa",         "razem",  "celkem",
        "итого",          "всего",         "合計",          "総計",   "合计",
        "总计",           "합계"};
    SCOPED(arena_free) struct arena arena = {0};
    struct str label = str_of(text_fold(&arena, cell));
    (void)str_chop(&label, STR(":"));
    label = str_trim(label);
    if (is_among(label, words, COUNT(words)))
        return CSV_TOTAL;
    const char *first = memchr(label.at, ' ', label.len), *last = memrchr(label.at, ' ', label.len);
    bool has = first &&
               (is_among((struct str){label.at, (size_t)(first - label.at)}, words, COUNT(words)) ||
                is_among(str_from(label, (size_t)(last - label.at) + 1), words, COUNT(words)));
    return has ? CSV_WITH_TOTAL : CSV_NO_TOTAL;
}

#define LETTERS(a, b, c) ((a) << 16 | (b) << 8 | (c))

/* As in Total, Summe and Gesamt. */
bool csv_may_have_label(struct str row)
{
    row = str_take(&row, 48);
    uint32_t last = 0;
    for (size_t i = 0; i < row.len; i++) {
        last = (last << 8 | (uint8_t)(row.at[i] | 0x20)) & 0xffffff;
        if (last == LETTERS('o', 't', 'a') || last == LETTERS('u', 'm', 'm') ||
            last == LETTERS('a', 'm', 't'))
            return true;
    }
    return false;
}

bool csv_is_word(struct str cell)
{
    return csv_kind_of(cell) == CSV_TEXT && !strchr("<>~", cell.at[0]);
}
