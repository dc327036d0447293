/* The text is "LAYOUT/TERMS/" and then, for example, "o 1f2e3d4c5b6a7988 3:120620": o or i for how
 * values are compared, the hashes, and the bound with its length before the top. Earlier versions
 * wrote "LAYOUT 620". */
#include "agent/source/database_position.h"

#include <inttypes.h>
#include <stdlib.h>

#include "platform/base/buf.h"
#include "platform/base/hash.h"

enum { HASH_DIGITS = 8 };

static const char *heading(struct arena *arena, uint64_t layout, uint64_t terms)
{
    return arena_printf(arena, "%016" PRIx64 "/%016" PRIx64 "/", layout, terms);
}

struct position database_position_read(struct arena *arena, const char *text, uint64_t layout,
                                       uint64_t terms)
{
    struct position position = {.layout = layout, .terms = terms};
    struct str rest = str_of(text ? text : "");
    if (str_skip(&rest, str_of(arena_printf(arena, "%016" PRIx64 " ", layout))))
        position.top = rest.at;
    if (position.top || !str_skip(&rest, str_of(heading(arena, layout, terms))))
        return position;
    position.remembers = true;
    position.by_instant = str_equal(str_take(&rest, 2), STR("i "));
    while (rest.len && !str_skip(&rest, STR(" ")))
        *list_add(arena, &position.seen) =
            (uint32_t)strtoul(arena_text(arena, str_take(&rest, HASH_DIGITS)), NULL, 16);
    char *end;
    size_t len = strtoul(rest.at, &end, 10);
    bool bounded = end > rest.at;
    rest = str_of(end + (*end == ':'));
    position.bound = bounded ? arena_text(arena, str_take(&rest, len)) : NULL;
    position.top = rest.at;
    return position;
}

static int by_value(const void *a, const void *b)
{
    const uint32_t *x = a, *y = b;
    return (*x > *y) - (*x < *y);
}

const char *database_position_write(struct arena *arena, struct position *position)
{
    if (!position->top)
        return NULL;
    SCOPED(buf_free) struct buf text = {0};
    buf_printf(&text, "%s%c ", heading(arena, position->layout, position->terms),
               position->by_instant ? 'i' : 'o');
    if (position->seen.len)
        qsort(position->seen.at, position->seen.len, sizeof *position->seen.at, by_value);
    list_each (hash, &position->seen)
        if (hash == position->seen.at || *hash != hash[-1])
            buf_printf(&text, "%0*" PRIx32, HASH_DIGITS, *hash);
    if (position->bound)
        buf_printf(&text, " %zu:%s%s", strlen(position->bound), position->bound, position->top);
    else
        buf_printf(&text, " :%s", position->top);
    return arena_text(arena, buf_str(&text));
}

static uint32_t hash_of(struct position_row row)
{
    return (uint32_t)hash_mix(row.value, row.ties);
}

bool database_position_remember(struct arena *arena, struct position *position,
                                struct position_row row)
{
    if (position->seen.len == POSITION_ROWS) {
        position->seen.len -= row.ties;
        return false;
    }
    *list_add(arena, &position->seen) = hash_of(row);
    return true;
}

bool database_position_has_seen(const struct position *position, struct position_row row)
{
    const uint32_t hash = hash_of(row);
    return position->seen.len &&
           bsearch(&hash, position->seen.at, position->seen.len, sizeof hash, by_value);
}
