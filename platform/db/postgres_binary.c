#include "platform/db/postgres_binary.h"

#include <stdlib.h>

#include "platform/base/clock.h"

enum { MILLION = 1000000, DAY = 86400, DAYS_TO_2000 = 10957 };

static void add_number(struct buf *out, int64_t value, size_t size)
{
    const uint64_t bytes = htobe64((uint64_t)value << (64 - 8 * size));
    memcpy(buf_room(out, sizeof bytes), &bytes, sizeof bytes);
    out->len += size;
}

/* With the character behind them. */
static uint64_t take_digits(struct str *text)
{
    uint64_t value = 0;
    while (text->len && char_is_digit(text->at[0]))
        value = value * 10 + (uint64_t)(str_take(text, 1).at[0] - '0');
    (void)str_take(text, 1);
    return value;
}

static void as_text(struct str *text, struct buf *out)
{
    (void)text;
    (void)out;
}

static void as_jsonb(struct str *text, struct buf *out)
{
    enum { VERSION = 1 };
    (void)text;
    buf_char(out, VERSION);
}

static void as_boolean(struct str *text, struct buf *out)
{
    buf_char(out, (char)str_equal(str_take(text, text->len), STR("1")));
}

static void as_bigint(struct str *text, struct buf *out)
{
    const bool negative = str_skip(text, STR("-"));
    const uint64_t size = take_digits(text);
    buf_u64(out, negative ? -size : size);
}

static void as_double(struct str *text, struct buf *out)
{
    const size_t start = out->len;
    buf_add(out, str_take(text, text->len));
    const union {
        double value;
        uint64_t bits;
    } real = {strtod(buf_text(out) + start, NULL)};
    out->len = start;
    buf_u64(out, real.bits);
}

/* The count of digits to the base 10,000, the power of the first, the sign, the decimal places, and
 * the digits. */
static void as_numeric(struct str *text, struct buf *out)
{
    enum { MINUS = 0x4000, NO_NUMBER = 0xc000, INFINITE = 0xd000, MINUS_INFINITE = 0xf000 };
    struct str digits = str_take(text, text->len);
    int sign = str_skip(&digits, STR("-")) ? MINUS : 0;
    if (str_skip(&digits, STR("NaN")))
        sign = NO_NUMBER;
    else if (str_skip(&digits, STR("Infinity")))
        sign = sign ? MINUS_INFINITE : INFINITE;
    const char *point = memchr(digits.at, '.', digits.len);
    const int64_t whole = point ? point - digits.at : (int64_t)digits.len;
    const int64_t places = point ? (int64_t)digits.len - whole - 1 : 0;
    const int64_t before = (whole + 3) / 4, after = (places + 3) / 4;
    add_number(out, before + after, 2);
    add_number(out, before - 1, 2);
    add_number(out, sign, 2);
    add_number(out, places, 2);
    for (int64_t at = whole - 4 * before; at < whole + 4 * after;) {
        int group = 0;
        for (const int64_t end = at + 4; at < end; at++)
            group = group * 10 +
                    (at < 0 || at >= whole + places ? 0 : digits.at[at + (at >= whole)] - '0');
        add_number(out, group, 2);
    }
}

/* 08:30:00.25, in microseconds. */
static int64_t take_time(struct str *text)
{
    uint64_t seconds = 0, fraction = 0;
    for (int part = 0; part < 3; part++)
        seconds = seconds * 60 + take_digits(text);
    for (int place = 0; place < 6; place++)
        fraction =
            fraction * 10 +
            (uint64_t)(text->len && char_is_digit(text->at[0]) ? str_take(text, 1).at[0] - '0' : 0);
    (void)str_skip(text, STR("Z"));
    return (int64_t)(seconds * MILLION + fraction);
}

/* 2026-03-25, in days from the start of 2000. */
static int64_t take_date(struct str *text)
{
    const bool before_christ = str_chop(text, STR(" BC"));
    const int64_t year = (int64_t)take_digits(text), month = (int64_t)take_digits(text);
    const int64_t day = (int64_t)take_digits(text);
    return clock_days(before_christ ? 1 - year : year, month, day) - DAYS_TO_2000;
}

static void as_date(struct str *text, struct buf *out)
{
    add_number(out,
               str_skip(text, STR("Infinity"))    ? INT32_MAX
               : str_skip(text, STR("-Infinity")) ? INT32_MIN
                                                  : take_date(text),
               4);
}

static void as_time(struct str *text, struct buf *out)
{
    add_number(out, take_time(text), 8);
}

/* One with a zone is in UTC. */
static void as_timestamp(struct str *text, struct buf *out)
{
    int64_t moment = str_skip(text, STR("Infinity"))    ? INT64_MAX
                     : str_skip(text, STR("-Infinity")) ? INT64_MIN
                                                        : 0;
    if (!moment) {
        moment = take_date(text) * DAY * MILLION;
        moment += take_time(text);
    }
    add_number(out, moment, 8);
}

static int hex_value(char digit)
{
    return char_is_digit(digit) ? digit - '0' : digit - 'a' + 10;
}

static void as_bytes(struct str *text, struct buf *out)
{
    for ((void)str_skip(text, STR("\\x")); text->len >= 2; (void)str_skip(text, STR("-"))) {
        const char *pair = str_take(text, 2).at;
        buf_char(out, (char)(hex_value(pair[0]) * 16 + hex_value(pair[1])));
    }
}

postgres_encoder *postgres_encoder_of(enum db_kind kind, unsigned type)
{
    enum { TEXT = 25, JSONB = 3802 };
    static const struct {
        enum db_kind kind;
        unsigned type;
        postgres_encoder *encoder;
    } encoders[] = {{KIND_BOOLEAN, 16, as_boolean},
                    {KIND_BINARY, 17, as_bytes},
                    {KIND_INTEGER, 20, as_bigint},
                    {KIND_FLOAT, 701, as_double},
                    {KIND_DATE, 1082, as_date},
                    {KIND_CLOCK, 1083, as_time},
                    {KIND_LOCAL_TIME, 1114, as_timestamp},
                    {KIND_TIME, 1184, as_timestamp},
                    {KIND_DECIMAL, 1700, as_numeric},
                    {KIND_UUID, 2950, as_bytes}};
    for (size_t i = 0; i < COUNT(encoders); i++)
        if (encoders[i].kind == kind && encoders[i].type == type)
            return encoders[i].encoder;
    return type == TEXT ? as_text : type == JSONB ? as_jsonb : NULL;
}
