#include "agent/service/timetable.h"

#include "agent/connect/web.h"
#include "platform/base/clock.h"

static int64_t earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

void timetable_ask(struct timetable *table, enum work work, int64_t time)
{
    table->due[work] = earlier(table->due[work], time);
    if (table->due[work] < table->not_before[work])
        table->due[work] = table->not_before[work];
}

int64_t timetable_next(const struct timetable *table)
{
    return earlier(table->due[WORK_WHOLE], table->due[WORK_PART]);
}

bool timetable_is_failing(const struct timetable *table)
{
    return table->failures[WORK_WHOLE] || table->failures[WORK_PART];
}

enum work timetable_begin(struct timetable *table, int64_t now)
{
    table->due[WORK_PART] = NEVER;
    if (table->due[WORK_WHOLE] > now)
        return WORK_PART;
    table->due[WORK_WHOLE] = table->interval ? now + table->interval : NEVER;
    return WORK_WHOLE;
}

/* The schedule goes on through a pause, unless the other side has asked for that pause. */
void timetable_end(struct timetable *table, enum work done, const struct report *report,
                   int64_t now)
{
    for (enum work work = done; work < WORKS; work++) {
        unsigned *failures = &table->failures[work];
        *failures = report->failed[work] ? *failures + 1 : 0;
        table->not_before[work] = 0;
        if (!*failures)
            continue;
        int64_t pause =
            web_jitter(earlier(CLOCK_SECOND << earlier(*failures, 20), table->longest_pause));
        int64_t rest =
            work == WORK_PART && pause > report->retry_after ? pause : report->retry_after;
        table->not_before[work] = now + rest;
        timetable_ask(table, work, now + pause);
    }
    for (enum work work = 0; work < WORKS; work++)
        if (report->again_in[work])
            timetable_ask(table, work, now + report->again_in[work]);
}
