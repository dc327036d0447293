#include <stdio.h>

#include "agent/cli/setup.h"
#include "agent/destination/destination.h"
#include "platform/base/text.h"

bool command_check(struct cli *cli, struct err *err)
{
    struct loader loader;
    if (!setup_read_config(cli, &loader, err))
        return false;
    const struct config *config = &cli->config;
    if (cli_flag(cli, FLAG_JSON)) {
        cJSON *result = json_object(cli->arena);
        json_add_flag(result, "ok", !loader.problems.len);
        json_add_text(result, "file", config->path);
        cJSON *errors = json_add_array(result, "errors");
        list_each (problem, &loader.problems) {
            cJSON *entry = json_add_object(errors, NULL);
            json_add_count(entry, "line", problem->line);
            json_add_text(entry, "message", problem->text);
        }
        json_print(result);
    } else if (!loader.problems.len) {
        printf("%s is valid: %s\n", cli_safe(cli, config->path),
               text_plural(cli->arena, config->resources.len, "resource"));
        struct grid grid = {.arena = cli->arena, .indent = "  "};
        list_each (resource, &config->resources)
            grid_add(
                &grid, resource->name, "→",
                arena_printf(cli->arena, "%s (%s)%s", resource->destination.name,
                             resource->destination.driver->type,
                             destination_of(resource)->connect
                                 ? arena_printf(cli->arena, ", table %s", resource->output.table)
                                 : ""));
        grid_print(&grid);
    }
    return config_refuse_problems(&loader, config->path, err);
}
