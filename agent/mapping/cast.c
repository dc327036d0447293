#include "agent/mapping/cast.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "agent/mapping/cast_time.h"
#include "agent/mapping/limits.h"
#include "agent/record/number.h"
#include "agent/record/render.h"
#include "platform/base/text.h"

static enum cast_result to_string(const struct cast *cast, struct value value, struct buf *out)
{
    SCOPED(buf_free) struct buf scratch = {0};
    struct str text = render_text(&scratch, value);
    if (cast->type.size &&
        (cast->utf16 ? limits_units(text) : text_characters(text)) > cast->type.size)
        return CAST_MISFIT;
    return render_storable_text(out, text) ? CAST_OK : CAST_ALTERED;
}

static enum cast_result to_json(const struct cast *cast, struct value value, struct buf *out)
{
    struct value parsed;
    if (value.kind == VALUE_CELL && !json_parser_run(cast->json, value.bytes, &parsed))
        value = parsed;
    return render_storable_json(out, value) ? CAST_OK : CAST_ALTERED;
}

/* Whether the plain decimal from `start` on fits. Zeros behind the last place that fits go. */
static bool fit_number(struct column_type type, struct buf *out, size_t start)
{
    const char *text = buf_text(out) + start, *digits = text + (text[0] == '-');
    const char *point = strchr(digits, '.');
    size_t whole = point ? (size_t)(point - digits) : strlen(digits);
    errno = 0;
    if (type.kind == COLUMN_FLOAT) {
        double real = strtod(text, NULL);
        return (errno == 0 || real != 0) && isfinite(real);
    }
    if (type.kind == COLUMN_NUMBER && !type.size)
        return out->len - start <= NUMBER_MOST_DIGITS;

    size_t places = point ? strlen(point + 1) : 0;
    for (; places > type.scale && point[places] == '0'; places--)
        out->len -= places == 1 ? 2 : 1;
    if (type.kind == COLUMN_INTEGER)
        return places == 0 && (whole < 19 || (strtoll(text, NULL, 10) && errno == 0));
    return places <= type.scale && whole - (digits[0] == '0') <= type.size - type.scale;
}

static enum cast_result to_number(const struct cast *cast, struct value value, struct buf *out)
{
    struct number number;
    enum decimal_mark mark = value.kind == VALUE_NUMBER ? MARK_POINT : cast->conventions.mark;
    if (!number_read(value.bytes, mark, &number))
        return CAST_MISFIT;
    if (number.ambiguous)
        return CAST_WHICH_MARK;
    size_t start = out->len;
    number_write_times(&number, cast->factor, out);
    if (fit_number(cast->type, out, start))
        return CAST_OK;
    out->len = start;
    return CAST_MISFIT;
}

static enum cast_result to_boolean(struct value value, struct buf *out)
{
    bool truth, plain;
    if (!boolean_read(value.bytes, &truth, &plain))
        return CAST_MISFIT;
    buf_char(out, truth ? '1' : '0');
    return CAST_OK;
}

/* Appends them in lower case, unless one is none. */
static bool add_hex_digits(struct str digits, struct buf *out)
{
    char *to = buf_room(out, digits.len);
    for (size_t i = 0; i < digits.len; i++) {
        to[i] = (char)(digits.at[i] | 0x20);
        if (!char_is_digit(digits.at[i]) && (to[i] < 'a' || to[i] > 'f'))
            return false;
    }
    out->len += digits.len;
    return true;
}

static bool to_uuid(struct str text, struct buf *out)
{
    static const size_t groups[] = {8, 4, 4, 4, 12};
    if (str_skip(&text, STR("{")) != str_chop(&text, STR("}")))
        return false;
    for (size_t i = 0; i < COUNT(groups); i++) {
        if (i) {
            (void)str_skip(&text, STR("-"));
            buf_char(out, '-');
        }
        if (text.len < groups[i] || !add_hex_digits(str_take(&text, groups[i]), out))
            return false;
    }
    return !text.len;
}

static bool to_binary(struct str text, struct buf *out)
{
    buf_add(out, STR("\\x"));
    return (str_skip(&text, STR("\\x")) || str_skip(&text, STR("0x"))) && text.len % 2 == 0 &&
           add_hex_digits(text, out);
}

static enum cast_result to_hex(const struct cast *cast, struct str text, struct buf *out)
{
    size_t start = out->len;
    if ((cast->type.kind == COLUMN_UUID ? to_uuid : to_binary)(text, out))
        return CAST_OK;
    out->len = start;
    return CAST_MISFIT;
}

/* The infinities and NaN, as Postgres and SQLite both read them; or NULL. */
static const char *beyond_digits(const struct cast *cast, struct str text)
{
    enum column_kind kind = cast->type.kind;
    unsigned infinity = column_is_time(kind)                        ? HOLDS_FAR_TIMES
                        : kind == COLUMN_FLOAT                      ? HOLDS_FLOAT_INFINITY
                        : kind == COLUMN_NUMBER && !cast->type.size ? HOLDS_NUMBER_INFINITY
                                                                    : 0;
    if (cast->holds & HOLDS_NAN && (kind == COLUMN_FLOAT || kind == COLUMN_NUMBER) &&
        str_equal_folded(text, "nan"))
        return "NaN";
    bool negative = !str_skip(&text, STR("+")) && str_skip(&text, STR("-"));
    if (!(cast->holds & infinity) ||
        !(str_equal_folded(text, "infinity") || str_equal_folded(text, "inf")))
        return NULL;
    return negative != (cast->factor.digits < 0) ? "-Infinity" : "Infinity";
}

static enum cast_result to_type(const struct cast *cast, struct value value, struct buf *out)
{
    if (value_is_null(value))
        return CAST_NULL;
    if (cast->type.kind == COLUMN_STRING) /* one that has widened from numbers keeps their scale */
        return cast->factor.digits && to_number(&(struct cast){.type.kind = COLUMN_NUMBER,
                                                               .conventions = cast->conventions,
                                                               .factor = cast->factor},
                                                value, out) == CAST_OK
                   ? CAST_OK
                   : to_string(cast, value, out);
    if (cast->type.kind == COLUMN_JSON)
        return to_json(cast, value, out);
    if (value.kind >= VALUE_OBJECT)
        return CAST_MISFIT;
    if (!str_trim(value.bytes).len)
        return CAST_NULL;
    if (cast->type.kind == COLUMN_BOOLEAN)
        return to_boolean(value, out);
    if (cast->type.kind == COLUMN_UUID || cast->type.kind == COLUMN_BINARY)
        return to_hex(cast, str_trim(value.bytes), out);
    if (cast->type.kind == COLUMN_TIME)
        return cast_time_of_day(cast, str_trim(value.bytes), out);
    enum cast_result result =
        column_is_time(cast->type.kind) ? cast_time(cast, value, out) : to_number(cast, value, out);
    const char *beyond = result == CAST_MISFIT ? beyond_digits(cast, str_trim(value.bytes)) : NULL;
    buf_add(out, str_of(beyond));
    return beyond ? CAST_OK : result;
}

enum cast_result cast_value(const struct cast *cast, struct value value, struct buf *out)
{
    enum cast_result result = to_type(cast, value, out);
    return result == CAST_MISFIT && cast->native && cast->holds & HOLDS_ANY_TEXT
               ? to_string(&(struct cast){0}, value, out)
               : result;
}
