#include "agent/cli/cli.h"
#include "agent/connect/database.h"
#include "agent/mapping/repair_report.h"
#include "agent/review/accept.h"
#include "agent/review/discard.h"
#include "agent/review/findings.h"
#include "agent/review/held.h"
#include "agent/shape/report.h"
#include "agent/sync/sync.h"

/* One migration holds many tables, often for one reason. */
static void sum_up(const struct cli *cli, const text_list *reasons, struct buf *text)
{
    enum { LISTED = 20 };
    text_list said = {0};
    buf_printf(text, "\n%s are held:\n", text_plural(cli->arena, reasons->len, "run"));
    list_each (reason, reasons) {
        size_t alike = 0;
        list_each (other, reasons)
            alike += text_equal(*reason, *other);
        if (texts_have(&said, *reason))
            continue;
        texts_add(cli->arena, &said, *reason);
        if (said.len <= LISTED)
            buf_printf(text, "  %4zu  %s\n", alike, cli_safe(cli, *reason));
    }
    if (said.len > LISTED)
        buf_printf(text, "  and the rest for %s\n",
                   text_plural(cli->arena, said.len - LISTED, "other reason"));
    buf_printf(text, "Accept them all:  siphon drift accept %s --all\n",
               cli_operand(cli) ? shell_word(cli->arena, cli_operand(cli)) : "CONNECTION");
}

bool command_drift_show(struct cli *cli, struct err *err)
{
    SCOPED(buf_free) struct buf text = {0};
    cJSON *list = json_add_array(cli->result, "held");
    cJSON *loaded = json_add_array(cli->result, "loaded");
    text_list reasons = {0};
    list_each (each, &cli->jobs) {
        SCOPED(arena_free) struct arena arena = {0};
        const struct job within = job_within(each, &arena), *job = &within;
        struct held held;
        if (!findings_report_loaded(job, &text, loaded, err) || !held_load(job, &held, err))
            return false;
        if (!held.run.id)
            continue;
        held_detail(job, &held);
        buf_add(&text, text.len ? STR("\n") : STR(""));
        held_write(job, &held, true, cli_colour(stdout), &text);
        held_json(job, &held, json_add_object(list, NULL));
        texts_add(cli->arena, &reasons,
                  arena_text(cli->arena, str_of(run_reason(&arena, &held.run))));
    }
    if (reasons.len > 1)
        sum_up(cli, &reasons, &text);
    return cli_finish(cli, text.len ? buf_text(&text) : "No run is held.\n");
}

static bool read_corrections(struct cli *cli, struct corrections *corrections, struct err *err)
{
    if (!cli_flag_renames(cli, &corrections->renames, &corrections->denied, err))
        return false;
    bool particular = corrections->denied.len || corrections->renames.len ||
                      cli_flag(cli, FLAG_RUN) || cli_flag(cli, FLAG_REPAIR) ||
                      cli_flag(cli, FLAG_EXPOSE);
    if (!particular || cli->jobs.len == 1)
        return true;
    err_set(err, ERR_USAGE, "usage.target",
            "--run, --rename, --no-rename, --repair and --expose are about one resource");
    return err_hint(err, "Name it as CONNECTION/RESOURCE, such as %s.",
                    cli->jobs.len ? cli->jobs.at->resource->name : "erp/orders");
}

static void report_acceptance(const struct cli *cli, const struct job *job,
                              const struct acceptance *acceptance, cJSON *entry)
{
    json_add_text(job_identify(job, entry), "runId", acceptance->run_id);
    report_renames_json(entry, "followed", &acceptance->followed);
    json_add_texts(entry, "nullColumns", &acceptance->null_columns);
    repairs_json(cli->arena, entry, &acceptance->mapping.repairs);
    if (cli->json)
        return;
    printf("%s: accepted %s\n", job->resource->name, acceptance->run_id);
    list_each (rename, &acceptance->followed)
        printf("  following %s → %s\n", cli_safe(cli, rename->from), cli_safe(cli, rename->to));
    list_each (column, &acceptance->null_columns)
        printf("  column %s will turn NULL\n", cli_safe(cli, *column));
    text_list repairs = repair_lines(cli->arena, &acceptance->mapping.repairs);
    list_each (repair, &repairs)
        printf("  repairing %s\n", cli_safe(cli, *repair));
    if (acceptance->deletes)
        printf("  %s will go\n", text_plural(cli->arena, acceptance->deletes, "row"));
}

bool command_drift_accept(struct cli *cli, struct err *err)
{
    struct decision decision = {.run_id = cli_flag(cli, FLAG_RUN),
                                .repair = cli_flag(cli, FLAG_REPAIR),
                                .exposed = cli->flags[FLAG_EXPOSE]};
    if (!read_corrections(cli, &decision.corrections, err))
        return false;
    cJSON *accepted = json_add_array(cli->result, "accepted");
    cJSON *runs = json_add_array(cli->result, "runs");
    cJSON *acknowledged = json_add_array(cli->result, "acknowledged");
    SCOPED(arena_free) struct arena connections = {0};
    database_reuse(&connections);
    list_each (each, &cli->jobs) {
        SCOPED(arena_free) struct arena arena = {0};
        const struct job within = job_within(each, &arena), *job = &within;
        struct acceptance acceptance;
        struct run head;
        outcome_list outcomes = {0};
        if (cli_flag(cli, FLAG_ALL) && queue_head(job, &head, &(struct err){0}) &&
            !run_is_held(&head))
            continue;
        if (!accept_held(job, &decision, &acceptance, err)) {
            if (cli->jobs.len == 1)
                return false;
            *list_add(&arena, &outcomes) = job_failed(job, err);
            *err = (struct err){0};
        } else if (acceptance.run_id) {
            report_acceptance(cli, job, &acceptance, json_add_object(accepted, NULL));
            outcomes = sync_resume(job);
        } else if (acceptance.acknowledged) {
            json_add_count(job_identify(job, json_add_object(acknowledged, NULL)), "findings",
                           acceptance.acknowledged);
            if (!cli->json)
                printf("%s: acknowledged %s\n", job->resource->name,
                       text_plural(cli->arena, acceptance.acknowledged, "finding"));
        }
        cli_report(cli, job, &outcomes, runs);
    }
    return cli_finish(
        cli, runs->child || accepted->child || acknowledged->child ? "" : "No run is held.\n");
}

/* Of a whole connection only what is held goes: the rest may only wait for its destination. */
bool command_drift_reject(struct cli *cli, struct err *err)
{
    bool skip = cli_flag(cli, FLAG_SKIP);
    struct consent consent = {cli_ask, cli};
    cJSON *list = json_add_array(cli->result, "discarded");
    cJSON *runs = json_add_array(cli->result, "runs");
    list_each (job, &cli->jobs) {
        run_list discarded = {0};
        struct run head;
        if (!queue_head(job, &head, err) ||
            ((cli->jobs.len == 1 || run_is_held(&head)) &&
             !discard_queued(job, skip, &consent, &discarded, err)) ||
            !queue_head(job, &head, err))
            return false;
        list_each (run, &discarded) {
            json_add_text(job_identify(job, json_add_object(list, NULL)), "runId", run->id);
            if (!cli->json)
                printf("%s: discarded %s, %s\n", job->resource->name, run->id,
                       text_plural(cli->arena, run->records, "record"));
        }
        if (discarded.len && !skip && !cli->json)
            printf("  The next sync reads the source again from before that.\n");
        outcome_list outcomes = discarded.len && head.id ? sync_resume(job) : (outcome_list){0};
        cli_report(cli, job, &outcomes, runs);
    }
    const char *none = cli->jobs.len == 1 ? "No run is queued.\n" : "No run is held.\n";
    return cli_finish(cli, list->child ? "" : none);
}
