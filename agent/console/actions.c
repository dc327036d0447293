/* "Sync now". One request syncs, and others read its progress from a file that it locks. */
#include <fcntl.h>
#include <inttypes.h>

#include "agent/console/console.h"
#include "agent/orders/orders.h"
#include "agent/sync/sync.h"
#include "platform/base/clock.h"
#include "platform/base/hash.h"
#include "platform/base/log.h"
#include "platform/os/file.h"

enum { PROGRESS_MOST = 4096 };

void actions_report(const struct job *job, outcome_list outcomes, const struct console_call *call)
{
    cJSON *runs = json_add_array(call->result, "runs");
    list_each (outcome, &outcomes) {
        log_note("%s", job_describe(job, outcome));
        job_outcome_json(runs, job, outcome);
    }
}

static const char *progress_path(const struct job *job)
{
    return arena_printf(job->arena, "%s/%016" PRIx64 ".progress.lock", store_folder(job->store),
                        hash_bytes(str_of(job->resource->name), 0));
}

bool actions_sync(const struct job *job, const struct console_call *call, struct err *err)
{
    const char *path = progress_path(job);
    if (!file_lock(job->arena, path, CLOCK_SECOND)) {
        err_set(err, ERR_RETRY, "run.busy", "another page is syncing %s", job->resource->name);
        return err_hint(err, "Wait for it.");
    }
    log_progress_to(file_own(job->arena, open(path, O_WRONLY | O_TRUNC | O_CLOEXEC)));
    actions_report(job, orders_attend(job, sync_resource(job, false), NULL), call);
    return true;
}

bool actions_progress(const struct job *job, const struct console_call *call, struct err *err)
{
    const char *path = progress_path(job);
    json_add_text(call->result, "progress",
                  file_is_locked(path) ? file_text(job->arena, path, PROGRESS_MOST) : NULL);
    return err_none(err);
}
