/* A page in Prometheus's text format. Every metric is a gauge, and its name starts with siphon_. */
#pragma once

#include "platform/base/buf.h"

#define METRICS_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* The caller sets `out`, and frees `arena`. */
struct metrics {
    struct arena arena;
    struct buf *out;
    const char *name;
};

const char *metrics_label(struct metrics *, const char *name, const char *value);

/* A family, and then its samples. Labels may be NULL. What is not a number is left out. */
void metrics_family(struct metrics *, const char *name, const char *help);
void metrics_sample(struct metrics *, const char *labels, const char *more, double value);

/* Both, for one without labels. */
void metrics_gauge(struct metrics *, const char *name, const char *help, double value);
