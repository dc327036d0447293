/* `fields: auto`: a column for each top-level field, which keeps its name from then on. */
#pragma once

#include "agent/mapping/transform.h"

/* A column that is kept in the state. In an override, `from` or `type` may be NULL. */
struct saved_column {
    const char *name, *from, *type;
    uint64_t since;     /* how many renames had been followed when `from` was written */
    const char *factor; /* its `scale`, or NULL */
    const char *run_id; /* only of a repair, whose `name` is a field's */
};

typedef LIST(struct saved_column) saved_list;

extern const struct json_layout saved_column_layout[];

/* `saved`, with columns for new fields of the transform's shape and types that fit it. Fields that
 * find no room are added to `omitted`. */
saved_list automatic_columns(struct arena *, const saved_list *saved, const struct transform *,
                             bool native, text_list *omitted);

/* The type for the column of a field that ends up as `trace` says. While it has only been null,
 * that is `otherwise`. */
const char *automatic_type(const struct field *, struct trace, const char *otherwise);

/* A type that holds the values of both. A column changes to no other, so that no run gets stuck. */
enum column_kind automatic_widen(enum column_kind was, enum column_kind now);

/* The exception: whether the field was text only for placeholders, which `nulls` now lists. */
static inline bool automatic_narrows(const struct field *field)
{
    return field->placeholders.len && field_is_as_meant(field);
}

/* A valid column name for `field`. `contested` forces the suffix that the field always gets. */
const char *automatic_name(struct arena *, const char *field, bool contested);
