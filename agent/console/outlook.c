/* What saving a review would do to the whole run: to its values, its dates and the table's rows. */
#include "agent/console/console.h"
#include "agent/review/preview.h"

static const char *const order_names[] = {NULL, "dmy", "mdy", "ymd"};

static bool dates_have_turned(const struct examination *examination, const char *field)
{
    list_each (change, &examination->drift.changes)
        if (change->kind == CHANGE_TYPE && text_equal(change->now->name, field))
            return true;
    list_each (finding, &examination->values.findings)
        if (finding->kind == FINDING_DATES && texts_have(&finding->fields, field))
            return true;
    return false;
}

/* The order is beyond doubt if the configuration gives it, or the run's own dates bear it out. */
static void add_dates(const struct job *job, const struct decision *decision,
                      const struct acceptance *plan, const struct column *column,
                      const struct preview_column *seen, cJSON *entry)
{
    const struct field *field = shape_find(&plan->shape, column->source);
    enum date_order order = column->conventions.order;
    bool configured = job->resource->conventions.order, chosen = false;
    list_each (given, &decision->corrections.orders)
        chosen |= text_equal(given->field, column->source);
    bool borne_out = order && field && clues_settle(field->notation.orders) == order;
    json_add_text(entry, "field", column->source);
    json_add_count(entry, "count", seen->two_ways);
    json_add_text(entry, "sample", seen->sample);
    for (enum date_order each = ORDER_DMY; each <= ORDER_MDY; each++)
        json_add_text(entry, order_names[each], seen->readings[each]);
    json_add_text(entry, "order", order_names[order]);
    json_add_flag(entry, "configured", configured);
    json_add_flag(entry, "chosen", chosen);
    json_add_flag(entry, "doubt",
                  !(configured || borne_out) ||
                      (plan->examination && dates_have_turned(plan->examination, column->source)));
}

static void add_row(const struct preview_row *row, size_t columns, cJSON *entry)
{
    json_add_text(entry, "file", row->origin);
    json_add_count(entry, "line", row->line);
    json_add_text(entry, "record", row->record);
    cJSON *cells = json_add_array(entry, "cells");
    for (size_t i = 0; i < columns; i++) {
        cJSON *cell = json_add_object(cells, NULL);
        json_add_text(cell, "text", row->cells[i].text);
        json_add_text(cell, "original", row->cells[i].original);
        json_add_text(cell, "trouble", row->cells[i].trouble);
    }
}

void outlook_add_preview(const struct job *job, const struct decision *decision,
                         const struct acceptance *plan, const struct limits *limits, cJSON *result)
{
    const column_list *columns = &plan->mapping.columns;
    struct preview preview;
    struct err err = {0};
    if (!preview_run(job, plan, limits, &preview, &err)) {
        json_add_error(json_add_object(result, "noPreview"), &err);
        return;
    }
    cJSON *entry = json_add_object(result, "preview"), *rows = json_add_array(entry, "rows");
    cJSON *misfits = json_add_array(entry, "misfits"), *dates = json_add_array(entry, "dates");
    text_list dated = {0};
    json_add_count(entry, "records", preview.records);
    list_each (row, &preview.rows)
        add_row(row, columns->len, json_add_object(rows, NULL));
    list_each (column, columns) {
        const struct preview_column *seen = &preview.columns[column - columns->at];
        json_add_count(misfits, NULL, seen->misfits);
        if (!seen->two_ways || !run_is_held(&plan->run) || !column->source ||
            texts_have(&dated, column->source))
            continue;
        texts_add(job->arena, &dated, column->source);
        add_dates(job, decision, plan, column, seen, json_add_object(dates, NULL));
    }
}

void outlook_add_rows(const struct job *job, const struct decision *decision, cJSON *result)
{
    cJSON *entry = json_add_object(result, "rows");
    struct row_forecast rows;
    struct err err = {0};
    if (!accept_foresee(job, decision, &rows, &err)) {
        json_add_error(entry, &err);
        json_add_flag(entry, "fails", err.kind == ERR_DATA);
        return;
    }
    json_pack(entry, counts_layout, &rows.counts);
    json_add_count(entry, "live", rows.brake.live);
    json_add_count(entry, "changed", rows.changed);
    json_add_count(entry, "keyless", rows.keyless);
    json_add_count(entry, "added", rows.added);
    json_add_count(entry, "clashes", rows.clashes);
    json_add_count(entry, "braked", rows.brake.deletes);
    json_add_flag(entry, "otherKey", rows.other_key);
    json_add_flag(entry, "rowSecurity", rows.brake.rescoped);
}
