#include "agent/state/resources.h"

job_list resources_select(struct arena *arena, const struct config *config, struct store *store,
                          const char *target)
{
    job_list jobs = {0};
    list_each (resource, &config->resources)
        if (!target || text_equal(target, resource->name) ||
            text_equal(target, resource->connection))
            *list_add(arena, &jobs) = (struct job){
                .arena = arena, .config = config, .resource = resource, .store = store};
    return jobs;
}

bool resources_orphaned(struct arena *arena, const struct config *config, struct store *store,
                        text_list *orphans, struct err *err)
{
    text_list configured = {0};
    list_each (resource, &config->resources)
        texts_add(arena, &configured, resource->name);
    for (struct key at = {0}; store_next(store, key_of(TABLE_QUEUE, NULL), &at, NULL, err);
         key_pass_name(&at))
        if (!texts_have(&configured, key_name(&at)))
            texts_add(arena, orphans, arena_text(arena, str_of(key_name(&at))));
    return err_none(err);
}
