/* The state: all that a resource stores. Only this folder and storage/ know under which keys.
 *
 * Everything here takes a job, which is work on one resource; `resources` makes them, also of the
 * tables in `found`. The `queue` has the runs, `records` their content, and a `checkpoint` how far
 * the source was read. The `model` is the `baseline`, the last `delivery` and the mapping edits.
 * `salvage` drops a damaged run. `history`, `health`, `warnings` and `event` say how it went, and
 * `event_words` says that to people. A `journal` has what a database's log has brought. `channel`,
 * `credentials` and the `inbox` of orders are the site's own. */
#pragma once

#include "agent/source/source.h"
#include "config/config.h"
#include "storage/document.h"

struct job {
    struct arena *arena; /* owns what the job reads and reports */
    const struct config *config;
    const struct config_resource *resource;
    struct store *store;
    struct profile *profile; /* kept in memory over a batch of runs, or NULL */
    bool rehearsal;          /* `store` is a copy, and the destination is only read */
    const char *from;        /* of `sync --from`, or NULL */
};

/* Only the first five are results of a sync. Stored in the history: never renumber. */
enum status {
    STATUS_DELIVERED,
    STATUS_UNCHANGED,
    STATUS_HELD,
    STATUS_QUEUED,
    STATUS_FAILED,
    STATUS_REJECTED,
    STATUS_SKIPPED,
};

extern const char *const status_names[];

struct counts {
    uint64_t read, written, deleted, rejected, cast_errors;
};

/* An error in a form that can be stored. `code` is NULL when there is none. */
struct failure {
    const char *code, *message, *hint;
    int64_t retry_after; /* not stored */
};

struct outcome {
    const char *run_id;
    enum status status;
    int64_t time;
    uint64_t sequence; /* 0 for a run that was never queued */
    struct counts counts;
    struct failure failure;
    file_list files;
};

typedef LIST(struct outcome) outcome_list;

extern const struct json_layout counts_layout[], failure_layout[], file_layout[], outcome_layout[];

struct failure failure_of(struct arena *, const struct err *);

/* The same outcome, with its id and its files in this arena. */
struct outcome outcome_copy(struct arena *, const struct outcome *);

void outcomes_add(struct arena *, outcome_list *, outcome_list more);

/* The same job with a shorter-lived arena. */
struct job job_within(const struct job *, struct arena *);

/* The job of CONNECTION/RESOURCE in the same connection, for what takes no more than its name. */
struct job job_named(const struct job *, const char *name);

static inline struct key job_key(const struct job *job, enum key_table table)
{
    return key_of(table, job->resource->name);
}

/* Reading takes the first lock and delivering the second; whoever needs both takes them in that
 * order. A lock lasts until the job's arena is freed. It is refused if the resource's state has
 * lost entries. */
enum job_lock { JOB_READING, JOB_DELIVERY };
bool job_lock(const struct job *, enum job_lock, struct err *);

/* False if it is not to be had at once. */
bool job_try_lock(const struct job *, enum job_lock);

/* Adds `connectionId` and `resourceKey`, and returns `object`. */
cJSON *job_identify(const struct job *, cJSON *object);

/* Adds the entry that `sync --json` prints to `list`, and returns it. */
cJSON *job_outcome_json(cJSON *list, const struct job *, const struct outcome *);

/* The outcome of a run that failed before it was queued. */
struct outcome job_failed(const struct job *, const struct err *);

/* "cmms/workorders: delivered, 1,204 read, 17 written (run_…)" */
const char *job_describe(const struct job *, const struct outcome *);

/* "run_20261225_083000_7f3a". It sorts behind `last` of the same second, which may be NULL. */
const char *job_new_run_id(const struct job *, const char *last);
