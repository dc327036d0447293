#include "agent/inspect/inspect.h"

#include "agent/alert/alert.h"
#include "agent/cli/cli.h"
#include "agent/home/fleet.h"
#include "agent/uplink/uplink.h"

/* Alerts reach people, so they get a trial only when they are named. */
static bool is_chosen(const struct cli *cli, enum channel_kind kind)
{
    const struct config *config = &cli->config;
    return (channel_is_online(config, kind) ||
            (kind == CHANNEL_HOME && config->home.orders.allowed)) &&
           (cli->operands.len ? text_equal(cli_operand(cli), channel_names[kind])
                              : kind != CHANNEL_ALERTS);
}

static bool choose(struct cli *cli, endpoint_list *endpoints, struct err *err)
{
    const char *name = cli_operand(cli);
    *endpoints = inspect_endpoints(cli->arena, &cli->config, cli->store, name);
    if (endpoints->len)
        return true;
    text_list names = {0};
    endpoint_list all = inspect_endpoints(cli->arena, &cli->config, cli->store, NULL);
    list_each (endpoint, &all)
        texts_add(cli->arena, &names, endpoint->name);
    err_set(err, ERR_USAGE, "usage.target", "%s has no connection or destination `%s`",
            cli->config.path, name);
    return err_hint(err, "%s", text_suggest(cli->arena, name, &names));
}

static cJSON *introduce(const struct cli *cli, const struct endpoint *endpoint, cJSON *entry)
{
    const char *role = endpoint->is_source ? "source" : "destination";
    json_add_text(entry, "name", endpoint->name);
    json_add_text(entry, "role", role);
    json_add_text(entry, "type", endpoint->config->driver->type);
    if (!cli->json)
        printf("%s %s (%s)\n", role, cli_safe(cli, endpoint->name), endpoint->config->driver->type);
    return entry;
}

static void report_probe(struct cli *cli, const struct probe *probe, cJSON *entry)
{
    inspect_probe_json(entry, probe);
    struct grid grid = {.arena = cli->arena, .indent = "  "};
    list_each (finding, &probe->findings) {
        grid_add(&grid,
                 finding->failure        ? "FAILED"
                 : finding->warnings.len ? "WARNED"
                 : finding->note         ? "note  "
                                         : "ok    ",
                 finding->need);
        list_each (warning, &finding->warnings) {
            grid_add(&grid, "",
                     arena_printf(cli->arena, "%s [%s]", warning_message(cli->arena, warning),
                                  warning->code));
            grid_add(&grid, "", warning_hint(warning));
        }
        if (!finding->failure)
            continue;
        const struct err *failure = finding->failure;
        grid_add(&grid, "", arena_printf(cli->arena, "%s [%s]", failure->message, failure->code));
        grid_add(&grid, "", failure->hint);
        cli_exit(cli, EXIT_FAILED);
    }
    if (!cli->json)
        grid_print(&grid);
}

static void report_channel(struct cli *cli, enum channel_kind kind, const struct probe *probe,
                           cJSON *tests)
{
    cJSON *entry = json_add_object(tests, NULL);
    json_add_text(entry, "name", channel_names[kind]);
    json_add_text(entry, "role", "events");
    json_add_text(entry, "type", channel_names[kind]);
    if (!cli->json)
        printf("%s (events)\n", channel_names[kind]);
    report_probe(cli, probe, entry);
}

bool command_home_test(struct cli *cli, struct err *err)
{
    struct probe probe = {.arena = cli->arena};
    (void)probe_note(&probe, "use home's tables", true);
    alert_test(&probe, &(struct alerter){"home"}, &cli->fleet->config->alerts);
    report_channel(cli, CHANNEL_ALERTS, &probe, json_add_array(cli->result, "tests"));
    json_add_flag(cli->result, "ok", cli->exit == EXIT_DONE);
    return cli_finish(cli,
                      cli->fleet->config->alerts.len ? "" : "Home's file has no `alerts`.\n") &&
           err_none(err);
}

bool command_test(struct cli *cli, struct err *err)
{
    endpoint_list endpoints;
    if (!choose(cli, &endpoints, err) && !is_chosen(cli, CHANNEL_HOME) &&
        !is_chosen(cli, CHANNEL_WEBHOOK) && !is_chosen(cli, CHANNEL_ALERTS))
        return false;
    *err = (struct err){0};
    cJSON *tests = json_add_array(cli->result, "tests");
    list_each (endpoint, &endpoints) {
        struct probe probe = {.arena = cli->arena};
        cJSON *entry = introduce(cli, endpoint, json_add_object(tests, NULL));
        (void)fflush(stdout);
        inspect_test(endpoint, &probe);
        report_probe(cli, &probe, entry);
    }
    for (enum channel_kind kind = 0; kind < CHANNELS; kind++) {
        if (!is_chosen(cli, kind))
            continue;
        struct probe probe = {.arena = cli->arena};
        if (kind == CHANNEL_ALERTS)
            alert_test(&probe, &(struct alerter){cli->config.site, cli->store},
                       &cli->config.alerts);
        else
            send_test(&probe, &cli->config, cli->store, kind);
        report_channel(cli, kind, &probe, tests);
    }
    json_add_flag(cli->result, "ok", cli->exit == EXIT_DONE);
    return cli_finish(cli, "");
}

bool command_introspect(struct cli *cli, struct err *err)
{
    endpoint_list endpoints;
    struct listing listing = {.arena = cli->arena};
    if (!choose(cli, &endpoints, err) || !inspect_list(endpoints.at, &listing, err))
        return false;
    inspect_listing_json(introduce(cli, endpoints.at, cli->result), &listing);
    grid_add(&cli->table, "TABLE", "COLUMN", "TYPE", "NULLABLE", "KEY");
    list_each (column, &listing.columns) {
        const char *table = column->schema
                                ? arena_printf(cli->arena, "%s.%s", column->schema, column->table)
                                : column->table;
        grid_add(&cli->table, inspect_starts_table(&listing, column) ? table : "", column->name,
                 column->type, column->nullable ? "yes" : "no", column->key ? "yes" : "");
    }
    return cli_print(cli, "It has no tables to list.");
}
