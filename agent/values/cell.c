#include "agent/values/cell.h"

#include <math.h>

#include "agent/record/date.h"
#include "agent/record/number.h"
#include "agent/record/placeholder.h"
#include "platform/base/text.h"

enum {
    LONGEST_QUANTITY = 38, /* so that every number and date is kept whole */
    EXACT_DIGITS = 15,     /* of a double */
    LOOKED_AT = 1024,      /* bytes of a long text */
    KEPT_START = 20,       /* likewise */
};

/* The first byte of a kept cell. Stored: never renumber. */
enum { KEPT_NULL, KEPT_TEXT, KEPT_POINTED, KEPT_DIGEST };
enum { DIGEST_BYTES = 13 };

static uint8_t form_of(uint32_t c)
{
    if (c >= 0x80)
        return 0;
    if (char_is_letter((char)c))
        return c < 'a' ? FORM_UPPER : FORM_LOWER;
    return char_is_digit((char)c) ? FORM_DIGIT
           : c == ' '             ? FORM_SPACE
           : c == '@'             ? FORM_AT
           : c == '-' || c == '/' ? FORM_DASH
           : c == '.'             ? FORM_POINT
           : c == ':'             ? FORM_COLON
                                  : 0;
}

/* UTF-8 that was read as Latin-1 or Windows-1252 has such pairs as Ã© and â€. */
static bool is_mojibake(uint32_t first, uint32_t second)
{
    bool leads = (first >= 0xc2 && first <= 0xc5) || first == 0xd0 || first == 0xd1 ||
                 (first >= 0xe2 && first <= 0xe9);
    bool follows = (second >= 0x80 && second <= 0xbf && (second != 0xa0 || first == 0xc3)) ||
                   second == 0x20ac ||
                   (first <= 0xc5 && ((second >= 0x152 && second <= 0x2dc) ||
                                      (second >= 0x2013 && second <= 0x2122)));
    /* French has é» and é² of its own. */
    return second == 0xfffd || (leads && follows && (first < 0xe4 || second < 0xa0));
}

static void read_looks(struct cell *cell)
{
    struct str rest = str_take(&(struct str){cell->text.at, cell->text.len}, LOOKED_AT);
    for (uint32_t last = 0, c; rest.len; last = c) {
        c = (uint8_t)rest.at[0];
        if (c < 0x80)
            rest = str_from(rest, 1);
        else if (is_mojibake(last, c = text_take(&rest)))
            cell->traits |= TRAIT_BROKEN;
        cell->form |= form_of(c);
        if (cell->length < UINT8_MAX)
            cell->length++;
    }
}

static size_t add_digits(struct str digits, double *sum)
{
    size_t count = 0;
    for (size_t i = 0; i < digits.len; i++) {
        if (char_is_digit(digits.at[i])) {
            *sum = *sum * 10 + (digits.at[i] - '0');
            count++;
        }
    }
    return count;
}

/* Returns whether the number says all that the text does. */
static bool read_number(struct cell *cell, enum decimal_mark mark)
{
    struct number number;
    if (!number_read(cell->text, mark ? mark : MARK_POINT, &number) &&
        !number_read(cell->text, MARK_UNSET, &number))
        return false;
    while (number.fraction.len && number.fraction.at[number.fraction.len - 1] == '0')
        number.fraction.len--;
    double value = 0;
    size_t digits = add_digits(number.whole, &value) + add_digits(number.fraction, &value);
    int places = (int)number.fraction.len - number.exponent;
    if (places && value > 0)
        value = places > 0 ? value / pow(10, places) : value * pow(10, -places);
    if (value > 1e100 || (number.code && cell->form & (FORM_UPPER | FORM_LOWER | FORM_SPACE)))
        return false;
    cell->kind = CELL_NUMBER;
    cell->number = number.negative && value > 0 ? -value : value;
    cell->traits |= places > 0 ? TRAIT_FRACTION : 0;
    cell->traits |= number.whole.len > 1 && number.whole.at[0] == '0' ? TRAIT_PADDED : 0;
    cell->form = FORM_DIGIT | (places > 0 ? FORM_POINT : 0);
    return !number.code && digits <= EXACT_DIGITS;
}

static bool read_date(struct cell *cell, enum date_order order)
{
    struct date date;
    if (!date_read(cell->text, order ? order : ORDER_DMY, &date) &&
        !date_read(cell->text, ORDER_UNSET, &date))
        return false;
    int64_t utc;
    (void)date_moment(&date, "UTC", &utc);
    cell->kind = CELL_DATE;
    cell->number = (double)utc + date.microseconds / 1e6;
    cell->form = FORM_DIGIT | FORM_DASH | (date.timed ? FORM_COLON : 0);
    return true;
}

static uint32_t digest_of(uint64_t hash)
{
    return (uint32_t)hash ? (uint32_t)hash : 1;
}

/* FNV-1a over the characters in lower case. */
static uint64_t hash_folded(struct str text, uint64_t seed)
{
    uint64_t hash = seed;
    while (text.len)
        hash = (hash ^ text_lower(text_take(&text))) * 0x100000001b3;
    return hash_mix(hash, seed);
}

struct cell cell_read(const struct cell_reader *reader, struct value value)
{
    struct cell cell = {.kind = CELL_NULL, .number = NAN};
    if (value_is_null(value) || value.kind >= VALUE_OBJECT)
        return cell;
    cell.text = str_trim(value.bytes);
    bool placeholder =
        cell.text.len && !char_is_digit(cell.text.at[0]) && placeholder_is(cell.text);
    if (!cell.text.len || (placeholder && !placeholder_is_word(cell.text)))
        return cell;
    cell.kind = CELL_TEXT;
    cell.traits = placeholder ? TRAIT_PLACEHOLDER : 0;
    read_looks(&cell);

    bool exact = false;
    if (cell.form & FORM_DIGIT && cell.text.len <= LONGEST_QUANTITY) {
        exact = read_number(&cell, value.kind == VALUE_NUMBER ? MARK_POINT : reader->mark);
        exact |= cell.kind == CELL_TEXT && read_date(&cell, reader->order);
    }
    uint64_t bits;
    memcpy(&bits, &cell.number, sizeof bits);
    uint64_t hash = exact ? hash_mix(bits, reader->seed) : hash_bytes(cell.text, reader->seed);
    cell.digest = digest_of(hash);
    cell.folded = exact ? cell.digest : digest_of(hash_folded(cell.text, reader->seed));
    return cell;
}

void cell_hide(struct cell *cell)
{
    cell->text = STR("");
    cell->number = NAN;
    cell->traits |= TRAIT_SECRET;
}

static void append(struct kept_cell *kept, struct str bytes)
{
    if (bytes.len)
        memcpy(kept->bytes + kept->len, bytes.at, bytes.len);
    kept->len = (uint8_t)(kept->len + bytes.len);
}

struct kept_cell cell_keep(const struct cell *cell, const struct cell_reader *reader)
{
    struct kept_cell kept = {.len = cell->kind != CELL_UNKNOWN, .bytes = {KEPT_NULL}};
    if (!cell_is_filled(cell))
        return kept;
    if (!(cell->traits & (TRAIT_SECRET | TRAIT_PARTIAL)) && cell->text.len <= LONGEST_QUANTITY) {
        /* A number of JSON has a point, whatever the field's texts have. */
        struct value as_text = {.kind = VALUE_CELL, .bytes = cell->text};
        bool pointed =
            reader->mark == MARK_COMMA && cell_read(reader, as_text).digest != cell->digest;
        kept.bytes[0] = pointed ? KEPT_POINTED : KEPT_TEXT;
        append(&kept, cell->text);
        return kept;
    }
    uint32_t digests[] = {htole32(cell->digest), htole32(cell->folded)};
    uint8_t looks[] = {cell->kind, cell->form, cell->traits, cell->length};
    struct str start = {cell->text.at, cell->text.len < KEPT_START ? cell->text.len : KEPT_START};
    kept.bytes[0] = KEPT_DIGEST;
    append(&kept, (struct str){(const char *)digests, sizeof digests});
    append(&kept, (struct str){(const char *)looks, sizeof looks});
    append(&kept, (struct str){start.at, text_valid_len(start)});
    return kept;
}

bool cell_is_kept_as(const struct cell *cell, const struct kept_cell *kept)
{
    return cell_is_filled(cell) && kept->len && kept->bytes[0] == KEPT_TEXT &&
           str_equal(cell->text, (struct str){kept->bytes + 1, kept->len - 1U});
}

struct cell cell_recall(const struct kept_cell *kept, const struct cell_reader *reader)
{
    struct cell cell = {.kind = kept->len ? CELL_NULL : CELL_UNKNOWN, .number = NAN};
    struct str bytes = {kept->bytes, kept->len};
    if (kept->len && (kept->bytes[0] == KEPT_TEXT || kept->bytes[0] == KEPT_POINTED)) {
        enum value_kind kind = kept->bytes[0] == KEPT_TEXT ? VALUE_CELL : VALUE_NUMBER;
        return cell_read(reader, (struct value){.kind = kind, .bytes = str_from(bytes, 1)});
    }
    if (kept->len < DIGEST_BYTES)
        return cell;
    uint32_t digests[2];
    const uint8_t *looks = (const uint8_t *)kept->bytes + 1 + sizeof digests;
    memcpy(digests, kept->bytes + 1, sizeof digests);
    cell.digest = le32toh(digests[0]);
    cell.folded = le32toh(digests[1]);
    cell.kind = looks[2] & TRAIT_SECRET ? looks[0] % CELL_KINDS : CELL_TEXT;
    cell.form = looks[1];
    cell.traits = looks[2] | TRAIT_PARTIAL;
    cell.length = looks[3];
    cell.text = str_from(bytes, DIGEST_BYTES);
    return cell;
}
