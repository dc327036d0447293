#include "agent/mapping/transform.h"

#include "agent/record/json_parse.h"

/* Back through the first `count` steps, in the configuration's own names. */
__attribute__((nonnull)) static const char *origin_of(const struct transform *transform,
                                                      const char *name, size_t count)
{
    while (count--) {
        const struct config_step *step = &transform->steps->at[count];
        if (step->kind == STEP_RENAME && shape_within(transform->names.shape, name, step->to))
            name =
                shape_moved(transform->arena, transform->names.shape, name, step->to, step->field);
        else if (step->kind != STEP_FILTER && step->kind != STEP_HASH &&
                 shape_within(transform->names.shape, name, step->field))
            return NULL;
    }
    return name;
}

const char *transform_source(const struct transform *transform, const char *name, size_t since)
{
    const char *origin = origin_of(transform, name, transform->steps->len);
    /* A name that a step changed was written in the step, before any rename was followed. */
    return origin ? names_resolve(transform->arena, &transform->names, origin,
                                  origin == name ? since : 0)
                  : NULL;
}

bool transform_sets(const struct transform *transform, const char *name)
{
    list_each (edit, &transform->edits)
        if (edit->kind == STEP_SET && text_equal(edit->field, name))
            return true;
    return false;
}

struct trace transform_trace(const struct transform *transform, const char *source)
{
    struct trace trace = {.name = source};
    list_each (edit, &transform->edits) {
        const char *rest = shape_within(transform->names.shape, trace.name, edit->field);
        bool hides = edit->kind == STEP_DROP || edit->kind == STEP_HASH;
        if (hides && !trace.hidden &&
            (rest || shape_within(transform->names.shape, edit->field, trace.name)))
            trace.hidden = edit;
        if (!rest || edit->kind == STEP_FILTER)
            continue;
        if (edit->kind == STEP_RENAME) {
            trace.name = shape_moved(transform->arena, transform->names.shape, trace.name,
                                     edit->field, edit->to);
            trace.lifted |= edit->lifts && !rest[0];
        } else if (edit->kind == STEP_HASH && !rest[0]) {
            trace.hashed = true;
        } else {
            trace.name = NULL;
            break;
        }
    }
    return trace;
}

/* Unquoted, YAML's 7, true and null are what they are in JSON. */
static struct value constant_of(struct arena *arena, const struct node *node)
{
    struct value value = {VALUE_NULL, STR("")};
    if (!node_is_null(node) &&
        (!node->plain || json_parser_run(json_parser_open(arena), str_of(node->text), &value)))
        value = (struct value){VALUE_STRING, str_of(node->text)};
    return value;
}

static void add_edit(struct transform *transform, const struct config_step *step, const char *field,
                     const char *source)
{
    struct edit edit = {.step = step, .kind = step->kind, .field = field, .source = source};
    if (step->kind == STEP_SET)
        edit.value = constant_of(transform->arena, step->value);
    if (step->kind == STEP_RENAME) {
        size_t parent = step_parent_len(step->field);
        bool stays = parent && str_starts(str_of(step->to), (struct str){step->field, parent});
        edit.to = stays ? arena_printf(transform->arena, "%.*s%s", (int)step_parent_len(field),
                                       field, step->to + parent)
                        : step->to;
        edit.lifts = !stays && step_parent_len(field);
    }
    if (!text_equal(edit.field, edit.to))
        *list_add(transform->arena, &transform->edits) = edit;
}

static void add_leavers(const struct transform *transform, const rename_list *renames,
                        text_list *sources)
{
    list_each (rename, renames) {
        bool child = false, stays = false;
        list_each (each, sources) {
            child |= str_of(shape_within(transform->names.shape, rename->from, *each)).len > 0;
            stays |= shape_within(transform->names.shape, rename->to, *each) != NULL;
        }
        if (!child || stays)
            continue;
        text_list all = names_all(transform->arena, &transform->names, rename->to, 0);
        texts_append(transform->arena, sources, all);
    }
}

static void add_step(struct transform *transform, size_t index, use_list *uses)
{
    static const enum use_kind kinds[] = {[STEP_FILTER] = USE_FILTER,
                                          [STEP_RENAME] = USE_RENAME,
                                          [STEP_DROP] = USE_DROP,
                                          [STEP_HASH] = USE_HASH};
    struct arena *arena = transform->arena;
    const struct config_step *step = &transform->steps->at[index];
    const char *origin = step->kind == STEP_SET ? NULL : origin_of(transform, step->field, index);
    if (!origin) {
        add_edit(transform, step, step->field, NULL);
        return;
    }
    const char *source = names_resolve(arena, &transform->names, origin, 0);
    *list_add(arena, uses) = (struct use){.kind = kinds[step->kind], .field = source};

    /* What is protected stays so under every name it has had, should one of them come back, and
     * so does a child that has moved out of it. */
    text_list sources = names_all(arena, &transform->names, origin, 0), fields = {0}, edited = {0};
    add_leavers(transform, &transform->names.followed, &sources);
    add_leavers(transform, &transform->names.approved, &sources);
    list_each (each, &sources) {
        const char *field = transform_trace(transform, *each).name;
        if (field && !texts_have(&fields, field) &&
            (step->kind == STEP_DROP || step->kind == STEP_HASH || text_equal(*each, source))) {
            texts_add(arena, &fields, field);
            texts_add(arena, &edited, *each);
        }
    }
    for (size_t i = 0; i < fields.len; i++)
        add_edit(transform, step, fields.at[i], edited.at[i]);
}

static void close_transform(void *handle)
{
    struct transform *transform = handle;
    buf_free(&transform->turns[0]);
    buf_free(&transform->turns[1]);
}

struct transform *transform_open(struct arena *arena, const step_list *steps,
                                 const struct names *names, use_list *uses)
{
    struct transform *transform = arena_alloc(arena, sizeof *transform);
    *transform = (struct transform){.arena = arena, .steps = steps, .names = *names};
    for (size_t i = 0; i < steps->len; i++)
        add_step(transform, i, uses);
    return arena_own(arena, transform, close_transform);
}

struct transform *transform_of_renames(struct arena *arena, const rename_list *renames)
{
    struct transform *transform =
        arena_own(arena, arena_alloc(arena, sizeof *transform), close_transform);
    list_each (rename, renames)
        *list_add(arena, &transform->edits) = (struct edit){
            .kind = STEP_RENAME,
            .field = rename->from,
            .to = rename->to,
            .lifts = strncmp(rename->from, rename->to, step_parent_len(rename->from)) != 0};
    return transform;
}

struct str transform_renamed(struct transform *transform, struct str record)
{
    bool kept;
    (void)transform_apply(transform, &record, &kept, NULL);
    return record;
}

bool transform_apply(struct transform *transform, struct str *record, bool *kept, struct err *err)
{
    size_t turn = 0;
    *kept = true;
    list_each (edit, &transform->edits) {
        if (edit->kind == STEP_FILTER) {
            if (!(*kept = edit_keeps(edit, *record)))
                break;
            continue;
        }
        struct buf *out = &transform->turns[turn ^= 1];
        if (!edit_apply(edit, *record, out)) {
            if (!edit->step) {
                turn ^= 1;
                continue;
            }
            err_set(err, ERR_OPERATOR, "transform.collision",
                    "renaming `%s` would overwrite the record's own `%s`", edit->field, edit->to);
            return err_hint(err, "Rename it to something else, or first drop or rename `%s`.",
                            edit->to);
        }
        *record = buf_str(out);
    }
    return true;
}
