#include "agent/cli/cli.h"

#include "agent/home/fleet.h"
#include "agent/status/status.h"
#include "agent/sync/drivers.h"
#include "platform/os/file.h"
#include "storage/owner.h"

static bool needs(const struct command *command, enum needs what)
{
    return (command->needs & what) == what;
}

bool setup_read_config(struct cli *cli, struct loader *loader, struct err *err)
{
    *loader = (struct loader){.arena = cli->arena};
    return config_load(loader, config_locate(cli_flag(cli, FLAG_CONFIG)), &drivers, &cli->config,
                       err);
}

bool setup_refuse_target(const struct cli *cli, struct err *err)
{
    text_list names = {0};
    job_list all = resources_select(cli->arena, &cli->config, cli->store, NULL);
    list_each (job, &all) {
        texts_add(cli->arena, &names, job->resource->name);
        if (!texts_have(&names, job->resource->connection))
            texts_add(cli->arena, &names, job->resource->connection);
    }
    err_set(err, ERR_USAGE, "usage.target", "%s has no connection or resource `%s`",
            cli->config.path, cli_operand(cli));
    return names.len ? err_hint(err, "%s", text_suggest(cli->arena, cli_operand(cli), &names))
           : cli->config.discoveries.len ? err_hint(err, "Its tables are found by `siphon sync`.")
                                         : err_hint(err, "Add it under `connections`.");
}

static bool choose_jobs(struct cli *cli, const struct command *command, struct err *err)
{
    enum { NAMED = 10 };
    const char *target = cli_operand(cli);
    const bool one = needs(command, NEEDS_ONE_TARGET);
    text_list chosen = {0};
    cli->jobs = resources_select(cli->arena, &cli->config, cli->store, target);
    if (target && !cli->jobs.len &&
        !(resources_listings(cli->arena, &cli->config, NULL, target).len && !one &&
          (!strchr(target, '/') || needs(command, LISTS_TABLES))))
        return setup_refuse_target(cli, err);
    if (cli->jobs.len == 1 || !one)
        return true;
    for (size_t i = 0; i < cli->jobs.len && i <= NAMED; i++)
        texts_add(cli->arena, &chosen, i < NAMED ? cli->jobs.at[i].resource->name : "…");
    err_set(err, ERR_USAGE, "usage.target", "`%s` works on one resource, and `%s` has several",
            command->name, target);
    return err_hint(err, "Name one of: %s.", texts_join(cli->arena, &chosen, ", "));
}

/* Root opens it, and serves, as the owner of `dir` or of the folder that will hold it. */
static bool open_fleet(struct cli *cli, const struct command *command, struct err *err)
{
    const char *path = cli_flag(cli, FLAG_CONFIG) ? cli_flag(cli, FLAG_CONFIG) : HOME_CONFIG;
    struct home_config *config = arena_alloc(cli->arena, sizeof *config);
    enum fleet_use use = needs(command, NEEDS_FLEET_MADE) ? FLEET_CREATE
                         : needs(command, NEEDS_FLEET)    ? FLEET_WHOLE
                                                          : FLEET_TABLES;
    if (!home_config_load(cli->arena, path, use != FLEET_TABLES, config, err))
        return false;
    const char *folder =
        file_exists(config->dir) ? config->dir : file_folder(cli->arena, config->dir);
    bool serves = command->run == command_home_serve ||
                  (command->run == command_home_console && !cli_flag(cli, FLAG_KEY));
    return file_become_owner(folder, serves, err) &&
           (cli->fleet = fleet_open(cli->arena, config, use, err)) && file_become_caller(err);
}

bool setup_command(struct cli *cli, const struct command *command, struct err *err)
{
    struct loader loader;
    const struct config *config = &cli->config;
    if (!needs(command, NEEDS_CONFIG))
        return !needs(command, NEEDS_TABLES) || open_fleet(cli, command, err);
    if (!setup_read_config(cli, &loader, err))
        return false;
    if (loader.problems.len && file_is_locked(status_service_lock(cli->arena, config)))
        warning_log(config->site,
                    &(struct warning){.code = warning_names[WARNING_CONFIG_REJECTED]});
    /* A slip in the target makes no state, unless it takes the state to tell. */
    if (!config_refuse_problems(&loader, config->path, err) ||
        (needs(command, NEEDS_TARGET) && !config->discoveries.len &&
         !choose_jobs(cli, command, err)))
        return false;
    if (!needs(command, NEEDS_STATE))
        return true;
    bool create = (needs(command, NEEDS_STATE_MADE) && !cli_flag(cli, FLAG_DRY_RUN)) ||
                  (needs(command, READS_SOURCES) && config->reads_need_state);
    if (!owner_become(config->state_dir, config->key_file, create, !needs(command, NEEDS_CALLER),
                      err))
        return false;
    cli->store = store_open(cli->arena, config->state_dir, config->key_file, create, err);
    return cli->store && (!needs(command, NEEDS_TARGET) || choose_jobs(cli, command, err)) &&
           file_become_caller(err);
}
