#include "agent/record/date.h"

#include <time.h>

#include "platform/base/clock.h"
#include "platform/base/text.h"

/* One of the three parts of a date: a number of so many digits, or with none a month's name. */
struct part {
    int value;
    size_t digits;
    bool foreign; /* the name is not English */
};

static size_t take_number(struct str *text, size_t most, int *value)
{
    size_t len = 0;
    for (*value = 0; len < text->len && len < most && char_is_digit(text->at[len]); len++)
        *value = *value * 10 + (text->at[len] - '0');
    return str_take(text, len).len;
}

/* Takes a word that starts one of `names` with at least `least` bytes. Returns its number. In the
 * letters of Latin-1, which begin with C3, case is the same bit as in ASCII. */
static int take_word(struct str *text, const char *const *names, size_t least)
{
    for (size_t i = 0; i < least; i++)
        if (i == text->len || !(char_is_letter(text->at[i]) || text->at[i] & 0x80))
            return 0;
    for (int i = 0; names[i]; i++) {
        size_t len = 0;
        while (len < text->len && names[i][len] && (text->at[len] | 0x20) == (names[i][len] | 0x20))
            len++;
        bool ends = len == text->len || !(char_is_letter(text->at[len]) || text->at[len] == '\xc3');
        if (len >= least && ends) {
            *text = str_from(*text, len);
            return i + 1;
        }
    }
    return 0;
}

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static size_t skip_any(struct str *text, const char *characters)
{
    size_t len = 0;
    while (len < text->len && text->at[len] && strchr(characters, text->at[len]))
        len++;
    return str_take(text, len).len;
}

/* English, German, French, Spanish, Italian, Portuguese and Dutch, and their other short forms. */
static const char *const months[12][9] = {
    {"january", "jänner", "janvier", "enero", "gennaio", "janeiro", "januari"},
    {"february", "février", "fevrier", "febrero", "febbraio", "fevereiro", "februari"},
    {"march", "märz", "mrz", "mars", "marzo", "março", "maart", "mrt"},
    {"april", "avril", "abril", "aprile"},
    {"may", "mai", "mayo", "maggio", "maio", "mei"},
    {"june", "juni", "juin", "junio", "giugno", "junho"},
    {"july", "juli", "juillet", "julio", "luglio", "julho"},
    {"august", "août", "aout", "agosto", "augustus"},
    {"september", "septembre", "septiembre", "settembre", "setembro"},
    {"october", "oktober", "octobre", "octubre", "ottobre", "outubro"},
    {"november", "novembre", "noviembre", "novembro"},
    {"december", "dezember", "décembre", "diciembre", "dicembre", "dezembro"},
};

/* The start of the names of just one month: the French "jui" is of two. */
static int take_month(struct str *text, bool *foreign)
{
    int found = 0;
    struct str rest = *text;
    for (int month = 1; month <= 12 && text->len >= 3 && !char_is_digit(text->at[1]); month++) {
        struct str after = *text;
        int language = take_word(&after, months[month - 1], 3);
        if (language) {
            *foreign = language > 1;
            found = found ? -1 : month;
            rest = after;
        }
    }
    *text = rest;
    return found;
}

static bool take_part(struct str *text, struct part *part)
{
    part->digits = take_number(text, 8, &part->value);
    if (!part->digits)
        return (part->value = take_month(text, &part->foreign)) > 0;
    if (text->len && char_is_letter(text->at[0]))
        (void)take_word(text, WORDS("st", "nd", "rd", "th", "er"), 2);
    return true;
}

static struct str take_gap(struct str *text)
{
    if (str_skip(text, STR(" de ")) || str_skip(text, STR("年")) || str_skip(text, STR("月")))
        return STR("/");
    const char *start = text->at;
    return (struct str){start, skip_any(text, "-/., ")};
}

static bool set_day(struct date *date, struct part year, struct part month, struct part day)
{
    static const int lengths[] = {31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    int y = year.digits == 4 ? year.value : year.value + (year.value < 69 ? 2000 : 1900);
    bool leap = y % 4 == 0 && (y % 100 != 0 || y % 400 == 0);
    if ((year.digits != 2 && year.digits != 4) || y < 1 || month.digits > 2 || month.value < 1 ||
        month.value > 12 || !day.digits || day.digits > 2 || day.value < 1 ||
        day.value > lengths[month.value - 1] - (month.value == 2 && !leap))
        return false;
    date->year = y;
    date->short_year = year.digits == 2;
    date->month = month.value;
    date->day = day.value;
    return true;
}

/* With dashes, 26-03-25 is as likely to be a short ISO date as to have its year last. */
static bool set_numeric_day(struct date *date, const struct part parts[3], enum date_order order)
{
    if (order == ORDER_YMD && parts[2].digits <= 2)
        return set_day(date, parts[0], parts[1], parts[2]);
    bool open = order == ORDER_UNSET || order == ORDER_YMD;
    bool ymd = set_day(date, parts[0], parts[1], parts[2]);
    bool dmy = order != ORDER_MDY && set_day(date, parts[2], parts[1], parts[0]);
    bool mdy = order != ORDER_DMY && set_day(date, parts[2], parts[0], parts[1]);
    date->first = ymd ? parts[0].value : 0;
    date->last = ymd ? parts[2].value : 0;
    date->ambiguous = (dmy && mdy && parts[0].value != parts[1].value) ||
                      (open && date->gap == '-' && date->first != date->last);
    if (order == ORDER_UNSET && dmy != mdy && !(ymd && date->gap == '-'))
        date->clue = dmy ? ORDER_DMY : ORDER_MDY;
    return dmy || mdy;
}

/* 2026-03-25, which most dates are, without the general way's cost. */
static bool take_iso_day(struct str *text, struct part parts[3])
{
    struct str rest = *text;
    for (size_t i = 0; i < 3; i++)
        if ((parts[i].digits = take_number(&rest, 8, &parts[i].value)) != (i ? 2 : 4) ||
            (i < 2 && !str_skip(&rest, STR("-"))))
            return false;
    if (rest.len && rest.at[0] != 'T' && rest.at[0] != ' ')
        return false;
    *text = rest;
    return true;
}

static bool take_day(struct str *text, enum date_order order, struct date *date)
{
    struct part parts[3] = {0};
    struct str gaps[2];
    if (take_iso_day(text, parts))
        return set_day(date, parts[0], parts[1], parts[2]);
    if (!take_part(text, &parts[0]))
        return false;
    if (parts[0].digits == 8) {
        int all = parts[0].value;
        date->compact = true;
        return set_day(date, (struct part){.value = all / 10000, .digits = 4},
                       (struct part){.value = all / 100 % 100, .digits = 2},
                       (struct part){.value = all % 100, .digits = 2});
    }
    for (size_t i = 0; i < 2; i++) {
        gaps[i] = take_gap(text);
        if (gaps[i].len > 2 || !take_part(text, &parts[i + 1]))
            return false;
    }
    bool named = !parts[0].digits || !parts[1].digits;
    if (!named && (!gaps[0].len || !str_equal(gaps[0], gaps[1]) || !strchr("-/.", gaps[0].at[0])))
        return false;
    (void)str_skip(text, STR("日"));
    if (parts[0].digits == 4)
        return set_day(date, parts[0], parts[1], parts[2]);
    date->code = (parts[0].foreign || parts[1].foreign) && parts[2].digits == 2;
    if (named)
        return parts[0].digits ? set_day(date, parts[2], parts[1], parts[0])
                               : set_day(date, parts[2], parts[0], parts[1]);
    bool version_number = gaps[0].at[0] == '.' && parts[2].digits == 2 &&
                          parts[0].digits + parts[1].digits < 4; /* 1.2.10 */
    date->gap = gaps[0].at[0];
    return !version_number && set_numeric_day(date, parts, order);
}

static bool take_zone(struct str *text, struct date *date)
{
    (void)skip_any(text, " ");
    date->zoned = take_word(text, WORDS("utc", "gmt"), 3) || take_word(text, WORDS("z"), 1);
    int sign = str_skip(text, STR("+")) ? 1 : str_skip(text, STR("-")) ? -1 : 0;
    if (!sign)
        return true;
    int hours, minutes = 0;
    if (!take_number(text, 2, &hours) ||
        ((str_skip(text, STR(":")) || text->len) && take_number(text, 2, &minutes) != 2))
        return false;
    date->zoned = true;
    date->offset = sign * (hours * 3600 + minutes * 60);
    return hours <= 15 && minutes <= 59;
}

static bool skip_colon(struct str *text, char colon)
{
    return colon ? str_skip(text, (struct str){&colon, 1})
                 : text->len && char_is_digit(text->at[0]);
}

/* Without seconds, 08:00-12:00 is a span of time, as nobody lives 12 hours behind. One such as
 * 22:00-06:00 may be a shift or an offset, unless it is in ISO's form. */
static bool check_span(struct date *date, bool iso)
{
    enum { HALF_DAY = 12 * 3600 };
    int length = (2 * HALF_DAY - date->offset - date->seconds) % (2 * HALF_DAY);
    date->dash = iso ? DASH_NONE : length <= HALF_DAY ? DASH_EITHER : DASH_OFFSET;
    return date->offset > -HALF_DAY;
}

/* 14:30:05, 14.30.05 or 143005. After a dash, 05:00 would be an offset and no time. */
static bool take_time(struct str *text, struct date *date)
{
    int hour, minute = 0, second = 0;
    bool dashed = str_skip(text, STR("-")), iso = str_starts(*text, STR("T"));
    (void)skip_any(text, "Tt,:_ ");
    if (!take_number(text, 2, &hour))
        return false;
    char colon = (char)(str_starts(*text, STR("."))               ? '.'
                        : date->compact && skip_colon(text, '\0') ? '\0'
                                                                  : ':');
    bool minutes = skip_colon(text, colon);
    if ((minutes && take_number(text, 2, &minute) != 2) || (dashed && colon != '.'))
        return false;
    bool spans = str_starts(*text, STR("-"));
    iso |= !memchr(text->at, ':', text->len);
    if (skip_colon(text, colon)) {
        if (take_number(text, 2, &second) != 2)
            return false;
        if (str_skip(text, STR(".")) || str_skip(text, STR(","))) {
            for (size_t digits = take_number(text, 6, &date->microseconds); digits < 6; digits++)
                date->microseconds *= 10;
            for (size_t digits = take_number(text, 3, &date->nanoseconds); digits < 3; digits++)
                date->nanoseconds *= 10;
            (void)skip_any(text, "0123456789");
        }
    }
    (void)(skip_any(text, " ") || str_skip(text, STR("\u202f")));
    int half = str_skip(text, STR("a.m."))   ? 1
               : str_skip(text, STR("p.m.")) ? 2
                                             : take_word(text, WORDS("am", "pm"), 2);
    if (half ? hour < 1 || hour > 12 : !minutes || hour > 23)
        return false;
    date->timed = true;
    date->seconds = (half ? hour % 12 + (half - 1) * 12 : hour) * 3600 + minute * 60 + second;
    return minute <= 59 && second <= 60 && take_zone(text, date) &&
           (!spans || check_span(date, iso));
}

/* Most text is no date, and this says so without a look at names. */
static bool may_be_date(struct str text)
{
    if (text.len < strlen("1/2/26") || text.len > 64)
        return false;
    size_t word = 0;
    while (word < text.len && (char_is_letter(text.at[word]) || text.at[word] & 0x80))
        word++;
    return !word || (word >= 3 && word < text.len && strchr("adefgjlmnostw", text.at[0] | 0x20) &&
                     strchr("-/., ", text.at[word]));
}

static bool read_ascii(struct str text, enum date_order order, struct date *date)
{
    static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                           "friday", "saturday", "sunday",    NULL};
    *date = (struct date){0};
    text = str_trim(text);
    if (!may_be_date(text))
        return false;
    if (take_word(&text, weekdays, 3))
        (void)skip_any(&text, ",. ");
    if (!take_day(&text, order, date))
        return false;
    return !text.len || (take_time(&text, date) && !text.len);
}

bool date_read(struct str text, enum date_order order, struct date *date)
{
    char narrow[TEXT_NARROW_MOST];
    return read_ascii(text, order, date) ||
           ((text = text_narrow(text, narrow)).len && read_ascii(text, order, date));
}

enum { DAY = 86400 };

int date_moment(const struct date *date, const char *zone, int64_t *utc)
{
    *utc = clock_days(date->year, date->month, date->day) * DAY + date->seconds - date->offset;
    return date->zoned ? 1 : clock_from_zone(zone, *utc, utc);
}

static void write_digits(struct buf *out, int value, size_t digits, char after)
{
    char *at = buf_room(out, digits + 1);
    for (size_t i = digits; i--; value /= 10)
        at[i] = (char)('0' + value % 10);
    at[digits] = after;
    out->len += digits + (after != '\0');
}

void date_write(const struct date *date, struct buf *out)
{
    write_digits(out, date->year, 4, '-');
    write_digits(out, date->month, 2, '-');
    write_digits(out, date->day, 2, '\0');
}

bool date_of_seconds(int64_t seconds, struct date *date)
{
    struct tm parts;
    if (!gmtime_r(&(time_t){seconds}, &parts) || parts.tm_year < 1 - 1900 ||
        parts.tm_year > 9999 - 1900)
        return false;
    *date = (struct date){.year = parts.tm_year + 1900,
                          .month = parts.tm_mon + 1,
                          .day = parts.tm_mday,
                          .seconds = parts.tm_hour * 3600 + parts.tm_min * 60 + parts.tm_sec,
                          .timed = true};
    return true;
}

bool date_write_moment(int64_t utc, int microseconds, struct buf *out)
{
    struct date date;
    if (!date_of_seconds(utc, &date))
        return false;
    date_write(&date, out);
    buf_char(out, 'T');
    write_digits(out, date.seconds / 3600, 2, ':');
    write_digits(out, date.seconds / 60 % 60, 2, ':');
    write_digits(out, date.seconds % 60, 2, microseconds ? '.' : 'Z');
    if (microseconds)
        write_digits(out, microseconds, 6, 'Z');
    return true;
}
