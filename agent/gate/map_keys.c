#include "agent/gate/map_keys.h"

#include "agent/mapping/identity.h"
#include "agent/shape/mixed_names.h"
#include "agent/shape/observe.h"
#include "agent/state/records.h"

static bool has_map(const struct shape *shape)
{
    list_each (field, &shape->fields)
        if (field->open)
            return true;
    return false;
}

static bool lies_unseen(const struct shape *shape, const char *name)
{
    return !shape_find(shape, name) && shape_may_have(shape, name);
}

/* Every name that a field in use may have in the run, or only those of the key. */
static text_list names_in_use(const struct job *job, const struct comparison *comparison, bool key)
{
    const struct names names = {.shape = comparison->baseline,
                                .followed = comparison->followed,
                                .approved = job->resource->renamed};
    text_list all = {0};
    list_each (use, &comparison->uses) {
        if (key && use->kind != USE_KEY)
            continue;
        texts_append(job->arena, &all, names_all(job->arena, &names, use->field, 0));
        texts_add(job->arena, &all, drift_paired_name(job->arena, comparison, use->field));
    }
    return all;
}

/* As when it was read, records without their key count only if all are so. */
static bool observe_run(const struct job *job, const struct run *run,
                        const struct comparison *comparison, struct observer *observer,
                        struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const text_list key = names_in_use(job, comparison, true);
    const bool all = comparison->keyless || !key.len;
    struct records *records = records_open(&arena, job, run, 1, "checking");
    const char *rounded;
    for (struct run_record found; records_next(records, &found, err);)
        if ((all || identity_present(&key, found.record, &rounded)) &&
            !observer_add(observer, found.record, found.line, err))
            break;
    return err_none(err);
}

bool map_keys_seek(const struct job *job, const struct run *run, const rename_list *renames,
                   struct examination *examination, struct err *err)
{
    const struct comparison *comparison = &examination->comparison;
    const struct shape before = examination->stored;
    if (!has_map(&before) && !has_map(comparison->baseline))
        return true;
    text_list names = names_in_use(job, comparison, false);
    list_each (rename, renames)
        texts_add(job->arena, &names, rename->to);
    texts_append(job->arena, &names, before.sought);
    struct observer *observer = observer_open(job->arena, &job->resource->conventions);
    bool unseen = false;
    list_each (name, &names) {
        observer_seek(observer, *name);
        unseen |= lies_unseen(&before, *name) && !texts_have(&before.sought, *name);
    }
    if (unseen && !observe_run(job, run, comparison, observer, err))
        return false;
    const struct shape seen = observer_shape(observer, false);
    list_each (field, &seen.fields)
        if (lies_unseen(&before, field->name))
            *list_add(job->arena, &examination->stored.fields) = *field;
    examination->stored.sought = seen.sought;
    shape_arrange(job->arena, &examination->stored);
    examination->enlarged |= unseen;
    examination->shape = mixed_names_join(job->arena, &examination->stored, &comparison->followed);
    return true;
}
