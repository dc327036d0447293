/* One piece of work at a time on a second thread. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

struct helper {
    pthread_t thread;
    bool busy;
};

/* If no thread is to be had, the work is done at once. */
static inline void helper_start(struct helper *helper, void *(*work)(void *), void *context)
{
    helper->busy = pthread_create(&helper->thread, NULL, work, context) == 0;
    if (!helper->busy)
        (void)work(context);
}

static inline void helper_await(struct helper *helper)
{
    if (helper->busy)
        (void)pthread_join(helper->thread, NULL);
    helper->busy = false;
}
