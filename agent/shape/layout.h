/* How lines of fixed width are filled. Their fields keep their names when the layout moves, so only
 * this can show that it has. */
#pragma once

#include "platform/base/json.h"

/* A column, or the positions between two or behind the last. The numbers count lines. */
struct stretch {
    const char *name; /* of a column; or of the one before */
    bool unread;
    uint64_t filled;
    uint64_t starts, ends; /* its first character is filled, or its last */
    uint64_t torn; /* a word crosses one of its edges, and stands apart from its other text */
};

struct layout {
    uint64_t columns; /* a digest of the configured ones; 0 if there is no layout */
    uint64_t header;  /* a digest of that line, or 0 */
    uint64_t lines;
    LIST(struct stretch) stretches;
};

extern const struct json_layout layout_layout[];

/* A sum of both, or `more` alone if its columns are others. Lives in the arena. */
struct layout layout_add(struct arena *, const struct layout *, const struct layout *more);

struct layout_change {
    const char *text; /* NULL if there is none */
    text_list fields;
    uint64_t lines;
};

struct layout_change layout_compare(struct arena *, const struct layout *was,
                                    const struct layout *now);
