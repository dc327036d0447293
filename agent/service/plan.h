/* The configuration and the tasks that come of it: all that a reload replaces. */
#pragma once

#include "agent/service/task.h"

typedef LIST(struct task) task_list;

struct plan {
    struct arena arena, of_tasks;
    struct config config;
    task_list tasks;
    size_t resources;
};

/* NULL on failure. */
struct plan *plan_open(const char *path, int64_t now, struct err *);
void plan_close(struct plan *);

/* Unless they are `lasting`, each is due only once. */
void plan_add_channels(struct plan *, bool lasting, int64_t now);

/* Carries on with what the old plan was doing, as far as this one has those tasks. */
void plan_take_over(struct plan *, struct plan *old, int64_t now);

/* Has a task for each table, once a listing has found others than before. */
void plan_follow_listings(struct plan *, int64_t now);
