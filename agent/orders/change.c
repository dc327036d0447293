#include "agent/orders/change.h"

#include "agent/state/event_words.h"
#include "platform/base/text.h"
#include "platform/crypto/crypto.h"

static bool is_kind(const cJSON *entry, const char *kind)
{
    return text_equal(json_text(entry, "kind"), kind);
}

/* What makes an entry the same at two sites. A factor is measured, so only its first digits do. */
static cJSON *essence_of(struct arena *arena, const cJSON *entry)
{
    static const char *const texts[] = {"kind", "name", "from", "to", "type", "cause", "lost"};
    cJSON *essence = json_object(arena);
    for (size_t i = 0; i < COUNT(texts); i++)
        if (json_text(entry, texts[i]))
            json_add_text(essence, texts[i], json_text(entry, texts[i]));
    text_list fields = json_texts(arena, entry, "fields"),
              holds = json_texts(arena, entry, "holds");
    json_add_texts(essence, "fields", &fields);
    json_add_texts(essence, "holds", &holds);
    if (cJSON_IsNumber(json_get(entry, "factor")))
        json_add_text(essence, "factor",
                      arena_printf(arena, "%.3g", json_get(entry, "factor")->valuedouble));
    return essence;
}

const char *change_id(struct arena *arena, const cJSON *change)
{
    SCOPED(arena_free) struct arena briefly = {0};
    cJSON *whole = json_object(&briefly);
    text_list entries = {0};
    const cJSON *entry;
    cJSON_ArrayForEach (entry, json_get(change, "changes"))
        texts_add(&briefly, &entries, json_line(&briefly, essence_of(&briefly, entry)));
    texts_sort(&entries);
    json_add_text(whole, "connection", json_word(change, "connection"));
    json_add_text(whole, "resource", json_word(change, "resource"));
    json_add_texts(whole, "changes", &entries);
    return arena_printf(arena, "chg_%.24s",
                        crypto_sha256_hex(&briefly, str_of(json_line(&briefly, whole))));
}

/* By way of an event's form, so that a site which sends only events is seen to have the same. */
const char *change_summary(struct arena *arena, const cJSON *change)
{
    static const char *const lists[][2] = {{"RENAMED", "renamed"},
                                           {"REMOVED", "removed"},
                                           {"EMPTIED", "emptied"},
                                           {"TYPE", "retyped"},
                                           {"ADDED", "added"}};
    cJSON *data = json_object(arena), *findings = json_add_array(data, "findings");
    const cJSON *entry;
    for (size_t i = 0; i < COUNT(lists); i++) {
        cJSON *list = json_add_array(data, lists[i][1]);
        cJSON_ArrayForEach (entry, json_get(change, "changes"))
            if (is_kind(entry, lists[i][0]))
                json_add_copy(list, NULL, entry);
    }
    cJSON_ArrayForEach (entry, json_get(change, "changes")) {
        if (!json_get(entry, "fields") && !is_kind(entry, "DELETES"))
            continue;
        cJSON *finding = json_add_object(findings, NULL);
        text_list fields = json_texts(arena, entry, "fields");
        json_add_text(finding, "kind", text_fold(arena, str_of(json_word(entry, "kind"))));
        json_add_texts(finding, "fields", &fields);
    }
    return arena_printf(arena, "%s: %s", json_word(change, "resource"), event_changes(arena, data));
}

static void add_part(struct buf *line, const char *lead, const char *text)
{
    if (text && text[0])
        buf_printf(line, "%s%s", lead, text);
}

static const char *list_of(struct arena *arena, const cJSON *entry, const char *name)
{
    text_list texts = json_texts(arena, entry, name);
    return texts_join(arena, &texts, ", ");
}

const char *change_effect(struct arena *arena, const cJSON *change)
{
    const cJSON *rows = json_get(change, "rows"), *misfits = json_get(change, "misfits");
    const char *deletes = rows ? arena_printf(arena, "%s of %s would be deleted, and %s added",
                                              text_count(arena, json_count(rows, "deleted")),
                                              text_plural(arena, json_count(rows, "live"), "row"),
                                              text_count(arena, json_count(rows, "added")))
                               : "which rows would change is not known";
    return arena_printf(
        arena, "%s; %s%s", text_plural(arena, json_count(change, "records"), "record"), deletes,
        json_count(misfits, "values")
            ? arena_printf(arena, "; %s would not fit, in %s",
                           text_plural(arena, json_count(misfits, "values"), "value"),
                           list_of(arena, misfits, "columns"))
            : "");
}

text_list change_lines(struct arena *arena, const cJSON *change, bool counts)
{
    text_list lines = {0};
    const cJSON *entry;
    cJSON_ArrayForEach (entry, json_get(change, "changes")) {
        SCOPED(buf_free) struct buf line = {0};
        const cJSON *essence = essence_of(arena, entry);
        add_part(&line, "", json_text(essence, "kind"));
        add_part(&line, " ", json_text(essence, "name"));
        add_part(&line, " ", list_of(arena, essence, "fields"));
        add_part(&line, json_text(essence, "name") ? ": " : " ", json_text(essence, "from"));
        add_part(&line, " → ", json_text(essence, "to"));
        add_part(&line, ", of type ", json_text(essence, "type"));
        add_part(&line, ", with the values of ", list_of(arena, essence, "holds"));
        add_part(&line, ", by ", json_text(essence, "factor"));
        add_part(&line, "; ", json_text(essence, "cause"));
        add_part(&line, "; named by ", json_text(essence, "lost"));
        if (counts && json_get(entry, "of"))
            buf_printf(&line, "; %s of %s", text_count(arena, json_count(entry, "count")),
                       text_count(arena, json_count(entry, "of")));
        add_part(&line, "; ", counts ? json_text(entry, "evidence") : NULL);
        add_part(&line, "; feeds ", counts ? list_of(arena, entry, "columns") : NULL);
        texts_add(arena, &lines, arena_text(arena, buf_str(&line)));
    }
    return lines;
}

uint64_t change_deletes(const cJSON *change)
{
    const cJSON *entry;
    cJSON_ArrayForEach (entry, json_get(change, "changes"))
        if (is_kind(entry, "DELETES"))
            return json_count(entry, "count");
    return 0;
}

const char *change_unfit_to_stand(const cJSON *change)
{
    const cJSON *entry;
    cJSON_ArrayForEach (entry, json_get(change, "changes"))
        if (is_kind(entry, "DELETES") || is_kind(entry, "VOLUME") || is_kind(entry, "CHECK") ||
            is_kind(entry, "LAYOUT"))
            return json_text(entry, "kind");
    return NULL;
}
