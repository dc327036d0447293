/* Everything that turns a resource's records into rows, bound to the names of one shape.
 *
 * `names` follows renames, `transform` applies the steps, `identity` and `protected_id` give the
 * id, `automatic` chooses the columns of `fields: auto`, and `row` fills them by `cast`. */
#pragma once

#include "agent/mapping/automatic.h"
#include "agent/mapping/cast.h"
#include "agent/mapping/repair.h"

enum column_origin { ORIGIN_CONFIGURATION, ORIGIN_AUTOMATIC, ORIGIN_OVERRIDE };

struct column {
    const char *name;
    const char *from;   /* in the transformed record */
    const char *source; /* the field behind that, or NULL */
    struct column_type type;
    struct conventions conventions;
    struct factor factor;
    const struct column *before_repair; /* as it was until `repaired_at`, or NULL */
    const char *repaired_at;            /* a run's id */
    enum column_origin origin;
    struct saved_column *saved; /* of an automatic one, in the mapping */
    unsigned key_place;         /* of its field in the key, from 1; otherwise 0 */
    bool native;                /* automatic, under `fields: native` */
    bool constant;              /* a `set` step gives it its value */
    bool hashed;
    bool delivered; /* automatic, and an earlier run has been written with it */
    bool untyped;   /* automatic, and its field has only been null */
    bool narrows;   /* if it is stored as text, that was only for its placeholders */
};

typedef LIST(struct column) column_list;

/* How a field's dates and numbers were written before the run of that sequence number. */
struct turn {
    const char *field;
    uint64_t sequence;
    enum date_order order;
    enum decimal_mark mark;
};

typedef LIST(struct turn) turn_list;

struct mapping_inputs {
    const struct config_resource *resource;
    const struct shape *baseline;
    const struct shape *run; /* NULL to bind to the baseline */
    rename_list followed;
    saved_list automatic, overrides, repairs;
    turn_list turns;
    uint64_t old; /* the file order of an old file, which may have old names and ways; or 0 */
};

struct mapping {
    struct transform *align; /* comes first, for a run that straddles a rename */
    text_list key;
    struct transform *transform;
    column_list columns;
    repair_list repairs;
    use_list uses;
    saved_list automatic; /* to keep once rows have been written under it */
    text_list omitted;    /* the fields for which `auto` has no column left */
};

struct mapping mapping_bind(struct arena *, const struct mapping_inputs *);

/* Whether `drop` or `hash` names a part of the key. */
bool mapping_hides_key(const struct mapping *);

/* Whether no record of the shape has any part of the key. */
bool mapping_finds_no_key(const struct mapping *, const struct shape *);

/* Whether `once` is or was a name of the field. */
bool mapping_was_field(struct arena *, rename_list followed, const struct shape *, const char *once,
                       const char *field);

/* The column as it would be without any repair. */
const struct column *column_unrepaired(const struct column *);

struct cast column_cast(const struct column *, const struct limits *, struct json_parser *);
