#include "platform/base/text.h"

#include <inttypes.h>

enum { DISTANCE_SPAN = 64 };

uint32_t text_take(struct str *s)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)str_take(s, 1).at;
    if (bytes[0] < 0x80)
        return bytes[0];
    size_t len = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || s->len < len - 1)
        return TEXT_INVALID;
    uint32_t character = bytes[0] & (0x7fU >> len);
    for (size_t i = 1; i < len; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return TEXT_INVALID;
        character = character << 6 | (bytes[i] & 0x3f);
    }
    if (character < least[len] || character > 0x10ffff || (character & ~0x7ffU) == 0xd800)
        return TEXT_INVALID;
    *s = str_from(*s, len - 1);
    return character;
}

void text_put(struct buf *buf, uint32_t character)
{
    static const uint32_t lead[] = {0, 0xc0, 0xe0, 0xf0};
    unsigned rest = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    buf_char(buf, (char)(lead[rest] | character >> 6 * rest));
    while (rest--)
        buf_char(buf, (char)(0x80 | (character >> 6 * rest & 0x3f)));
}

size_t text_valid_len(struct str text)
{
    struct str rest = text;
    while (rest.len) {
        uint64_t word = UINT64_MAX;
        if (rest.len >= sizeof word)
            memcpy(&word, rest.at, sizeof word);
        if (!(word & 0x8080808080808080))
            rest = str_from(rest, sizeof word);
        else if (text_take(&rest) == TEXT_INVALID)
            return text.len - rest.len - 1;
    }
    return text.len;
}

size_t text_characters(struct str text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.len; i++)
        count += (text.at[i] & 0xc0) != 0x80;
    return count;
}

const char *text_copy(struct arena *arena, const char *text)
{
    return text ? arena_text(arena, str_of(text)) : NULL;
}

static bool within(uint32_t c, uint32_t first, uint32_t last)
{
    return c >= first && c <= last;
}

uint32_t text_lower(uint32_t c)
{
    if (within(c, 'A', 'Z') || (within(c, 0xc0, 0xde) && c != 0xd7) || within(c, 0x391, 0x3ab) ||
        within(c, 0x410, 0x42f))
        return c + 0x20;
    if (within(c, 0x386, 0x38f) && c != 0x387) /* Greek with an accent */
        return c + (c == 0x386 ? 0x26 : c <= 0x38a ? 0x25 : c == 0x38c ? 0x40 : 0x3f);
    if (within(c, 0x400, 0x40f))
        return c + 0x50;
    if (within(c, 0x100, 0x12f) || within(c, 0x14a, 0x177) || within(c, 0x218, 0x21b) ||
        within(c, 0x1e00, 0x1e95) || within(c, 0x1ea0, 0x1eff))
        return c | 1;
    if (within(c, 0x139, 0x148) || within(c, 0x179, 0x17e))
        return c + (c & 1);
    return c;
}

struct str text_trim(struct str text)
{
    do
        text = str_trim(text);
    while (str_skip(&text, STR("\u00a0")) || str_chop(&text, STR("\u00a0")) ||
           str_skip(&text, STR("\u202f")) || str_chop(&text, STR("\u202f")) ||
           str_skip(&text, STR("\u3000")) || str_chop(&text, STR("\u3000")));
    return text;
}

char *text_fold(struct arena *arena, struct str text)
{
    SCOPED(buf_free) struct buf folded = {0};
    for (text = text_trim(text); text.len;) {
        if (text_trim(text).len < text.len)
            buf_char(&folded, ' ');
        text = text_trim(text);
        char byte = text.at[0];
        uint32_t character = text_take(&text);
        if (character == TEXT_INVALID)
            buf_char(&folded, byte);
        else
            text_put(&folded, text_lower(character));
    }
    return arena_text(arena, buf_str(&folded));
}

static bool alike(char a, char b)
{
    return a == b || (char_is_letter(a) && (a ^ b) == 0x20);
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

struct str text_narrow(struct str text, char out[static TEXT_NARROW_MOST])
{
    size_t len = 0;
    if (text.len > TEXT_NARROW_MOST || !memchr(text.at, 0xef, text.len))
        return STR("");
    while (text.len) {
        struct str rest = text;
        uint32_t c = text_take(&rest);
        if (c == 0x3000 || (c >= 0xff01 && c <= 0xff5e)) {
            out[len++] = (char)(c == 0x3000 ? ' ' : c - 0xfee0);
            text = rest;
        } else {
            out[len++] = str_take(&text, 1).at[0];
        }
    }
    return (struct str){out, len};
}

size_t text_distance(const char *a, const char *b)
{
    size_t rows = strnlen(a, DISTANCE_SPAN), columns = strnlen(b, DISTANCE_SPAN);
    uint8_t edits[DISTANCE_SPAN + 1][DISTANCE_SPAN + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i && j) {
                best = smaller(edits[i - 1][j], edits[i][j - 1]) + 1;
                best = smaller(best, (size_t)edits[i - 1][j - 1] + !alike(a[i - 1], b[j - 1]));
            }
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
                best = smaller(best, (size_t)edits[i - 2][j - 2] + 1);
            edits[i][j] = (uint8_t)best;
        }
    }
    return edits[rows][columns];
}

/* A slip of the pen, or a name with something left off or added. */
static bool is_near(const char *word, const char *candidate)
{
    size_t shorter = smaller(strlen(word), strlen(candidate));
    return text_distance(word, candidate) <= (shorter + 1) / 3 ||
           (shorter >= 3 && (strcasestr(candidate, word) || strcasestr(word, candidate)));
}

const char *text_nearest(const char *word, const text_list *candidates)
{
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    list_each (candidate, candidates) {
        /* As a share of the longer name, or short candidates would win by default. */
        size_t longer = strlen(word) > strlen(*candidate) ? strlen(word) : strlen(*candidate);
        size_t distance = 1000 * text_distance(word, *candidate) / (longer + 1);
        if (distance < least && is_near(word, *candidate)) {
            least = distance;
            nearest = *candidate;
        }
    }
    return nearest;
}

const char *text_suggest(struct arena *arena, const char *word, const text_list *candidates)
{
    enum { LISTED_MOST = 12 };
    const char *nearest = text_nearest(word, candidates);
    text_list listed = {candidates->at, smaller(candidates->len, LISTED_MOST)};
    if (nearest)
        return arena_printf(arena, "Did you mean `%s`?", nearest);
    return !listed.len ? "There is none."
                       : arena_printf(arena, "Use one of: %s%s.", texts_join(arena, &listed, ", "),
                                      listed.len < candidates->len ? ", …" : "");
}

char *text_safe(struct arena *arena, struct str text)
{
    SCOPED(buf_free) struct buf safe = {0};
    while (text.len) {
        uint8_t byte = (uint8_t)text.at[0];
        uint32_t c = text_take(&text);
        bool reorders = within(c, 0x2028, 0x202e) || within(c, 0x2066, 0x2069);
        if (c == '\n' || c == '\t')
            buf_printf(&safe, "\\%c", c == '\n' ? 'n' : 't');
        else if (c == TEXT_INVALID || c < ' ' || c == 0x7f)
            buf_printf(&safe, "\\x%02x", byte);
        else if (within(c, 0x80, 0x9f) || reorders)
            buf_printf(&safe, "\\u%04" PRIx32, c);
        else
            text_put(&safe, c);
    }
    return arena_text(arena, buf_str(&safe));
}

char *text_excerpt(struct arena *arena, struct str text)
{
    enum { SHOWN = 200 };
    if (text.len <= SHOWN)
        return text_safe(arena, text);
    text.len = text_valid_len((struct str){text.at, SHOWN});
    return arena_printf(arena, "%s…", text_safe(arena, text));
}

size_t text_width(const char *text)
{
    size_t width = 0;
    for (struct str rest = str_of(text); rest.len;) {
        uint32_t c = text_take(&rest);
        bool wide = within(c, 0x2e80, 0xd7a3) || within(c, 0xff01, 0xff60) || c >= 0x1f300;
        width += within(c, 0x300, 0x36f) ? 0 : wide ? 2 : 1;
    }
    return width;
}

char *text_count(struct arena *arena, uint64_t count)
{
    if (count < 1000)
        return arena_printf(arena, "%" PRIu64, count);
    return arena_printf(arena, "%s,%03" PRIu64, text_count(arena, count / 1000), count % 1000);
}

char *text_plural(struct arena *arena, uint64_t count, const char *noun)
{
    return arena_printf(arena, "%s %s%s", text_count(arena, count), noun, count == 1 ? "" : "s");
}

char *text_size(struct arena *arena, uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double size = (double)bytes;
    size_t unit = 0;
    for (; size >= 1024 && unit + 1 < COUNT(units); unit++)
        size /= 1024;
    return arena_printf(arena, "%.*f %s", unit && size < 10, size, units[unit]);
}

static bool is_upper(uint32_t c)
{
    return c != TEXT_INVALID && text_lower(c) != c;
}

static bool is_word(uint32_t c)
{
    bool symbol =
        c < 0xc0 || c == 0xd7 || c == 0xf7 || (c >= 0x2000 && c <= 0x303f) || c >= 0x1f000;
    return c < 0x80 ? char_is_letter((char)c) || char_is_digit((char)c) : !symbol;
}

char *text_snake_case(struct arena *arena, const char *text)
{
    SCOPED(buf_free) struct buf name = {0};
    uint32_t before = ' ';
    for (struct str rest = str_of(text); rest.len;) {
        uint32_t c = text_take(&rest);
        bool lower_next = rest.len && rest.at[0] >= 'a' && rest.at[0] <= 'z';
        bool starts = !is_word(before) || (is_upper(c) && (!is_upper(before) || lower_next));
        if (is_word(c) && starts && name.len)
            buf_char(&name, '_');
        if (is_word(c))
            text_put(&name, text_lower(c));
        before = c;
    }
    return arena_text(arena, buf_str(&name));
}
