/* A resource's `checks`. */
#pragma once

#include <regex.h>

#include "config/option.h"

struct tolerance {
    double amount;
    bool percent; /* otherwise records */
};

/* Of a field, or without one of the number of records. */
struct config_check {
    const char *field;
    const char *min, *max; /* numbers, or dates in ISO's form */
    text_list in;
    bool required;
    struct pattern {
        const char *text;
        regex_t *compiled;
    } matches;
    struct tolerance tolerate;
    struct record_bounds {
        uint64_t min, max;
    } records;
};

typedef LIST(struct config_check) check_list;

extern const struct option check_options[]; /* struct config_check */

option_fn option_checks;    /* check_list */
option_fn option_bound;     /* const char * */
option_fn option_pattern;   /* struct pattern */
option_fn option_tolerance; /* struct tolerance */

/* The shape of a bound that is a date. */
bool check_bound_is_date(const char *bound);
