/* Numbered jobs, shared among a few copies of this process. Each takes the next when it is free. */
#pragma once

#include "platform/base/buf.h"

struct workers {
    size_t count, jobs;
    void *context;

    /* In a worker. The arena lasts as long as that does. */
    void (*work)(void *context, struct arena *, size_t job, struct buf *answer);

    /* Here, once for each job. `answer.at` is NULL if its worker has died, or none could be had. */
    void (*take)(void *context, size_t job, struct str answer);

    /* Here, a few times a second, with the progress line of a worker, which may be empty. */
    void (*wait)(void *context, const char *progress);
};

void workers_run(const struct workers *);
