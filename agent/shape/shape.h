/* The shape of a resource: its fields, parents before their children.
 *
 * `observe` and `catalog` find a run's shape. compare.c lists how it differs from the baseline,
 * judge.c says what pauses (both in drift.h), and `learn` makes the next baseline. `report` and
 * `diff` show them. */
#pragma once

#include "config/config.h"
#include "platform/base/json.h"
#include "platform/base/map.h"

/* Stored as bits: never renumber. TYPE_DATE appears only in `casts`. */
enum {
    TYPE_STRING = 1,
    TYPE_NUMBER = 2,
    TYPE_BOOLEAN = 4,
    TYPE_OBJECT = 8,
    TYPE_ARRAY = 16,
    TYPE_DATE = 32,
};

/* An object with this many distinct keys is taken to be a map. Only its sought keys are fields. */
enum { SHAPE_OPEN_KEYS = 200 };

enum { SHAPE_PLACEHOLDERS_MOST = 16 };

/* Clues to a date order or a decimal mark: bit 0 for a value that reads either way, and bit n for
 * one that reads only under convention n. A baseline keeps only the bit that it settled on. */
enum { CLUE_DOUBT = 1 };

/* How a field's dates and numbers are written, which the casts go by. */
struct notation {
    unsigned orders, marks;
    unsigned gaps;          /* a bit for each of - . and / that stood between day and month */
    unsigned short_decades; /* a bit for each decade since 1960 with a two-digit year */
    uint64_t firsts, lasts; /* a bit for each number at either end of dates such as 26/03/25 */
    enum { CODES_UNKNOWN, CODES_NONE, CODES_SEEN } codes; /* such as 02134. Stored */
    bool offsets; /* some time such as 14:30-05:00 is too long for a shift */
};

/* What one run showed of a field, for comparing it with the baseline. */
struct field_in_run {
    uint64_t odd_line;       /* of the cell from which it is nothing but text */
    const char *odd_setting; /* without which that cell would read as a number or a date */
    uint64_t code_line;      /* of the first cell such as 02134, which a number would change */
    uint64_t holds;          /* records in which it could have had children */
    unsigned casts;          /* the types that all its text casts to */
    bool filled;             /* some value is neither null nor empty */
    bool vacant;             /* every value is null, although the catalog gives it a type */
    bool convincing;         /* its clues outweigh the values that read either way */
};

struct field_in_catalog {
    bool allows_null;
    const char *declared; /* the type of column that suits it */
};

struct field {
    const char *name, *parent; /* the elements of `items` are its child `items[]` */
    unsigned types;            /* 0 while only null was seen */
    bool nullable;
    bool dated, timed; /* every value is a date; some have a time */
    bool open;         /* its keys are data */
    bool numbered;     /* its name depends on its place in the header, as total_2 does */
    unsigned meant;    /* TYPE_NUMBER or TYPE_DATE if all but the placeholders are; both at first */
    text_list placeholders;

    /* Records that had it, that had its parent, and that had its parent since it was last seen. */
    uint64_t present, chances, missed;

    struct notation notation;
    struct field_in_run in_run;
    struct field_in_catalog catalog;
};

struct shape {
    LIST(struct field) fields;
    bool listed;      /* by a header, which is then the truth about which fields there are */
    bool catalogued;  /* that list is a database's */
    text_list key;    /* the table's primary key */
    text_list sought; /* nested names that the configuration uses, and their ancestors */
    uint64_t records;
    struct map by_name; /* made by shape_index */
};

extern const struct json_layout shape_layout[];

/* The same shape without its fields. */
struct shape shape_emptied(const struct shape *);

void shape_index(struct arena *, struct shape *);

/* Moves each field behind its parent, keeping the order of siblings, and drops the children of
 * missing fields, and those of open ones that are not sought. Indexes the shape. */
void shape_arrange(struct arena *, struct shape *);

/* NULL if there is none. Under a header, shape_match also forgives case and outer spaces. */
const struct field *shape_find(const struct shape *, const char *name);
const struct field *shape_match(const struct shape *, const char *name);

/* Whether the field is there, or would lie unseen inside an object whose keys are data. */
bool shape_may_have(const struct shape *, const char *name);

/* A field whose name differs from `name` by no more than a slip of the pen, or NULL. */
const struct field *shape_near(const struct shape *, const char *name);

text_list shape_names(struct arena *, const struct shape *, bool top_only);

/* Of names, order, types, formats and nullability. */
const char *shape_hash(struct arena *, const struct shape *);

/* If `name` is `ancestor` or lies inside it, the rest of the name; otherwise NULL. The shape tells
 * a dot that nests from one that is just part of a name, as in a header's Qty.1. */
const char *shape_within(const struct shape *, const char *name, const char *ancestor);

/* `name` with its ancestor `from` replaced by `to`, or `name` itself if it has no such one. */
const char *shape_moved(struct arena *, const struct shape *, const char *name, const char *from,
                        const char *to);

/* "string", "number", "boolean", "object", "array", "mixed" or "null"; and "date" or NULL. */
const char *field_type(const struct field *);
const char *field_format(const struct field *);

/* "string (date)", "mixed (string, number)" */
const char *field_type_text(struct arena *, const struct field *);

static inline bool field_is_nullable(const struct field *field)
{
    return field->nullable || field->catalog.allows_null;
}

/* Whether it has only numbers or only dates, and so is neither text nor mixed. */
static inline bool field_is_as_meant(const struct field *field)
{
    return field->types == TYPE_NUMBER || field->dated;
}

/* Whether only its placeholders keep it from that. */
static inline bool field_is_spoilt(const struct field *field)
{
    return field->placeholders.len && !field_is_as_meant(field) &&
           (field->meant == TYPE_NUMBER || field->meant == TYPE_DATE);
}

/* Whether its dates, which read with the year last, look as if it came first. */
bool field_looks_year_first(const struct field *);

/* Whether its two-digit years lie close to either side of where the century is taken to change. */
bool field_straddles_centuries(const struct field *);

/* Whether a header or a catalog says that the field is, or is not, in the shape. */
static inline bool shape_lists(const struct shape *shape, const struct field *field)
{
    return shape->listed && !field->parent;
}

/* Whether it stands for the elements of an array. */
bool field_is_elements(const struct field *);

/* False for the objects in an array, which are shown through their children. */
bool field_is_shown(const struct field *);

/* The one convention that the clues point to, or 0. */
static inline unsigned clues_settle(unsigned clues)
{
    return clues >> 1 == 3 ? 0 : clues >> 1;
}
