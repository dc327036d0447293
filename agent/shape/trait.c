#include "agent/shape/trait.h"

#include <stdlib.h>

#include "agent/record/date.h"
#include "agent/record/number.h"

enum { FORM_SPAN = 48 };
enum { FORM_OBJECT, FORM_ARRAY, FORM_DATE, FORM_TIME, FORM_FLAG, FORM_NUMBER };

uint32_t trait_field(const char *name)
{
    return (uint32_t)hash_bytes(str_of(name), 0);
}

/* Its order of magnitude and whether it has a fraction are a number's form. */
static struct trait number_trait(struct buf *text, const struct number *number)
{
    number_write(number, text);
    const char *point = strchr(buf_text(text), '.');
    size_t whole = point ? (size_t)(point - text->at) : text->len;
    while (point && text->len > whole && strchr("0.", text->at[text->len - 1]))
        text->len--;
    return (struct trait){
        .form = (uint16_t)(FORM_NUMBER + (whole < 20 ? whole : 20) * 2 + (point != NULL)),
        .rarity = text->len <= 2   ? RARITY_SMALL
                  : text->len <= 6 ? RARITY_COMMON
                                   : RARITY_RARE};
}

/* A short run of letters before digits, and every symbol, stand for themselves. Other runs count
 * only by their kind, and whatever follows the third word does not count. */
static struct trait text_trait(struct buf *out, struct str text)
{
    struct trait trait = {.rarity = text.len <= 2 ? RARITY_SMALL : RARITY_RARE};
    size_t lead = 0, words = 0;
    while (lead < text.len && lead < 6 && char_is_letter(text.at[lead]))
        lead++;
    size_t after = lead + (lead < text.len && text.at[lead] && strchr("-_/# ", text.at[lead]));
    trait.branded = lead && after < text.len && char_is_digit(text.at[after]);
    buf_add(out, str_take(&text, trait.branded ? lead : 0));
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
    trait.form = (uint16_t)hash_bytes(buf_str(out), 0);
    return trait;
}

struct trait trait_of(struct trait_reader *reader, struct value value)
{
    struct buf *text = &reader->text;
    struct str bytes = str_trim(value.bytes);
    struct trait trait = {0};
    struct number number;
    struct date date;
    bool truth, plain;
    text->len = 0;
    if (value_is_null(value) || !bytes.len)
        return trait;
    if (number_read(bytes, MARK_POINT, &number) || number_read(bytes, MARK_COMMA, &number)) {
        trait = number_trait(text, &number);
    } else if (date_read(bytes, reader->order, &date) ||
               (reader->order && date_read(bytes, ORDER_UNSET, &date))) {
        trait = (struct trait){.form = date.timed ? FORM_TIME : FORM_DATE,
                               .rarity = date.timed ? RARITY_RARE : RARITY_COMMON};
        date_write(&date, text);
        buf_varint(text, (uint64_t)(date.seconds - date.offset));
        buf_varint(text, (uint64_t)date.microseconds);
    } else if (boolean_read(bytes, &truth, &plain) && plain) {
        trait = (struct trait){.form = FORM_FLAG, .rarity = RARITY_FLAG};
        buf_char(text, truth ? '1' : '0');
    } else {
        trait = text_trait(text, bytes);
        text->len = 0;
        buf_add(text, bytes);
    }
    trait.value = (uint32_t)hash_bytes(buf_str(text), 0) | 1;
    return trait;
}

uint64_t trait_meaning(struct trait_reader *reader, struct value value)
{
    (void)trait_of(reader, value);
    return hash_bytes(buf_str(&reader->text), 0);
}

/* A container's digest leaves out its children's names, which may have changed along with its own.
 */
static struct trait read_value(struct trait_reader *reader, struct value value)
{
    size_t len = reader->path.len;
    struct trait trait = {.form = value.kind == VALUE_ARRAY ? FORM_ARRAY : FORM_OBJECT};
    if (value.kind < VALUE_OBJECT)
        trait = trait_of(reader, value);
    while (value.kind >= VALUE_OBJECT && value.bytes.len) {
        buf_add(&reader->path, value.kind == VALUE_ARRAY ? STR("[]") : len ? STR(".") : STR(""));
        buf_add(&reader->path, value.kind == VALUE_ARRAY ? STR("") : str_take_sized(&value.bytes));
        struct trait child = read_value(reader, value_take(&value.bytes));
        reader->path.len = len;
        trait.value += child.value ? (uint32_t)hash_mix(child.value, 0) : 0;
        trait.rarity = child.rarity > trait.rarity ? child.rarity : trait.rarity;
    }
    trait.field = (uint32_t)hash_bytes(buf_str(&reader->path), 0);
    if (trait.value && len && reader->found.len < RECORD_MOST_FIELDS * sizeof trait)
        buf_add(&reader->found, (struct str){(const char *)&trait, sizeof trait});
    return trait;
}

static int by_field(const void *a, const void *b)
{
    uint32_t first = ((const struct trait *)a)->field, second = ((const struct trait *)b)->field;
    return (first > second) - (first < second);
}

struct traits trait_read(struct trait_reader *reader, struct str record)
{
    reader->found.len = 0;
    (void)read_value(reader, (struct value){VALUE_OBJECT, record});
    struct trait *all = (void *)buf_text(&reader->found);
    size_t count = reader->found.len / sizeof *all, len = 0;
    qsort(all, count, sizeof *all, by_field);

    /* The values that a field has in the elements of an array are one value. */
    for (size_t i = 0; i < count; i++) {
        if (len && all[len - 1].field == all[i].field)
            all[len - 1].value = (all[len - 1].value + all[i].value - 1) | 1;
        else
            all[len++] = all[i];
    }
    return (struct traits){all, len};
}

void trait_reader_free(struct trait_reader *reader)
{
    buf_free(&reader->path);
    buf_free(&reader->text);
    buf_free(&reader->found);
}

const struct trait *trait_find(struct traits traits, uint32_t field)
{
    return traits.len
               ? bsearch(&(struct trait){field}, traits.at, traits.len, sizeof *traits.at, by_field)
               : NULL;
}
