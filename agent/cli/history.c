/* runs, events and rejects */
#include "agent/state/history.h"

#include <inttypes.h>

#include "agent/cli/cli.h"
#include "agent/record/render.h"
#include "agent/state/event.h"

enum { RUNS_SHOWN = 20 };

static const char *files_text(struct arena *arena, const file_list *files)
{
    if (files->len != 1)
        return files->len ? text_plural(arena, files->len, "file") : NULL;
    return arena_printf(arena, "%s (%s, %.12s)", files->at->name, text_size(arena, files->at->size),
                        files->at->sha256);
}

static void print_files(struct arena *arena, const file_list *files)
{
    struct grid grid = {arena, .right = 2};
    grid_add(&grid, "FILE", "BYTES", "SHA-256");
    list_each (file, files)
        grid_add(&grid, file->name, text_count(arena, file->size), file->sha256);
    printf("\n");
    grid_print(&grid);
}

static void add_run(struct grid *grid, const struct job *job, const struct outcome *outcome)
{
    struct arena *arena = grid->arena;
    const struct counts *counts = &outcome->counts;
    grid_add(grid, clock_text(arena, outcome->time), job->resource->name, outcome->run_id,
             status_names[outcome->status], text_count(arena, counts->read),
             text_count(arena, counts->written), text_count(arena, counts->deleted),
             text_count(arena, counts->rejected), text_count(arena, counts->cast_errors),
             outcome->failure.code ? outcome->failure.code : files_text(arena, &outcome->files));
}

bool command_runs(struct cli *cli, struct err *err)
{
    const char *only = cli_flag(cli, FLAG_RUN);
    file_list files = {0};
    uint64_t limit = cli->json || only ? 0 : RUNS_SHOWN;
    if (!cli_flag_number(cli, FLAG_LIMIT, &limit, err))
        return false;
    cJSON *list = json_add_array(cli->result, "runs");
    cli->table.right = 0x1f << 4;
    grid_add(&cli->table, "TIME (UTC)", "RESOURCE", "RUN", "STATUS", "READ", "WRITTEN", "DELETED",
             "REJECTED", "MISFITS", "FILES OR ERROR");
    list_each (job, &cli->jobs) {
        outcome_list outcomes = {0};
        if (!history_list(job, limit, &outcomes, err))
            return false;
        list_each (outcome, &outcomes) {
            if (only && !text_equal(only, outcome->run_id))
                continue;
            files = outcome->files;
            if (cli->json)
                job_outcome_json(list, job, outcome);
            else
                add_run(&cli->table, job, outcome);
        }
    }
    if (only && !list->child && cli->table.rows.len == 1) {
        err_set(err, ERR_USAGE, "usage.value", "the history has no run `%s`", only);
        return err_hint(err, "See `siphon runs`. A run is kept for as long as `history` says.");
    }
    (void)cli_print(cli, "No runs yet.");
    if (only && files.len && !cli->json)
        print_files(cli->arena, &files);
    return true;
}

static bool concerns(const struct cli *cli, const cJSON *event)
{
    list_each (job, &cli->jobs)
        if (text_equal(json_text(event, "connectionId"), job->resource->connection_id) &&
            text_equal(json_text(json_get(event, "data"), "resourceKey"),
                       job->resource->resource_key))
            return true;
    return !cli->operands.len;
}

bool command_events(struct cli *cli, struct err *err)
{
    for (uint64_t at = 0;;) {
        SCOPED(arena_free) struct arena arena = {0};
        const cJSON *event;
        if (!event_next(&arena, cli->store, &at, &event, err))
            return err_none(err) && (cli->json || cli_print(cli, "No events yet."));
        if (concerns(cli, event))
            cli_event(cli, event);
    }
}

struct reject_list {
    const struct job *job;
    cJSON *list;
    bool json;
};

static bool add_reject(void *context, const struct outcome *run, const struct reject *reject)
{
    const struct reject_list *out = context;
    const struct job *job = out->job;
    const char *run_id = run->run_id;
    SCOPED(arena_free) struct arena arena = {0};
    SCOPED(buf_free) struct buf text = {0};
    const char *origin = arena_text(&arena, reject->origin),
               *cause = arena_text(&arena, reject->cause);
    cJSON *entry = json_add_object(out->list, NULL);
    if (!out->json) {
        printf("%s %s: %s: line %" PRIu64 ": %s\n  %s\n", job->resource->name, run_id,
               text_safe(&arena, str_of(origin)), reject->line, text_safe(&arena, str_of(cause)),
               text_excerpt(&arena, reject->text));
        return true;
    }
    json_add_text(job_identify(job, entry), "runId", run_id);
    json_add_text(entry, "file", origin);
    json_add_count(entry, "line", reject->line);
    json_add_text(entry, "cause", cause);
    render_json(&text, (struct value){VALUE_STRING, reject->text});
    (void)cJSON_AddRawToObject(entry, "text", buf_text(&text));
    return true;
}

bool command_rejects(struct cli *cli, struct err *err)
{
    cJSON *list = json_add_array(cli->result, "rejects");
    list_each (job, &cli->jobs) {
        outcome_list outcomes = {0};
        if (!history_list(job, 0, &outcomes, err))
            return false;
        list_each (outcome, &outcomes)
            if (!history_rejects(job, outcome, add_reject,
                                 &(struct reject_list){job, list, cli->json}, err))
                return false;
    }
    return cli_finish(cli, list->child ? "" : "No records have been set aside.\n");
}
