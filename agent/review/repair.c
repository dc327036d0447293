#include "agent/review/repair.h"

#include <math.h>
#include <strings.h>

#include "agent/gate/repair_watch.h"
#include "agent/gate/value_drift.h"
#include "agent/review/held.h"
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

/* What a field needs now whose values were in the finding's `index`th. */
static struct repair undo(const struct mapping *mapping, const struct value_finding *finding,
                          size_t index, const struct run *run)
{
    struct repair repair =
        repair_of_source(&mapping->repairs, index < finding->holds.len ? finding->holds.at[index]
                                                                       : finding->fields.at[index]);
    repair.source = finding->fields.at[index];
    repair.run_id = run->id;
    if (finding->kind == FINDING_SCALED)
        repair.factor = factor_shift(repair.factor, -places_of(finding), finding->factor < 0);
    return repair;
}

/* NULL if nothing speaks against undoing it. */
static const char *objection(struct arena *arena, const struct examination *examination,
                             const struct value_finding *finding)
{
    const struct mapping *mapping = &examination->values.mapping;
    const char *subject = finding_subject(arena, finding);
    if (finding->leaks)
        return "a dropped or hashed field's values are in another field";
    list_each (use, &mapping->uses)
        if (!use_follows_repairs(use) && texts_have(&finding->fields, use->field))
            return arena_printf(arena, "`%s` names `%s`, and would not see the repair",
                                use_names[use->kind], use->field);
    if (!finding->by_key)
        return arena_printf(arena, "no record has an earlier value of %s to compare with", subject);
    if (finding->kept)
        return arena_printf(arena, "%s kept the old value of %s, and would be made wrong",
                            text_plural(arena, finding->kept, "record"), subject);
    list_each (held, &finding->holds)
        if (!texts_have(&finding->fields, *held))
            return "the values have shifted along the row, and those of the last field are lost";
    if (finding->kind != FINDING_SCALED)
        return NULL;
    const struct factor factor = undo(mapping, finding, 0, &(struct run){0}).factor;
    if (fabs(fabs(finding->factor) / pow(10, places_of(finding)) - 1) > 1e-9 ||
        (factor.digits && !factor_parse(factor_text(arena, factor), &(struct factor){0})))
        return arena_printf(arena, "%s has changed by %g, which is neither a power of ten nor -1",
                            subject, finding->factor);
    if (repair_watch_strays(arena, &examination->values, subject, finding->factor, finding->factor))
        return arena_printf(arena,
                            "some records seem to have %s in its old unit, and would be made wrong",
                            subject);
    list_each (column, &mapping->columns)
        if (text_equal(column->source, subject) && !column_is_numeric(column->type.kind))
            return arena_printf(arena, "column %s is not of numbers", column->name);
    return NULL;
}

static void add(const struct job *job, struct model *model, struct repair repair)
{
    *list_add(job->arena, &model->repairs) =
        repair_save(job->arena, repair, model->baseline.followed.len);
}

bool repair_make(const struct job *job, const struct run *run,
                 const struct examination *examination, struct model *model, struct err *err)
{
    const struct mapping *mapping = &examination->values.mapping;
    const char *reason = "no field is swapped or scaled";
    bool feeds = false;
    if (!run->complete || config_may_resume(job->resource))
        return refuse("that takes a resource that is read whole each time", err);
    list_each (finding, &examination->values.findings) {
        if (!is_repairable(finding))
            continue;
        const char *against = objection(job->arena, examination, finding);
        if (against)
            return refuse(against, err);
        for (size_t i = 0; i < finding->fields.len; i++)
            add(job, model, undo(mapping, finding, i, run));
        feeds |= value_drift_columns(job->arena, mapping, finding).len > 0;
        reason = arena_printf(job->arena, "no typed column is fed by %s",
                              finding_subject(job->arena, finding));
    }
    return feeds || refuse(reason, err);
}

bool repair_retire(const struct job *job, const struct run *run,
                   const struct examination *examination, struct model *model, struct err *err)
{
    const struct mapping *mapping = &examination->values.mapping;
    list_each (finding, &examination->values.findings) {
        if (!is_repairable(finding) || !value_drift_is_repaired(mapping, finding))
            continue;
        bool undone = !objection(job->arena, examination, finding);
        for (size_t i = 0; undone && i < finding->fields.len; i++) {
            const struct repair repair = undo(mapping, finding, i, run);
            if ((undone = !repair_changes(&repair)))
                add(job, model, repair);
        }
        if (undone)
            continue;
        text_list columns = value_drift_columns(job->arena, mapping, finding);
        err_set(err, ERR_OPERATOR, "repair.outdated",
                "%s is being repaired and has changed again, but not simply back",
                finding_subject(job->arena, finding));
        return err_hint(
            err,
            "Add --repair, or reject the run. To load it as it is, first end the repair: `siphon "
            "mapping unset %s %s`.",
            shell_word(job->arena, job->resource->name),
            shell_word(job->arena, columns.len ? columns.at[0] : finding->fields.at[0]));
    }
    return true;
}

bool repair_end(const struct job *job, struct model *model, const char *name)
{
    const struct mapping mapping = model_mapping(job, model, NULL);
    list_each (column, &mapping.columns) {
        if (column->source && strcasecmp(column->name, name) == 0) {
            name = column_unrepaired(column)->source;
            break;
        }
    }
    struct repair repair = repair_of_field(&mapping.repairs, name);
    if (!repair_changes(&repair))
        return false;
    const char *run_id = job_new_run_id(job, NULL);
    for (size_t left = mapping.repairs.len; left--;
         repair = repair_of_field(&mapping.repairs, repair.source)) {
        add(job, model,
            (struct repair){.field = repair.field, .source = repair.field, .run_id = run_id});
        if (text_equal(repair.source, name))
            break;
    }
    return true;
}
