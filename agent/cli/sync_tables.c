/* `siphon sync` of a database's tables. Workers sync them, each with its own hold on the state and
 * its own connections. This process reports on them, in their order. */
#include "agent/cli/cli.h"
#include "agent/connect/database.h"
#include "agent/orders/orders.h"
#include "agent/sync/sync.h"
#include "platform/os/workers.h"

struct tally {
    struct cli *cli;
    const job_list *tables;
    cJSON *runs;
    struct store *store; /* a worker's */

    outcome_list *outcomes; /* of each table */
    bool *ended;
    size_t done, reported;
    uint64_t tables_by[STATUS_FAILED + 1];
    struct counts counts;
};

static const struct json_layout answer_layout[] = {
    {"outcomes", JSON_LIST, 0, outcome_layout, sizeof(struct outcome)}, {0}};

static void work(void *context, struct arena *lasting, size_t index, struct buf *answer)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct tally *tally = context;
    struct job job = job_within(&tally->tables->at[index], &arena);
    struct err err = {0};
    outcome_list outcomes = {0};
    if (!tally->store && (tally->store = store_open(lasting, job.config->state_dir,
                                                    job.config->key_file, false, &err)))
        database_reuse(lasting);
    if ((job.store = tally->store))
        outcomes = orders_attend(&job, sync_resource(&job, cli_flag(tally->cli, FLAG_FULL)), NULL);
    else
        *list_add(&arena, &outcomes) = job_failed(&job, &err);
    cJSON *object = json_object(&arena);
    json_pack(object, answer_layout, &outcomes);
    json_write(object, answer);
}

static void report(struct tally *tally, size_t index)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct job job = job_within(&tally->tables->at[index], &arena);
    const outcome_list *outcomes = &tally->outcomes[index];
    enum status worst = STATUS_UNCHANGED;
    list_each (outcome, outcomes) {
        bool delivered = outcome->status == STATUS_DELIVERED;
        if (outcome->failure.code)
            worst = STATUS_FAILED;
        else if (worst == STATUS_UNCHANGED || worst == STATUS_DELIVERED)
            worst = outcome->status;
        tally->counts.written += delivered ? outcome->counts.written : 0;
        tally->counts.deleted += delivered ? outcome->counts.deleted : 0;
    }
    tally->tables_by[worst]++;
    bool quiet = worst == STATUS_UNCHANGED && !tally->cli->json;
    cli_report(tally->cli, &job, quiet ? &(outcome_list){0} : outcomes, tally->runs);
}

static void take(void *context, size_t index, struct str answer)
{
    SCOPED(arena_free) struct arena briefly = {0};
    struct tally *tally = context;
    struct arena *arena = tally->cli->arena;
    struct err err = {0};
    if (answer.at) {
        json_unpack(arena, json_parse(&briefly, answer), answer_layout, &tally->outcomes[index]);
    } else {
        err_set(&err, ERR_RETRY, "run.crashed", "the run's process has ended before its time");
        err_set_hint(&err, "Nothing is lost. See whether the machine ran out of memory.");
        *list_add(arena, &tally->outcomes[index]) = job_failed(&tally->tables->at[index], &err);
    }
    tally->ended[index] = true;
    tally->done++;
    if (tally->ended[tally->reported])
        log_progress_end();
    while (tally->ended[tally->reported])
        report(tally, tally->reported++);
}

static void show_progress(void *context, const char *progress)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct tally *tally = context;
    (void)fflush(stdout);
    log_progress_line(arena_printf(&arena, "%s of %s%s%.*s", text_count(&arena, tally->done),
                                   text_plural(&arena, tally->tables->len, "table"),
                                   progress[0] ? "; " : "", LOG_PROGRESS_SIZE - 1, progress));
}

void sync_tables(struct cli *cli, const struct job *listing, const job_list *tables, cJSON *runs)
{
    struct arena *arena = cli->arena;
    const int64_t began = clock_steady();
    struct tally tally = {.cli = cli,
                          .tables = tables,
                          .runs = runs,
                          .outcomes = arena_alloc(arena, tables->len * sizeof *tally.outcomes),
                          .ended = arena_alloc(arena, (tables->len + 1) * sizeof *tally.ended)};
    workers_run(
        &(struct workers){cli->config.parallel, tables->len, &tally, work, take, show_progress});
    log_progress_end();
    text_list parts = {0};
    for (size_t i = 0; i < COUNT(tally.tables_by); i++)
        if (tally.tables_by[i])
            texts_add(arena, &parts,
                      arena_printf(arena, "%s %s", text_count(arena, tally.tables_by[i]),
                                   status_names[i]));
    if (!cli->json)
        printf("%s: %s in %s: %s. %s written, %s deleted.\n", listing->resource->connection,
               text_plural(arena, tables->len, "table"), clock_span(arena, clock_steady() - began),
               texts_join(arena, &parts, ", "), text_plural(arena, tally.counts.written, "row"),
               text_count(arena, tally.counts.deleted));
}
