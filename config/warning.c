#include "config/warning.h"

const char *const warning_names[WARNING_CODES + 1] = {
    [WARNING_VALUES_UNFIT] = "values.unfit",
    [WARNING_VALUES_DRIFT] = "values.drift",
    [WARNING_RECORDS_REJECTED] = "records.rejected",
    [WARNING_KEYS_REPEATED] = "keys.repeated",
    [WARNING_KEYS_MISSING] = "keys.missing",
    [WARNING_KEYS_CHANGED] = "keys.changed",
    [WARNING_ROWS_HIDDEN] = "rows.hidden",
    [WARNING_PAGES_UNREAD] = "pages.unread",
    [WARNING_DELETES_UNSEEN] = "deletes.unseen",
    [WARNING_DELETES_UNSENT] = "deletes.unsent",
    [WARNING_FILE_CUT] = "file.cut",
    [WARNING_FILES_LOST] = "files.lost",
    [WARNING_CELLS_ERRORS] = "cells.errors",
    [WARNING_CELLS_CUT] = "cells.cut",
    [WARNING_IDS_GUESSABLE] = "ids.guessable",
    [WARNING_DATES_AMBIGUOUS] = "dates.ambiguous",
    [WARNING_DATES_CENTURY] = "dates.century",
    [WARNING_COLUMNS_MISMATCHED] = "columns.mismatched",
    [WARNING_COLUMNS_TEXT] = "columns.text",
    [WARNING_COLUMNS_OMITTED] = "columns.omitted",
    [WARNING_COLUMNS_UNFILLED] = "columns.unfilled",
    [WARNING_COLUMNS_STALE] = "columns.stale",
    [WARNING_ROWS_DIFFER] = "rows.differ",
    [WARNING_ROWS_UNCOMPARED] = "rows.uncompared",
    [WARNING_TABLES_NEW] = "tables.new",
    [WARNING_TABLES_UNMATCHED] = "tables.unmatched",
    [WARNING_CAPTURE_WAL] = "capture.wal",
    [WARNING_CAPTURE_UNBOUNDED] = "capture.unbounded",
    [WARNING_CAPTURE_ABANDONED] = "capture.abandoned",
    [WARNING_CONFIG_REJECTED] = "config.rejected",
};

enum warning_code warning_code_of(const char *name)
{
    enum warning_code code = 0;
    while (code < WARNING_CODES && !text_equal(warning_names[code], name))
        code++;
    return code;
}

void option_warning_codes(struct loader *loader, const struct option *option,
                          const struct node *node, void *to)
{
    (void)option;
    const struct option choice = {.key = "warning", .detail = warning_names};
    for (size_t i = 0; i < (node->kind == NODE_LIST ? node->items.len : 1); i++) {
        const struct node *item = node->kind == NODE_LIST ? node->items.at[i].value : node;
        enum warning_code code = WARNING_CODES;
        option_choice(loader, &choice, item, &code);
        if (code < WARNING_CODES)
            ((bool *)to)[code] = true;
        if (code == WARNING_CONFIG_REJECTED)
            node_problem(loader, item,
                         "`%s` is about the whole site, and ends with a reload. Remove it",
                         item->text);
        else if (code >= WARNING_CAPTURE_WAL && code < WARNING_CODES)
            node_problem(loader, item, "`%s` is about no single table. Remove it", item->text);
    }
}
