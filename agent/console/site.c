#include "agent/console/console.h"

#include "agent/destination/destination.h"
#include "agent/inspect/inspect.h"
#include "agent/review/schema_history.h"
#include "agent/state/history.h"
#include "agent/state/resources.h"
#include "agent/status/status.h"
#include "agent/sync/drivers.h"
#include "platform/base/clock.h"
#include "platform/base/log.h"
#include "platform/base/metrics.h"
#include "platform/base/text.h"

/* Of more resources than FEW a page gets only a list, with the last few runs of each. */
enum { FEW = 25, RUNS_LISTED = 4, RUNS_CHARTED = 24, REJECTS_SHOWN = 200 };

static void explain_warnings(struct arena *arena, const cJSON *owner, const warning_list *warnings)
{
    cJSON *entry = json_get(owner, "warnings")->child;
    list_each (warning, warnings) {
        json_add_text(entry, "message", warning_message(arena, warning));
        json_add_text(entry, "hint", warning_hint(warning));
        entry = entry->next;
    }
}

/* A resource whose state is damaged says so in its status, and has no runs. */
static void add_to_status(cJSON *entry, const struct job *given, uint64_t count)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct job within = job_within(given, &arena), *job = &within;
    const struct config_resource *resource = job->resource;
    outcome_list outcomes = {0};
    json_add_text(entry, "source", resource->source.driver->type);
    json_add_text(entry, "destination", resource->destination.name);
    json_add_texts(entry, "key", &resource->key);
    cJSON *runs = json_add_array(entry, "runs");
    (void)history_list(job, count, &outcomes, &(struct err){0});
    list_each (outcome, &outcomes) {
        const size_t files = outcome->files.len;
        outcome->files.len = files > 0; /* the run's own page has the rest */
        if ((uint64_t)(outcomes.at + outcomes.len - outcome) <= count)
            json_add_count(job_outcome_json(runs, job, outcome), "fileCount", files);
    }
}

/* The pages go on under the configuration that was good, and must not hide that the file is not. */
static void add_problems(const struct job *job, cJSON *status)
{
    struct loader loader = {.arena = job->arena};
    struct err err = {0};
    cJSON *list = json_add_array(status, "problems");
    if (!config_load(&loader, job->config->path, &drivers, &(struct config){0}, &err))
        json_add_text(list, NULL, err.message);
    list_each (problem, &loader.problems)
        json_add_text(list, NULL, config_problem_text(&loader, problem));
}

static bool show_status(const struct job *job, const struct console_call *call, struct err *err)
{
    const char *connection = json_text(call->body, "connection");
    struct site_status site;
    if (!status_of_site(job->arena, job->config, job->store, connection, clock_now(), &site, err))
        return false;
    if (connection && !site.resources.len)
        return console_unknown("connection", connection, err);
    const bool listed = site.resources.len > FEW;
    cJSON *status =
        status_json(job->arena, &site, connection && !listed ? STATUS_FIELDS : STATUS_MESSAGES);
    json_add_flag(status, "listed", listed);
    cJSON *entry = json_get(status, "resources")->child;
    explain_warnings(job->arena, status, &site.warnings);
    add_problems(job, status);
    list_each (each, &site.resources) {
        add_to_status(entry, each->job, listed ? RUNS_LISTED : RUNS_CHARTED);
        explain_warnings(job->arena, entry, &each->warnings);
        entry = entry->next;
    }
    json_add_copy(call->result, "status", status);
    return true;
}

struct rejects_page {
    const struct console_call *call;
    cJSON *list;
    uint64_t count;
    bool hides; /* a bad record cannot be transformed, and would show what `drop` or `hash` names */
};

static bool add_reject(void *context, const struct outcome *run, const struct reject *reject)
{
    struct rejects_page *page = context;
    struct arena *arena = page->call->arena;
    uint64_t skipped = json_count(page->call->body, "skip");
    if (++page->count <= skipped || page->count > skipped + REJECTS_SHOWN)
        return page->count <= skipped;
    cJSON *entry = json_add_object(page->list, NULL);
    json_add_text(entry, "runId", run->run_id);
    json_add_time(entry, "time", run->time);
    json_add_text(entry, "file", arena_text(arena, reject->origin));
    json_add_count(entry, "line", reject->line);
    json_add_text(entry, "cause", arena_text(arena, reject->cause));
    json_add_text(entry, "text", page->hides ? NULL : text_excerpt(arena, reject->text));
    return true;
}

/* A page of bad records, of one run or of all from the newest. */
static bool show_rejects(const struct job *job, const struct console_call *call, struct err *err)
{
    struct rejects_page page = {call, json_add_array(call->result, "rejects")};
    const uint64_t last = json_count(call->body, "skip") + REJECTS_SHOWN;
    const char *only = json_text(call->body, "run");
    outcome_list runs = {0};
    list_each (step, &job->resource->transform)
        page.hides |= step->kind == STEP_DROP || step->kind == STEP_HASH;
    bool ok = history_list(job, 0, &runs, err);
    for (size_t i = runs.len; ok && i-- && page.count <= last;)
        if (!only || text_equal(only, runs.at[i].run_id))
            ok = history_rejects(job, &runs.at[i], add_reject, &page, err);
    json_add_flag(call->result, "more", page.count > last);
    return ok;
}

static bool show_run(const struct job *job, const struct console_call *call, struct err *err)
{
    const char *id = json_word(call->body, "run");
    outcome_list runs = {0};
    if (!history_list(job, 0, &runs, err))
        return false;
    list_each (run, &runs)
        if (text_equal(run->run_id, id))
            return job_outcome_json(json_add_array(call->result, "runs"), job, run);
    return console_unknown("run", id, err);
}

/* By default the newest version that was not rejected, beside the one that it came from. */
static bool show_history(const struct job *job, const struct console_call *call, struct err *err)
{
    version_list versions = {0};
    if (!baseline_versions(job, &versions, err))
        return false;
    schema_history_history_json(job->arena, call->result, &versions);
    const struct version *to = schema_history_find(&versions, json_count(call->body, "to"));
    const struct version *from = schema_history_find(&versions, json_count(call->body, "from"));
    for (size_t i = versions.len; !to && i--;)
        to = i && versions.at[i].state == VERSION_REJECTED ? NULL : &versions.at[i];
    if (!to)
        return true;
    from = from ? from : schema_history_find(&versions, to->parent ? to->parent : to->number);
    json_add_count(call->result, "from", from ? from->number : 0);
    json_add_count(call->result, "to", to->number);
    diff_list lines = schema_history_diff(job->arena, &versions, from, to);
    schema_history_diff_json(job->arena, call->result, &lines);
    sighting_list sightings =
        schema_history_trace(job->arena, &versions, json_word(call->body, "field"));
    schema_history_trace_json(job->arena, call->result, &sightings);
    return true;
}

static bool list_destinations(const struct job *job, const struct console_call *call,
                              struct err *err)
{
    cJSON *list = json_add_array(call->result, "destinations");
    job_list jobs = resources_select(job->arena, job->config, job->store, NULL);
    list_each (destination, &job->config->destinations) {
        cJSON *entry = json_add_object(list, NULL), *users = json_add_array(entry, "resources");
        json_add_text(entry, "name", destination->name);
        json_add_text(entry, "type", destination->driver->type);
        json_add_flag(entry, "hasTables",
                      ((const struct destination_driver *)destination->driver)->connect);
        list_each (user, &jobs)
            if (text_equal(user->resource->destination.name, destination->name))
                json_add_text(users, NULL, user->resource->name);
    }
    return err_none(err);
}

/* NULL on failure. */
static const struct endpoint *destination_for(const struct job *job,
                                              const struct console_call *call, struct err *err)
{
    const char *name = json_word(call->body, "destination");
    endpoint_list endpoints = inspect_endpoints(job->arena, job->config, job->store, name);
    list_each (endpoint, &endpoints)
        if (!endpoint->is_source && text_equal(endpoint->name, name))
            return endpoint;
    (void)console_unknown("destination", name, err);
    return NULL;
}

static bool test_destination(const struct job *job, const struct console_call *call,
                             struct err *err)
{
    const struct endpoint *endpoint = destination_for(job, call, err);
    struct probe probe = {.arena = job->arena};
    if (endpoint)
        inspect_test(endpoint, &probe);
    inspect_probe_json(call->result, &probe);
    return endpoint;
}

static bool list_tables(const struct job *job, const struct console_call *call, struct err *err)
{
    const struct endpoint *endpoint = destination_for(job, call, err);
    struct listing listing = {.arena = job->arena};
    bool ok = endpoint && inspect_list(endpoint, &listing, err);
    inspect_listing_json(call->result, &listing);
    return ok;
}

struct site {
    const struct config *config;
    void (*wake)(const struct config *);
};

/* The file may have a `drop` or a destination that the configuration in use knows nothing of. */
static bool refuse_outdated(const struct config *config, struct err *err)
{
    err_set(err, ERR_OPERATOR, "config.outdated",
            "%s has changed and is not in use, so nothing was done", config->path);
    return err_hint(
        err, "Correct it if `siphon check` finds a problem. If the service runs, reload it.");
}

static bool answer_call(const void *context, const struct console_call *call, struct err *err)
{
    static const struct {
        const char *name;
        site_call_fn *run;
        /* Each after the second is of a resource too. */
        enum { OF_SITE, OF_RESOURCE, SHOWS_RECORDS, DECIDES } kind;
    } calls[] = {
        {"status", show_status, OF_SITE},
        {"destinations", list_destinations, OF_SITE},
        {"test", test_destination, OF_SITE},
        {"tables", list_tables, OF_SITE},
        {"history", show_history, OF_RESOURCE},
        {"review", editor_show, SHOWS_RECORDS},
        {"save", editor_save, DECIDES},
        {"discard", editor_discard, DECIDES},
        {"profile", profile_show, OF_RESOURCE},
        {"rejects", show_rejects, SHOWS_RECORDS},
        {"run", show_run, OF_RESOURCE},
        {"sync", actions_sync, DECIDES},
        {"progress", actions_progress, OF_RESOURCE},
    };
    const struct site *site = context;
    const struct config *config = site->config;
    const char *name = json_word(call->body, "resource");
    struct job job = {.arena = call->arena, .config = config};
    json_add_text(call->result, "site", config->site);
    if (!(job.store = store_open(call->arena, config->state_dir, config->key_file, false, err)))
        return false;
    job_list named = resources_select(call->arena, config, job.store, name);
    if (named.len && text_equal(named.at->resource->name, name))
        job.resource = named.at->resource;
    for (size_t i = 0; i < COUNT(calls); i++) {
        if (!text_equal(calls[i].name, call->name))
            continue;
        if (calls[i].kind != OF_SITE && !job.resource)
            return console_unknown("resource", name, err);
        if (calls[i].kind >= SHOWS_RECORDS && config_is_outdated(config))
            return refuse_outdated(config, err);
        bool ok = calls[i].run(&job, call, err);
        if (ok && calls[i].kind == DECIDES)
            site->wake(config);
        return ok;
    }
    return console_unknown("call", call->name, err);
}

static void send_metrics(const struct config *config, struct arena *arena, struct answer *answer)
{
    struct site_status site;
    struct err err = {0};
    struct store *store = store_open(arena, config->state_dir, config->key_file, false, &err);
    if (store && status_of_site(arena, config, store, NULL, clock_now(), &site, &err)) {
        *answer = (struct answer){.status = 200, .type = METRICS_TYPE};
        status_metrics(&site, &answer->body);
    } else {
        answer->status = 500;
        log_error(&err);
    }
}

void site_handle(const struct config *config, void (*wake)(const struct config *),
                 const struct request *request, struct answer *answer)
{
    if (text_equal(request->path, "/metrics") && console_is_ours(request))
        send_metrics(config, request->arena, answer);
    else
        console_handle(&(struct console){.dir = config->state_dir,
                                         .command = "siphon console",
                                         .script = "/static/site.js",
                                         .answer = answer_call,
                                         .context = &(struct site){config, wake}},
                       request, answer);
}
