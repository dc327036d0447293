#include "agent/source/file.h"

#include <stdlib.h>

#include "platform/base/buf.h"

#define DIGITS "0123456789"

enum { DATE_DIGITS = 8 };

struct entry {
    const char *key;
    struct file_match match;
};

enum dates { NO_DATES, DAY_FIRST, MONTH_FIRST };

struct order {
    struct entry *entries;
    enum dates dates;
    bool counted; /* some eight digits are no date, so those that look like one are none either */
    size_t impossible; /* dates that cannot be read this way */
    size_t backwards;  /* files that were written before the one that they follow */
};

struct name_date {
    unsigned first, second, year;
    size_t len;
};

static unsigned number_at(const char *text, size_t len)
{
    unsigned number = 0;
    for (size_t i = 0; i < len; i++)
        number = number * 10 + (unsigned)(text[i] - '0');
    return number;
}

/* 25.03.2026, 3-25-2026 or 25032026. No 20260325 ends in a year, as no month is 19 or 20. */
static bool read_date(const char *text, struct name_date *date)
{
    size_t first = strspn(text, DIGITS), second = 2, gap = 0;
    if (first == DATE_DIGITS) {
        first = 2;
    } else if (first <= 2 && text[first] && strchr("-._ ", text[first])) {
        gap = 1;
        second = strspn(text + first + 1, DIGITS);
        if (second > 2 || text[first + 1 + second] != text[first])
            return false;
    } else {
        return false;
    }
    const char *year = text + first + second + 2 * gap;
    if (strspn(year, DIGITS) != 4)
        return false;
    *date = (struct name_date){.first = number_at(text, first),
                               .second = number_at(text + first + gap, second),
                               .year = number_at(year, 4),
                               .len = (size_t)(year - text) + 4};
    return date->year >= 1900 && date->year < 2100 && date->first && date->first <= 31 &&
           date->second && date->second <= 31 && (date->first <= 12 || date->second <= 12);
}

/* A text that sorts as the name should. Short numbers are padded, and long ones are not, since
 * 202603251400 is before 20260326. In 2026-03-25-2030 the last number is a time, not a year. */
static const char *sort_key_of(struct arena *arena, const char *name, struct order *order)
{
    SCOPED(buf_free) struct buf key = {0};
    bool after_year = false, dated = false, counted = false;
    while (*name) {
        size_t len = strspn(name, DIGITS);
        struct name_date date;
        if (len && order->dates && !after_year && read_date(name, &date)) {
            unsigned month = order->dates == DAY_FIRST ? date.second : date.first;
            buf_printf(&key, "%u%02u%02u", date.year, month, date.first + date.second - month);
            order->impossible += month > 12;
            name += date.len;
            after_year = dated = true;
            continue;
        }
        for (size_t i = len; len && i < DATE_DIGITS; i++)
            buf_char(&key, '0');
        counted |= len == DATE_DIGITS;
        after_year |= len >= 4 && (number_at(name, 2) == 19 || number_at(name, 2) == 20);
        if (!len) {
            len = strcspn(name, DIGITS);
            after_year &= len == 1 && *name != '/';
        }
        buf_add(&key, (struct str){name, len});
        name += len;
    }
    order->counted |= counted && !dated;
    return arena_text(arena, buf_str(&key));
}

static int by_key(const void *a, const void *b)
{
    const struct entry *x = a, *y = b;
    int sign = strcmp(x->key, y->key);
    return sign ? sign : strcmp(x->match.path, y->match.path);
}

static struct order order_of(struct arena *arena, const match_list *matches, enum dates dates)
{
    struct order order = {.entries = arena_alloc(arena, matches->len * sizeof *order.entries),
                          .dates = dates};
    for (size_t i = 0; i < matches->len; i++)
        order.entries[i] =
            (struct entry){sort_key_of(arena, matches->at[i].path, &order), matches->at[i]};
    qsort(order.entries, matches->len, sizeof *order.entries, by_key);
    for (size_t i = 1; i < matches->len; i++)
        order.backwards +=
            order.entries[i].match.about.st_mtime < order.entries[i - 1].match.about.st_mtime;
    return order;
}

bool file_sort(match_list *matches)
{
    if (!matches->len)
        return true;
    SCOPED(arena_free) struct arena arena = {0};
    struct order days = order_of(&arena, matches, DAY_FIRST);
    struct order months = order_of(&arena, matches, days.counted ? NO_DATES : MONTH_FIRST);
    if (days.counted)
        days = months;
    bool by_names = days.impossible != months.impossible;
    const struct order *best =
        (by_names ? months.impossible < days.impossible : months.backwards < days.backwards)
            ? &months
            : &days;
    size_t last = matches->len - 1;
    for (size_t i = 0; i <= last; i++)
        matches->at[i] = best->entries[i].match;
    return by_names || days.backwards != months.backwards ||
           days.entries[last].match.path == months.entries[last].match.path;
}
