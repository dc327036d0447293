#include "agent/state/job.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "platform/base/clock.h"
#include "platform/base/hash.h"
#include "platform/base/log.h"
#include "platform/base/text.h"
#include "platform/os/file.h"

const char *const status_names[] = {"delivered", "unchanged", "held",   "queued",
                                    "failed",    "rejected",  "skipped"};

const struct json_layout counts_layout[] = {
    {"read", JSON_COUNT, offsetof(struct counts, read)},
    {"written", JSON_COUNT, offsetof(struct counts, written)},
    {"deleted", JSON_COUNT, offsetof(struct counts, deleted)},
    {"rejected", JSON_COUNT, offsetof(struct counts, rejected)},
    {"castErrors", JSON_COUNT, offsetof(struct counts, cast_errors)},
    {0},
};

const struct json_layout failure_layout[] = {
    {"code", JSON_TEXT, offsetof(struct failure, code)},
    {"message", JSON_TEXT, offsetof(struct failure, message)},
    {"hint", JSON_TEXT, offsetof(struct failure, hint)},
    {0},
};

const struct json_layout file_layout[] = {
    {"name", JSON_TEXT, offsetof(struct read_file, name)},
    {"size", JSON_COUNT, offsetof(struct read_file, size)},
    {"sha256", JSON_TEXT, offsetof(struct read_file, sha256)},
    {0},
};

const struct json_layout outcome_layout[] = {
    {"runId", JSON_TEXT, offsetof(struct outcome, run_id)},
    {"status", JSON_SMALL, offsetof(struct outcome, status)},
    {"time", JSON_COUNT, offsetof(struct outcome, time)},
    {"sequence", JSON_COUNT, offsetof(struct outcome, sequence)},
    {"counts", JSON_STRUCT, offsetof(struct outcome, counts), counts_layout},
    {"failure", JSON_STRUCT, offsetof(struct outcome, failure), failure_layout},
    {"files", JSON_LIST, offsetof(struct outcome, files), file_layout, sizeof(struct read_file)},
    {0},
};

struct failure failure_of(struct arena *arena, const struct err *err)
{
    if (err_none(err))
        return (struct failure){0};
    return (struct failure){.code = arena_text(arena, str_of(err->code)),
                            .message = arena_text(arena, str_of(err->message)),
                            .hint = arena_text(arena, str_of(err->hint)),
                            .retry_after = err->retry_after};
}

struct outcome outcome_copy(struct arena *arena, const struct outcome *outcome)
{
    struct outcome copy = *outcome;
    copy.run_id = arena_text(arena, str_of(outcome->run_id));
    copy.files = (file_list){0};
    list_each (file, &outcome->files)
        *list_add(arena, &copy.files) =
            (struct read_file){arena_text(arena, str_of(file->name)), file->size,
                               arena_text(arena, str_of(file->sha256))};
    return copy;
}

void outcomes_add(struct arena *arena, outcome_list *outcomes, outcome_list more)
{
    list_each (outcome, &more)
        *list_add(arena, outcomes) = *outcome;
}

struct job job_within(const struct job *job, struct arena *arena)
{
    struct job inner = *job;
    inner.arena = arena;
    return inner;
}

struct job job_named(const struct job *job, const char *name)
{
    struct config_resource *resource = arena_copy(job->arena, job->resource, sizeof *resource);
    struct job named = *job;
    resource->name = name;
    resource->resource_key = name + strlen(resource->connection) + 1;
    named.resource = resource;
    return named;
}

static const char *const lock_names[] = {[JOB_READING] = "read", [JOB_DELIVERY] = "delivery"};

static const char *lock_path(const struct job *job, enum job_lock lock)
{
    return arena_printf(job->arena, "%s/%016" PRIx64 ".%s.lock", store_folder(job->store),
                        hash_bytes(str_of(job->resource->name), 0), lock_names[lock]);
}

bool job_try_lock(const struct job *job, enum job_lock lock)
{
    return file_lock(job->arena, lock_path(job, lock), 0);
}

static bool take_lock(const struct job *job, enum job_lock lock, struct err *err)
{
    const char *name = job->resource->name, *work = lock_names[lock], *path = lock_path(job, lock);
    if (file_lock(job->arena, path, CLOCK_SECOND))
        return true;
    if (errno == EWOULDBLOCK) {
        log_note("%s: waiting for another %s to finish", name, work);
        if (file_lock(job->arena, path, job->resource->timeout))
            return true;
    }
    if (errno != EWOULDBLOCK)
        return err_system(err, "state.io", "lock", path);
    err_set(err, ERR_RETRY, "run.busy", "another Siphon process is still at its %s", work);
    return err_hint(err, "Wait for it, or end it: nothing is lost by that.");
}

bool job_lock(const struct job *job, enum job_lock lock, struct err *err)
{
    return job->rehearsal || !store_exists(job->store) ||
           (take_lock(job, lock, err) && store_audit(job->store, job->resource->name, err));
}

/* The digits count up from a random start, so that runs of one second never share an id. */
const char *job_new_run_id(const struct job *job, const char *last)
{
    static uint16_t counter;
    static pid_t owner;
    const char *second = clock_format(job->arena, clock_now(), "run_%Y%m%d_%H%M%S_");
    struct str digits = str_of(last);
    if (owner != getpid()) {
        crypto_random(&counter, sizeof counter);
        counter /= 2;
    }
    owner = getpid();
    if (last && str_skip(&digits, str_of(second)) && strtoul(digits.at, NULL, 16) >= counter)
        counter = (uint16_t)(strtoul(digits.at, NULL, 16) + 1 + counter % 256);
    return arena_printf(job->arena, "%s%04x", second, (unsigned)counter++);
}

struct outcome job_failed(const struct job *job, const struct err *err)
{
    return (struct outcome){.run_id = job_new_run_id(job, NULL),
                            .status = STATUS_FAILED,
                            .time = clock_now(),
                            .failure = failure_of(job->arena, err)};
}

cJSON *job_identify(const struct job *job, cJSON *object)
{
    json_add_text(object, "connectionId", job->resource->connection_id);
    json_add_text(object, "resourceKey", job->resource->resource_key);
    return object;
}

const char *job_describe(const struct job *job, const struct outcome *outcome)
{
    SCOPED(buf_free) struct buf line = {0};
    const struct counts *counts = &outcome->counts;
    const struct {
        uint64_t count;
        bool shown;
        const char *word;
    } parts[] = {
        {counts->read, outcome->sequence, "read"},
        {counts->written, counts->written || outcome->status == STATUS_DELIVERED, "written"},
        {counts->deleted, counts->deleted, "deleted"},
        {counts->rejected, counts->rejected, "rejected"},
        {counts->cast_errors, counts->cast_errors, "did not fit"},
    };
    bool would = job->rehearsal && outcome->sequence;
    buf_printf(&line, "%s: %s%s", job->resource->name, would ? "would be " : "",
               status_names[outcome->status]);
    for (size_t i = 0; i < COUNT(parts); i++)
        if (parts[i].shown)
            buf_printf(&line, ", %s %s", text_count(job->arena, parts[i].count), parts[i].word);
    if (outcome->status == STATUS_HELD && counts->written + counts->deleted)
        buf_printf(&line, " if accepted");
    if (outcome->sequence && !job->rehearsal)
        buf_printf(&line, " (%s)", outcome->run_id);
    return arena_text(job->arena, buf_str(&line));
}

cJSON *job_outcome_json(cJSON *list, const struct job *job, const struct outcome *outcome)
{
    cJSON *entry = json_add_object(list, NULL);
    json_add_text(entry, "runId", outcome->run_id);
    json_add_text(job_identify(job, entry), "status", status_names[outcome->status]);
    json_pack(entry, counts_layout, &outcome->counts);
    json_add_time(entry, "time", outcome->time);
    cJSON *files = json_add_array(entry, "files");
    list_each (file, &outcome->files)
        json_pack(json_add_object(files, NULL), file_layout, file);
    if (outcome->failure.code)
        json_pack(json_add_object(entry, "error"), failure_layout, &outcome->failure);
    return entry;
}
