/* The little statistics that the detectors share. */
#pragma once

#include "platform/base/mem.h"

/* The caller makes room for them. */
struct numbers {
    double *at;
    size_t len;
};

struct numbers numbers_open(struct arena *, size_t room);
void numbers_sort(struct numbers *);

/* Of sorted numbers. NAN if there are none. */
double numbers_quantile(const struct numbers *, double share);

/* Of sorted numbers: how often this one is among them. */
size_t numbers_count(const struct numbers *, double);

struct repeats {
    size_t distinct, once;
    size_t most; /* how often the commonest comes */
    double commonest;
};

/* Of sorted numbers. */
struct repeats numbers_repeats(const struct numbers *);

/* Kolmogorov and Smirnov's distance of two sorted samples: 0 if alike, 1 if they do not overlap. */
double numbers_apart(const struct numbers *, const struct numbers *);

static inline double share_of(size_t part, size_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

/* At least -log of the chance of `hits` or more in `tries`, by Chernoff's bound. */
double surprise_of(size_t hits, size_t tries, double chance);
