#include "agent/sync/sync.h"

#include "agent/capture/capture.h"
#include "agent/cli/cli.h"
#include "agent/orders/orders.h"
#include "agent/review/accept.h"
#include "agent/review/discard.h"
#include "agent/review/held.h"
#include "agent/sync/discover.h"

static bool prepare(struct cli *cli, struct job *job, struct err *err)
{
    struct consent consent = {cli_ask, cli};
    if (job->rehearsal &&
        !(job->store = store_open_copy(job->arena, cli->store, job->resource->name, err)))
        return false;
    return !cli_flag(cli, FLAG_TAKE_OVER) || discard_for_take_over(job, &consent, err);
}

/* `drifts` is NULL unless it is a dry run. Fails only if the command is to end. */
static bool sync_one(struct cli *cli, const struct job *given, cJSON *runs, cJSON *drifts,
                     struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct job job = job_within(given, &arena);
    outcome_list outcomes = {0};
    struct held held = {0};
    job.rehearsal = drifts;
    job.from = cli_flag(cli, FLAG_FROM);
    if (prepare(cli, &job, err))
        outcomes = orders_attend(&job, sync_resource(&job, cli_flag(cli, FLAG_FULL)), NULL);
    else if (err->kind == ERR_USAGE)
        return false;
    else
        *list_add(&arena, &outcomes) = job_failed(&job, err);
    list_each (outcome, &outcomes)
        if (job.rehearsal && outcome->status == STATUS_HELD && !outcome->failure.code)
            accept_rehearse(&job, outcome);
    cli_report(cli, &job, &outcomes, runs);
    if (drifts && err_none(err) && held_load(&job, &held, err) && held.run.id)
        held_json(&job, &held, json_add_object(drifts, NULL));
    *err = (struct err){0};
    return true;
}

/* A source that has failed is not tried again for each table, but what is queued still goes. */
static void resume_one(struct cli *cli, const struct job *given, cJSON *runs)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct job job = job_within(given, &arena);
    struct run head;
    if (!queue_head(&job, &head, &(struct err){0}) || !head.id)
        return;
    const outcome_list outcomes = sync_resume(&job);
    cli_report(cli, &job, &outcomes, runs);
}

static bool report(struct cli *cli, const struct job *job, const struct err *err, cJSON *runs)
{
    outcome_list failures = {0};
    if (!err_none(err))
        *list_add(cli->arena, &failures) = job_failed(job, err);
    cli_report(cli, job, &failures, runs);
    return err_none(err);
}

/* A dry run leaves the slot alone, and reads the tables whole. */
static bool catch_up(struct cli *cli, const char *connection, cJSON *runs)
{
    const job_list streams = resources_streams(cli->arena, &cli->config, cli->store, connection);
    struct err err = {0};
    uint64_t reached;
    if (!streams.len || cli_flag(cli, FLAG_DRY_RUN))
        return true;
    (void)capture_catch_up(streams.at, &reached, &err);
    return report(cli, streams.at, &err, runs);
}

static job_list find_tables(struct cli *cli, const struct job *listing, cJSON *runs)
{
    struct found found;
    struct err err = {0};
    job_list tables = {0};
    (void)discover(listing, &found, &err);
    resources_add_found(listing, &found.tables, cli_operand(cli), &tables);
    if (report(cli, listing, &err, runs) &&
        (!tables.len || catch_up(cli, listing->resource->connection, runs)))
        return tables;
    list_each (table, &tables)
        if (!listing->rehearsal)
            resume_one(cli, table, runs);
    return (job_list){0};
}

static bool sync_written_out(struct cli *cli, cJSON *runs, cJSON *drifts, struct err *err)
{
    const char *connection = NULL;
    bool streams = true;
    list_each (job, &cli->jobs) {
        const struct config_resource *resource = job->resource;
        if (resource->discovery)
            continue;
        if (resource->captured && !text_equal(connection, resource->connection))
            streams = catch_up(cli, connection = resource->connection, runs);
        if (resource->captured && !streams)
            resume_one(cli, job, runs);
        else if (!sync_one(cli, job, runs, drifts, err))
            return false;
    }
    return true;
}

static bool check_from(const struct cli *cli, struct err *err)
{
    const struct config_resource *resource = cli->jobs.len == 1 ? cli->jobs.at->resource : NULL;
    if (!cli_flag(cli, FLAG_FROM))
        return true;
    const bool one =
        resource && (!resource->discovery || text_equal(cli_operand(cli), resource->name));
    if (one && !cli_flag(cli, FLAG_FULL) && cli_flag(cli, FLAG_FROM)[0] && !resource->captured &&
        !resource->source.driver->resumes &&
        (config_may_resume(resource) || source_has_parts(resource)))
        return true;
    err_set(err, ERR_USAGE, "usage.from",
            "--from takes a value, and one resource that has a `cursor` or `files: new`");
    return err_hint(err, "Name one. --full, in its place, reads any resource from its start.");
}

bool command_sync(struct cli *cli, struct err *err)
{
    if (!check_from(cli, err))
        return false;
    cJSON *runs = json_add_array(cli->result, "runs");
    const bool rehearsal = cli_flag(cli, FLAG_DRY_RUN);
    if (rehearsal)
        json_add_flag(cli->result, "dryRun", true);
    cJSON *drifts = rehearsal ? json_add_array(cli->result, "held") : NULL;
    job_list listings = resources_listings(cli->arena, &cli->config, cli->store, cli_operand(cli));
    if (!cli->jobs.len && !listings.len)
        log_note("%s has no resources, so there is nothing to sync", cli->config.path);
    if (!sync_written_out(cli, runs, drifts, err))
        return false;
    const bool of_one = cli_operand(cli) && strchr(cli_operand(cli), '/');
    for (size_t i = 0; i < listings.len && !(of_one && runs->child); i++) {
        listings.at[i].rehearsal = rehearsal;
        const job_list tables = find_tables(cli, &listings.at[i], runs);
        const bool in_turn = of_one || rehearsal || cli_flag(cli, FLAG_TAKE_OVER);
        if (of_one && !tables.len && !cli->exit)
            return setup_refuse_target(cli, err);
        if (!in_turn && tables.len)
            sync_tables(cli, &listings.at[i], &tables, runs);
        list_each (job, &tables)
            if (in_turn && !sync_one(cli, job, runs, drifts, err))
                return false;
    }
    cli_warn_of_abandoned(cli);
    if (rehearsal && !cli->json)
        log_note("This was a dry run: nothing has changed.");
    return cli_finish(cli, "");
}
