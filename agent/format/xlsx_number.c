#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "agent/format/xlsx.h"
#include "agent/record/date.h"
#include "agent/record/number.h"

enum { KEPT_DIGITS = 15, DAY = 86400, LAST_DAY = 2958465 };

/* The day of 1970-01-01 in each system, and the 29th of February that Excel gives to 1900. */
enum { EPOCH_1900 = 25569, EPOCH_1904 = 24107, FALSE_LEAP_DAY = 60 };

static struct xlsx_style built_in(unsigned id)
{
    if (id == 22)
        return (struct xlsx_style){XLSX_DATETIME};
    if (id == 46 || id == 79)
        return (struct xlsx_style){XLSX_DURATION};
    if ((id >= 18 && id <= 21) || id == 32 || id == 33 || id == 45 || id == 47)
        return (struct xlsx_style){XLSX_TIME};
    /* The later ones are East Asian and Thai. */
    const bool date = (id >= 14 && id <= 17) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58) ||
                      (id >= 71 && id <= 81);
    return (struct xlsx_style){date ? XLSX_DATE : XLSX_NUMBER};
}

/* Parts a format's first section into its signs, in lower case, and what it shows. */
static void split_code(struct str code, struct buf *signs, struct buf *mask)
{
    while (code.len && code.at[0] != ';') {
        if (!strncasecmp(code.at, "general", strlen("general"))) {
            code = str_from(code, strlen("general"));
            buf_char(signs, '#');
            continue;
        }
        const char c = str_take(&code, 1).at[0];
        if (c == '"' || c == '[') {
            const struct str inner = str_take(&code, strcspn(code.at, c == '"' ? "\"" : "]"));
            (void)str_take(&code, 1);
            if (c == '"')
                buf_add(mask, inner);
            else if (inner.len && strspn(inner.at, "hmsHMS") == inner.len)
                buf_char(signs, '[');
        } else if (c == '\\') {
            buf_add(mask, str_take(&code, 1));
        } else if (c == '_' || c == '*') {
            (void)str_take(&code, 1);
        } else {
            buf_char(mask, (char)(c == '0' ? '\1' : c));
            if (!strchr("- ()", c))
                buf_char(signs, (char)(char_is_letter(c) ? c | 0x20 : c));
        }
    }
}

struct xlsx_style xlsx_style_of(struct arena *arena, unsigned id, const char *code)
{
    SCOPED(buf_free) struct buf signs = {0}, mask = {0};
    if (!code)
        return built_in(id);
    split_code(str_of(code), &signs, &mask);
    const char *all = buf_text(&signs);
    const bool timed = strpbrk(all, "hs"),
               counts = strpbrk(all, "#?") || (!timed && strchr(all, '0'));
    if (strchr(all, '['))
        return (struct xlsx_style){XLSX_DURATION};
    if (!counts && (strpbrk(all, "yd") || (!timed && strchr(all, 'm'))))
        return (struct xlsx_style){timed ? XLSX_DATETIME : XLSX_DATE};
    if (!counts && timed)
        return (struct xlsx_style){XLSX_TIME};
    if (signs.len > 1 && strspn(all, "0") == signs.len &&
        str_chop(&(struct str){mask.at, mask.len}, STR("\1")))
        return (struct xlsx_style){XLSX_CODE, arena_text(arena, buf_str(&mask))};
    return (struct xlsx_style){XLSX_NUMBER};
}

/* Whether it is in plain decimal, with no more digits than were typed. A whole number always is. */
static bool is_plain(struct str *text)
{
    const char *digits = text->at + (text->at[0] == '-');
    const size_t whole = strspn(digits, "0123456789");
    size_t places = digits[whole] == '.' ? strspn(digits + whole + 1, "0123456789") : 0;
    if (!whole || (whole > 1 && digits[0] == '0') || digits[whole + places + (places > 0)])
        return false;
    while (places && digits[whole + places] == '0')
        places--;
    if (places && whole + places > KEPT_DIGITS)
        return false;
    text->len = (size_t)(digits - text->at) + whole + places + (places > 0);
    return true;
}

/* A spreadsheet keeps 15 digits, and the rest is the dust of binary fractions. */
static bool write_decimal(struct str stored, struct buf *out)
{
    char shortest[40], *end;
    struct number number;
    if (is_plain(&stored)) {
        buf_add(out, stored);
        return true;
    }
    const double value = strtod(stored.at, &end);
    const bool exact = value == floor(value) && fabs(value) < 0x1p53;
    (void)snprintf(shortest, sizeof shortest, "%.*g", KEPT_DIGITS + exact, value);
    if (*end || !isfinite(value) || !number_read(str_of(shortest), MARK_POINT, &number))
        return false;
    number_write(&number, out);
    return true;
}

static void write_clock(int64_t milliseconds, struct buf *out)
{
    const long long seconds = milliseconds / 1000;
    buf_printf(out, "%02lld:%02lld:%02lld", seconds / 3600, seconds / 60 % 60, seconds % 60);
    if (milliseconds % 1000)
        buf_printf(out, ".%03d", (int)(milliseconds % 1000));
}

/* What a format hides is kept: the time of a date, and the date of a time. Day 0 and the false leap
 * day are written as Excel shows them, which is as no date. */
static void write_moment(double days, struct xlsx_style style, bool from_1904, struct buf *out)
{
    const int64_t milliseconds = llround(days * DAY * 1000), day_length = DAY * INT64_C(1000);
    const int64_t day = (int64_t)floor((double)milliseconds / (double)day_length);
    const int64_t time = milliseconds - day * day_length;
    struct date date = {0};
    if (style.kind == XLSX_DURATION || (style.kind == XLSX_TIME && day <= FALSE_LEAP_DAY) ||
        (!from_1904 && !day && time)) {
        buf_add(out, milliseconds < 0 ? STR("-") : STR(""));
        write_clock(llabs(milliseconds), out);
        return;
    }
    const int64_t epoch = from_1904 ? EPOCH_1904 : EPOCH_1900 - (day > 0 && day < FALSE_LEAP_DAY);
    if (!from_1904 && (!day || day == FALSE_LEAP_DAY))
        buf_add(out, day ? STR("1900-02-29") : STR("1900-01-00"));
    else if (date_of_seconds((day - epoch) * DAY, &date))
        date_write(&date, out);
    else
        buf_add(out, STR("####"));
    if (time || style.kind != XLSX_DATE) {
        buf_char(out, 'T');
        write_clock(time, out);
    }
}

/* Digits for which the mask has no place stand at its first. */
static void write_code(struct str digits, const char *mask, struct buf *out)
{
    size_t places = 0;
    for (const char *c = mask; *c; c++)
        places += *c == '\1';
    for (; *mask; mask++) {
        if (*mask != '\1')
            buf_char(out, *mask);
        else if (--places < digits.len)
            buf_add(out, str_take(&digits, digits.len - places));
        else
            buf_char(out, '0');
    }
}

enum value_kind xlsx_number_write(struct str stored, struct xlsx_style style, bool from_1904,
                                  struct buf *out)
{
    char *end = NULL;
    const double days = style.kind >= XLSX_DATE ? strtod(stored.at, &end) : 0;
    struct str digits = stored;
    if (end && !*end && fabs(days) <= LAST_DAY)
        write_moment(days, style, from_1904, out);
    else if (style.kind == XLSX_CODE && is_plain(&digits) &&
             strspn(digits.at, "0123456789") == digits.len)
        write_code(digits, style.mask, out);
    else if (write_decimal(stored, out))
        return VALUE_NUMBER;
    else
        buf_add(out, stored);
    return VALUE_CELL;
}
