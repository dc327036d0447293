#include "agent/mapping/repair_report.h"

text_list repair_lines(struct arena *arena, const repair_list *repairs)
{
    text_list lines = {0};
    repair_list active = repairs_active(arena, repairs);
    list_each (repair, &active) {
        text_list parts = {0};
        if (!text_equal(repair->field, repair->source))
            texts_add(arena, &parts, arena_printf(arena, "read from %s", repair->source));
        if (repair->factor.digits)
            texts_add(arena, &parts,
                      arena_printf(arena, "times %s", factor_text(arena, repair->factor)));
        texts_add(arena, &lines,
                  arena_printf(arena, "%s: %s, since %s", repair->field,
                               texts_join(arena, &parts, ", "), repair->run_id));
    }
    return lines;
}

void repairs_json(struct arena *arena, cJSON *object, const repair_list *repairs)
{
    cJSON *list = json_add_array(object, "repairs");
    repair_list active = repairs_active(arena, repairs);
    list_each (repair, &active) {
        cJSON *entry = json_add_object(list, NULL);
        json_add_text(entry, "field", repair->field);
        json_add_text(entry, "from", repair->source);
        json_add_text(entry, "scale", factor_text(arena, repair->factor));
        json_add_text(entry, "runId", repair->run_id);
    }
}
