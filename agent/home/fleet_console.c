#include "agent/home/home.h"

#include "agent/state/event_words.h"

enum { EVENTS_SHOWN = 100 };

static void add_event(void *list, const cJSON *event)
{
    SCOPED(arena_free) struct arena arena = {0};
    cJSON *entry = json_add_object(list, NULL);
    json_add_text(entry, "time", json_word(event, "timestamp"));
    json_add_text(entry, "type", json_word(event, "type"));
    json_add_text(entry, "subject", event_subject(&arena, event));
    json_add_text(entry, "summary", event_summary(&arena, event));
}

/* All sites, or the one named with its events. */
static bool show_sites(struct fleet *fleet, const struct console_call *call, struct err *err)
{
    const char *site = json_text(call->body, "site");
    cJSON *found = json_add_object(call->result, "fleet"), *each;
    if (!overview_sites(fleet, site, found, err))
        return false;
    if (site && !json_get(found, "sites")->child)
        return console_unknown("site", site, err);
    cJSON_ArrayForEach (each, json_get(found, "sites"))
        json_add_text(each, "note", overview_note(call->arena, each));
    return !site || overview_events(fleet, site, EVENTS_SHOWN, add_event,
                                    json_add_array(call->result, "events"), err);
}

static bool answer_call(const void *context, const struct console_call *call, struct err *err)
{
    struct fleet *fleet = (struct fleet *)context;
    if (!text_equal(call->name, "sites"))
        return console_unknown("call", call->name, err);
    return fleet_end(fleet, fleet_begin(fleet, err) && show_sites(fleet, call, err), err);
}

void fleet_console_handle(void *context, const struct request *request, struct answer *answer)
{
    const struct fleet *fleet = context;
    console_handle(&(struct console){.dir = fleet->config->dir,
                                     .command = "siphon home console",
                                     .script = "/static/fleet.js",
                                     .answer = answer_call,
                                     .context = fleet},
                   request, answer);
}
