/* The one cast, for every destination: a value to the canonical text of a column's type. */
#pragma once

#include "agent/mapping/limits.h"
#include "agent/record/json_parse.h"
#include "config/config.h"

enum cast_result {
    CAST_OK,
    CAST_NULL,
    CAST_ALTERED, /* written, with U+FFFD for what cannot be stored */
    CAST_MISFIT,  /* from here on nothing is written */
    CAST_WHICH_ORDER,
    CAST_WHICH_MARK,
    CAST_WHICH_HOUR,
    CAST_WHICH_ZONE,
    CAST_WHICH_EPOCH,
    CAST_NO_ROOM, /* it fits its column, but the row is full */
    CAST_RESULTS,
};

struct cast {
    struct column_type type;
    struct conventions conventions;
    struct factor factor; /* that a number is multiplied by */
    bool lossless;        /* a time of day does not fit a date */
    bool native; /* nothing is cut off a time, and a misfit is kept as text where that can be */
    struct json_parser *json; /* for a json column, whose cells may hold JSON */
    bool utf16;               /* these two as in struct limits */
    unsigned holds;
};

/* Appends to `out`. Booleans become 1 and 0, and timestamps UTC. */
enum cast_result cast_value(const struct cast *, struct value, struct buf *out);
