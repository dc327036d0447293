/* When a resource or a channel is next due. Times are on the steady clock. No I/O. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define NEVER INT64_MAX

/* For a resource, the whole is reading and delivering, and the part only delivering. For a channel
 * the whole includes a heartbeat, and the part only events. */
enum work { WORK_WHOLE, WORK_PART, WORKS };

/* What a child tells of its work. */
struct report {
    bool finished;
    bool failed[WORKS];
    bool stuck;              /* runs are left in the queue */
    int64_t retry_after;     /* that the other side asked for, or 0 */
    int64_t again_in[WORKS]; /* or 0 */
};

struct timetable {
    int64_t interval; /* 0 if the whole is due only when asked for */
    int64_t longest_pause;
    int64_t due[WORKS], not_before[WORKS];
    unsigned failures[WORKS];
};

/* Brings the work forward to `time`, but not into a pause after a failure. */
void timetable_ask(struct timetable *, enum work, int64_t time);

int64_t timetable_next(const struct timetable *);
bool timetable_is_failing(const struct timetable *);

/* Something must be due. */
enum work timetable_begin(struct timetable *, int64_t now);
void timetable_end(struct timetable *, enum work, const struct report *, int64_t now);
