#include "agent/review/preview.h"

#include "agent/record/render.h"
#include "agent/state/records.h"
#include "platform/base/text.h"

enum { ROWS_SHOWN = 10, MOST_SEARCHED = 10000 };

static void add_cell(struct arena *arena, cJSON *cell, const struct cast *cast, struct value value)
{
    static const char *const troubles[CAST_RESULTS] = {
        [CAST_ALTERED] = "has characters that a database cannot store",
        [CAST_MISFIT] = "does not fit",
        [CAST_WHICH_ORDER] = "needs `dateOrder`",
        [CAST_WHICH_MARK] = "needs `decimalMark`",
        [CAST_WHICH_EPOCH] = "needs `epoch`",
        [CAST_WHICH_ZONE] = "may be a span of time; see `timezone`",
        [CAST_WHICH_HOUR] = "is in an hour that `timezone` skips or repeats",
    };
    SCOPED(buf_free) struct buf text = {0};
    enum cast_result result = cast_value(cast, value, &text);
    bool null = result == CAST_NULL || result >= CAST_MISFIT;
    json_add_text(cell, "text", null ? NULL : text_excerpt(arena, buf_str(&text)));
    if (troubles[result]) {
        json_add_text(cell, "trouble", troubles[result]);
        text.len = 0;
        json_add_text(cell, "original", text_excerpt(arena, render_text(&text, value)));
    }
}

bool preview_json(const struct job *job, const struct acceptance *plan, cJSON *rows,
                  struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct mapping *mapping = &plan->mapping;
    if (!model_fetch_hash_keys(job, mapping->transform, err))
        return false;
    struct json_parser *parser = json_parser_open(&arena);
    struct records *reader = records_open(&arena, job, &plan->run, 1, NULL);
    struct run_record found;
    for (size_t shown = 0, searched = 0;
         shown < ROWS_SHOWN && searched++ < MOST_SEARCHED && records_next(reader, &found, err);) {
        struct str record = transform_renamed(mapping->align, found.record);
        bool kept;
        if (!transform_apply(mapping->transform, &record, &kept, err))
            return false;
        if (!kept)
            continue;
        cJSON *row = json_add_array(rows, NULL);
        list_each (column, &mapping->columns) {
            const struct cast cast = column_cast(column, &(struct limits){0}, parser);
            add_cell(&arena, json_add_object(row, NULL), &cast,
                     record_find(record, str_of(column->from)));
        }
        shown++;
    }
    return err_none(err);
}
