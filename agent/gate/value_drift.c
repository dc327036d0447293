#include "agent/gate/value_drift.h"

#include "agent/gate/gate.h"
#include "agent/gate/repair_watch.h"
#include "agent/state/profiles.h"
#include "agent/state/records.h"
#include "agent/values/check.h"

static bool is_repaired(const struct mapping *mapping, const char *field)
{
    const struct repair repair = repair_of_source(&mapping->repairs, field);
    return repair_changes(&repair);
}

bool value_drift_is_repaired(const struct mapping *mapping, const struct value_finding *finding)
{
    list_each (field, &finding->fields)
        if (is_repaired(mapping, *field))
            return true;
    return false;
}

/* Whether `drop` or `hash` names a field with this in its name. */
static bool hides(const struct mapping *mapping, const char *part)
{
    list_each (use, &mapping->uses)
        if (use_hides(use) && strstr(use->field, part))
            return true;
    return false;
}

/* Even when it is off, what protects a hidden field or a repair goes on. */
static bool is_watched(const struct job *job, const struct mapping *mapping)
{
    return job->resource->drift.values.mode != VALUES_OFF || hides(mapping, "") ||
           repairs_active(job->arena, &mapping->repairs).len;
}

static struct value_field describe(const struct job *job, const struct examination *examination,
                                   const char *name)
{
    const struct mapping *mapping = &examination->values.mapping;
    const struct field *known = shape_find(&examination->drift.next, name);
    struct value_field field = {.name = name,
                                .was = name,
                                .conventions = job->resource->conventions,
                                .key = texts_have(&mapping->key, name),
                                .hidden = transform_trace(mapping->transform, name).hidden,
                                .ignored =
                                    known && drift_ignores(&examination->drift.next, known,
                                                           &job->resource->drift.values.ignore)};
    if (known && !field.conventions.order)
        field.conventions.order = clues_settle(known->notation.orders);
    if (known && !field.conventions.mark)
        field.conventions.mark = clues_settle(known->notation.marks);
    for (size_t i = examination->comparison.pairings.len; i--;) {
        const struct pairing *pairing = &examination->comparison.pairings.at[i];
        field.was =
            shape_moved(job->arena, &examination->shape, field.was, pairing->to, pairing->from);
    }
    list_each (change, &examination->drift.changes)
        field.retyped |= (change->kind == CHANGE_TYPE || change->kind == CHANGE_EMPTIED) &&
                         text_equal(change->now->name, name);
    return field;
}

static void list_fields(const struct job *job, struct examination *examination)
{
    struct value_examination *values = &examination->values;
    struct json_parser *json = json_parser_open(job->arena);
    struct map columns = {0};
    list_each (column, &values->mapping.columns)
        if (column->source && column->type.kind != COLUMN_STRING &&
            column->type.kind != COLUMN_JSON)
            map_put(job->arena, &columns, 0, str_of(column->source),
                    (size_t)(column - values->mapping.columns.at));
    list_each (each, &examination->shape.fields) {
        bool many = strstr(each->name, "[]"); /* which matters only for a leak */
        if (each->types & (TYPE_OBJECT | TYPE_ARRAY) || (many && !hides(&values->mapping, "[]")))
            continue;
        struct value_field field = describe(job, examination, each->name);
        size_t fed = map_get(&columns, 0, str_of(each->name));
        field.ignored = (field.ignored || many || job->resource->drift.values.mode == VALUES_OFF) &&
                        !is_repaired(&values->mapping, each->name);
        if (fed != MAP_NONE && !field.hidden) {
            const struct cast cast =
                column_cast(&values->mapping.columns.at[fed], &(struct limits){0}, json);
            field.cast = arena_copy(job->arena, &cast, sizeof cast);
        }
        *list_add(job->arena, &values->run.fields) = field;
    }
}

/* A check on a field that no record has would pass in silence. Without a header it may be rare. */
static struct checker *open_checker(const struct job *job, struct examination *examination)
{
    const check_list *checks = &job->resource->checks;
    const struct mapping *mapping = &examination->values.mapping;
    const struct shape *shape = &examination->drift.next;
    struct value_field *fields = arena_alloc(job->arena, checks->len * sizeof *fields);
    for (size_t i = 0; i < checks->len; i++) {
        if (!checks->at[i].field)
            continue;
        const char *name =
            names_resolve(job->arena, &mapping->transform->names, checks->at[i].field, 0);
        const char *renamed = shape_may_have(shape, name)
                                  ? NULL
                                  : transform_source(mapping->transform, checks->at[i].field, 0);
        const struct repair repair = repair_of_field(
            &mapping->repairs, renamed && shape_may_have(shape, renamed) ? renamed : name);
        name = repair.source;
        const struct field *near = shape_may_have(shape, name) ? NULL : shape_near(shape, name);
        fields[i] = describe(job, examination, name);
        fields[i].cast =
            arena_copy(job->arena, &(struct cast){.factor = repair.factor}, sizeof(struct cast));
        fields[i].hidden |= hides(mapping, ""); /* what fails a check may be a stray secret */
        if (shape_may_have(shape, name) || !(near || shape->listed) || checks->at[i].required ||
            !examination->shape.records)
            continue;
        struct value_finding *finding = list_add(job->arena, &examination->values.findings);
        *finding = (struct value_finding){
            .kind = FINDING_CHECK,
            .records = examination->shape.records,
            .of = examination->shape.records,
            .text = near ? arena_printf(job->arena, "(did you mean `%s`?) is no field", near->name)
                         : "is no field"};
        texts_add(job->arena, &finding->fields, name);
    }
    static const text_list none = {0};
    return checker_open(job->arena, checks, fields,
                        mapping_hides_key(mapping) ? &none : &mapping->key);
}

/* A filter decides by the values as they are read, so any key will do for a `hash` before it. */
static bool read_records(const struct job *job, const struct run *run,
                         struct examination *examination, struct value_sample *sample,
                         struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct value_examination *values = &examination->values;
    struct transform *transform = values->mapping.transform;
    struct checker *checker = open_checker(job, examination);
    struct records *records = records_open(&arena, job, run, 1, "checking");
    bool filters = steps_have(&job->resource->transform, STEP_FILTER);
    list_each (edit, &transform->edits)
        edit->hmac = edit->kind == STEP_HASH ? crypto_hmac_open(job->arena, STR("any")) : NULL;
    values->run.records = 0;
    for (struct run_record found; records_next(records, &found, err);) {
        struct str record = transform_renamed(values->mapping.align, found.record),
                   transformed = record;
        bool kept = true;
        if (filters && transform_apply(transform, &transformed, &kept, &(struct err){0}) && !kept)
            continue;
        values->run.records++;
        value_sample_offer(sample, record);
        checker_see(checker, record);
    }
    checker_conclude(checker, run->complete || run_is_part(run), &values->findings);
    return err_none(err);
}

/* With other settings, such as a new filter, another number of records is to be expected. */
static bool is_reported(const struct job *job, const struct run *run,
                        const struct examination *examination, const struct value_finding *finding)
{
    if (finding->kind == FINDING_VOLUME && run->records && run->before.settings &&
        run->before.settings != run->checkpoint.settings)
        return false;
    return job->resource->drift.values.mode != VALUES_OFF ||
           value_drift_pauses(job, examination, finding);
}

bool value_drift_examine(const struct job *job, const struct run *run,
                         struct examination *examination, struct err *err)
{
    struct value_examination *values = &examination->values;
    const struct model model = gate_outcome(job, examination, true);
    values->mapping = model_mapping(job, &model, &examination->shape);
    bool watched = is_watched(job, &values->mapping), sampled = false;
    if (run->seen || (!watched && !job->resource->checks.len))
        return true;
    struct value_sample *sample = value_sample_open(job->arena, &values->mapping.key);
    values->run = (struct value_run){.sample = sample,
                                     .records = run->records,
                                     .complete = run->complete,
                                     .time = run->read_at,
                                     .seed = checkpoint_key_of(job, "/values")};
    bool needs_all =
        job->resource->checks.len || steps_have(&job->resource->transform, STEP_FILTER);
    if ((!needs_all &&
         !profiles_load_sample(job, run->sequence, &values->mapping.key, sample, &sampled, err)) ||
        (!sampled && !read_records(job, run, examination, sample, err)))
        return false;
    if (watched) {
        if (!(values->profile = job->profile ? job->profile : profiles_load(job, err)))
            return false;
        list_fields(job, examination);
        list_each (field, &values->run.fields)
            if (field->hidden)
                (void)profile_hide(values->profile, field->was, values->run.seed);
        finding_list found = values_judge(job->arena, values->profile, &values->run);
        list_each (finding, &found)
            if (is_reported(job, run, examination, finding))
                *list_add(job->arena, &values->findings) = *finding;
        repair_watch(job, values);
    }
    list_each (finding, &values->findings) {
        examination->pauses |= value_drift_pauses(job, examination, finding);
        values->leaks |= finding->leaks;
    }
    return true;
}

bool value_drift_pauses(const struct job *job, const struct examination *examination,
                        const struct value_finding *finding)
{
    return finding->kind >= FINDING_CHECK || finding->leaks ||
           value_drift_is_repaired(&examination->values.mapping, finding) ||
           job->resource->drift.values.mode == VALUES_PAUSE;
}

void value_drift_learn(const struct job *job, const struct run *run,
                       const struct examination *examination, bool accepted, struct baseline *next)
{
    const struct value_examination *values = &examination->values;
    finding_list detected = {0};
    if (!values->profile && !run->seen) {
        profiles_undo(job, 0);
        next->warnings = (warning_list){0};
    }
    if (!values->profile)
        return;
    list_each (finding, &values->findings)
        if (finding->kind < FINDING_CHECK)
            *list_add(job->arena, &detected) = *finding;
    if (detected.len || !examination->comparison.repeated || run->before.skipped ||
        !profile_fields(job->arena, values->profile).len)
        profile_learn(values->profile, &values->run, &detected, accepted);
    if (!job->profile)
        profiles_save(job, values->profile, run->sequence, run->sequence);
    finding_list open = profile_open_findings(job->arena, values->profile);
    if (open.len || run->complete) /* new records that are right mend no earlier ones */
        next->warnings = (warning_list){0};
    list_each (finding, &open) {
        warning_add(job->arena, &next->warnings, WARNING_VALUES_DRIFT, 1, NULL);
        list_each (field, &finding->fields)
            warning_add(job->arena, &next->warnings, WARNING_VALUES_DRIFT, 0, *field);
    }
}

text_list value_drift_columns(struct arena *arena, const struct mapping *mapping,
                              const struct value_finding *finding)
{
    text_list names = {0};
    list_each (column, &mapping->columns)
        if (column->source && texts_have(&finding->fields, column->source))
            texts_add(arena, &names, column->name);
    return names;
}
