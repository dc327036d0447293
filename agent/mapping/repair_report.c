#include "agent/mapping/repair_report.h"

text_list repair_lines(struct arena *arena, const column_list *columns)
{
    text_list lines = {0};
    list_each (column, columns) {
        const char *factor = factor_text(arena, column->factor);
        bool moved = !text_equal(column->from, column_unrepaired(column)->from);
        if (column->repaired)
            texts_add(arena, &lines,
                      arena_printf(arena, "%s:%s%s%s%s, since %s", column->name,
                                   moved ? " from " : "", moved ? column->from : "",
                                   factor || !moved ? " scale " : "",
                                   factor  ? factor
                                   : moved ? ""
                                           : "1",
                                   column->repaired_at));
    }
    return lines;
}

void repairs_json(struct arena *arena, cJSON *object, const column_list *columns)
{
    cJSON *list = json_add_array(object, "repairs");
    list_each (column, columns) {
        if (!column->repaired)
            continue;
        cJSON *entry = json_add_object(list, NULL);
        json_add_text(entry, "column", column->name);
        json_add_text(entry, "from", column->from);
        json_add_text(entry, "scale", factor_text(arena, column->factor));
        json_add_text(entry, "runId", column->repaired_at);
    }
}
