#include "agent/service/task.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/alert/alert.h"
#include "agent/capture/capture.h"
#include "agent/service/bell.h"
#include "agent/state/warnings.h"
#include "agent/status/status.h"
#include "agent/uplink/uplink.h"
#include "platform/base/clock.h"
#include "platform/base/log.h"
#include "platform/os/child.h"
#include "platform/os/file.h"

#define GRACE (2 * CLOCK_SECOND)
#define CHANNEL_TIMEOUT (10 * CLOCK_MINUTE)

/* Home hears how things have turned out this soon after the start, or after an event. */
#define FOLLOW_UP (3 * CLOCK_SECOND)

static void explain_end(const struct task *task, struct err *err)
{
    int status = task->crash_status;
    if (task->overran) {
        err_set(err, ERR_RETRY, "run.timeout", "the run took over twice `timeout`, and was ended");
        err_set_hint(err, "Nothing is lost. Find what it waits for, or raise `timeout`.");
        return;
    }
    err_set(err, ERR_RETRY, "run.crashed", "the run's process %s %d",
            WIFSIGNALED(status) ? "was ended by signal" : "exited with status",
            WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
    err_set_hint(err, "Nothing is lost. See whether the machine ran out of memory.");
}

void task_wake_service(const struct config *config)
{
    SCOPED(arena_free) struct arena arena = {0};
    (void)utimensat(AT_FDCWD, status_service_lock(&arena, config), NULL, 0);
}

static void work_on_channel(const struct task *task, const struct job *job, const char *instance,
                            struct report *report)
{
    struct err err = {0};
    struct sender sender = {.arena = job->arena,
                            .config = job->config,
                            .store = job->store,
                            .kind = task->channel,
                            .instance = instance,
                            .heartbeat = task->work == WORK_WHOLE};
    report->failed[WORK_PART] = !send_events(&sender, &err);
    report->retry_after = err.retry_after;
    if (task->channel != CHANNEL_HOME)
        return;
    if (sender.orders.taken)
        task_wake_service(job->config);
    if (sender.sent)
        report->again_in[WORK_WHOLE] = FOLLOW_UP;
    report->failed[task->work] = report->failed[WORK_PART];
}

static void work(const struct task *task, const struct config *config, const char *instance,
                 struct report *report, struct buf *found)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct err err = {0};
    struct store *store = store_open(&arena, config->state_dir, config->key_file, false, &err);
    const struct job job = {
        .arena = &arena, .config = config, .resource = task->resource, .store = store};
    if (store && !store_exists(store)) {
        err_set(&err, ERR_OPERATOR, "state.missing", "the state in %s is gone", config->state_dir);
        err_set_hint(&err, "Restart the service to begin a new one.");
    }
    if (instance && err_none(&err)) /* a failure of the state shows in the work itself */
        (void)warnings_update_site(config, store, &(struct err){0});
    report->failed[task->work] = !err_none(&err) || task->crash_status;
    if (!err_none(&err)) {
        log_failure(task->name, err.code, err.message, err.hint);
    } else if (task->crash_status) {
        explain_end(task, &err);
        work_record_failure(&job, task->work, &err);
    } else if (task_is_stream(task)) {
        capture_follow(&job, bell_ring, &err);
        report->failed[task->work] = true;
    } else if (task->resource && config_is_listing(task->resource)) {
        work_on_listing(&job, task->work, report, found);
    } else if (task->resource) {
        work_on_resource(&job, task->work, report);
    } else if (task->channel == CHANNEL_ALERTS) {
        (void)alert_site(&job, &err); /* its interval is soon enough to try again */
    } else {
        work_on_channel(task, &job, instance, report);
    }
    report->finished = true;
}

void task_start(struct task *task, const struct config *config, const char *instance, int64_t now)
{
    if (!task->crash_status) {
        task->work = timetable_begin(&task->timetable, now);
        task->overran = false;
    }
    /* A sync reads and delivers. A comparison does as much, and may be followed by another sync. */
    const int64_t stages = task->resource && task->resource->compare_every ? 6 : 2;
    task->deadline =
        now + (task->resource ? stages * task->resource->timeout + GRACE : CHANNEL_TIMEOUT);
    if (task_is_stream(task))
        task->deadline = NEVER;
    task->report = memfd_create("report", MFD_CLOEXEC);
    pid_t pid = task->report >= 0 ? child_fork(task->report) : -1;
    if (pid == 0) {
        struct report report = {0};
        struct buf found = {0};
        work(task, config, instance, &report, &found);
        (void)(file_write_all(task->report, (struct str){(const char *)&report, sizeof report}) &&
               file_write_all(task->report, buf_str(&found)));
        buf_free(&found);
        exit(0);
    }
    task->pid = pid;
    if (pid < 0) {
        log_warning("%s: cannot start a process: %s", task->name, strerror(errno));
        task_end(task, 0, now);
    }
}

void task_supervise(struct task *task, int64_t now)
{
    if (!task->pid || now < task->deadline)
        return;
    (void)kill(task->pid, task->overran ? SIGKILL : SIGTERM);
    task->overran = true;
    task->deadline = now + GRACE;
}

static void take_found(struct task *task)
{
    SCOPED(buf_free) struct buf text = {0};
    off_t len = lseek(task->report, 0, SEEK_END) - (off_t)sizeof(struct report);
    if (len <= 0 || pread(task->report, buf_room(&text, (size_t)len), (size_t)len,
                          sizeof(struct report)) != len)
        return;
    text.len = (size_t)len;
    if (text_equal(buf_text(&text), task->found))
        return;
    free(task->found);
    task->found = mem_check(strdup(text.at));
    task->has_news = true;
}

/* A child that died has recorded nothing, so another is sent to do that for it. */
void task_end(struct task *task, int status, int64_t now)
{
    struct report report = {0};
    if (pread(task->report, &report, sizeof report, 0) != sizeof report)
        report.failed[task->work] = true;
    else if (task->resource && config_is_listing(task->resource))
        take_found(task);
    (void)close(task->report);
    task->pid = 0;
    task->stuck = report.stuck;
    task->crash_status = !report.finished && task->resource && !task->crash_status ? status : 0;
    if (!task->crash_status)
        timetable_end(&task->timetable, task->work, &report, now);
}
