#include "agent/review/mapping_edit.h"

#include <strings.h>

#include "agent/review/repair.h"
#include "agent/state/queue.h"
#include "platform/base/text.h"

static bool refuse(const char *problem, struct err *err)
{
    err_set(err, ERR_USAGE, "mapping.invalid", "%s", problem);
    return err_hint(err, "See `siphon mapping set --help`.");
}

/* Looks among the fields of the baseline and of the queued runs, as the transform leaves them. */
static bool find_type(const struct job *job, const struct model *model, const char *from,
                      const char **type, struct err *err)
{
    run_list runs = {0};
    text_list names = {0};
    if (!queue_list(job, &runs, err))
        return false;
    for (size_t i = 0; i <= runs.len; i++) {
        struct shape shape = model->baseline.shape;
        if (i < runs.len && !queue_shape(job, runs.at[i].sequence, &shape, err))
            return false;
        const struct transform *transform = model_mapping(job, model, &shape).transform;
        const char *source = transform_source(transform, from, model->baseline.followed.len);
        *type = "string";
        if (transform_sets(transform, from))
            return true;
        list_each (field, &shape.fields) {
            struct trace trace = transform_trace(transform, field->name);
            if (trace.name && text_equal(field->name, source))
                *type = automatic_type(field, trace, "string");
            if (trace.name && source &&
                (text_equal(field->name, source) ||
                 (field->open && shape_within(&shape, source, field->name))))
                return true;
            if (trace.name)
                texts_add(job->arena, &names, trace.name);
        }
    }
    if (!names.len)
        return true; /* nothing has been read yet */
    err_set(err, ERR_USAGE, "mapping.unknown_field",
            "%s has no field `%s`, as `transform` leaves it", job->resource->name, from);
    return err_hint(err, "%s Name the field with --from.", text_suggest(job->arena, from, &names));
}

static struct saved_column *find_override(const saved_list *overrides, const char *column)
{
    list_each (override, overrides)
        if (strcasecmp(override->name, column) == 0)
            return override;
    return NULL;
}

static bool check_factors(const struct job *job, const struct model *model, struct err *err)
{
    struct mapping mapping = model_mapping(job, model, NULL);
    list_each (column, &mapping.columns)
        if (column->origin == ORIGIN_OVERRIDE && column_unrepaired(column)->factor.digits &&
            !column_is_numeric(column->type.kind))
            return refuse(
                "only a column of numbers takes a scale. Give it such a type, or a scale of 1",
                err);
    return true;
}

static bool set(const struct job *job, struct model *model, const struct saved_column *edit,
                struct err *err)
{
    const char *column = edit->name, *from = edit->from, *type = edit->type;
    struct mapping mapping = model_mapping(job, model, NULL);
    bool exists = false;
    list_each (each, &mapping.columns)
        exists |= strcasecmp(each->name, column) == 0;
    if (!from && !exists)
        from = column;

    struct column_type parsed;
    const char *problem = column_name_problem(job->arena, column), *natural = NULL;
    if (problem || (type && (problem = column_type_parse(job->arena, type, &parsed))) ||
        (from && (problem = column_from_problem(job->arena, from))))
        return refuse(problem, err);
    if (!from && !type && !edit->factor)
        return refuse("give --from or --type, or --scale", err);
    if (edit->factor && !factor_parse(edit->factor, &(struct factor){0}))
        return refuse("--scale takes " FACTOR_RULE, err);
    if (from && !find_type(job, model, from, &natural, err))
        return false;

    struct saved_column *override = find_override(&model->overrides, column);
    if (!override)
        *(override = list_add(job->arena, &model->overrides)) =
            (struct saved_column){.name = column, .type = exists ? NULL : natural};
    if (type)
        override->type = column_type_text(job->arena, parsed);
    if (from) {
        override->from = from;
        override->since = model->baseline.followed.len;
    }
    override->factor = edit->factor ? edit->factor : override->factor;
    return check_factors(job, model, err);
}

static bool unset(const struct job *job, struct model *model, const char *column, struct err *err)
{
    struct saved_column *override = find_override(&model->overrides, column);
    if (!override && repair_end(job, model, column))
        return true;
    if (!override) {
        err_set(err, ERR_USAGE, "mapping.no_override", "column `%s` of %s has no override", column,
                job->resource->name);
        return err_hint(
            err, "`siphon mapping show` marks those that do. Others are set in the configuration.");
    }
    model->overrides.len--;
    memmove(override, override + 1,
            (size_t)(model->overrides.at + model->overrides.len - override) * sizeof *override);
    return true;
}

bool mapping_edit_apply(const struct job *job, struct model *model, const struct saved_column *edit,
                        struct err *err)
{
    return edit->from || edit->type || edit->factor ? set(job, model, edit, err)
                                                    : unset(job, model, edit->name, err);
}

static bool save(const struct job *given, struct saved_column edit, bool adds, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct job job = job_within(given, &arena);
    struct model model;
    if (!job_lock(&job, JOB_DELIVERY, err) || !model_load(&job, &model, err) ||
        !(adds ? set(&job, &model, &edit, err) : unset(&job, &model, edit.name, err)))
        return false;
    store_begin(job.store);
    model_save_edits(&job, &model);
    return store_commit(job.store, err);
}

bool mapping_edit_set(const struct job *job, struct saved_column edit, struct err *err)
{
    return save(job, edit, true, err);
}

bool mapping_edit_unset(const struct job *job, const char *column, struct err *err)
{
    return save(job, (struct saved_column){.name = column}, false, err);
}

void mapping_edit_column_json(struct arena *arena, cJSON *entry, const struct column *column)
{
    column = column_unrepaired(column);
    static const char *const origins[] = {"configuration", "auto", "override"};
    json_add_text(entry, "name", column->name);
    json_add_text(entry, "type", column_type_text(arena, column->type));
    json_add_text(entry, "from", column->from);
    if (column->conventions.epoch)
        json_add_text(entry, "epoch", epoch_names[column->conventions.epoch]);
    if (column->factor.digits)
        json_add_text(entry, "scale", factor_text(arena, column->factor));
    json_add_text(entry, "origin", origins[column->origin]);
}
