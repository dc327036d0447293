/* Whether a crawl has left records unread, judged by what its pages said. No I/O. */
#pragma once

#include "agent/source/http_crawl.h"
#include "agent/source/http_habits.h"

struct doubt {
    const char *cause; /* with the next step; NULL if there is no doubt */
    const char *field; /* of the envelope, or a header; may be NULL */
};

/* Of a crawl that has ended. `deletes` says that what it lacks would count as gone. */
struct doubt unread_judge(struct arena *, const struct crawl *, const struct habits *,
                          bool deletes);

/* Adds what a crawl has shown that left no doubt. */
void unread_learn(const struct crawl *, struct habits *);
