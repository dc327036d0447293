/* A file's way to typed rows, through the pure modules alone. */
#pragma once

#include "agent/format/format.h"
#include "agent/shape/drift.h"
#include "tests/unit/unit.h"

/* Takes from `bytes` as it is read. */
struct stream unit_stream(struct str *bytes);

/* A CSV file and what reading it must give. */
struct csv_example {
    const char *text;
    const char *records; /* their cells, as "A,5|B,7". NULL if that is not the point */
    const char *says[3]; /* parts of the error, the bad rows and the notes. None: all is quiet */
    struct reading reading;
    bool keyless; /* otherwise the configuration names `id`, which helps to find the header */
};

void csv_check(struct arena *, const struct csv_example *, size_t count);

#define STOCK "id,qty,price\nA,5,1.5\nB,7,2.25\n"
#define STOCK_RECORDS "A,5,1.5|B,7,2.25"

/* A resource with the key `id`, from the inside of a YAML map such as "timezone: UTC". */
const struct config_resource *unit_resource(struct arena *, const char *settings);

/* What is wrong with those settings, a line for each problem. */
const char *unit_problems(struct arena *, const char *settings);

struct loaded {
    const char *said;   /* as `says` above */
    const char *rows;   /* the columns' values, as "1,NULL|2,x" */
    size_t misfits;     /* values that did not cast */
    struct drift drift; /* judged. Its `next` is the baseline for a later file */
};

struct loaded unit_load(struct arena *, const struct config_resource *,
                        const struct shape *baseline, const char *format, const char *text);
