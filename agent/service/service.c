#include "agent/service/service.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>

#include "agent/console/console.h"
#include "agent/service/bell.h"
#include "agent/service/plan.h"
#include "agent/state/warnings.h"
#include "agent/status/status.h"
#include "platform/base/clock.h"
#include "platform/base/log.h"
#include "platform/base/text.h"
#include "platform/base/version.h"
#include "platform/os/child.h"
#include "platform/os/file.h"
#include "storage/owner.h"

#define STOP_PATIENCE (5 * CLOCK_SECOND)
#define STAND_IN_PATIENCE (2 * CLOCK_SECOND)
#define ALERT_PATIENCE (30 * CLOCK_SECOND) /* an e-mail that is cut off would never arrive */

struct service {
    struct plan *plan;
    const char *instance;
    int watch;
    struct arena listening;
    struct server *server;
    int64_t last_tick, last_wall, last_ping;
    int64_t state_time, lock_time, config_time;
    int64_t compare_at; /* when a child should compare the configuration with its file, or 0 */
};

static void handle(void *context, const struct request *request, struct answer *answer)
{
    site_handle(&((struct service *)context)->plan->config, service_stand_in, request, answer);
}

static bool listen_at(struct service *service, const struct net_address *address, struct err *err)
{
    struct arena arena = {0};
    struct server_setup setup = {.forks = true, .handle = handle, .context = service};
    const char *dir = service->plan->config.state_dir;
    if (address->text && !console_listen(&arena, dir, address, &setup, err)) {
        arena_free(&arena);
        return false;
    }
    arena_free(&service->listening);
    service->listening = arena;
    service->server = address->text ? server_open(&service->listening, &setup) : NULL;
    return true;
}

static bool can_switch(struct service *service, const struct config *next, struct err *err)
{
    const struct config *old = &service->plan->config;
    if (text_equal(next->state_dir, old->state_dir) && text_equal(next->key_file, old->key_file))
        return text_equal(next->console.text, old->console.text) ||
               listen_at(service, &next->console, err);
    err_set(err, ERR_USAGE, "config.restart", "`stateDir` or `keyFile` has changed");
    return err_hint(err, "That takes a restart.");
}

static void reload(struct service *service, int64_t now)
{
    struct plan *old = service->plan;
    struct err err = {0};
    struct plan *plan = plan_open(old->config.path, now, &err);
    tzset();
    if (!plan || !can_switch(service, &plan->config, &err)) {
        log_error(&err);
        log_warning("the service goes on with the configuration that it had");
        if (plan)
            plan_close(plan);
        return;
    }
    plan_take_over(plan, old, now);
    service->plan = plan;
    log_note("reloaded: %s", text_plural(&old->arena, plan->resources, "resource"));
    plan_close(old);
}

/* A time that is not yet past may be written again. */
static bool has_changed(const char *path, int64_t *seen, int64_t wall)
{
    struct stat about = {0};
    (void)stat(path, &about);
    int64_t time = file_changed_at(&about);
    bool changed = time != *seen;
    *seen = llabs(wall - time) > 50 ? time : 0;
    return changed;
}

/* Any process may have stored an event. A command that may have left a run queued touches the
 * service's lock. */
static void tick(struct service *service, int64_t now)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct config *config = &service->plan->config;
    int64_t wall = clock_now();
    bool stored = has_changed(store_path(&arena, config->state_dir), &service->state_time, wall);
    bool touched = has_changed(status_service_lock(&arena, config), &service->lock_time, wall);
    if (has_changed(config->path, &service->config_time, wall) && service->last_tick)
        service->compare_at = now + WARNING_RELOAD_GRACE;
    bool edited = service->compare_at && service->compare_at <= now;
    service->compare_at = edited ? 0 : service->compare_at;
    list_each (task, &service->plan->tasks) {
        if (task_is_stream(task))
            continue;
        if (edited || (task->resource ? touched : stored && task->channel != CHANNEL_ALERTS))
            timetable_ask(&task->timetable, WORK_PART, now);
        if (task->resource && schedule_fires(&task->resource->schedule, service->last_wall, wall))
            timetable_ask(&task->timetable, WORK_WHOLE, now);
    }
    service->last_tick = now;
    service->last_wall = wall;
}

static bool hears_bell(const struct task *task)
{
    return task_takes_place(task) && task->resource->captured && !task->pid && !task->stuck &&
           !timetable_is_failing(&task->timetable) && bell_rings(task->name);
}

/* A bell goes on ringing while its resource is at work or cannot go on. */
static void answer_bells(struct plan *plan, int64_t now)
{
    list_each (task, &plan->tasks)
        if (hears_bell(task))
            timetable_ask(&task->timetable, WORK_WHOLE, now);
    list_each (task, &plan->tasks)
        if (hears_bell(task) && task->timetable.due[WORK_WHOLE] <= now)
            bell_silence(task->name);
}

/* Starts what has waited longest. Resources that are failing leave one place to the others. */
static void start_due(struct service *service, int64_t now)
{
    const struct config *config = &service->plan->config;
    for (struct task *first;; task_start(first, config, service->instance, now)) {
        uint64_t busy = 0, failing = 0;
        list_each (task, &service->plan->tasks) {
            busy += task->pid && task_takes_place(task);
            failing +=
                task->pid && task_takes_place(task) && timetable_is_failing(&task->timetable);
        }
        first = NULL;
        list_each (task, &service->plan->tasks) {
            bool room = busy < config->parallel && !(failing && failing + 1 >= config->parallel &&
                                                     timetable_is_failing(&task->timetable));
            int64_t due = timetable_next(&task->timetable);
            if (!task->pid &&
                (task->crash_status || (due <= now && (room || !task_takes_place(task)))) &&
                (!first || due < timetable_next(&first->timetable)))
                first = task;
        }
        if (!first)
            return;
    }
}

/* Returns whether any child is left. */
static bool reap(struct plan *plan, int64_t now)
{
    bool busy = false;
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
        list_each (task, &plan->tasks)
            if (task->pid == pid)
                task_end(task, status, now);
    list_each (task, &plan->tasks) {
        task_supervise(task, now);
        busy |= task->pid != 0;
    }
    return busy;
}

/* Lets the children work for that long. Ending one loses nothing. */
static void wind_down(struct plan *plan, int64_t patience, int64_t for_alerts)
{
    int64_t now = clock_steady(), last = now + for_alerts + STOP_PATIENCE;
    list_each (task, &plan->tasks)
        task->deadline = now + (task_is_stream(task)              ? 0
                                : task->channel == CHANNEL_ALERTS ? for_alerts
                                                                  : patience);
    while (reap(plan, now) && (now = clock_steady()) < last)
        clock_sleep(5);
}

static void loop(struct service *service)
{
    const int64_t ping = child_watchdog();
    for (struct child_signals signals = {0}; !signals.stop;
         signals = child_signals(service->watch)) {
        int64_t now = clock_steady();
        if (signals.reload)
            reload(service, now);
        if (now - service->last_tick >= CLOCK_SECOND)
            tick(service, now);
        if (ping && now - service->last_ping >= ping / 2) {
            child_notify("WATCHDOG=1");
            service->last_ping = now;
        }
        (void)reap(service->plan, now);
        plan_follow_listings(service->plan, now);
        answer_bells(service->plan, now);
        start_due(service, now);
        int64_t next = service->last_tick + CLOCK_SECOND;
        if (ping && service->last_ping + ping / 2 < next)
            next = service->last_ping + ping / 2;
        list_each (task, &service->plan->tasks)
            if (timetable_next(&task->timetable) > now && timetable_next(&task->timetable) < next)
                next = timetable_next(&task->timetable);
        server_step(service->server, service->watch, next - now);
    }
}

bool service_make_state(const struct config *config, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    return owner_become(config->state_dir, config->key_file, true, true, err) &&
           store_open(&arena, config->state_dir, config->key_file, true, err);
}

static bool claim_state(struct arena *arena, const struct config *config, struct err *err)
{
    const char *lock = status_service_lock(arena, config);
    if (!service_make_state(config, err) || !store_lock(arena, config->state_dir, false, err))
        return false;
    if (file_lock(arena, lock, CLOCK_SECOND))
        return true;
    if (errno != EWOULDBLOCK)
        return err_system(err, "state.io", "lock", lock);
    err_set(err, ERR_OPERATOR, "service.running", "a service is already running on the state in %s",
            config->state_dir);
    return err_hint(err, "Stop that one first, or send it SIGHUP to reload.");
}

bool service_run(const char *config_path, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct service service = {.plan = plan_open(config_path, clock_steady(), err),
                              .instance = crypto_random_hex(&arena, 8),
                              .watch = file_own(&arena, child_watch()),
                              .last_wall = clock_now()};
    if (!service.plan)
        return false;
    const struct config *config = &service.plan->config;
    if (claim_state(&arena, config, err) && listen_at(&service, &config->console, err)) {
        (void)malloc_trim(0); /* making a new state has left 2 MB free */
        log_as_service();
        bell_hang();
        log_note("siphon %s is serving site %s: %s%s", SIPHON_VERSION, config->site,
                 text_plural(&arena, service.plan->resources, "resource"),
                 config->discoveries.len ? ", and the tables that it finds" : "");
        child_notify("READY=1");
        loop(&service);
        child_notify("STOPPING=1");
        wind_down(service.plan, STOP_PATIENCE, STOP_PATIENCE);
        log_note("stopped");
    }
    arena_free(&service.listening);
    plan_close(service.plan);
    return err_none(err);
}

void service_stand_in(const struct config *config)
{
    struct plan plan = {.config = *config};
    const char *lock = status_service_lock(&plan.arena, config);
    plan_add_channels(&plan, false, 0);
    if (file_is_locked(lock))
        task_wake_service(config);
    else if (file_exists(store_path(&plan.arena, config->state_dir)))
        list_each (task, &plan.tasks)
            task_start(task, config, NULL, clock_steady());
    wind_down(&plan, STAND_IN_PATIENCE, ALERT_PATIENCE);
    arena_free(&plan.arena);
    arena_free(&plan.of_tasks);
}
