#include "agent/values/finding_report.h"

#include "platform/base/text.h"

const char *finding_kind_name(enum finding_kind kind)
{
    static const char *const names[] = {
        [FINDING_SWAPPED] = "SWAPPED",     [FINDING_SCALED] = "SCALED",
        [FINDING_JUMPED] = "JUMPED",       [FINDING_DATES] = "DATES",
        [FINDING_FLATTENED] = "FLATTENED", [FINDING_BLANKED] = "BLANKED",
        [FINDING_UNFIT] = "UNFIT",         [FINDING_RECODED] = "RECODED",
        [FINDING_GARBLED] = "GARBLED",     [FINDING_VOLUME] = "VOLUME",
        [FINDING_REPEATED] = "REPEATED",   [FINDING_CHECK] = "CHECK",
        [FINDING_LAYOUT] = "LAYOUT"};
    return names[kind];
}

const char *finding_subject(struct arena *arena, const struct value_finding *finding)
{
    bool pair = finding->kind == FINDING_SWAPPED && finding->fields.len == 2;
    return finding->fields.len ? texts_join(arena, &finding->fields, pair ? " ↔ " : ", ")
                               : "records";
}

const char *finding_text(struct arena *arena, const struct value_finding *finding)
{
    const char *text = finding->text ? finding->text : "",
               *records = text_count(arena, finding->records);
    if (!finding->fields.len)
        return arena_printf(arena, "%s%s%s against %s", text, text[0] ? ": " : "", records,
                            text_count(arena, finding->of));
    return arena_printf(arena, "%s%sin %s of %s", text, text[0] ? " " : "", records,
                        text_plural(arena, finding->of, "record"));
}

const char *finding_examples_text(struct arena *arena, const struct value_finding *finding)
{
    SCOPED(buf_free) struct buf text = {0};
    list_each (example, &finding->examples) {
        buf_printf(&text, "%s%s%s", text.len ? "     " : "", example->key ? example->key : "",
                   example->key ? ": " : "");
        if (finding->fields.len > 1 && example->field)
            buf_printf(&text, "%s ", example->field);
        if (!example->is_new)
            buf_printf(&text, "%s → ", example->before ? example->before : "null");
        buf_add(&text, str_of(example->after ? example->after : "null"));
    }
    return arena_text(arena, buf_str(&text));
}

void finding_examples_json(cJSON *object, const struct value_finding *finding)
{
    cJSON *list = json_add_array(object, "examples");
    list_each (example, &finding->examples) {
        cJSON *entry = json_add_object(list, NULL);
        json_add_text(entry, "key", example->key);
        json_add_text(entry, "field", example->field);
        if (!example->is_new)
            json_add_text(entry, "before", example->before);
        json_add_text(entry, "after", example->after);
    }
}

void findings_json(struct arena *arena, cJSON *object, const finding_list *findings)
{
    cJSON *list = json_add_array(object, "findings");
    list_each (finding, findings) {
        cJSON *entry = json_add_object(list, NULL);
        json_add_text(entry, "kind", text_fold(arena, str_of(finding_kind_name(finding->kind))));
        json_add_texts(entry, "fields", &finding->fields);
        json_add_count(entry, "records", finding->records);
        json_add_count(entry, "of", finding->of);
        if (finding->kind == FINDING_SCALED)
            json_add_number(entry, "factor", finding->factor);
    }
}
