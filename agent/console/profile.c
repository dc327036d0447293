/* Each field's values over the last runs, for the charts. */
#include <math.h>

#include "agent/console/console.h"
#include "agent/state/profiles.h"

static void add_measure(cJSON *point, const char *name, double value)
{
    if (isfinite(value))
        json_add_number(point, name, value);
}

/* A field may have come to be hidden since its last run. */
static void add_field(struct arena *arena, cJSON *list, const struct profile *profile,
                      const struct mapping *mapping, const char *field)
{
    cJSON *entry = json_add_object(list, NULL), *points = json_add_array(entry, "points");
    profile_series series = profile_history(arena, profile, field);
    bool hidden = transform_trace(mapping->transform, field).hidden;
    json_add_text(entry, "name", field);
    list_each (each, &series) {
        cJSON *point = json_add_object(points, NULL);
        json_add_time(point, "time", each->time);
        json_add_count(point, "records", each->records);
        add_measure(point, "nulls", each->nulls);
        add_measure(point, "distinct", each->distinct);
        if (hidden)
            continue;
        add_measure(point, "low", each->low);
        add_measure(point, "middle", each->middle);
        add_measure(point, "high", each->high);
        json_add_flag(point, "dates", each->dates);
    }
}

bool profile_show(const struct job *job, const struct console_call *call, struct err *err)
{
    struct model model;
    const struct profile *profile = model_load(job, &model, err) ? profiles_load(job, err) : NULL;
    if (!profile)
        return false;
    const struct mapping mapping = model_mapping(job, &model, NULL);
    text_list fields = profile_fields(job->arena, profile);
    cJSON *list = json_add_array(call->result, "profiles");
    list_each (field, &fields)
        add_field(job->arena, list, profile, &mapping, *field);
    return true;
}

void profile_show_held(struct arena *arena, struct value_examination *values, cJSON *result)
{
    text_list fields = {0};
    cJSON *list = json_add_array(result, "profiles");
    if (!values->profile || !values->findings.len)
        return;
    profile_learn(values->profile, &values->run, &(finding_list){0}, false);
    list_each (finding, &values->findings)
        list_each (field, &finding->fields)
            if (!texts_have(&fields, *field))
                texts_add(arena, &fields, *field);
    text_list all = profile_fields(arena, values->profile);
    if (all.len && !texts_have(&fields, all.at[0])) /* any field tells the number of records */
        texts_add(arena, &fields, all.at[0]);
    list_each (field, &fields)
        add_field(arena, list, values->profile, &values->mapping, *field);
}
