#include "agent/record/render.h"

#include "platform/base/text.h"

/* The length of an unstorable character at the start of `text`, or 0. */
static size_t unstorable_len(struct str text, uint32_t *character)
{
    const uint8_t *bytes = (const uint8_t *)text.at;
    *character = 0;
    if (bytes[0] == 0xed && text.len >= 3 && bytes[1] >= 0xa0) {
        *character = 0xd000 | (bytes[1] & 0x3fU) << 6 | (bytes[2] & 0x3fU);
        return 3;
    }
    return bytes[0] == 0 ? 1 : bytes[0] == 0xc0 ? 2 : 0;
}

bool text_is_storable(struct str text)
{
    uint32_t character;
    for (size_t i = 0; i < text.len; i++)
        if ((signed char)text.at[i] <= 0 && unstorable_len(str_from(text, i), &character))
            return false;
    return true;
}

bool render_storable_text(struct buf *out, struct str text)
{
    if (text_is_storable(text)) {
        buf_add(out, text);
        return true;
    }
    while (text.len) {
        uint32_t character;
        size_t len = unstorable_len(text, &character);
        struct str taken = str_take(&text, len ? len : 1);
        buf_add(out, len ? STR(TEXT_REPLACEMENT) : taken);
    }
    return false;
}

static bool needs_care(uint8_t byte)
{
    return byte < ' ' || byte == '"' || byte == '\\' || byte == 0xed || byte == 0xc0;
}

static bool write_string(struct buf *out, struct str text, bool storable)
{
    static const char short_escapes[128] = {
        ['"'] = '"', ['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    bool exact = true;
    buf_char(out, '"');
    while (text.len) {
        size_t plain = 0;
        while (plain < text.len && !needs_care((uint8_t)text.at[plain]))
            plain++;
        buf_add(out, str_take(&text, plain));
        if (!text.len)
            break;
        uint32_t character;
        size_t len = unstorable_len(text, &character);
        uint8_t byte = (uint8_t)str_take(&text, len ? len : 1).at[0];
        exact &= !(len && storable);
        if (len && storable)
            buf_add(out, STR(TEXT_REPLACEMENT));
        else if (len || (byte < 128 && !short_escapes[byte]))
            buf_printf(out, "\\u%04x", len ? character : byte);
        else if (byte < 128)
            buf_add(out, (struct str){(char[]){'\\', short_escapes[byte]}, 2});
        else
            buf_char(out, (char)byte);
    }
    buf_char(out, '"');
    return exact;
}

static bool number_is_storable(struct str number)
{
    size_t at = 0, exponent = 0;
    while (at < number.len && (number.at[at] | 0x20) != 'e')
        at++;
    for (size_t i = at; i < number.len && exponent <= NUMBER_MOST_DIGITS; i++)
        if (char_is_digit(number.at[i]))
            exponent = exponent * 10 + (size_t)(number.at[i] - '0');
    return at + exponent <= NUMBER_MOST_DIGITS;
}

static bool write_value(struct buf *out, struct value value, bool storable)
{
    bool exact = true, object = value.kind == VALUE_OBJECT;
    switch (value.kind) {
    case VALUE_NULL:
        buf_add(out, STR("null"));
        return true;
    case VALUE_NUMBER:
        if (storable && !number_is_storable(value.bytes))
            return !write_string(out, value.bytes, false);
        __attribute__((fallthrough));
    case VALUE_BOOLEAN:
        buf_add(out, value.bytes);
        return true;
    case VALUE_OBJECT:
    case VALUE_ARRAY:
        buf_char(out, object ? '{' : '[');
        while (value.bytes.len) {
            if (object) {
                exact &= write_string(out, str_take_sized(&value.bytes), storable);
                buf_char(out, ':');
            }
            exact &= write_value(out, value_take(&value.bytes), storable);
            if (value.bytes.len)
                buf_char(out, ',');
        }
        buf_char(out, object ? '}' : ']');
        return exact;
    default:
        return write_string(out, value.bytes, storable);
    }
}

void render_json(struct buf *out, struct value value)
{
    (void)write_value(out, value, false);
}

bool render_storable_json(struct buf *out, struct value value)
{
    return write_value(out, value, true);
}

struct str render_text(struct buf *scratch, struct value value)
{
    if (value.kind < VALUE_OBJECT)
        return value.bytes;
    scratch->len = 0;
    render_json(scratch, value);
    return buf_str(scratch);
}
