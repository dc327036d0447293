#include "agent/sync/sync.h"

#include "agent/cli/cli.h"
#include "agent/orders/orders.h"
#include "agent/review/accept.h"
#include "agent/review/held.h"

static bool prepare(struct cli *cli, struct job *job, struct err *err)
{
    struct consent consent = {cli_ask, cli};
    if (job->rehearsal &&
        !(job->store = store_open_copy(job->arena, cli->store, job->resource->name, err)))
        return false;
    return !cli_flag(cli, FLAG_TAKE_OVER) || discard_for_take_over(job, &consent, err);
}

bool command_sync(struct cli *cli, struct err *err)
{
    cJSON *runs = json_add_array(cli->result, "runs");
    bool rehearsal = cli_flag(cli, FLAG_DRY_RUN);
    if (rehearsal)
        json_add_flag(cli->result, "dryRun", true);
    cJSON *drifts = rehearsal ? json_add_array(cli->result, "held") : NULL;
    if (!cli->jobs.len)
        log_note("%s has no resources, so there is nothing to sync", cli->config.path);
    list_each (each, &cli->jobs) {
        SCOPED(arena_free) struct arena arena = {0};
        struct job job = job_within(each, &arena);
        job.rehearsal = rehearsal;
        outcome_list outcomes = {0};
        struct held held = {0};
        if (prepare(cli, &job, err))
            outcomes = orders_attend(&job, sync_resource(&job, cli_flag(cli, FLAG_FULL)), NULL);
        else if (err->kind == ERR_USAGE)
            return false;
        else
            *list_add(&arena, &outcomes) = job_failed(&job, err);
        list_each (outcome, &outcomes)
            if (rehearsal && outcome->status == STATUS_HELD && !outcome->failure.code)
                accept_rehearse(&job, outcome);
        cli_report(cli, &job, &outcomes, runs);
        if (drifts && err_none(err) && held_load(&job, &held, err) && held.run.id)
            held_json(&job, &held, json_add_object(drifts, NULL));
        *err = (struct err){0};
    }
    if (rehearsal && !cli->json)
        log_note("This was a dry run: nothing has changed.");
    return cli_finish(cli, "");
}
