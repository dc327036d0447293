#include "agent/state/event_words.h"

#include "agent/warning/warning.h"
#include "platform/base/text.h"

enum { NAMES_SHOWN = 20 };

static bool is_renamed(const cJSON *data, const char *name)
{
    const cJSON *rename;
    cJSON_ArrayForEach (rename, json_get(data, "renamed"))
        if (text_equal(json_text(rename, "from"), name) ||
            text_equal(json_text(rename, "to"), name))
            return true;
    return false;
}

static const char *finding_words(struct arena *arena, const cJSON *finding)
{
    text_list fields = json_texts(arena, finding, "fields");
    return arena_printf(arena, "%s%s%s", json_word(finding, "kind"), fields.len ? " " : "",
                        texts_join(arena, &fields, " "));
}

const char *event_changes(struct arena *arena, const cJSON *data)
{
    static const char *const kinds[] = {"renamed", "removed", "emptied", "retyped", "added"};
    text_list parts = {0};
    bool few = cJSON_GetArraySize(json_get(data, "renamed")) <= 1000;
    for (size_t i = 0; i < COUNT(kinds); i++) {
        text_list names = {0};
        const cJSON *entry;
        cJSON_ArrayForEach (entry, json_get(data, kinds[i])) {
            const char *name = json_word(entry, "name"), *from = json_text(entry, "from");
            if (from || !few || !is_renamed(data, name))
                texts_add(arena, &names,
                          !from ? name
                          : text_equal(from, json_text(entry, "to"))
                              ? arena_printf(arena, "%s (written another way)", name)
                              : arena_printf(arena, "%s%s%s → %s", name, name[0] ? " " : "", from,
                                             json_word(entry, "to")));
        }
        if (!names.len)
            continue;
        texts_sort(&names);
        size_t more = names.len > NAMES_SHOWN ? names.len - NAMES_SHOWN : 0;
        names.len -= more;
        texts_add(arena, &parts,
                  arena_printf(arena, "%s %s%s", kinds[i], texts_join(arena, &names, ", "),
                               more ? arena_printf(arena, " and %zu more", more) : ""));
    }
    const cJSON *finding;
    cJSON_ArrayForEach (finding, json_get(data, "findings"))
        if (parts.len < NAMES_SHOWN)
            texts_add(arena, &parts, finding_words(arena, finding));
    return texts_join(arena, &parts, "; ");
}

static const char *deletes_words(struct arena *arena, const cJSON *data)
{
    return arena_printf(arena, "%s of %s would be deleted",
                        text_count(arena, json_count(data, "deletes")),
                        text_plural(arena, json_count(data, "liveRows"), "row"));
}

static const char *acceptance_words(struct arena *arena, const cJSON *data)
{
    const char *changes = event_changes(arena, data);
    if (json_get(data, "deletes"))
        changes = arena_printf(arena, "%s%sit deletes %s", changes, changes[0] ? "; " : "",
                               text_plural(arena, json_count(data, "deletes"), "row"));
    return changes[0] ? changes : "the configuration now allows it";
}

static const char *drift_lead(const cJSON *data)
{
    return json_flag(data, "paused") ? "Held a run" : "Let a change through";
}

static const char *rejection_words(struct arena *arena, const cJSON *data)
{
    bool skipped = json_flag(data, "skipped");
    return arena_printf(
        arena, skipped ? "Skipped %s, not to be read again" : "Discarded %s, to be read again",
        text_plural(arena, json_count(data, "runs"), "run"));
}

static const char *warning_words(struct arena *arena, const cJSON *data)
{
    const struct warning warning = {.code = json_word(data, "code"),
                                    .count = json_count(data, "count"),
                                    .fields = json_texts(arena, data, "fields")};
    return arena_printf(arena, "%s [%s]", warning_message(arena, &warning), warning.code);
}

/* "2026-12-25 08:30 UTC" */
static const char *time_words(struct arena *arena, const cJSON *data, const char *name)
{
    const char *time = json_word(data, name);
    return strlen(time) < strlen("2026-12-25T08:30")
               ? "an unknown time"
               : arena_printf(arena, "%.10s %.5s UTC", time, time + 11);
}

const char *event_summary(struct arena *arena, const cJSON *envelope)
{
    const char *type = json_word(envelope, "type");
    const cJSON *data = json_get(envelope, "data");
    if (text_equal(type, "schema.drift") || text_equal(type, "values.drift"))
        return arena_printf(arena, "%s: %s", drift_lead(data), event_changes(arena, data));
    if (text_equal(type, "deletes.held"))
        return arena_printf(arena, "Held a run: %s", deletes_words(arena, data));
    if (text_equal(type, "drift.accepted"))
        return arena_printf(arena, "Accepted a held run: %s", acceptance_words(arena, data));
    if (text_equal(type, "drift.rejected"))
        return rejection_words(arena, data);
    if (text_equal(type, "run.delivered"))
        return arena_printf(arena, "Delivered a run: %s written, %s deleted",
                            text_plural(arena, json_count(data, "written"), "row"),
                            text_count(arena, json_count(data, "deleted")));
    if (text_equal(type, "run.damaged"))
        return "Discarded a damaged run, to be read again";
    if (text_equal(type, "run.failed"))
        return arena_printf(arena, "Began to fail [%s]", json_word(data, "code"));
    if (text_equal(type, "run.recovered"))
        return arena_printf(arena, "Works again, after failing since %s",
                            time_words(arena, data, "failingSince"));
    if (text_equal(type, "source.stale"))
        return arena_printf(arena, "The source has had nothing new since %s",
                            time_words(arena, data, "lastChange"));
    if (text_equal(type, "warning.raised"))
        return arena_printf(arena, "Warned that %s", warning_words(arena, data));
    if (text_equal(type, "warning.cleared"))
        return arena_printf(arena, "The warning %s has ended", json_word(data, "code"));
    if (text_equal(type, "table.added"))
        return arena_printf(arena, "Found the table %s%s", json_word(data, "table"),
                            json_flag(data, "copied") ? "" : ", and does not copy it");
    if (text_equal(type, "table.removed"))
        return arena_printf(arena, "The table %s is gone from the source",
                            json_word(data, "table"));
    if (text_equal(type, "capture.gap"))
        return arena_printf(arena, "Has to copy again, because %s", json_word(data, "cause"));
    if (text_equal(type, "order.done"))
        return arena_printf(arena, "Carried out the order of %s to %s", json_word(data, "operator"),
                            json_word(data, "action"));
    if (text_equal(type, "order.refused"))
        return arena_printf(arena, "Refused an order of %s [%s]",
                            json_text(data, "operator") ? json_text(data, "operator")
                                                        : "an unknown operator",
                            json_word(data, "code"));
    if (text_equal(type, "site.silent"))
        return arena_printf(arena, "Has not been heard from since %s",
                            time_words(arena, data, "lastContact"));
    return text_equal(type, "site.duplicate") ? "Two agents use this site's identity" : "";
}

const char *event_subject(struct arena *arena, const cJSON *envelope)
{
    const char *resource = json_text(json_get(envelope, "data"), "resourceKey");
    return resource ? arena_printf(arena, "%s/%s", json_word(envelope, "connectionId"), resource)
                    : "";
}
