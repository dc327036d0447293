#include "agent/status/status.h"

#include <inttypes.h>
#include <math.h>

#include "agent/cli/cli.h"
#include "agent/mapping/repair_report.h"
#include "agent/review/held.h"
#include "agent/shape/report.h"

static const char *ago(struct arena *arena, int64_t time)
{
    return time ? arena_printf(arena, "%s ago", clock_span(arena, clock_now() - time)) : "never";
}

static const char *state_text(struct arena *arena, enum condition condition, size_t warnings)
{
    return warnings ? arena_printf(arena, "%s, with %s", status_condition_names[condition],
                                   text_plural(arena, warnings, "warning"))
                    : status_condition_names[condition];
}

static void add_warnings(struct grid *notes, const warning_list *warnings)
{
    struct arena *arena = notes->arena;
    list_each (warning, warnings) {
        grid_add(notes, arena_printf(arena, "Warning since %s: %s [%s]", ago(arena, warning->since),
                                     warning_message(arena, warning), warning->code));
        grid_add(notes, warning_hint(warning));
    }
}

static void print_row(struct grid *grid, const struct resource_status *status)
{
    struct arena *arena = grid->arena;
    const char *queued =
        arena_printf(arena, "%s, %s, oldest %s", text_plural(arena, status->queued.runs, "run"),
                     text_plural(arena, status->queued.records, "record"),
                     ago(arena, status->queued.head.read_at));
    const char *logged =
        status->journal.bytes
            ? arena_printf(arena, "%s from the log", text_size(arena, status->journal.bytes))
            : "";
    grid_add(
        grid, status->job->resource->name,
        state_text(arena, status->condition, status->warnings.len),
        ago(arena, status->health.last_success),
        status->version.number ? arena_printf(arena, "v%" PRIu64, status->version.number) : "-",
        status->queued.runs ? arena_printf(arena, "%s%s%s", queued, logged[0] ? "; " : "", logged)
        : logged[0]         ? logged
                            : "-");
}

static void print_notes(const struct cli *cli, const struct resource_status *status)
{
    struct arena *arena = cli->arena;
    const struct config_resource *resource = status->job->resource;
    const struct failure *failure = health_failure(&status->health);
    struct grid notes = {.arena = arena, .indent = "  "};
    if (run_is_held(&status->queued.head))
        grid_add(&notes,
                 arena_printf(arena, "%s was held %s: %s. See `siphon drift show %s`.",
                              status->queued.head.id, ago(arena, status->queued.head.held_at),
                              run_reason(arena, &status->queued.head),
                              shell_word(arena, resource->name)));
    if (failure) {
        grid_add(&notes, arena_printf(arena, "Failing since %s: %s [%s]",
                                      ago(arena, status->health.failing_since), failure->message,
                                      failure->code));
        grid_add(&notes, failure->hint);
    }
    if (status->stale)
        grid_add(&notes,
                 arena_printf(arena, "The source last changed %s, which is past `staleAfter`.",
                              ago(arena, status->health.last_change)));
    if (status_tells_capture(status) && journal_why_polled(status->job, &status->journal))
        grid_add(&notes, arena_printf(arena, "Is polled and not read from the log, because %s.%s",
                                      journal_why_polled(status->job, &status->journal),
                                      resource->cursor && !resource->full_every
                                          ? " Its `cursor` sees no deletes."
                                          : ""));
    add_warnings(&notes, &status->warnings);
    list_each (rename, &status->followed)
        grid_add(&notes,
                 arena_printf(arena, "Follows the rename %s → %s.", rename->from, rename->to));
    list_each (column, &status->overrides)
        grid_add(&notes, arena_printf(arena, "Overrides the mapping of column %s.", *column));
    text_list repairs = repair_lines(arena, &status->repairs);
    list_each (repair, &repairs)
        grid_add(&notes, arena_printf(arena, "Repairs %s.", *repair));
    if (notes.rows.len)
        printf("\n%s\n", resource->name);
    grid_print(&notes);
}

static void print_fields(const struct cli *cli, const struct resource_status *status)
{
    struct grid grid = {.arena = cli->arena, .indent = "  "};
    if (!status->version.number)
        return;
    printf("\n%s: shape version %" PRIu64 ", last changed %s UTC\n", status->job->resource->name,
           status->version.number, clock_text(cli->arena, status->version.time));
    report_shape(&grid, &status->shape);
    grid_print(&grid);
}

static void print_channel(const struct cli *cli, const struct site_status *site,
                          enum channel_kind kind)
{
    struct arena *arena = cli->arena;
    const struct channel *channel = &site->channels[kind];
    const char *unsent = text_plural(arena, site->unsent[kind], "event");
    struct grid notes = {.arena = arena, .indent = "  "};
    if (kind == CHANNEL_ALERTS)
        printf("Alerts: last sent %s.\n", ago(arena, channel->last_contact));
    else
        printf(channel_is_online(site->config, kind) ? "%s: last reached %s, %s to send.\n"
                                                     : "%s: last bundle %s, %s since.\n",
               kind == CHANNEL_HOME ? "Home" : "Webhook", ago(arena, channel->last_contact),
               unsent);
    if (kind == CHANNEL_HOME && site->cert.name)
        grid_add(&notes, arena_printf(arena, "The certificate of %s %s %s.", site->cert.name,
                                      site->cert.until > site->now ? "lasts until" : "expired on",
                                      clock_format(arena, site->cert.until, "%F")));
    if (fabs(channel->skew) > 60)
        grid_add(&notes,
                 arena_printf(arena, "This machine's clock is %s %s home's.",
                              clock_span(arena, (int64_t)fabs(channel->skew) * CLOCK_SECOND),
                              channel->skew > 0 ? "ahead of" : "behind"));
    if (channel->failure.code) {
        grid_add(&notes,
                 arena_printf(arena, "%s [%s]", channel->failure.message, channel->failure.code));
        grid_add(&notes, channel->failure.hint);
    }
    grid_print(&notes);
}

static void print_text(struct cli *cli, const struct site_status *site)
{
    printf("Site %s: %s. The service is %srunning.\nOutbox: %s of %s, with %s free on its disk.\n",
           cli_safe(cli, cli->config.site),
           state_text(cli->arena, site->condition, site->all_warnings), site->serving ? "" : "not ",
           text_size(cli->arena, site->outbox_bytes),
           text_size(cli->arena, cli->config.outbox_size), text_size(cli->arena, site->free_bytes));
    struct grid notes = {.arena = cli->arena, .indent = "  "};
    add_warnings(&notes, &site->warnings);
    grid_print(&notes);
    for (enum channel_kind kind = 0; kind < CHANNELS; kind++)
        if (channel_is_used(site->config, kind))
            print_channel(cli, site, kind);
    printf("\n");
    grid_add(&cli->table, "RESOURCE", "STATE", "LAST SUCCESS", "SHAPE", "QUEUED");
    list_each (status, &site->resources)
        print_row(&cli->table, status);
    (void)cli_print(cli, "No resources are configured.");
    list_each (status, &site->resources) {
        print_notes(cli, status);
        if (cli->operands.len)
            print_fields(cli, status);
    }
    list_each (name, &site->orphans)
        printf("\n%s has queued runs but is no longer configured. Configure it again to deliver or "
               "reject them.\n",
               cli_safe(cli, *name));
}

bool command_status(struct cli *cli, struct err *err)
{
    SCOPED(buf_free) struct buf metrics = {0};
    const char *target = cli_operand(cli);
    struct site_status site;
    if (!status_of_site(cli->arena, &cli->config, cli->store, target, clock_now(), &site, err))
        return false;
    if (cli_flag(cli, FLAG_PROMETHEUS)) {
        status_metrics(&site, &metrics);
        (void)fputs(buf_text(&metrics), stdout);
    } else if (cli->json) {
        json_print(status_json(cli->arena, &site, target ? STATUS_FIELDS : STATUS_MESSAGES));
    } else {
        print_text(cli, &site);
    }
    cli_exit(cli, site.condition > CONDITION_HELD    ? EXIT_FAILED
                  : site.condition == CONDITION_HELD ? EXIT_HELD
                                                     : EXIT_DONE);
    if (site.all_warnings && cli_flag(cli, FLAG_STRICT))
        cli_exit(cli, EXIT_FAILED);
    return true;
}
