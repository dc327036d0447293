#include "agent/inspect/inspect.h"

#include "agent/extract/intake.h"
#include "agent/shape/observe.h"
#include "agent/source/source.h"
#include "platform/crypto/crypto.h"

enum { FIRST_RECORDS = 1000 };

struct looking {
    const struct job *job;
    struct observer *observer;
    struct buf *blanked;
    const struct shape *catalog;
    text_list key;
    bool listed;
    uint64_t records;
};

static bool on_header(void *context, const text_list *names, const text_list *numbered,
                      struct err *err)
{
    (void)numbered;
    struct looking *looking = context;
    looking->listed = names->len;
    observer_expect_cells(looking->observer);
    return err_none(err);
}

static bool on_catalog(void *context, const struct shape *catalog, struct err *err)
{
    ((struct looking *)context)->catalog = catalog;
    return err_none(err);
}

static void on_key(void *context, const text_list *key)
{
    ((struct looking *)context)->key = *key;
}

static bool on_record(void *context, struct str record, uint64_t line, struct err *err)
{
    struct looking *looking = context;
    record = record_with_nulls(record, &looking->job->resource->nulls, looking->blanked);
    return observer_add(looking->observer, record, line, err) && ++looking->records < FIRST_RECORDS;
}

bool first_records_shape(const struct job *job, struct shape *shape, warning_list *warnings,
                         struct err *err)
{
    const struct config_resource *resource = job->resource;
    struct looking looking = {.job = job,
                              .observer = observer_open(job->arena, &resource->conventions),
                              .blanked = crypto_buffer(job->arena)};
    struct sink sink = format_sink(&looking, on_record);
    sink.expected = resource->key;
    sink.header = on_header;
    sink.catalog = on_catalog;
    sink.key = on_key;
    struct source_call call = {.arena = job->arena,
                               .config = job->config,
                               .resource = resource,
                               .store = job->store,
                               .sink = &sink,
                               .glance = true};
    if (resource->cursor)
        texts_add(job->arena, &call.cursor, resource->cursor);
    unit_list units = {0};
    if (source_list(&call, &units, err) && units.len)
        (void)source_of(resource)->read(&call, &units.at[units.len - 1], err);
    if (looking.records == FIRST_RECORDS)
        *err = (struct err){0};
    *shape = looking.catalog ? *looking.catalog : observer_shape(looking.observer, looking.listed);
    if (looking.key.len)
        shape->key = looking.key;
    list_each (unit, &units)
        list_each (warning, &unit->warnings)
            if (!resource->ignored_warnings[warning_code_of(warning->code)])
                *list_add(job->arena, warnings) = *warning;
    return err_none(err);
}

/* Without a header, a field that these few records lack may only be rare. Once runs have been
 * loaded, the loss of any but the key and the cursor is for the gate to judge. */
static bool is_needed(const struct use *use, const struct mapping *mapping,
                      const struct shape *shape, const struct model *model)
{
    if (!use_steers(use) && model->baseline.version)
        return false;
    return shape->listed || use->kind == USE_CURSOR ||
           (use->kind == USE_KEY && mapping_finds_no_key(mapping, shape)) ||
           (use_is_vital(use) && shape_near(shape, use->field));
}

bool first_records_check_names(const struct job *job, const struct shape *shape, struct err *err)
{
    struct model model;
    if (!shape->records || !model_load(job, &model, err))
        return err_none(err);
    struct mapping mapping = model_mapping(job, &model, shape);
    list_each (use, &mapping.uses)
        if (!shape_may_have(shape, use->field) && is_needed(use, &mapping, shape, &model))
            return intake_refuse_unknown(use, shape, err);
    return true;
}
