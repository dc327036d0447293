/* What several commands print in the same way. */
#include <stdlib.h>
#include <unistd.h>

#include "agent/cli/cli.h"
#include "agent/review/held.h"
#include "agent/state/event_words.h"
#include "agent/state/warnings.h"

const char *cli_safe(const struct cli *cli, const char *text)
{
    return text_safe(cli->arena, str_of(text));
}

bool cli_colour(FILE *to)
{
    return isatty(fileno(to)) && !str_of(getenv("NO_COLOR")).len &&
           !text_equal(getenv("TERM"), "dumb");
}

void cli_exit(struct cli *cli, enum exit_code code)
{
    if (cli->exit != EXIT_FAILED && code != EXIT_DONE)
        cli->exit = code;
}

bool cli_finish(const struct cli *cli, const char *text)
{
    if (cli->json)
        json_print(cli->result);
    else
        (void)fputs(text, stdout);
    return true;
}

bool cli_print(const struct cli *cli, const char *empty)
{
    if (cli->json || cli->table.rows.len <= 1)
        return cli_say(cli, "%s", empty);
    grid_print(&cli->table);
    return true;
}

bool cli_say(const struct cli *cli, const char *format, ...)
{
    SCOPED(buf_free) struct buf line = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&line, format, args);
    va_end(args);
    for (char *rest = buf_text(&line); rest && !cli->json;)
        printf("%s\n", cli_safe(cli, strsep(&rest, "\n")));
    return cli_finish(cli, "");
}

void cli_event(void *context, const cJSON *event)
{
    struct cli *cli = context;
    SCOPED(arena_free) struct arena arena = {0};
    const size_t first = !cli->fleet;
    const char *heading[] = {"SITE", "TIME", "TYPE", "RESOURCE", "DETAILS"};
    const char *cells[] = {json_word(event, "site"), json_word(event, "timestamp"),
                           json_word(event, "type"), event_subject(&arena, event),
                           event_summary(&arena, event)};
    if (cli->json) {
        json_print(event);
        return;
    }
    if (!cli->table.rows.len)
        (void)grid_add_cells(&cli->table, heading + first, COUNT(heading) - first);
    (void)grid_add_cells(&cli->table, cells + first, COUNT(cells) - first);
}

static void print_held(const struct job *job, FILE *to)
{
    SCOPED(buf_free) struct buf report = {0};
    struct held held;
    struct err err = {0};
    if (!held_load(job, &held, &err))
        log_error(&err);
    else if (held.run.id)
        held_write(job, &held, job->rehearsal, cli_colour(to), &report);
    (void)fputs(buf_text(&report), to);
}

/* A long queue gets one line, or its reason would scroll away. Returns the runs it covers. */
static size_t print_waiting(const struct job *job, const outcome_list *outcomes, size_t first)
{
    enum { LISTED = 3 };
    uint64_t read = 0;
    size_t count = 0;
    for (const struct outcome *next = outcomes->at + first;
         first + count < outcomes->len && next->status == STATUS_QUEUED && !next->failure.code;
         next++, count++)
        read += next->counts.read;
    if (count <= LISTED)
        return 0;
    printf("%s: %s more runs %s queued, %s read%s\n", job->resource->name,
           text_count(job->arena, count), job->rehearsal ? "would be" : "are",
           text_count(job->arena, read), job->rehearsal ? "" : " (`siphon runs` lists them)");
    return count;
}

void cli_report(struct cli *cli, const struct job *job, const outcome_list *outcomes, cJSON *runs)
{
    for (size_t i = 0; i < outcomes->len; i++) {
        const struct outcome *outcome = &outcomes->at[i];
        const struct failure *failure = &outcome->failure;
        bool held = outcome->status == STATUS_HELD;
        if (cli->json || !runs->child) /* callers also see from it whether there was any run */
            job_outcome_json(runs, job, outcome);
        if (held)
            print_held(job, cli->json ? stderr : stdout);
        if (!cli->json && (!held || job->rehearsal))
            printf("%s\n", job_describe(job, outcome));
        if (failure->code)
            log_failure(job->resource->name, failure->code, failure->message,
                        arena_printf(job->arena, "%s%s",
                                     outcome->sequence && !job->rehearsal
                                         ? "The run is safe in the outbox. "
                                         : "",
                                     failure->hint));
        cli_exit(cli, failure->code ? EXIT_FAILED : held ? EXIT_HELD : EXIT_DONE);
        if (!cli->json)
            i += print_waiting(job, outcomes, i + 1);
    }
    warning_list warnings = {0};
    if (job->store && warnings_load(job, &warnings, &(struct err){0}))
        list_each (warning, &warnings)
            warning_log(job->resource->name, warning);
}

bool cli_confirm(struct arena *arena, const char *question, const char *undone, struct err *err)
{
    char line[16] = "";
    (void)fprintf(stderr, "%s [y/N] ", question);
    bool answered = fgets(line, sizeof line, stdin);
    const char *answer = text_fold(arena, str_of(line));
    if (!answered || !isatty(STDIN_FILENO))
        (void)fputc('\n', stderr);
    if (text_equal(answer, "y") || text_equal(answer, "yes"))
        return true;
    err_set(err, answered ? ERR_OPERATOR : ERR_USAGE, "usage.unconfirmed", "nothing was %s",
            undone);
    return err_hint(err, "Answer y, or add --yes.");
}

bool cli_ask(void *cli, const struct job *job, const run_list *doomed, struct err *err)
{
    if (cli_flag(cli, FLAG_YES) || job->rehearsal)
        return true;
    list_each (run, doomed)
        log_note("  %s  %s, read %s UTC", run->id, text_plural(job->arena, run->records, "record"),
                 clock_text(job->arena, run->read_at));
    return cli_confirm(
        job->arena,
        arena_printf(job->arena, "Discard %s of %s? What the source no longer has is lost.",
                     text_plural(job->arena, doomed->len, "run"), job->resource->name),
        "discarded", err);
}
