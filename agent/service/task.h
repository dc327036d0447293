/* One resource or one channel in the service, and the child process that works on it. The service
 * itself never has the state open: LMDB must not cross a fork, and so it stays small. */
#pragma once

#include <sys/types.h>

#include "agent/service/timetable.h"
#include "agent/state/channel.h"

struct task {
    const char *name;
    const struct config_resource *resource; /* NULL for a channel */
    enum channel_kind channel;
    struct timetable timetable;

    pid_t pid; /* 0 while it rests */
    enum work work;
    int64_t deadline;
    bool overran;
    bool stuck;
    int report;       /* the file that the child writes */
    char *found;      /* of a listing: its tables, as the last child had them. On the heap */
    bool has_news;    /* of those */
    int crash_status; /* the wait status of a child that has yet to be put on record, or 0 */
};

/* A stream's child works for as long as it can. */
static inline bool task_is_stream(const struct task *task)
{
    return task->resource && config_is_stream(task->resource);
}

/* Whether it takes one of the `parallel` places. */
static inline bool task_takes_place(const struct task *task)
{
    return task->resource && !task_is_stream(task);
}

/* `instance` names this run of the service. */
void task_start(struct task *, const struct config *, const char *instance, int64_t now);

/* Ends a child that is past its time: first politely. */
void task_supervise(struct task *, int64_t now);

/* Once the child has been reaped. */
void task_end(struct task *, int status, int64_t now);

/* Has the service look at every resource's queue and orders. */
void task_wake_service(const struct config *);

/* work.c, in the child. */
void work_on_listing(const struct job *, enum work, struct report *, struct buf *text);
void work_on_resource(const struct job *, enum work, struct report *);
void work_record_failure(const struct job *, enum work, const struct err *);
