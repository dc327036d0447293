/* Value drift: the names and types are the same, and the meaning has changed. No I/O.
 *
 * A run is judged by a `sample` of its records, against the resource's `profile`: the same records
 * as they were before, and a summary of each field in the last runs. Each detector has a file. */
#pragma once

#include "agent/mapping/cast.h"
#include "agent/values/finding.h"
#include "agent/values/sample.h"

/* One scalar field of the run, as the shape names it. */
struct value_field {
    const char *name;
    const char *was; /* its name in the profile, which differs after a rename */
    struct conventions conventions;
    const struct cast *cast; /* of the typed column that it feeds, or NULL */
    bool key;
    bool hidden;  /* by `drop` or `hash`: no value of it is kept or shown */
    bool ignored; /* it is learnt, but gets no finding unless it leaks */
    bool retyped; /* the shape's report has that it changed type or was emptied */
};

struct value_run {
    LIST(struct value_field) fields;
    const struct value_sample *sample;
    uint64_t records; /* of the whole run */
    bool complete;    /* a snapshot; otherwise it brings only some records */
    int64_t time;     /* when it was read */
    uint64_t seed;    /* the state's own, for digests of hidden values */
};

/* What is remembered of a resource's values. Its size is bounded, whatever its age. */
struct profile;

/* From what profile_write wrote, or empty. Lives in the arena. */
struct profile *profile_open(struct arena *, struct str stored);
void profile_write(const struct profile *, struct buf *out);

/* What is news: a finding that is still open is not repeated, and neither is its undoing. */
finding_list values_judge(struct arena *, const struct profile *, const struct value_run *);

/* Adds a run that is being loaded. Its findings join the history if a person has `accepted` them.
 * Otherwise they stay open, until the values recover or are acknowledged. */
void profile_learn(struct profile *, const struct value_run *, const finding_list *, bool accepted);

/* Their kinds, fields and counts. */
finding_list profile_open_findings(struct arena *, const struct profile *);
void profile_acknowledge(struct profile *);

/* Forgets the values of a field that has come to be hidden. Returns whether it had any. */
bool profile_hide(struct profile *, const char *field, uint64_t seed);

/* A field in one run, for people to look at. The range is NAN for text and for hidden fields. */
struct profile_point {
    int64_t time;
    uint64_t records;
    double nulls;    /* a share, from 0 to 1 */
    double distinct; /* among the sampled records */
    double low, middle, high;
    bool dates; /* the range is in seconds since 1970 */
};

typedef LIST(struct profile_point) profile_series;

text_list profile_fields(struct arena *, const struct profile *);

/* Oldest first. */
profile_series profile_history(struct arena *, const struct profile *, const char *field);
