#include "agent/record/number.h"

#include <stdlib.h>

#include "platform/base/text.h"

enum { MOST_EXPONENT = 4000, PHONE_DIGITS = 9 };

static bool strip_currency(struct str *text)
{
    /* In Shift-JIS the yen sign has the backslash's place. */
    static const char *const signs[] = {
        "$",   "€",   "£",   "¥",   "￥",  "\\",  "円",  "₹",   "₩",   "₽", "₺",   "US$",
        "R$",  "C$",  "A$",  "zł",  "Kč",  "kr.", "kr",  "Fr.", "USD", "EUR", "GBP", "CHF",
        "JPY", "CAD", "AUD", "CNY", "INR", "SEK", "NOK", "DKK", "PLN", "CZK", "BRL", "MXN"};
    bool suffixed = text->len && !char_is_digit(text->at[text->len - 1]);
    for (size_t i = 0; i < COUNT(signs); i++)
        if ((text->len && text->at[0] == signs[i][0] && str_skip(text, str_of(signs[i]))) ||
            (suffixed && str_chop(text, str_of(signs[i]))))
            return true;
    return false;
}

/* In 20.- the dash is a minus to some, and to the Swiss says that there are no cents. */
static bool strip_minus(struct str *text)
{
    if (str_chop(&(struct str){text->at, text->len}, STR(".-")))
        return false;
    if (str_starts(*text, STR("(")))
        return str_chop(text, STR(")")) && str_skip(text, STR("("));
    return str_skip(text, STR("-")) || str_skip(text, STR("−")) || str_skip(text, STR("–")) ||
           str_chop(text, STR("-"));
}

static bool is_bare(struct str text)
{
    return text.len && (char_is_digit(text.at[0]) || text.at[0] == '.' || text.at[0] == ',') &&
           char_is_digit(text.at[text.len - 1 - (text.len > 1 && text.at[text.len - 1] == '.')]);
}

/* Takes off one sign and one currency, in either order and on either side. */
static bool strip_dress(struct str *text, struct number *number)
{
    bool has_sign = false, has_currency = false;
    while (!is_bare(*text)) {
        size_t len = text->len;
        *text = text_trim(*text);
        if (text->len < len)
            continue;
        if (!has_sign && has_currency && str_equal(*text, STR("-")))
            *text = STR("0"); /* in Excel's accounting format */
        else if (!has_sign && str_skip(text, STR("+")))
            has_sign = number->code = true;
        else if (!has_currency && strip_currency(text))
            has_currency = true;
        else if (!has_sign && strip_minus(text))
            has_sign = number->negative = true;
        else
            return false;
    }
    return true;
}

static struct str take_digits(struct str *text)
{
    size_t len = 0;
    while (len < text->len && char_is_digit(text->at[len]))
        len++;
    return str_take(text, len);
}

static bool skip_separator(struct str *text, enum decimal_mark mark, struct str *separator)
{
    static const char *const spaces[] = {" ", "'", "\u00a0", "\u202f", "’"};
    if (separator->len)
        return str_skip(text, *separator);
    *separator = mark == MARK_POINT ? STR(",") : STR(".");
    for (size_t i = 0; i < COUNT(spaces) && !str_starts(*text, *separator); i++)
        *separator = str_of(spaces[i]);
    return str_skip(text, *separator);
}

/* Groups have three digits. Before the last, with commas, they may have two: 12,34,567. */
static bool take_whole(struct str *text, enum decimal_mark mark, struct str *whole)
{
    *whole = take_digits(text);
    if (!text->len || !whole->len || whole->len > 3 || whole->at[0] == '0')
        return true;
    struct str separator = {0};
    size_t last = 3;
    while (skip_separator(text, mark, &separator)) {
        last = take_digits(text).len;
        if (last != 3 && (last != 2 || separator.at[0] != ','))
            return false;
    }
    whole->len = (size_t)(text->at - whole->at);
    return last == 3;
}

static bool read_body(struct str text, enum decimal_mark mark, struct number *number)
{
    if (!take_whole(&text, mark, &number->whole))
        return false;
    number->fraction =
        str_skip(&text, mark == MARK_POINT ? STR(".") : STR(",")) ? take_digits(&text) : STR("");
    bool unsigned_exponent = false;
    if (str_skip(&text, STR("e")) || str_skip(&text, STR("E"))) {
        unsigned_exponent = text.len && char_is_digit(text.at[0]);
        int sign = !str_skip(&text, STR("+")) && str_skip(&text, STR("-")) ? -1 : 1;
        struct str digits = take_digits(&text);
        for (size_t i = 0; i < digits.len && number->exponent <= MOST_EXPONENT; i++)
            number->exponent = number->exponent * 10 + (digits.at[i] - '0');
        if (!digits.len || number->exponent > MOST_EXPONENT)
            return false;
        number->exponent *= sign;
    }
    size_t groups = number->whole.len / 4 + 1;
    bool plain = !number->fraction.len;
    bool padded = number->whole.len > 1 && number->whole.at[0] == '0';
    bool phone = number->code && number->whole.len >= PHONE_DIGITS &&
                 char_is_digit(number->whole.at[number->whole.len - 4]);
    number->lossy = plain && (padded || unsigned_exponent || phone);
    number->code |= padded || number->lossy ||
                    (plain && groups >= 3 && memchr(number->whole.at, ' ', number->whole.len)) ||
                    (plain && groups == 4 && memchr(number->whole.at, '.', number->whole.len));
    return !text.len && number->whole.len + number->fraction.len > 0;
}

/* Most text is not a number, and this says so without a look at currencies. */
static bool may_be_number(struct str text)
{
    size_t letters = 0;
    for (size_t i = 0; i < text.len && letters <= 3; i++)
        letters += char_is_letter(text.at[i]);
    return letters <= 3;
}

/* CAD100 and \12 */
static bool is_prefixed_code(struct str text)
{
    size_t len = 0;
    while (len < text.len && (char_is_letter(text.at[len]) || text.at[len] == '\\'))
        len++;
    text = str_from(text, len);
    return len && take_digits(&text).len && !text.len;
}

static bool read_ascii(struct str text, enum decimal_mark mark, struct number *number)
{
    struct str whole = text;
    *number = (struct number){0};
    if (!is_bare(text) && (!may_be_number(text) || !strip_dress(&text, number)))
        return false;
    number->code |= is_prefixed_code(whole);
    if (mark != MARK_UNSET)
        return read_body(text, mark, number);
    struct number other = *number;
    bool point = read_body(text, MARK_POINT, number);
    if (point && !memchr(text.at, '.', text.len) && !memchr(text.at, ',', text.len))
        return true;
    bool comma = read_body(text, MARK_COMMA, &other);
    if (!point)
        *number = other;
    number->ambiguous = point && comma;
    number->clue = point == comma ? MARK_UNSET : point ? MARK_POINT : MARK_COMMA;
    return point || comma;
}

bool number_read(struct str text, enum decimal_mark mark, struct number *number)
{
    static _Thread_local char narrow[TEXT_NARROW_MOST];
    return read_ascii(text, mark, number) ||
           ((text = text_narrow(text, narrow)).len && read_ascii(text, mark, number));
}

static void add_zeros(struct buf *out, size_t count)
{
    memset(buf_room(out, count), '0', count);
    out->len += count;
}

void number_write(const struct number *number, struct buf *out)
{
    buf_add(out, number->negative ? STR("-") : STR(""));
    size_t start = out->len;

    /* Zeros on both sides make room for the point wherever the exponent moves it. */
    size_t shift = (size_t)(number->exponent < 0 ? -number->exponent : number->exponent);
    add_zeros(out, 1 + (number->exponent < 0 ? shift : 0));
    for (size_t i = 0; i < number->whole.len; i++)
        if (char_is_digit(number->whole.at[i]))
            buf_char(out, number->whole.at[i]);
    size_t point = number->exponent < 0 ? out->len - shift : out->len + shift;
    buf_add(out, number->fraction);
    add_zeros(out, point > out->len ? point - out->len : 0);

    size_t first = start, places = out->len - point;
    while (first + 1 < point && out->at[first] == '0')
        first++;
    memmove(out->at + start, out->at + first, point - first);
    out->len = start + point - first;
    if (places) {
        (void)buf_room(out, places + 1);
        memmove(out->at + out->len + 1, out->at + point, places);
        out->at[out->len] = '.';
        out->len += places + 1;
    }
}

void number_write_times(const struct number *number, struct factor factor, struct buf *out)
{
    if (!factor.digits) {
        number_write(number, out);
        return;
    }
    SCOPED(buf_free) struct buf digits = {0};
    add_zeros(&digits, sizeof "999999999"); /* for the carry */
    for (size_t i = 0; i < number->whole.len; i++)
        if (char_is_digit(number->whole.at[i]))
            buf_char(&digits, number->whole.at[i]);
    size_t point = digits.len;
    buf_add(&digits, number->fraction);
    bool zero = true;
    int64_t carry = 0;
    for (size_t i = digits.len; i--; carry /= 10) {
        zero &= digits.at[i] == '0';
        carry += (digits.at[i] - '0') * llabs(factor.digits);
        digits.at[i] = (char)('0' + carry % 10);
    }
    number_write(&(struct number){.negative = !zero && number->negative != (factor.digits < 0),
                                  .whole = {digits.at, point},
                                  .fraction = str_from(buf_str(&digits), point),
                                  .exponent = number->exponent + factor.exponent},
                 out);
}

/* `words` has the false and the true one of each pair, and ends with NULL. */
static bool find_truth(struct str text, const char *const *words, bool *truth)
{
    for (size_t i = 0; words[i]; i++) {
        if ((text.at[0] | 0x20) == words[i][0] && str_equal_folded(text, words[i])) {
            *truth = i % 2;
            return true;
        }
    }
    return false;
}

/* Excel writes truth values in its own language. */
bool boolean_read(struct str text, bool *truth, bool *plain)
{
    static const char *const plain_words[] = {"false", "true",       "no",    "yes",   "falsch",
                                              "wahr",  "faux",       "vrai",  "falso", "verdadero",
                                              "falso", "verdadeiro", "falso", "vero",  NULL};
    static const char *const other_words[] = {"0",  "1",    "f",  "t",   "n",   "y", "off",
                                              "on", "nein", "ja", "non", "oui", NULL};
    text = str_trim(text);
    if (!text.len || text.len > strlen("verdadeiro"))
        return false;
    *plain = find_truth(text, plain_words, truth);
    return *plain || find_truth(text, other_words, truth);
}

bool number_is_rounded(struct str text)
{
    struct number number;
    text = str_trim(text);
    return text.len >= strlen("1E+11") && memchr(text.at + text.len - 4, '+', 2) &&
           number_read(text, MARK_UNSET, &number) && number.whole.len == 1 &&
           number.exponent > (int)number.fraction.len;
}
