#include "platform/encoding.h"

#include <fnmatch.h>
#include <strings.h>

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
