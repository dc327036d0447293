#include "agent/mapping/cast_time.h"

#include <math.h>
#include <stdlib.h>

#include "agent/record/date.h"
#include "agent/record/number.h"
#include "platform/base/clock.h"

enum { DAY = 86400, MILLION = 1000000 };

/* Behind the microseconds, in `out`. */
static enum cast_result write_tick(const struct cast *cast, const struct date *date,
                                   struct buf *out)
{
    if (!date->nanoseconds || (cast->type.kind == COLUMN_TIMESTAMP && !cast->native))
        return CAST_OK;
    if (!(cast->holds & HOLDS_TICKS) || date->nanoseconds % 100)
        return CAST_ALTERED;
    buf_printf(out, "%s%d", date->microseconds ? "" : ".000000", date->nanoseconds / 100);
    return CAST_OK;
}

/* 2026-03-25 08:30:00.250000. One that has an offset is put on the clock of `timezone`. */
static enum cast_result write_local(const struct cast *cast, const struct date *date,
                                    struct buf *out)
{
    int64_t seconds;
    size_t start = out->len;
    (void)date_moment(date, "UTC", &seconds);
    if (date->dash == DASH_EITHER && !cast->conventions.offsets)
        return CAST_WHICH_ZONE;
    if (!date_write_moment(date->zoned ? clock_to_zone(cast->conventions.zone, seconds) : seconds,
                           date->microseconds, out))
        return CAST_MISFIT;
    out->at[start + strlen("2026-03-25")] = ' ';
    out->len--;
    return write_tick(cast, date, out);
}

static enum cast_result write_date(const struct cast *cast, const struct date *date,
                                   struct buf *out)
{
    if (cast->type.kind == COLUMN_DATE) {
        if (cast->lossless && (date->seconds || date->microseconds))
            return CAST_MISFIT;
        date_write(date, out);
        return CAST_OK;
    }
    if (cast->type.kind == COLUMN_LOCALTIMESTAMP)
        return write_local(cast, date, out);
    int64_t utc;
    if (date_moment(date, cast->conventions.zone, &utc) != 1)
        return CAST_WHICH_HOUR;
    if (date->dash == DASH_EITHER && !cast->conventions.offsets &&
        clock_to_zone(cast->conventions.zone, utc) - utc != date->offset)
        return CAST_WHICH_ZONE;
    if (!date_write_moment(utc, date->microseconds, out))
        return CAST_MISFIT;
    out->len--;
    enum cast_result result = write_tick(cast, date, out);
    buf_char(out, 'Z');
    return result;
}

/* Excel counts days on the local clock. Its first 60 are left out: it takes 1900 for a leap year,
 * and such a number is a time of day or a blank far more often than a date. */
static enum cast_result from_epoch(const struct cast *cast, const struct number *number,
                                   struct buf *out)
{
    enum { EXCEL_FIRST = 61, EXCEL_1970 = 25569 };
    SCOPED(buf_free) struct buf digits = {0};
    enum epoch epoch = cast->conventions.epoch;
    number_write(number, &digits);
    long double count = strtold(buf_text(&digits), NULL);
    long double micros = epoch == EPOCH_EXCEL
                             ? roundl((count - EXCEL_1970) * DAY * 1000) * 1000
                             : roundl(count * (epoch == EPOCH_SECONDS ? MILLION : 1000));
    if (fabsl(micros) > 0x1p60 || (epoch == EPOCH_EXCEL && count < EXCEL_FIRST))
        return CAST_MISFIT;
    int64_t fraction = ((int64_t)micros % MILLION + MILLION) % MILLION;
    int64_t seconds = ((int64_t)micros - fraction) / MILLION;
    if (epoch != EPOCH_EXCEL && cast->type.kind == COLUMN_DATE)
        seconds = clock_to_zone(cast->conventions.zone, seconds);
    struct date date;
    if (!date_of_seconds(seconds, &date))
        return CAST_MISFIT;
    date.microseconds = (int)fraction;
    date.zoned = epoch != EPOCH_EXCEL;
    return write_date(cast, &date, out);
}

/* A year before 1 or after 9999, as Postgres writes it and within its range. The calendar repeats
 * every 400 years, so the date is worked out in a year nearby. */
static enum cast_result from_far_year(const struct cast *cast, struct str text, struct buf *out)
{
    SCOPED(buf_free) struct buf near = {0};
    bool before_christ = str_chop(&text, STR(" BC"));
    long year = 0;
    size_t digits = 0;
    for (; digits < text.len && digits < 7 && char_is_digit(text.at[digits]); digits++)
        year = year * 10 + (text.at[digits] - '0');
    text = str_from(text, digits);
    long last = before_christ ? 4713 : cast->type.kind == COLUMN_DATE ? 5874897 : 294275;
    if (digits < 5U - before_christ || !year || year > last || text.len < strlen("-01-01") ||
        text.at[0] != '-' || text.at[3] != '-')
        return CAST_MISFIT;
    year = before_christ ? 1 - year : year;
    long shift = year - (2400 + year % 400);
    struct date date;
    buf_printf(&near, "%ld", year - shift);
    buf_add(&near, text);
    bool read = date_read(buf_str(&near), ORDER_UNSET, &date);
    near.len = 0;
    if (!read || write_date(cast, &date, &near) != CAST_OK)
        return CAST_MISFIT;
    char *rest;
    year = strtol(buf_text(&near), &rest, 10) + shift;
    buf_printf(out, "%04ld%s%s", year > 0 ? year : 1 - year, rest, year > 0 ? "" : " BC");
    return CAST_OK;
}

enum cast_result cast_time(const struct cast *cast, struct value value, struct buf *out)
{
    enum decimal_mark mark = value.kind == VALUE_NUMBER ? MARK_POINT : cast->conventions.mark;
    enum cast_result result = CAST_MISFIT;
    struct number number;
    struct date date;
    if (cast->conventions.epoch && number_read(value.bytes, mark, &number))
        return number.ambiguous ? CAST_WHICH_MARK : from_epoch(cast, &number, out);
    if (date_read(value.bytes, cast->conventions.order, &date))
        result = date.ambiguous ? CAST_WHICH_ORDER : write_date(cast, &date, out);
    else if (number_read(value.bytes, mark, &number) && number.whole.len >= strlen("45000"))
        return CAST_WHICH_EPOCH;
    return result == CAST_MISFIT && cast->holds & HOLDS_FAR_TIMES
               ? from_far_year(cast, str_trim(value.bytes), out)
               : result;
}

enum cast_result cast_time_of_day(const struct cast *cast, struct str text, struct buf *out)
{
    SCOPED(buf_free) struct buf dated = {0};
    const struct str day = STR("2000-01-01 ");
    struct date date;
    if (cast->holds & HOLDS_FAR_TIMES && str_equal(text, STR("24:00:00"))) {
        buf_add(out, text);
        return CAST_OK;
    }
    buf_add(&dated, day);
    buf_add(&dated, text);
    if (!date_read(buf_str(&dated), ORDER_UNSET, &date) || !date.timed || date.zoned)
        return CAST_MISFIT;
    dated.len = 0;
    enum cast_result result = write_local(cast, &date, &dated);
    if (!str_starts(buf_str(&dated), day))
        return CAST_MISFIT;
    buf_add(out, str_from(buf_str(&dated), day.len));
    return result;
}
