#include "agent/load/after.h"

#include "agent/state/delivery.h"

static bool run_script(const struct job *job, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct destination_driver *driver = destination_of(job->resource);
    struct err cause = {0};
    struct destination *destination =
        driver->open(&arena, job->resource, job->store, false, &cause);
    if (destination && driver->after(destination, &cause))
        return true;
    err_set(err, cause.kind, "after.failed", "`output.after` failed: %s", cause.message);
    return err_hint(err, "The rows are loaded, and it is tried again with each sync. Correct it, "
                         "or remove the cause in the database.");
}

bool after_run(const struct job *job, struct err *err)
{
    struct delivery delivery;
    if (!job->resource->output.after || job->rehearsal)
        return true;
    if (!delivery_load(job, &delivery, err) || !delivery.after_due)
        return err_none(err);
    if (!run_script(job, err))
        return false;
    delivery.after_due = false;
    return delivery_commit(job, &delivery, err);
}
