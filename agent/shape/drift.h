/* How a run's shape differs from the baseline, and whether that pauses the run. */
#pragma once

#include "agent/shape/shape.h"

/* In the order of the report. */
enum change_kind { CHANGE_REMOVED, CHANGE_EMPTIED, CHANGE_RENAMED, CHANGE_TYPE, CHANGE_ADDED };

/* What the configuration does with a field. */
enum use_kind { USE_KEY, USE_CURSOR, USE_FILTER, USE_DROP, USE_HASH, USE_RENAME, USE_COLUMN };

struct use {
    enum use_kind kind;
    const char *field; /* as the source names it */
    const char *column;
    unsigned casts; /* TYPE_NUMBER, TYPE_BOOLEAN or TYPE_DATE, for a column of that kind */
};

typedef LIST(struct use) use_list;

/* The others take the field's values as they are read. */
static inline bool use_follows_repairs(const struct use *use)
{
    return use->kind == USE_COLUMN || use->kind == USE_RENAME;
}

/* The field must not reach the table in the clear. */
static inline bool use_hides(const struct use *use)
{
    return use->kind == USE_DROP || use->kind == USE_HASH;
}

/* The field tells which records there are, or which are new. */
static inline bool use_steers(const struct use *use)
{
    return use->kind == USE_KEY || use->kind == USE_CURSOR;
}

/* A run that loses the field pauses, whatever the settings. */
static inline bool use_is_vital(const struct use *use)
{
    return use_hides(use) || use_steers(use) || use->kind == USE_FILTER;
}

/* A removed and an added field that are taken to be the same. */
struct pairing {
    const char *from, *to;
    double similarity;
    const char *evidence;
    bool proven;   /* by the values of the same records */
    bool approved; /* by the configuration or the operator */
};

typedef LIST(struct pairing) pairing_list;

struct change {
    enum change_kind kind;
    const struct field *was, *now; /* NULL for an added and for a removed field */
    const struct pairing *pairing; /* of a rename */
    const char *note;              /* why it is a change, where that is not plain */
    bool codes;                    /* numbers have turned into codes, which still cast */

    /* From drift_judge. */
    const struct use *lost;
    text_list columns;
    bool shifts; /* columns of one name may have moved up or down */
    bool pauses;
};

struct drift {
    LIST(struct change) changes;
    struct shape next; /* the baseline that the run would leave */
    bool resettled;    /* earlier rows would now be written otherwise, as under a date order */
    bool pauses;
};

struct comparison {
    const struct shape *baseline, *run;
    use_list uses;
    pairing_list pairings;
    rename_list followed;
    text_list retired; /* protected fields that the operator has said are gone */
    text_list nulls;
    bool keyless;        /* no record of the run has its key */
    bool repeated;       /* its records are those of the run before */
    bool excerpt;        /* they are the changes to a small part of the table */
    text_list respelled; /* the key, if known records have come under other ids */
};

/* Everything in the result borrows from the comparison. */
struct drift drift_compare(struct arena *, const struct comparison *);

/* Applies the settings: removes what is ignored, and says what pauses. */
void drift_judge(struct arena *, struct drift *, const struct comparison *,
                 const struct config_drift *);

/* A name of the baseline, which may be NULL, as the pairings leave it. */
const char *drift_paired_name(struct arena *, const struct comparison *, const char *name);

/* Whether the run has a field that the baseline lacks, other than within `outside`, if set. */
bool drift_brings_field(const struct comparison *, const char *outside);

/* Whether a new field has a name that was renamed earlier. */
bool drift_has_returned(const struct comparison *, const struct field *now);

/* Whether the use is vital, neither shape has its field, and that cannot be put down to rarity. */
bool drift_is_unknown(const struct comparison *, const struct use *);

/* Whether a glob matches the field or one that it lies in. */
bool drift_ignores(const struct shape *, const struct field *, const text_list *globs);

/* The field's name in the baseline, or for an added one in the run. */
const char *change_name(const struct change *);

extern const char *const change_kind_names[], *const use_names[];
