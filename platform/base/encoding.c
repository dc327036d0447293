#include "platform/base/encoding.h"

#include <fnmatch.h>

#include "platform/base/text.h"

/* Shift-JIS means Windows' form of it, as in a browser. The standard's has no backslash. */
static const char *iconv_name(const char *encoding)
{
    bool japanese =
        !fnmatch("shift[-_]jis", encoding, FNM_CASEFOLD) || !strcasecmp(encoding, "sjis");
    return japanese ? "CP932" : encoding;
}

static void close_converter(void *converter)
{
    (void)iconv_close(converter);
}

static iconv_t open_converter(struct arena *arena, const char *to, const char *from)
{
    /* After a slash come options, such as //IGNORE, that lose characters. */
    if (strchr(to, '/') || strchr(from, '/'))
        return NULL;
    iconv_t converter = iconv_open(to, from);
    return (intptr_t)converter == -1 ? NULL : arena_own(arena, converter, close_converter);
}

iconv_t encoding_decoder(struct arena *arena, const char *encoding)
{
    return open_converter(arena, "UTF-8", iconv_name(encoding));
}

iconv_t encoding_encoder(struct arena *arena, const char *encoding)
{
    return open_converter(arena, iconv_name(encoding), "UTF-8");
}

/* A lone pair of bytes is UTF-8 by chance in "2×½", so it must be a Latin letter or in a word. */
static void watch_byte(struct encoding_signs *signs, uint8_t byte)
{
    if (signs->owed) {
        signs->not_utf8 = (byte & 0xc0) != 0x80;
        signs->owed--;
    } else if (byte >= 0x80) {
        signs->not_utf8 = byte < 0xc2 || byte > 0xf4;
        signs->owed = byte >= 0xf0 ? 3 : byte >= 0xe0 ? 2 : 1;
        signs->triple |= byte >= 0xe0;
        signs->likely_pair |= byte <= 0xc5 || signs->after_wide;
    }
    signs->after_wide = byte >= 0x80;
}

void encoding_watch(struct encoding_signs *signs, struct str bytes, struct str decoded)
{
    for (size_t i = 0; i < bytes.len && !signs->not_utf8; i++)
        watch_byte(signs, (uint8_t)bytes.at[i]);
    if (!signs->not_utf8) {
        signs->bytes += bytes.len;
        signs->decoded_bytes += decoded.len;
        signs->decoded_characters += text_characters(decoded);
    }
    for (size_t i = 1; i < decoded.len; i++)
        signs->controls |= decoded.at[i - 1] == '\xc2' && (uint8_t)decoded.at[i] < 0xa0;
}

/* Many characters of GBK or Shift-JIS are also pairs of UTF-8, so there pairs prove nothing. */
bool encoding_hides_utf8(const struct encoding_signs *signs)
{
    bool single_bytes = signs->decoded_characters == signs->bytes;
    return !signs->not_utf8 && !signs->owed && signs->decoded_bytes != signs->bytes &&
           (signs->triple || (single_bytes && signs->likely_pair));
}

bool encoding_hides_windows(const struct encoding_signs *signs, const char *encoding)
{
    return signs->controls &&
           (strstr(encoding, "8859") || !fnmatch("latin*", encoding, FNM_CASEFOLD));
}
