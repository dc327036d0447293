#include "agent/state/column_warnings.h"

static bool is_unreviewed(const struct baseline *baseline, const char *source)
{
    list_each (name, &baseline->unreviewed)
        if (shape_within(&baseline->shape, source, *name))
            return true;
    return false;
}

/* A field that no record has may only be rare, unless one is spelled nearly like it. */
static bool is_mismatched(const struct baseline *baseline, const struct column *column,
                          const struct field *field)
{
    bool declared = column->origin != ORIGIN_AUTOMATIC;
    if (!field)
        return is_unreviewed(baseline, column->source) ||
               (declared && !shape_may_have(&baseline->shape, column->source) &&
                shape_near(&baseline->shape, column->source));
    return declared && field->types == TYPE_STRING && column_is_numeric(column->type.kind) &&
           is_unreviewed(baseline, column->source);
}

void column_warnings(const struct job *job, const struct model *model, warning_list *found)
{
    struct arena *arena = job->arena;
    struct mapping mapping = model_mapping(job, model, NULL);
    list_each (field, &mapping.omitted)
        warning_add(arena, found, WARNING_COLUMNS_OMITTED, 1, *field);
    list_each (column, &mapping.columns) {
        if (!column->source)
            continue;
        const struct field *field = shape_find(&model->baseline.shape, column->source);
        bool automatic = column->origin == ORIGIN_AUTOMATIC;
        if (is_mismatched(&model->baseline, column, field))
            warning_add(arena, found, WARNING_COLUMNS_MISMATCHED, 1, column->name);
        if (automatic && field && field_is_spoilt(field) &&
            !transform_trace(mapping.transform, column->source).hashed)
            warning_add(arena, found, WARNING_COLUMNS_TEXT, 1, column->name);
        if (field && field_looks_year_first(field) && column_is_time(column->type.kind) &&
            !job->resource->conventions.order)
            warning_add(arena, found, WARNING_DATES_AMBIGUOUS, 1, column->name);
        if (field && field_straddles_centuries(field) && column_is_time(column->type.kind))
            warning_add(arena, found, WARNING_DATES_CENTURY, 1, column->name);
    }
}
