/* console and home console */
#include <sys/wait.h>

#include "agent/cli/cli.h"
#include "agent/console/console.h"
#include "agent/home/decide.h"
#include "agent/home/home.h"
#include "agent/service/service.h"
#include "agent/sync/drivers.h"
#include "platform/os/child.h"
#include "platform/os/file.h"

static bool choose_address(const struct cli *cli, const char *usual, struct net_address *address,
                           struct err *err)
{
    const char *given = cli_flag(cli, FLAG_LISTEN);
    const char *text = given ? given : address->text ? address->text : usual;
    if (net_parse(cli->arena, text, address) && address->loopback)
        return true;
    err_set(err, ERR_USAGE, "usage.value", "the console listens only on loopback, not on `%s`",
            text);
    return err_hint(err, "Give one such as %s, and reach it through an SSH tunnel.", usual);
}

/* Prints a link, and unless another process has the pages, serves them until it is stopped. */
static bool offer(struct cli *cli, const char *dir, const struct net_address *address,
                  struct server_setup setup, struct err *err)
{
    bool serves = (file_make_folder(dir, 0700) || err_system(err, "console.io", "make", dir)) &&
                  console_listen(cli->arena, dir, address, &setup, err);
    if (!serves && !text_equal(err->code, "console.served"))
        return false;
    *err = (struct err){0};
    const char *link = console_link(cli->arena, dir, address, err);
    if (!link)
        return false;
    int watch = file_own(cli->arena, child_watch());
    json_add_text(cli->result, "url", link);
    json_add_flag(cli->result, "serving", serves);
    (void)cli_say(cli, "%s", link);
    log_note("This link signs in once, within 15 minutes. From another machine, first run: ssh -L "
             "%s:%s THIS_HOST",
             address->port, address->text);
    if (!serves)
        return true;
    log_note("The console is served until you press Ctrl-C.");
    struct server *server = server_open(cli->arena, &setup);
    while (!child_signals(watch).stop) {
        server_step(server, watch, CLOCK_SECOND);
        while (waitpid(-1, NULL, WNOHANG) > 0)
            continue;
    }
    return true;
}

/* Like any command it heeds the file as it is now, unless that has become wrong. */
static void handle_site(void *context, const struct request *request, struct answer *answer)
{
    const struct config *first = context;
    struct config *config = arena_alloc(request->arena, sizeof *config);
    struct loader loader = {.arena = request->arena};
    struct err err = {0};
    bool ok = config_load(&loader, first->path, &drivers, config, &err) &&
              config_refuse_problems(&loader, first->path, &err);
    site_handle(ok ? config : first, service_stand_in, request, answer);
}

bool command_console(struct cli *cli, struct err *err)
{
    struct config *config = &cli->config;
    struct net_address address = config->console;
    struct server_setup setup = {.forks = true, .handle = handle_site, .context = config};
    return choose_address(cli, "127.0.0.1:7470", &address, err) &&
           service_make_state(config, err) && offer(cli, config->state_dir, &address, setup, err);
}

/* Whoever has a session can sign, so those are kept beside the key, where home cannot add one. */
static bool offer_with_key(struct cli *cli, struct server_setup setup, struct err *err)
{
    struct operator_key *signer = arena_alloc(cli->arena, sizeof *signer);
    struct home_config *config = arena_copy(cli->arena, cli->fleet->config, sizeof *config);
    struct net_address address = {0};
    config->dir = file_folder(cli->arena, cli_flag(cli, FLAG_KEY));
    cli->fleet->config = config;
    cli->fleet->signer = signer;
    return operator_key_read(cli->arena, cli_flag(cli, FLAG_KEY), signer, err) &&
           choose_address(cli, "127.0.0.1:7472", &address, err) &&
           offer(cli, config->dir, &address, setup, err);
}

bool command_home_console(struct cli *cli, struct err *err)
{
    const struct home_config *config = cli->fleet->config;
    struct net_address address = config->console;
    struct server_setup setup = {.handle = fleet_console_handle, .context = cli->fleet};
    if (cli_flag(cli, FLAG_KEY))
        return offer_with_key(cli, setup, err);
    return choose_address(cli, "127.0.0.1:7471", &address, err) &&
           offer(cli, config->dir, &address, setup, err);
}
