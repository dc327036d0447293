#include "agent/gate/map_keys.h"

#include "agent/shape/observe.h"
#include "agent/state/records.h"

static bool lies_unseen(const struct shape *shape, const char *name)
{
    return !shape_find(shape, name) && shape_may_have(shape, name);
}

static bool observe_run(const struct job *job, const struct run *run, struct observer *observer,
                        struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct records *records = records_open(&arena, job, run, 1, "checking");
    for (struct run_record found; records_next(records, &found, err);)
        if (!observer_add(observer, found.record, found.line, err))
            break;
    return err_none(err);
}

bool map_keys_seek(const struct job *job, const struct run *run, const text_list *names,
                   struct shape *shape, struct err *err)
{
    text_list wanted = {0};
    bool unseen = false;
    list_each (name, names) {
        if (!strchr(*name, '.') || texts_have(&shape->sought, *name))
            continue;
        texts_add(job->arena, &wanted, *name);
        unseen |= lies_unseen(shape, *name);
    }
    if (!wanted.len)
        return true;
    struct observer *observer = observer_open(job->arena, &job->resource->conventions);
    texts_append(job->arena, &wanted, shape->sought);
    list_each (name, &wanted)
        observer_seek(observer, *name);
    if (unseen && !observe_run(job, run, observer, err))
        return false;
    const struct shape seen = observer_shape(observer, false), before = *shape;
    list_each (field, &seen.fields)
        if (lies_unseen(&before, field->name))
            *list_add(job->arena, &shape->fields) = *field;
    shape->sought = seen.sought;
    shape_arrange(job->arena, shape);
    return true;
}

bool map_keys_seek_renamed(const struct job *job, const struct run *run, const rename_list *renames,
                           struct shape *shape, struct err *err)
{
    text_list names = {0};
    list_each (rename, renames)
        texts_add(job->arena, &names, rename->to);
    return map_keys_seek(job, run, &names, shape, err);
}
