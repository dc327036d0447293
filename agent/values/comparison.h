/* A run's sample laid beside the profile, field by field. It is all that a detector looks at. */
#pragma once

#include "agent/values/profile.h"
#include "agent/values/stats.h"

/* Fewer records than this say nothing, unless of a leak. */
enum { FEWEST_RECORDS = 10 };

#define NO_ROW SIZE_MAX

/* Some values of one field, in no order. */
struct population {
    const struct cell **cells; /* those that are not null */
    size_t len;
    struct numbers digests, forms; /* sorted, as are the numbers */
    struct numbers numbers;        /* if most are numbers, or most are dates */
    struct repeats repeats;
    enum cell_kind kind; /* of most */
    uint8_t shortest, longest;
};

struct compared_field {
    struct comparison *comparison;
    const struct value_field *is;
    const struct profile_column *column; /* NULL if it is new */
    struct cell_reader reader;
    bool hidden;

    size_t rows, pairs;
    struct cell *now, *before; /* row for row; CELL_UNKNOWN where there is no pair */
    struct population values;  /* of `now` */
    struct population *earlier;

    double measures[MEASURES], moved[MOVEMENTS]; /* NAN if there were too few values */
    size_t changed;
    double unit; /* differences that are small beside this do not count as moves */

    /* What is usual. Never NULL, and with no runs if there is too little of it. */
    const struct usual_values *usual;
    const struct usual_movement *movement;

    bool *marked;                  /* the rows in which a finding shows */
    struct compared_field *source; /* whose values it has */
    bool by_history;               /* that was told without keys */
    bool is_sure, is_weak; /* enough for a chain that does not close; too little even for a ring */
    bool leaks, has_finding;
};

struct compared_row {
    struct profile_row is;
    size_t kept;     /* its place in the profile, or NO_ROW */
    bool superseded; /* the next row has the same key */
};

struct comparison {
    struct arena *arena;
    const struct profile *profile;
    const struct value_run *run;
    bool keyed;
    LIST(struct compared_row) rows;
    LIST(struct compared_field) fields;
    size_t *pair_of;       /* for each of the profile's rows, the run's, counted from 1; or 0 */
    size_t known, repeats; /* rows that the profile has, and that are superseded */
};

struct comparison *comparison_open(struct arena *, const struct profile *,
                                   const struct value_run *);

/* Fills in the values and the measures. */
void measure_field(struct compared_field *);

/* How far a number has moved: about the log of the ratio, but finite across zero. */
double measure_move(const struct compared_field *, double before, double now);

/* The field's latest values in the profile, whatever their keys. Read when first asked for. */
const struct population *comparison_earlier(struct compared_field *);

struct population population_of(struct arena *, const struct cell *, size_t count);
bool population_has(const struct population *, const struct cell *);
bool population_has_form(const struct population *, const struct cell *);

/* Whether a new value would be a surprise, because nearly all so far have come more than once. */
bool population_is_closed(const struct population *);

/* Whether the value is one of them, or of their form and about their size. */
bool population_admits(const struct population *, const struct cell *);

/* From 0 if `now` could be more of `earlier`, to 1. */
double population_distance(const struct population *now, const struct population *earlier);

/* Gives each field its column, under its present name. */
void profile_attach_columns(struct profile *, struct comparison *);
void profile_drop_absent_columns(struct profile *, bool complete);

/* Keeps the run's records in place of older ones. Each field must have its column. */
void profile_keep_rows(struct profile *, const struct comparison *);
