/* compare and rebuild */
#include "agent/compare/compare.h"

#include "agent/cli/cli.h"
#include "agent/load/rebuild.h"
#include "agent/sync/sync.h"

static const char *const kinds[] = {"missing", "extra", "different"};

static void add_counts(cJSON *entry, const struct tally *tally)
{
    json_add_count(entry, "same", tally->same);
    json_add_count(entry, "missing", tally->missing);
    json_add_count(entry, "extra", tally->extra);
    json_add_count(entry, "different", tally->different);
    json_add_count(entry, "unread", tally->unread);
    json_add_count(entry, "waiting", tally->waiting);
    json_add_count(entry, "kept", tally->kept);
    json_add_count(entry, "rejected", tally->rejected);
    json_add_count(entry, "unmended", tally->unmended);
    json_add_texts(entry, "columns", &tally->columns);
    cJSON *first = json_add_array(entry, "first");
    list_each (difference, &tally->first) {
        cJSON *row = json_add_object(first, NULL);
        json_add_text(row, "kind", kinds[difference->kind]);
        json_add_text(row, "id", difference->id.at);
        json_add_texts(row, "columns", &difference->columns);
    }
}

static void print_first(struct arena *arena, const struct tally *tally)
{
    const uint64_t counts[] = {tally->missing, tally->extra, tally->different};
    struct grid grid = {arena, "  "};
    for (size_t kind = 0; kind < COUNT(kinds); kind++) {
        list_each (difference, &tally->first)
            if (difference->kind == kind)
                grid_add(&grid, kinds[kind], text_excerpt(arena, difference->id),
                         texts_join(arena, &difference->columns, ", "));
        if (counts[kind] > COMPARE_SHOWN)
            grid_add(&grid, kinds[kind],
                     arena_printf(arena, "and %s more",
                                  text_count(arena, counts[kind] - COMPARE_SHOWN)));
    }
    grid_print(&grid);
}

static void print_tally(const struct job *job, const struct tally *tally, bool repairs)
{
    struct arena *arena = job->arena;
    const struct outcome *head = tally->queued.at;
    printf("%s: %s same, %s missing, %s extra, %s different\n", job->resource->name,
           text_count(arena, tally->same), text_count(arena, tally->missing),
           text_count(arena, tally->extra), text_count(arena, tally->different));
    print_first(arena, tally);
    if (tally->kept)
        printf("  Kept: %s that the source no longer has, %s.\n",
               text_plural(arena, tally->kept, "row"),
               tally->partial ? "or that this read, which was not whole, has missed"
                              : "as the sync mode has it");
    if (tally->rejected)
        printf("  Not compared: %s.\n", text_plural(arena, tally->rejected, "bad record"));
    if (head)
        printf("  Waiting: %s. %s is %s, so changes at the source count as no difference.\n",
               text_plural(arena, tally->waiting, "row"), head->run_id, status_names[head->status]);
    if (tally->unread && !repairs)
        printf("  The source has changed in %s of these since the last run. A sync brings that, "
               "unless a cursor has passed it.\n",
               text_count(arena, tally->unread));
    if (tally_differences(tally) && (!repairs || head))
        printf("  Mend them%s:  siphon compare %s --repair\n", head ? ", once nothing waits" : "",
               job->resource->name);
}

static bool compare_one(struct cli *cli, const struct job *job, cJSON *entry, struct err *err)
{
    const bool repairs = cli_flag(cli, FLAG_REPAIR);
    outcome_list outcomes = {0};
    struct tally tally;
    const bool ok =
        repairs ? compare_repair(job, &tally, &outcomes, err) : compare_table(job, &tally, err);
    if (ok)
        add_counts(entry, &tally);
    if (ok && !cli->json)
        print_tally(job, &tally, repairs);
    (void)fflush(stdout);
    if (outcomes.len)
        cli_report(cli, job, &outcomes, json_add_array(entry, "runs"));
    if (ok && tally.unmended)
        log_warning("%s: the table still differs in %s. Look for a trigger, a rule or an `after` "
                    "that writes to Siphon's columns",
                    job->resource->name, text_plural(job->arena, tally.unmended, "row"));
    if (ok && (repairs && !tally.queued.len ? tally.unmended : tally_differences(&tally)))
        cli_exit(cli, EXIT_FAILED);
    else if (ok && tally.queued.len && tally.queued.at->status == STATUS_HELD)
        cli_exit(cli, EXIT_HELD);
    return ok;
}

static void report_rebuilt(const struct cli *cli, const struct job *job,
                           const struct rebuild *rebuild, cJSON *entry)
{
    struct arena *arena = job->arena;
    struct grid grid = {arena, "  ", .right = 2};
    json_add_count(entry, "rows", rebuild->rows);
    json_add_count(entry, "changed", rebuild->changed);
    json_add_count(entry, "withoutData", rebuild->without_data);
    json_add_texts(entry, "spared", &rebuild->spared);
    cJSON *columns = json_add_object(entry, "columns");
    for (size_t i = 0; i < rebuild->columns.len; i++) {
        json_add_count(columns, rebuild->columns.at[i], rebuild->changed_in[i]);
        if (rebuild->changed_in[i])
            grid_add(&grid, rebuild->columns.at[i], text_count(arena, rebuild->changed_in[i]));
    }
    if (!cli->json) {
        printf("%s: %s of %s %s\n", job->resource->name, text_count(arena, rebuild->changed),
               text_plural(arena, rebuild->rows, "row"),
               job->rehearsal ? "would change" : "changed");
        grid_print(&grid);
        (void)fflush(stdout);
    }
    if (rebuild->without_data)
        log_warning("%s: %s without a record in `data` could not be rebuilt", job->resource->name,
                    text_plural(arena, rebuild->without_data, "row"));
    list_each (name, &rebuild->spared)
        log_warning("%s: column %s is left as it is: its rows seem to write that field in more "
                    "than one way, and `data` does not say which has which",
                    job->resource->name, *name);
}

/* It lets the destination go before the sync, which counts misfits and runs `output.after`. */
static bool rebuild_one(struct cli *cli, const struct job *given, cJSON *entry, struct err *err)
{
    struct arena arena = {0};
    struct job job = job_within(given, &arena);
    struct rebuild rebuilt;
    job.rehearsal = cli_flag(cli, FLAG_DRY_RUN);
    const bool ok = rebuild_table(&job, &rebuilt, err);
    log_progress_end();
    if (ok)
        report_rebuilt(cli, &job, &rebuilt, entry);
    if (ok && (rebuilt.without_data || rebuilt.spared.len))
        cli_exit(cli, EXIT_FAILED);
    arena_free(&arena);
    if (ok && !job.rehearsal) {
        const outcome_list outcomes = sync_resume(given);
        cli_report(cli, given, &outcomes, json_add_array(entry, "runs"));
    }
    return ok;
}

/* One resource that fails does not stop the next. */
static bool for_each_table(struct cli *cli,
                           bool (*work)(struct cli *, const struct job *, cJSON *entry,
                                        struct err *),
                           struct err *err)
{
    cJSON *list = json_add_array(cli->result, "resources");
    list_each (given, &cli->jobs) {
        SCOPED(arena_free) struct arena arena = {0};
        const struct job job = job_within(given, &arena);
        struct err failure = {0};
        if (!destination_of(job.resource)->compare) {
            log_note("%s: a webhook has no table, so it is left out", job.resource->name);
            continue;
        }
        cJSON *entry = job_identify(&job, json_add_object(list, NULL));
        if (work(cli, &job, entry, &failure))
            continue;
        json_add_error(entry, &failure);
        log_failure(job.resource->name, failure.code, failure.message, failure.hint);
        cli_exit(cli, EXIT_FAILED);
    }
    if (list->child)
        return cli_finish(cli, "");
    err_set(err, ERR_USAGE, "usage.target", "`%s` has no table in a database", cli_operand(cli));
    return err_hint(err, "Name another resource. A database's tables are found by `siphon sync`.");
}

bool command_compare(struct cli *cli, struct err *err)
{
    return for_each_table(cli, compare_one, err);
}

bool command_rebuild(struct cli *cli, struct err *err)
{
    return for_each_table(cli, rebuild_one, err);
}
