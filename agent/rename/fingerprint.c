#include "agent/rename/fingerprint.h"

#include <stdlib.h>

#include "agent/record/date.h"
#include "agent/record/number.h"

enum { FORM_SPAN = 48 };
enum { FORM_OBJECT, FORM_ARRAY, FORM_DATE, FORM_TIME, FORM_FLAG, FORM_NUMBER };

uint32_t fingerprint_field(const char *name)
{
    return (uint32_t)hash_bytes(str_of(name), 0);
}

/* Its order of magnitude and whether it has a fraction are a number's form. */
static struct fingerprint number_fingerprint(struct buf *text, const struct number *number)
{
    number_write(number, text);
    const char *point = strchr(buf_text(text), '.');
    size_t whole = point ? (size_t)(point - text->at) : text->len;
    while (point && text->len > whole && strchr("0.", text->at[text->len - 1]))
        text->len--;
    return (struct fingerprint){
        .form = (uint16_t)(FORM_NUMBER + (whole < 20 ? whole : 20) * 2 + (point != NULL)),
        .rarity = text->len <= 2   ? RARITY_SMALL
                  : text->len <= 6 ? RARITY_COMMON
                                   : RARITY_RARE};
}

/* A short run of letters before digits, and every symbol, stand for themselves. Other runs count
 * only by their kind, and whatever follows the third word does not count. */
static struct fingerprint text_fingerprint(struct buf *out, struct str text)
{
    struct fingerprint fingerprint = {.rarity = text.len <= 2 ? RARITY_SMALL : RARITY_RARE};
    size_t lead = 0, words = 0;
    while (lead < text.len && lead < 6 && char_is_letter(text.at[lead]))
        lead++;
    size_t after = lead + (lead < text.len && text.at[lead] && strchr("-_/# ", text.at[lead]));
    fingerprint.branded = lead && after < text.len && char_is_digit(text.at[after]);
    buf_add(out, str_take(&text, fingerprint.branded ? lead : 0));
    char last = '\0';
    for (size_t i = 0; i < text.len && i < FORM_SPAN && words < 3; i++) {
        char c = text.at[i];
        char kind = (char)(char_is_digit(c)                ? '9'
                           : c >= 'A' && c <= 'Z'          ? 'A'
                           : char_is_letter(c) || c & 0x80 ? 'a'
                                                           : c);
        if (kind != last)
            buf_char(out, kind);
        words += c == ' ';
        last = kind;
    }
    fingerprint.form = (uint16_t)hash_bytes(buf_str(out), 0);
    return fingerprint;
}

struct fingerprint fingerprint_of(struct fingerprint_reader *reader, struct value value)
{
    struct buf *text = &reader->text;
    struct str bytes = str_trim(value.bytes);
    struct fingerprint fingerprint = {0};
    struct number number;
    struct date date;
    bool truth, plain;
    text->len = 0;
    if (value_is_null(value) || !bytes.len)
        return fingerprint;
    if (number_read(bytes, MARK_POINT, &number) || number_read(bytes, MARK_COMMA, &number)) {
        fingerprint = number_fingerprint(text, &number);
    } else if (date_read(bytes, reader->order, &date) ||
               (reader->order && date_read(bytes, ORDER_UNSET, &date))) {
        fingerprint = (struct fingerprint){.form = date.timed ? FORM_TIME : FORM_DATE,
                                           .rarity = date.timed ? RARITY_RARE : RARITY_COMMON};
        date_write(&date, text);
        buf_varint(text, (uint64_t)(date.seconds - date.offset));
        buf_varint(text, (uint64_t)date.microseconds);
    } else if (boolean_read(bytes, &truth, &plain) && plain) {
        fingerprint = (struct fingerprint){.form = FORM_FLAG, .rarity = RARITY_FLAG};
        buf_char(text, truth ? '1' : '0');
    } else {
        fingerprint = text_fingerprint(text, bytes);
        text->len = 0;
        buf_add(text, bytes);
    }
    fingerprint.value = (uint32_t)hash_bytes(buf_str(text), 0) | 1;
    return fingerprint;
}

uint64_t fingerprint_meaning(struct fingerprint_reader *reader, struct value value)
{
    (void)fingerprint_of(reader, value);
    return hash_bytes(buf_str(&reader->text), 0);
}

/* A container's digest leaves out its children's names, which may have changed with its own. */
static struct fingerprint read_value(struct fingerprint_reader *reader, struct value value)
{
    size_t len = reader->path.len;
    struct fingerprint fingerprint = {.form = value.kind == VALUE_ARRAY ? FORM_ARRAY : FORM_OBJECT};
    if (value.kind < VALUE_OBJECT)
        fingerprint = fingerprint_of(reader, value);
    while (value.kind >= VALUE_OBJECT && value.bytes.len) {
        buf_add(&reader->path, value.kind == VALUE_ARRAY ? STR("[]") : len ? STR(".") : STR(""));
        buf_add(&reader->path, value.kind == VALUE_ARRAY ? STR("") : str_take_sized(&value.bytes));
        struct fingerprint child = read_value(reader, value_take(&value.bytes));
        reader->path.len = len;
        fingerprint.value += child.value ? (uint32_t)hash_mix(child.value, 0) : 0;
        fingerprint.rarity = child.rarity > fingerprint.rarity ? child.rarity : fingerprint.rarity;
    }
    fingerprint.field = (uint32_t)hash_bytes(buf_str(&reader->path), 0);
    if (fingerprint.value && len && reader->found.len < RECORD_MOST_FIELDS * sizeof fingerprint)
        buf_add(&reader->found, (struct str){(const char *)&fingerprint, sizeof fingerprint});
    return fingerprint;
}

static int by_field(const void *a, const void *b)
{
    uint32_t first = ((const struct fingerprint *)a)->field,
             second = ((const struct fingerprint *)b)->field;
    return (first > second) - (first < second);
}

struct fingerprints fingerprint_read(struct fingerprint_reader *reader, struct str record)
{
    reader->found.len = 0;
    (void)read_value(reader, (struct value){VALUE_OBJECT, record});
    struct fingerprint *all = (void *)buf_text(&reader->found);
    size_t count = reader->found.len / sizeof *all, len = 0;
    qsort(all, count, sizeof *all, by_field);

    /* The values that a field has in the elements of an array are one value. */
    for (size_t i = 0; i < count; i++) {
        if (len && all[len - 1].field == all[i].field)
            all[len - 1].value = (all[len - 1].value + all[i].value - 1) | 1;
        else
            all[len++] = all[i];
    }
    return (struct fingerprints){all, len};
}

void fingerprint_reader_free(struct fingerprint_reader *reader)
{
    buf_free(&reader->path);
    buf_free(&reader->text);
    buf_free(&reader->found);
}

const struct fingerprint *fingerprint_find(struct fingerprints fingerprints, uint32_t field)
{
    return fingerprints.len ? bsearch(&(struct fingerprint){.field = field}, fingerprints.at,
                                      fingerprints.len, sizeof *fingerprints.at, by_field)
                            : NULL;
}
