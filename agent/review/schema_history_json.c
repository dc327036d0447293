/* Versions as `siphon schema --json` prints them, and as the console gets them. */
#include "agent/review/schema_history.h"

#include "agent/shape/report.h"

cJSON *schema_history_version_json(cJSON *entry, const struct version *version)
{
    json_add_count(entry, "version", version->number);
    json_add_text(entry, "hash", version->hash);
    json_add_text(entry, "state", version_state_names[version->state]);
    json_add_time(entry, "time", version->time);
    json_add_text(entry, "runId", version->run_id);
    return entry;
}

static void add_side(cJSON *entry, const char *name, const struct field *field)
{
    if (field)
        report_field_json(json_add_object(entry, name), field);
    else
        json_add_text(entry, name, NULL);
}

static void add_line(struct arena *arena, cJSON *entry, const struct diff_line *line)
{
    json_add_text(entry, "change", diff_label(arena, line));
    add_side(entry, "from", line->left);
    add_side(entry, "to", line->right);
}

void schema_history_history_json(struct arena *arena, cJSON *object, const version_list *versions)
{
    cJSON *list = json_add_array(object, "versions");
    list_each (version, versions) {
        const struct version *parent = schema_history_find(versions, version->parent);
        diff_list lines = schema_history_diff(arena, versions, parent, version);
        cJSON *changes = json_add_array(
            schema_history_version_json(json_add_object(list, NULL), version), "changes");
        list_each (line, &lines)
            if (parent && diff_label(arena, line)[0])
                add_line(arena, json_add_object(changes, NULL), line);
    }
}

void schema_history_diff_json(struct arena *arena, cJSON *object, const diff_list *lines)
{
    cJSON *list = json_add_array(object, "fields");
    list_each (line, lines)
        add_line(arena, json_add_object(list, NULL), line);
}

void schema_history_trace_json(struct arena *arena, cJSON *object, const sighting_list *sightings)
{
    cJSON *list = json_add_array(object, "trace");
    list_each (sighting, sightings)
        add_line(arena, schema_history_version_json(json_add_object(list, NULL), sighting->version),
                 &sighting->line);
}
