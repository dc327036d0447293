#include "agent/cli/cli.h"
#include "agent/destination/destination.h"

static void print_resources(const struct cli *cli)
{
    struct arena *arena = cli->arena;
    struct grid grid = {.arena = arena, .indent = "  "};
    job_list jobs = resources_select(arena, &cli->config, NULL, NULL);
    printf("%s is valid: %s%s\n", cli_safe(cli, cli->config.path),
           text_plural(arena, jobs.len, "resource"),
           cli->config.discoveries.len
               ? arena_printf(arena, ", and the tables of %s",
                              text_plural(arena, cli->config.discoveries.len, "database"))
               : "");
    list_each (job, &jobs) {
        const struct config_resource *resource = job->resource;
        const char *table = arena_printf(
            arena, ", table %s%s%s", resource->output.schema ? resource->output.schema : "",
            resource->output.schema ? "." : "", resource->output.table);
        grid_add(&grid, resource->name, "→",
                 arena_printf(arena, "%s (%s)%s", resource->destination.name,
                              resource->destination.driver->type,
                              destination_of(resource)->connect ? table : ""));
    }
    list_each (each, &cli->config.discoveries)
        grid_add(&grid, (*each)->listing->name, "→",
                 arena_printf(arena, "%s (%s), each table that `sync` finds",
                              (*each)->listing->destination.name,
                              (*each)->listing->destination.driver->type));
    list_each (stream, &cli->config.streams)
        if (stream->captured)
            grid_add(&grid, stream->name, "←",
                     arena_printf(arena, "slot %s, publication %s", stream->capture->slot,
                                  stream->capture->publication));
    grid_print(&grid);
}

bool command_check(struct cli *cli, struct err *err)
{
    struct loader loader;
    if (!setup_read_config(cli, &loader, err))
        return false;
    const struct config *config = &cli->config;
    json_add_flag(cli->result, "ok", !loader.problems.len);
    json_add_text(cli->result, "file", config->path);
    cJSON *errors = json_add_array(cli->result, "errors");
    list_each (problem, &loader.problems) {
        cJSON *entry = json_add_object(errors, NULL);
        json_add_text(entry, "file", problem->file ? problem->file : config->path);
        json_add_count(entry, "line", problem->line);
        json_add_text(entry, "message", problem->text);
    }
    if (!cli->json && !loader.problems.len)
        print_resources(cli);
    list_each (resource, &config->resources)
        if (!loader.problems.len && strchr(resource->output.table, '.') && !resource->output.schema)
            log_note("%s: `%s` is a table with a dot in its name. To put a table in a schema, set "
                     "`output.schema`.",
                     resource->name, resource->output.table);
    return cli_finish(cli, "") && config_refuse_problems(&loader, config->path, err);
}
