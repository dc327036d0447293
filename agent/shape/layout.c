#include "agent/shape/layout.h"

/* So many lines make a habit. After many, a few lines that break it in two columns are enough. */
enum { HABIT = 3, FIRM_HABIT = 50 };

static const struct json_layout stretch_layout[] = {
    {"name", JSON_TEXT, offsetof(struct stretch, name)},
    {"unread", JSON_FLAG, offsetof(struct stretch, unread)},
    {"filled", JSON_COUNT, offsetof(struct stretch, filled)},
    {"starts", JSON_COUNT, offsetof(struct stretch, starts)},
    {"ends", JSON_COUNT, offsetof(struct stretch, ends)},
    {"torn", JSON_COUNT, offsetof(struct stretch, torn)},
    {0},
};

const struct json_layout layout_layout[] = {
    {"columns", JSON_HASH, offsetof(struct layout, columns)},
    {"header", JSON_HASH, offsetof(struct layout, header)},
    {"lines", JSON_COUNT, offsetof(struct layout, lines)},
    {"stretches", JSON_LIST, offsetof(struct layout, stretches), stretch_layout,
     sizeof(struct stretch)},
    {0},
};

struct layout layout_add(struct arena *arena, const struct layout *was, const struct layout *more)
{
    const bool same = was->columns == more->columns && was->stretches.len == more->stretches.len;
    struct layout sum = {more->columns, more->header, more->lines + (same ? was->lines : 0)};
    list_each (stretch, &more->stretches) {
        const struct stretch old =
            same ? was->stretches.at[sum.stretches.len] : (struct stretch){0};
        *list_add(arena, &sum.stretches) =
            (struct stretch){arena_text(arena, str_of(stretch->name)),
                             stretch->unread,
                             old.filled + stretch->filled,
                             old.starts + stretch->starts,
                             old.ends + stretch->ends,
                             old.torn + stretch->torn};
    }
    return sum;
}

/* The lines that break a habit which no line had broken. A column that was always full does not
 * show which edge its values keep to. */
static uint64_t breaches(const struct stretch *was, const struct stretch *now)
{
    const bool left = was->starts == was->filled, right = was->ends == was->filled;
    const uint64_t unstarted = now->filled - now->starts, unended = now->filled - now->ends;
    const uint64_t unaligned =
        left && right ? now->filled - (now->starts > now->ends ? now->starts : now->ends)
        : left        ? unstarted
        : right       ? unended
                      : 0;
    return was->filled < HABIT ? 0 : !was->torn && now->torn > unaligned ? now->torn : unaligned;
}

struct layout_change layout_compare(struct arena *arena, const struct layout *was,
                                    const struct layout *now)
{
    struct layout_change shifted = {0};
    size_t slight = 0;
    if (was->columns != now->columns || was->stretches.len != now->stretches.len || !was->lines)
        return shifted;
    list_each (stretch, &now->stretches) {
        const struct stretch *old = &was->stretches.at[stretch - now->stretches.at];
        const uint64_t lines = !stretch->unread ? breaches(old, stretch)
                               : old->filled    ? 0
                                                : stretch->filled;
        const bool clear = stretch->unread || 2 * lines > stretch->filled;
        if (!lines || !(clear || old->filled >= FIRM_HABIT))
            continue;
        if (!texts_have(&shifted.fields, stretch->name))
            texts_add(arena, &shifted.fields, stretch->name);
        shifted.lines = lines > shifted.lines ? lines : shifted.lines;
        if (stretch->unread)
            shifted.text = "has text behind it, where there was none,";
        else if ((clear || ++slight > 1) && !shifted.text)
            shifted.text = "no longer lines up with its positions";
    }
    if (shifted.text || was->header == now->header)
        return shifted;
    shifted = (struct layout_change){
        .text = "and the others stand under a header that has changed,", .lines = now->lines};
    texts_add(arena, &shifted.fields, now->stretches.at->name);
    return shifted;
}
