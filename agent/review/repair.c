#include "agent/review/repair.h"

#include <math.h>
#include <strings.h>

#include "agent/values/finding_report.h"
#include "platform/base/text.h"

static bool refuse(const char *reason, struct err *err)
{
    err_set(err, ERR_OPERATOR, "repair.refused", "the run cannot be repaired: %s", reason);
    return err_hint(err,
                    "Have the source corrected and run `siphon drift reject`, or accept the run as "
                    "it is. `siphon mapping set` can give a column another field or a scale.");
}

static bool is_repairable(const struct value_finding *finding)
{
    return finding->kind == FINDING_SWAPPED || finding->kind == FINDING_SCALED;
}

static int places_of(const struct value_finding *finding)
{
    return (int)lround(log10(fabs(finding->factor)));
}

/* NULL if nothing speaks against it. */
static const char *objection(struct arena *arena, const struct mapping *mapping,
                             const struct value_finding *finding)
{
    const char *subject = finding_subject(arena, finding);
    if (finding->leaks)
        return "a dropped or hashed field's values are in another field";
    list_each (field, &finding->fields)
        if (texts_have(&mapping->key, *field))
            return arena_printf(arena, "`%s` is the key", *field);
    if (finding->kept)
        return arena_printf(arena, "%s kept the old value of %s, and would be made wrong",
                            text_plural(arena, finding->kept, "record"), subject);
    if (finding->kind == FINDING_SCALED &&
        fabs(fabs(finding->factor) / pow(10, places_of(finding)) - 1) > 1e-9)
        return arena_printf(arena, "%s has changed by %g, which is neither a power of ten nor -1",
                            subject, finding->factor);
    return NULL;
}

/* Points the column at where its values now are. Returns why it cannot be, or NULL. */
static const char *undo(struct arena *arena, const struct mapping *mapping,
                        const struct value_finding *finding, struct column *column)
{
    if (finding->kind == FINDING_SCALED) {
        column->factor = factor_shift(column->factor, -places_of(finding), finding->factor < 0);
        return column_is_numeric(column->type.kind)
                   ? NULL
                   : arena_printf(arena, "column %s is not of numbers", column->name);
    }
    for (size_t i = 0; i < finding->holds.len; i++) {
        struct trace trace = transform_trace(mapping->transform, finding->fields.at[i]);
        if (text_equal(finding->holds.at[i], column->source) && trace.name) {
            column->from = trace.name;
            return NULL;
        }
    }
    return arena_printf(arena, "the values of column %s are in no field any more", column->name);
}

static bool is_original(const struct column *column)
{
    const struct column *original = column_unrepaired(column);
    return text_equal(column->from, original->from) &&
           column->factor.digits == original->factor.digits &&
           column->factor.exponent == original->factor.exponent;
}

bool repair_plan(const struct job *job, const struct run *run,
                 const struct examination *examination, bool wanted, struct model *model,
                 struct err *err)
{
    const struct mapping *mapping = &examination->values.mapping;
    const char *reason = "no field is swapped or scaled";
    bool any = false;
    if (wanted && (!run->complete || job->resource->cursor))
        return refuse("that takes a resource that is read whole each time", err);
    list_each (finding, &examination->values.findings) {
        if (!is_repairable(finding))
            continue;
        const char *against = objection(job->arena, mapping, finding);
        reason = arena_printf(job->arena, "no typed column is fed by %s",
                              finding_subject(job->arena, finding));
        list_each (column, &mapping->columns) {
            if (against || !column->source || !texts_have(&finding->fields, column->source))
                continue;
            struct column next = *column;
            against = undo(job->arena, mapping, finding, &next);
            bool ends = column->repaired && is_original(&next);
            any = true;
            if (!against && (wanted || ends))
                *list_add(job->arena, &model->repairs) =
                    (struct saved_column){.name = column->name,
                                          .from = ends ? NULL : next.from,
                                          .since = model->baseline.followed.len,
                                          .factor = factor_text(job->arena, next.factor),
                                          .run_id = run->id};
        }
        if (against && wanted)
            return refuse(against, err);
    }
    return any || !wanted || refuse(reason, err);
}

bool repair_end(const struct job *job, struct model *model, const char *name)
{
    struct mapping mapping = model_mapping(job, model, NULL);
    list_each (column, &mapping.columns) {
        if (column->repaired && strcasecmp(column->name, name) == 0) {
            *list_add(job->arena, &model->repairs) =
                (struct saved_column){.name = column->name, .run_id = job_new_run_id(job)};
            return true;
        }
    }
    return false;
}
