/* The inside of a profile: some records as they last were, and for each field what is usual.
 *
 * What is usual is a span for each measure. It widens at once to take in a run, and then closes in
 * slowly, so that it needs no list of runs. The points are only for people to look at. */
#pragma once

#include "agent/values/cell.h"
#include "agent/values/values.h"

/* Of a field's values in one run. Shares, unless they say otherwise. Stored: never renumber. */
enum measure {
    MEASURE_NULLS,
    MEASURE_UNFIT,
    MEASURE_COMMONEST,
    MEASURE_LEVEL, /* the log of the middle size */
    MEASURE_NEGATIVE,
    MEASURE_BROKEN,
    MEASURE_PADDED,
    MEASURE_FRACTION,
    MEASURE_LONGEST, /* in characters */
    MEASURE_FULL,    /* texts of that length */
    MEASURE_STRANGE, /* how unlike the earlier values they are, from 0 to 1 */
    MEASURES,
};

/* Of how records differ from their own earlier values. Likewise. */
enum movement {
    MOVED_SHARE,
    MOVED_FAR, /* what all but a tenth of the numbers stayed within, as a log */
    MOVED_DOWN,
    MOVED_TO_NULL,
    MOVED_TO_COMMONEST,
    MOVEMENTS,
};

/* NAN until it is first measured. */
struct span {
    float low, high;
};

/* Snapshots and increments have one each, since a day's changes are not like the whole table. */
struct usual_values {
    uint32_t runs, records;
    struct span of[MEASURES];
};

struct usual_movement {
    uint32_t runs;   /* in which records were compared */
    uint32_t moves;  /* in which any had changed */
    uint32_t rises;  /* the latest of those, in which next to none had fallen */
    uint32_t resets; /* of a total, which were accepted */
    float most[MOVEMENTS];
};

/* While one is open, its field learns nothing. Later runs are thus compared with the last good one,
 * which makes the undoing no news. */
struct open_finding {
    uint32_t group; /* the same for the fields of one finding; 0 if none is open */
    uint32_t kind, by_key, is_reset;
    uint64_t records, of;
    double factor;
};

struct profile_column {
    char *name;
    struct kept_cell *cells; /* one for each row */
    uint32_t order, mark;    /* under which they were read */
    uint32_t type;           /* a digest of its typed column's */
    uint32_t last_run;
    uint32_t key;
    uint32_t hidden;    /* none of its values is kept */
    uint32_t leaked;    /* it has held a hidden field's values, and so stays hidden itself */
    int64_t firm_until; /* what was accepted is remembered for a year */
    struct usual_values values[2]; /* of increments, and of snapshots */
    struct usual_movement movement;
    struct open_finding open;
    struct profile_point *points;
    size_t point_count;
};

struct profile_row {
    uint64_t id;    /* a seeded digest of its key */
    uint32_t depth; /* the leading zeros of its key's hash: the more, the likelier it is sampled */
};

struct usual_volume {
    uint32_t runs;
    uint64_t last;
    int64_t time;        /* of the last run */
    float gap;           /* the usual seconds between two */
    float rise, fall;    /* the largest steps, as logs */
    struct span records; /* likewise a log */
    struct span repeats; /* the share of records whose key came before */
    int64_t firm_until;
    struct open_finding open, open_repeats;
};

struct profile {
    uint32_t runs, groups;
    struct usual_volume volume[2]; /* of increments, and of snapshots */
    struct profile_column *columns;
    size_t column_count;
    struct profile_row *rows; /* oldest first */
    size_t row_count, row_room;
};

enum {
    PROFILE_MOST_ROWS = 2048,
    PROFILE_MOST_CELLS = 400000,
    PROFILE_MOST_POINTS = 40,
    PROFILE_FIRM_SECONDS = 400 * 86400,
};

/* These may move the other columns. */
struct profile_column *profile_add_column(struct profile *, struct str name);
void profile_drop_column(struct profile *, size_t index);

void profile_reserve_rows(struct profile *, size_t count);

/* For when its old values say nothing of those to come. */
void profile_restart_column(const struct profile *, struct profile_column *);
void profile_hide_column(const struct profile *, struct profile_column *, uint64_t seed);
void profile_clear(struct profile *);
void profile_learn_volume(struct usual_volume *, uint64_t records, int64_t time, bool accepted);

/* False if the bytes are not what profile_write writes. */
bool profile_read(struct profile *, struct str stored);
