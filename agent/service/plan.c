#include "agent/service/plan.h"

#include <signal.h>
#include <stdlib.h>

#include "agent/alert/alert.h"
#include "agent/state/found.h"
#include "agent/state/resources.h"
#include "agent/sync/drivers.h"
#include "platform/base/clock.h"

void plan_add_channels(struct plan *plan, bool lasting, int64_t now)
{
    for (enum channel_kind kind = 0; kind < CHANNELS; kind++) {
        int64_t interval = !lasting                 ? 0
                           : kind == CHANNEL_HOME   ? plan->config.home.heartbeat
                           : kind == CHANNEL_ALERTS ? alert_interval(&plan->config.alerts)
                                                    : 0;
        if (channel_is_online(&plan->config, kind))
            *list_add(&plan->of_tasks, &plan->tasks) =
                (struct task){.name = channel_names[kind],
                              .channel = kind,
                              .timetable = {.interval = interval,
                                            .longest_pause = CLOCK_MINUTE,
                                            .due = {interval ? now + CLOCK_SECOND : NEVER, now}}};
    }
}

static struct task *find(const task_list *tasks, const char *name)
{
    list_each (task, tasks)
        if (text_equal(task->name, name))
            return task;
    return NULL;
}

/* A resource on a cron schedule waits for its time, but what it has queued does not. A listing
 * first tells what was found before, so that a source which hangs keeps no queued run waiting. */
static void add_tasks(struct plan *plan, const task_list *old, int64_t now)
{
    struct arena *arena = &plan->of_tasks;
    job_list jobs = resources_select(arena, &plan->config, NULL, NULL),
             listings = resources_listings(arena, &plan->config, NULL, NULL);
    list_each (listing, &listings) {
        SCOPED(arena_free) struct arena briefly = {0};
        const struct task *known = find(old, listing->resource->name);
        struct found found = {0};
        json_unpack(arena, json_parse(&briefly, str_of(known && known->found ? known->found : "")),
                    found_layout, &found);
        if (str_equal(str_of(found.naming), str_of(listing->resource->discovery->naming)))
            resources_add_found(listing, &found.tables, NULL, &jobs);
        *list_add(arena, &jobs) = *listing;
    }
    plan->resources = jobs.len - listings.len;
    list_each (job, &jobs) {
        int64_t interval = job->resource->schedule.interval,
                first = now + config_is_listing(job->resource);
        *list_add(arena, &plan->tasks) =
            (struct task){.name = job->resource->name,
                          .resource = job->resource,
                          .timetable = {.interval = interval,
                                        .longest_pause = 15 * CLOCK_MINUTE,
                                        .due = {interval ? first : NEVER, now}}};
    }
    job_list streams = resources_streams(arena, &plan->config, NULL, NULL);
    list_each (job, &streams)
        *list_add(arena, &plan->tasks) =
            (struct task){.name = job->resource->name,
                          .resource = job->resource,
                          .timetable = {.longest_pause = 15 * CLOCK_SECOND, .due = {now, NEVER}}};
    plan_add_channels(plan, true, now);
}

struct plan *plan_open(const char *path, int64_t now, struct err *err)
{
    struct plan *plan = mem_zeroed(sizeof *plan);
    struct loader loader = {.arena = &plan->arena};
    if (!config_load(&loader, path, &drivers, &plan->config, err) ||
        !config_refuse_problems(&loader, path, err)) {
        plan_close(plan);
        return NULL;
    }
    plan->config.unattended = true;
    add_tasks(plan, &(task_list){0}, now);
    return plan;
}

void plan_close(struct plan *plan)
{
    list_each (task, &plan->tasks)
        free(task->found);
    arena_free(&plan->of_tasks);
    arena_free(&plan->arena);
    free(plan);
}

/* What is running goes on. What has changed, was failing or was due is tried at once. */
static void carry_over(struct task *old, struct task *next, bool reloaded, int64_t now)
{
    struct task fresh = *next;
    int64_t interval = fresh.timetable.interval;
    const bool of_resource = old->resource && fresh.resource;
    bool same = of_resource && !config_is_listing(old->resource) &&
                old->resource->read_digest == fresh.resource->read_digest &&
                old->resource->write_digest == fresh.resource->write_digest;
    *next = *old;
    next->name = fresh.name;
    next->resource = fresh.resource;
    next->has_news = false;
    old->pid = 0;
    old->found = NULL;
    if (!reloaded &&
        !(of_resource && old->resource->table.missing && !fresh.resource->table.missing))
        return;
    next->timetable = fresh.timetable;
    if (old->timetable.failures[WORK_WHOLE] || old->timetable.due[WORK_WHOLE] <= now)
        next->timetable.due[WORK_WHOLE] = now;
    else if (same && interval && old->timetable.interval)
        next->timetable.due[WORK_WHOLE] =
            old->timetable.due[WORK_WHOLE] - old->timetable.interval + interval;
}

/* A table that turns up does not wait for its cron time, since its listing has come at that. */
static void replan(struct plan *plan, task_list old, bool reloaded, int64_t now)
{
    SCOPED(arena_free) struct arena before = plan->of_tasks;
    plan->of_tasks = (struct arena){0};
    plan->tasks = (task_list){0};
    add_tasks(plan, &old, now);
    list_each (next, &plan->tasks) {
        struct task *task = find(&old, next->name);
        const struct task *listing = next->resource && next->resource->discovery && !task
                                         ? find(&old, next->resource->discovery->listing->name)
                                         : NULL;
        if (task && !(reloaded && task_is_stream(task))) /* its child would keep the old settings */
            carry_over(task, next, reloaded, now);
        else if (listing && listing->work == WORK_WHOLE && !reloaded)
            next->timetable.due[WORK_WHOLE] = now;
    }
    list_each (task, &old) {
        if (task->pid && kill(task->pid, SIGTERM) == 0)
            task_end(task, 0, now);
        free(task->found);
        task->found = NULL;
    }
}

void plan_take_over(struct plan *plan, struct plan *old, int64_t now)
{
    replan(plan, old->tasks, true, now);
}

void plan_follow_listings(struct plan *plan, int64_t now)
{
    bool news = false;
    list_each (task, &plan->tasks)
        news |= task->has_news;
    if (news)
        replan(plan, plan->tasks, false, now);
}
