#include "agent/extract/intake.h"

#include <inttypes.h>

#include "agent/extract/observing.h"
#include "agent/mapping/bad_record.h"
#include "agent/mapping/identity.h"
#include "agent/record/render.h"
#include "agent/shape/catalog.h"
#include "agent/state/profiles.h"
#include "platform/base/clock.h"
#include "platform/base/log.h"
#include "platform/base/text.h"
#include "platform/crypto/crypto.h"
#include "storage/outbox.h"
#include "storage/rejects.h"

/* Up to this many records, going through them again costs the gate less than storing a sample. */
enum { SMALL_RUN = 5000 };

struct intake {
    struct sink sink;
    const struct job *job;
    const struct model *model;
    struct run *run;
    bool store_failed;
    bool first;    /* nothing has been read of this resource before */
    bool unlisted; /* some part had no header */
    int64_t deadline;
    uint64_t sample;
    struct err overflow;
    text_list key;               /* under every name that it may have */
    struct value_sample *values; /* NULL if the gate is to take its own */
    text_list values_key;
    bool takes_values;
    struct outbox_writer *outbox;
    struct spool_writer *rejects;
    struct buf *blanked;
    const char *origin;
    bool origin_listed;
    uint64_t page;
    struct buf *paged[2]; /* the origin with that page, and with the one before */
    const struct shape *catalog;
    text_list opaque;
    struct map numbered; /* the names that any header has numbered */
    const char *repeats; /* those of them in the first header that are repeats of a name */

    /* Records without their key, such as a row of totals, shape the run only if all are so. */
    struct group {
        struct observer *observer;
        uint64_t records, in_part;
    } keyed, keyless;
    struct observing *observing;
    text_list stated_key; /* by the source */
    const char *keyless_origin;
    uint64_t keyless_line;
};

static const text_list *key_of_records(const struct intake *intake)
{
    return intake->job->resource->key.len ? &intake->job->resource->key : &intake->stated_key;
}

static text_list every_name(const struct intake *intake, const struct shape *shape,
                            const char *field)
{
    const struct names names = {.shape = shape,
                                .followed = intake->model->baseline.followed,
                                .approved = intake->job->resource->renamed};
    return names_all(intake->job->arena, &names, field, 0);
}

static void bind_key(struct intake *intake, const struct shape *shape)
{
    intake->key = (text_list){0};
    list_each (field, key_of_records(intake))
        texts_append(intake->job->arena, &intake->key, every_name(intake, shape, *field));
}

static void seek(struct intake *intake, const char *field)
{
    const text_list names = every_name(intake, &intake->model->baseline.shape, field);
    list_each (name, &names) {
        observer_seek(intake->keyed.observer, *name);
        observer_seek(intake->keyless.observer, *name);
    }
}

static bool on_part(void *context, const char *origin, struct err *err)
{
    (void)err;
    struct intake *intake = context;
    intake->origin = origin;
    intake->origin_listed = false;
    intake->keyed.in_part = intake->keyless.in_part = 0;
    return true;
}

/* The outbox tells one origin from the next by its address. */
static void on_page(void *context, uint64_t number)
{
    struct intake *intake = context;
    struct buf *spare = intake->paged[1];
    if (number == intake->page)
        return;
    intake->page = number;
    intake->paged[1] = intake->paged[0];
    intake->paged[0] = spare;
    spare->len = 0;
    buf_printf(spare, "%s:page %" PRIu64, intake->origin, number);
}

bool intake_refuse_unknown(const struct use *use, const struct shape *shape, struct err *err)
{
    const char *lack = shape->catalogued                                 ? "is none of its columns"
                       : shape->listed && !shape_find(shape, use->field) ? "the header lacks"
                                                                         : "no record has";
    SCOPED(arena_free) struct arena arena = {0};
    text_list names = shape_names(&arena, shape, false);
    const char *user = use->column ? arena_printf(&arena, "column `%s` is mapped from", use->column)
                                   : arena_printf(&arena, "`%s` names", use_names[use->kind]);
    err_set(err, ERR_OPERATOR, use->kind == USE_KEY ? "field.no_key" : "field.unknown",
            "%s `%s`, which %s", user, use->field, lack);
    if (shape_find(shape, use->field) || !names.len)
        return err_hint(err, "Name a field that every record fills.");
    return err_hint(err, "%s", text_suggest(&arena, use->field, &names));
}

/* `list` has the names of a header or a catalog. */
static bool take_list(struct intake *intake, const struct shape *list, struct err *err)
{
    bind_key(intake, list);
    intake->origin_listed = true;
    if (!intake->first)
        return true;
    struct mapping mapping = model_mapping(intake->job, intake->model, list);
    list_each (use, &mapping.uses)
        if (!shape_may_have(list, use->field))
            return intake_refuse_unknown(use, list, err);
    return true;
}

static bool take_numbered(struct intake *intake, const text_list *numbered, struct err *err)
{
    struct arena *arena = intake->job->arena;
    text_list repeats = {0};
    list_each (name, numbered) {
        map_put(arena, &intake->numbered, 0, str_of(arena_text(arena, str_of(*name))), 0);
        if (!str_starts(str_of(*name), STR("column_")))
            texts_add(arena, &repeats, *name);
    }
    const char *all = texts_join(arena, &repeats, ", ");
    intake->repeats = intake->repeats ? intake->repeats : all;
    if (strcasecmp(intake->repeats, all) == 0)
        return true;
    err_set(err, ERR_DATA, "read.header",
            "the header repeats other names than that of an earlier file (%s, against %s), so "
            "there is no telling which columns are the same",
            all[0] ? all : "none", intake->repeats[0] ? intake->repeats : "none");
    return err_hint(err,
                    "Give each column a name of its own, or leave the older files out of `path`.");
}

static bool on_header(void *context, const text_list *names, const text_list *numbered,
                      struct err *err)
{
    struct intake *intake = context;
    struct arena *arena = intake->job->arena;
    struct shape header = {.listed = true, .records = 1};
    list_each (name, names)
        list_add(arena, &header.fields)->name = arena_text(arena, str_of(*name));
    shape_index(arena, &header);
    if (!observing_catch_up(intake->observing, err))
        return false;
    observer_expect_cells(intake->keyed.observer);
    observer_expect_cells(intake->keyless.observer);
    if (!intake->sink.known.len)
        intake->sink.known = shape_names(arena, &header, true);
    return take_numbered(intake, numbered, err) && take_list(intake, &header, err);
}

static bool on_catalog(void *context, const struct shape *catalog, struct err *err)
{
    struct intake *intake = context;
    struct mapping mapping = model_mapping(intake->job, intake->model, catalog);
    if (!observing_catch_up(intake->observing, err))
        return false;
    intake->catalog = catalog;
    intake->opaque = catalog_opaque(intake->job->arena, catalog, &mapping.uses);
    observer_skip_inside(intake->keyed.observer, intake->opaque);
    observer_skip_inside(intake->keyless.observer, intake->opaque);
    intake->run->checkpoint.digest = catalog_digest(catalog);
    return take_list(intake, catalog, err);
}

static void on_key(void *context, const text_list *key)
{
    struct intake *intake = context;
    intake->stated_key = *key;
    if (!intake->job->resource->key.len)
        intake->key = *key;
    list_each (field, key)
        intake->run->checkpoint.digest = hash_bytes(str_of(*field), intake->run->checkpoint.digest);
}

uint64_t intake_bad_records(const struct intake *intake)
{
    return intake->run->unparsed + (intake->keyed.records ? intake->keyless.records : 0);
}

static bool too_many_bad(const struct intake *intake)
{
    return intake_bad_records(intake) > intake->job->resource->max_bad_records;
}

static bool refuse_keyless(const struct intake *intake, struct err *err)
{
    const struct job *job = intake->job;
    const char *cause = bad_record_lacks_key(job->arena, key_of_records(intake));
    if (intake->keyless_origin != intake->origin)
        cause =
            arena_printf(job->arena, "in the earlier file %s, %s", intake->keyless_origin, cause);
    (void)bad_record_refuse(job->resource, cause, intake->keyless_line, err);
    return err_hint(
        err, "Nothing was loaded. Correct the record, or raise `maxBadRecords` to set such records "
             "aside. If some files have renamed the key, say so in `renamed`.");
}

static bool in_time(const struct intake *intake, struct err *err)
{
    if (intake->run->records % 1024 || clock_steady() <= intake->deadline)
        return true;
    err_set(err, ERR_RETRY, "read.timeout", "reading took longer than `timeout`");
    return err_hint(err, "Raise `timeout`, or export less at a time.");
}

/* A read that does not fit goes on unsaved if it may yet turn out the same as the one before. */
static bool keep(struct intake *intake, struct str record, uint64_t line, struct err *err)
{
    const char *origin = intake->page ? buf_text(intake->paged[0]) : intake->origin;
    if (!err_none(&intake->overflow) ||
        outbox_add(intake->outbox, &(struct outbox_record){record, origin, line},
                   &intake->overflow) ||
        (intake->run->before.digest && text_equal(intake->overflow.code, "outbox.full")))
        return true;
    *err = intake->overflow;
    intake->store_failed = true;
    return false;
}

static bool on_bad(void *context, const char *cause, struct str text, uint64_t line,
                   struct err *err)
{
    struct intake *intake = context;
    intake->run->unparsed++;
    intake->run->checkpoint.digest = hash_bytes(text, intake->run->checkpoint.digest + 1);
    if (too_many_bad(intake))
        return bad_record_refuse(intake->job->resource, cause, line, err);
    intake->store_failed = !rejects_add(
        intake->rejects,
        &(struct reject){
            .origin = str_of(intake->origin), .cause = str_of(cause), .text = text, .line = line},
        err);
    return !intake->store_failed;
}

static bool refuse_rounded(struct intake *intake, const char *field, struct str record,
                           uint64_t line, struct err *err)
{
    SCOPED(buf_free) struct buf cause = {0}, text = {0};
    buf_printf(
        &cause,
        "the key `%s` has been rounded, as a spreadsheet turns a long number into 1.23457E+11, "
        "and could merge records. Export it as text",
        field);
    render_json(&text, (struct value){VALUE_OBJECT, record});
    return on_bad(intake, buf_text(&cause), buf_str(&text), line, err);
}

static bool on_record(void *context, struct str record, uint64_t line, struct err *err)
{
    struct intake *intake = context;
    const struct config_resource *resource = intake->job->resource;
    struct run *run = intake->run;
    const char *rounded;
    record = record_with_nulls(record, &resource->nulls, intake->blanked);
    bool keyed = identity_present(&intake->key, record, &rounded) || !intake->key.len;
    if (rounded && !intake->catalog)
        return refuse_rounded(intake, rounded, record, line, err);
    struct group *group = keyed ? &intake->keyed : &intake->keyless;
    if (!keyed && group->records <= resource->max_bad_records) {
        intake->keyless_origin = intake->origin;
        intake->keyless_line = line;
    }
    group->records++;
    if (too_many_bad(intake) && !intake->model->baseline.layout.lines)
        return refuse_keyless(intake, err);

    if (intake->takes_values && !intake->values) {
        intake->values_key = intake->stated_key.len && !resource->key.len
                                 ? intake->stated_key
                                 : model_mapping(intake->job, intake->model, intake->catalog).key;
        intake->values = value_sample_open(intake->job->arena, &intake->values_key);
    }
    if (intake->values)
        value_sample_offer(intake->values, record);
    intake->unlisted |= !intake->origin_listed;
    run->checkpoint.digest = hash_bytes(record, run->checkpoint.digest);
    log_progress("reading", resource->name, ++run->records, 0);
    bool sampled = !intake->sample || group->in_part++ < intake->sample;
    return (!sampled || observing_add(intake->observing, group->observer, record, line, err)) &&
           in_time(intake, err) && keep(intake, record, line, err);
}

/* It stands on line 0, as no record does. */
static bool on_gone(void *context, struct str key, uint64_t line, struct err *err)
{
    (void)line;
    struct intake *intake = context;
    key = record_with_nulls(key, &intake->job->resource->nulls, intake->blanked);
    intake->run->gone++;
    intake->run->checkpoint.digest = hash_bytes(key, intake->run->checkpoint.digest + 2);
    return keep(intake, key, 0, err);
}

static void on_layout(void *context, const struct layout *layout)
{
    const struct intake *intake = context;
    uint64_t *digest = &intake->run->checkpoint.digest;
    *digest = hash_mix(*digest, layout->header);
    list_each (stretch, &layout->stretches)
        *digest += stretch->unread ? stretch->filled : 0;
    if (layout->lines)
        *list_add(intake->job->arena, &intake->run->layouts) =
            layout_add(intake->job->arena, &(struct layout){0}, layout);
}

static void add_nested(struct arena *arena, const struct shape *shape, struct sink *sink)
{
    list_each (field, &shape->fields)
        if (field->types & (TYPE_ARRAY | TYPE_OBJECT))
            texts_add(arena, field->types & TYPE_ARRAY ? &sink->arrays : &sink->objects,
                      field->name);
}

static void on_totals(void *context, struct str record)
{
    struct intake *intake = context;
    SCOPED(buf_free) struct buf json = {0};
    render_json(&json, (struct value){VALUE_OBJECT, record});
    intake->run->totals = arena_text(intake->job->arena, buf_str(&json));
}

/* That may be what has cost records their key, and is for the gate to say. */
static bool has_moved(const struct intake *intake)
{
    list_each (layout, &intake->run->layouts)
        if (layout_compare(intake->job->arena, &intake->model->baseline.layout, layout).text)
            return true;
    return false;
}

bool intake_check(struct intake *intake, struct shape *shape, struct err *err)
{
    if (!observing_catch_up(intake->observing, err))
        return false;
    if (too_many_bad(intake) && !has_moved(intake))
        return refuse_keyless(intake, err);
    bool keyless = !intake->keyed.records && intake->keyless.records;
    *shape =
        observer_shape((keyless ? intake->keyless : intake->keyed).observer, !intake->unlisted);
    list_each (field, &shape->fields)
        field->numbered = map_get(&intake->numbered, 0, str_of(field->name)) != MAP_NONE;
    shape->key = intake->stated_key;
    if (intake->catalog)
        *shape = catalog_shape(intake->job->arena, intake->catalog, shape, &intake->opaque);
    if (!keyless || !intake->first)
        return true;
    (void)intake_refuse_unknown(&(struct use){.kind = USE_KEY, .field = intake->key.at[0]}, shape,
                                err);
    err_locate(err, "%s", intake->origin);
    return false;
}

void intake_finish(struct intake *intake)
{
    if (!err_none(&intake->overflow))
        *store_failure(intake->job->store) = intake->overflow;
    if (intake->values && intake->run->records > SMALL_RUN)
        profiles_save_sample(intake->job, intake->run->sequence, &intake->values_key,
                             intake->values);
    spool_finish(intake->rejects);
    intake->run->bytes = outbox_finish(intake->outbox);
}

bool intake_could_not_store(const struct intake *intake)
{
    return intake->store_failed;
}

const struct sink *intake_sink(const struct intake *intake)
{
    return &intake->sink;
}

struct intake *intake_open(const struct job *job, const struct model *model, struct run *run,
                           struct err *err)
{
    struct arena *arena = job->arena;
    const struct config_resource *resource = job->resource;
    struct shape queued;
    if (!queue_last_shape(job, &queued, err))
        return NULL;
    struct intake *intake = arena_alloc(arena, sizeof *intake);
    struct observing *observing = observing_open(arena);
    *intake = (struct intake){
        .sink = {.context = intake,
                 .known = shape_names(arena, &model->baseline.shape, true),
                 .part = on_part,
                 .page = resource->output.lineage ? on_page : NULL,
                 .header = on_header,
                 .catalog = on_catalog,
                 .record = on_record,
                 .bad = on_bad,
                 .totals = on_totals,
                 .layout = on_layout,
                 .key = on_key,
                 .gone = on_gone},
        .job = job,
        .model = model,
        .run = run,
        .first = !model->baseline.version && !queued.fields.len,
        .takes_values = !queued.fields.len && resource->drift.values.mode != VALUES_OFF,
        .deadline = clock_steady() + resource->timeout,
        .outbox = outbox_write(
            arena, job->store, resource->name, run->sequence,
            (struct outbox_limits){job->config->outbox_size, job->config->outbox_per_resource}),
        .rejects =
            spool_write(arena, job->store, rejects_key(resource->name, run->sequence, REJECT_READ)),
        .observing = observing,
        .blanked = crypto_buffer(arena),
        .paged = {crypto_buffer(arena), crypto_buffer(arena)},
        .keyed.observer = observing_new_observer(observing, &resource->conventions),
        .keyless.observer = observing_new_observer(observing, &resource->conventions),
    };
    add_nested(arena, &model->baseline.shape, &intake->sink);
    add_nested(arena, &queued, &intake->sink);
    list_each (field, &queued.fields)
        texts_add(arena, &intake->sink.known, field->name);
    list_each (rename, &model->baseline.followed)
        texts_add(arena, &intake->sink.known, rename->from);
    struct mapping mapping = model_mapping(job, model, NULL);
    intake->sample = resource->drift.sample;
    list_each (use, &mapping.uses) {
        texts_add(arena, &intake->sink.expected, use->field);
        seek(intake, use->field);
        if (use_hides(use)) /* it could change its name past the sample */
            intake->sample = 0;
    }
    bind_key(intake, &model->baseline.shape);
    run->checkpoint.digest = 1;
    return outbox_follow(intake->outbox, run->before.sequence, err) ? intake : NULL;
}
