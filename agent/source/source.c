#include "agent/source/source.h"

const struct config_driver *const source_drivers[] = {&file_source.config,
                                                      &postgres_source.config,
                                                      &sqlserver_source.config,
                                                      &sqlite_source.config,
                                                      &http_source.config,
                                                      &command_source.config,
                                                      NULL};

bool source_list(struct arena *arena, const struct config *config,
                 const struct config_resource *resource, unit_list *units, struct err *err)
{
    if (source_of(resource)->list)
        return source_of(resource)->list(arena, config, resource, units, err);
    list_add(arena, units)->part = "";
    return true;
}
