/* The commands that run a fleet. */
#include "agent/home/home.h"
#include "agent/cli/cli.h"
#include "agent/orders/change.h"
#include "platform/os/file.h"

enum { REQUEST_MOST = 64 * 1024, EVENTS_SHOWN = 100, SITES_NAMED = 8 };

#define OFFLINE_LIFE (1095 * CLOCK_DAY)

bool command_home_init(struct cli *cli, struct err *err)
{
    json_add_text(cli->result, "dir", cli->fleet->config->dir);
    json_add_text(cli->result, "fingerprint", cli->fleet->authority.fingerprint);
    return cli_say(cli,
                   "Home is ready. Back up %s: it holds the certificate authority.\nStart `siphon "
                   "home serve`, and make a token for each site with `siphon home token SITE`.",
                   cli->fleet->config->dir) &&
           err_none(err);
}

bool command_home_serve(struct cli *cli, struct err *err)
{
    return home_serve(cli->arena, cli->fleet, err);
}

bool command_home_token(struct cli *cli, struct err *err)
{
    struct fleet *fleet = cli->fleet;
    int64_t life = REGISTRY_TOKEN_LIFE;
    const char *token = NULL;
    if (!cli_flag_days(cli, &life, err) || !fleet_begin(fleet, err) ||
        !fleet_end(fleet, registry_token(fleet, cli->arena, cli_operand(cli), life, &token, err),
                   err))
        return false;
    json_add_text(cli->result, "token", token);
    json_add_time(cli->result, "expiresAt", clock_now() + life);
    return cli_say(cli, "%s", token);
}

bool command_home_sign(struct cli *cli, struct err *err)
{
    struct fleet *fleet = cli->fleet;
    int64_t life = OFFLINE_LIFE;
    const char *request = file_text(cli->arena, cli_operand(cli), REQUEST_MOST);
    struct x509_facts facts = {0};
    if (!request)
        return err_system(err, "home.io", "read", cli_operand(cli));
    if (!cli_flag_days(cli, &life, err) || !fleet_begin(fleet, err) ||
        !fleet_end(fleet, registry_sign(fleet, cli->arena, request, life, cli->result, err), err))
        return false;
    const char *cert = json_text(cli->result, "certificate");
    if (!x509_read(cli->arena, cert, &facts, NULL))
        return false;
    log_note("Signed for site %s, until %s.", facts.name,
             clock_format(cli->arena, facts.until, "%F"));
    struct str ca = str_trim(str_of(fleet->authority.pair.cert));
    return cli_say(cli, "%s%.*s", cert, (int)ca.len, ca.at);
}

bool command_home_revoke(struct cli *cli, struct err *err)
{
    struct fleet *fleet = cli->fleet;
    json_add_text(cli->result, "revoked", cli_operand(cli));
    return fleet_begin(fleet, err) &&
           fleet_end(fleet, registry_revoke(fleet, cli->arena, cli_operand(cli), err), err) &&
           cli_say(cli, "Site %s is refused from now on, until it enrols again.", cli_operand(cli));
}

bool command_home_import(struct cli *cli, struct err *err)
{
    SCOPED(buf_free) struct buf text = {0};
    struct fleet *fleet = cli->fleet;
    struct bundle bundle;
    const char *site = NULL;
    uint64_t added = 0;
    if (!file_read(cli_operand(cli), BUNDLE_MOST, &text)) {
        bool large = text.len > BUNDLE_MOST;
        (void)err_system(err, "bundle.io", "read", cli_operand(cli));
        return large && err_hint(err, "A bundle is at most 64 MiB, so this is not one.");
    }
    if (!bundle_read(cli->arena, buf_str(&text), &bundle, err) || !fleet_begin(fleet, err) ||
        !fleet_end(fleet, receive_bundle(fleet, cli->arena, &bundle, &site, &added, err), err)) {
        err_locate(err, "%s", cli_operand(cli));
        return false;
    }
    uint64_t known = (uint64_t)cJSON_GetArraySize(bundle.events) - added;
    json_add_text(cli->result, "site", site);
    json_add_count(cli->result, "added", added);
    json_add_count(cli->result, "known", known);
    return cli_say(cli, "Site %s: %s, %s already known.", site,
                   text_plural(cli->arena, added, "new event"), text_count(cli->arena, known));
}

/* "graz, porto, …" */
static const char *first_sites(struct arena *arena, const cJSON *group)
{
    text_list names = json_texts(arena, group, "sites");
    bool more = names.len > SITES_NAMED;
    names.len = more ? SITES_NAMED : names.len;
    return arena_printf(arena, "%s%s", texts_join(arena, &names, ", "), more ? ", …" : "");
}

static const char *site_count(struct arena *arena, const cJSON *group)
{
    return text_plural(arena, (uint64_t)cJSON_GetArraySize(json_get(group, "sites")), "site");
}

static void print_drift(struct grid *grid, const cJSON *drift)
{
    struct arena *arena = grid->arena;
    grid_add(grid, json_word(drift, "drift"));
    grid_add(grid,
             arena_printf(arena, "  %s, %d held: %s", site_count(arena, drift),
                          cJSON_GetArraySize(json_get(drift, "held")), first_sites(arena, drift)));
    if (json_text(drift, "id"))
        grid_add(grid, arena_printf(arena, "  id %s", json_text(drift, "id")));
}

static void print_configs(struct arena *arena, const cJSON *configs)
{
    struct grid grid = {.arena = arena, .indent = "  "};
    const cJSON *each;
    cJSON_ArrayForEach (each, configs)
        grid_add(&grid, json_word(each, "configHash"), site_count(arena, each),
                 first_sites(arena, each));
    if (grid.rows.len < 2)
        return;
    printf("\nThe sites' configurations differ:\n");
    grid_print(&grid);
}

/* Of the one site that was named. */
static void print_changes(struct arena *arena, const cJSON *site)
{
    const cJSON *resource;
    cJSON_ArrayForEach (resource, json_get(json_get(site, "status"), "resources")) {
        const cJSON *change = json_get(json_get(resource, "held"), "change");
        struct grid grid = {.arena = arena, .indent = "  "};
        text_list lines = change_lines(arena, change, true);
        if (!change)
            continue;
        list_each (line, &lines)
            grid_add(&grid, *line);
        grid_add(&grid, change_effect(arena, change));
        printf("\n%s/%s is held by %s:\n",
               text_safe(arena, str_of(json_word(change, "connection"))),
               text_safe(arena, str_of(json_word(change, "resource"))), change_id(arena, change));
        grid_print(&grid);
    }
}

bool command_home_sites(struct cli *cli, struct err *err)
{
    struct arena *arena = cli->arena;
    const cJSON *each;
    if (!overview_sites(cli->fleet, cli_operand(cli), cli->result, err))
        return false;
    struct grid drifts = {.arena = arena, .indent = "  "};
    grid_add(&cli->table, "SITE", "STATE", "LAST CONTACT", "VERSION", "CERTIFICATE", "TROUBLE");
    cJSON_ArrayForEach (each, json_get(cli->result, "sites")) {
        const char *state = json_word(each, "state");
        bool grave = text_equal(state, "silent") || text_equal(state, "failing");
        grid_add(&cli->table, json_word(each, "site"), state, overview_contact(arena, each),
                 json_word(each, "version"), overview_expiry(arena, each),
                 overview_note(arena, each))
            ->colour = !cli_colour(stdout)                                     ? NULL
                       : grave                                                 ? "31"
                       : text_equal(state, "held") || overview_is_warned(each) ? "33"
                                                                               : NULL;
    }
    bool text = !cli->json && cli->table.rows.len > 1;
    if (text)
        printf("%s.\n\n", overview_summary(arena, json_get(cli->result, "sites")));
    (void)cli_print(cli, cli_operand(cli) ? "Home knows no such site."
                                          : "No sites yet. Start with `siphon home token SITE`.");
    cJSON_ArrayForEach (each, json_get(cli->result, "drifts"))
        print_drift(&drifts, each);
    if (text && drifts.rows.len) {
        printf("\nDrift that holds a run, or is less than a week old:\n");
        grid_print(&drifts);
    }
    if (text) {
        print_configs(arena, json_get(cli->result, "configs"));
        print_changes(arena, json_get(cli->result, "sites")->child);
    }
    return true;
}

bool command_home_events(struct cli *cli, struct err *err)
{
    uint64_t limit = cli->json ? 0 : EVENTS_SHOWN;
    return cli_flag_number(cli, FLAG_LIMIT, &limit, err) &&
           overview_events(cli->fleet, cli_operand(cli), limit, cli_event, cli, err) &&
           (cli->json || cli_print(cli, "No events yet."));
}
