#include "agent/source/http_parents.h"

#include "agent/mapping/transform.h"
#include "platform/crypto/crypto.h"
#include "storage/sorter.h"

enum { GLANCE_PARENTS = 20 };

/* Takes what comes before the next {FIELD}, and that. The name is empty at the end. */
static struct str take_field(struct str *path, struct str *before)
{
    const char *open = memchr(path->at, '{', path->len),
               *close = open ? memchr(open, '}', path->len - (size_t)(open - path->at)) : NULL;
    *before = str_take(path, close ? (size_t)(open - path->at) : path->len);
    return http_request_placeholder(str_take(path, close ? (size_t)(close - open) + 1 : 0));
}

static void add_used(struct arena *arena, text_list *used, struct str name)
{
    const char *field = arena_text(arena, name);
    if (name.len && !texts_have(used, field))
        texts_add(arena, used, field);
}

static void add_used_in(struct arena *arena, text_list *used, const struct node *body)
{
    list_each (item, &body->items) {
        add_used(arena, used, http_request_placeholder(str_of(item->value->text)));
        add_used_in(arena, used, item->value);
    }
}

static text_list fields_used(struct arena *arena, const struct endpoint_options *options)
{
    text_list used = {0};
    for (struct str rest = str_of(options->path), before; rest.len;)
        add_used(arena, &used, take_field(&rest, &before));
    if (options->body)
        add_used_in(arena, &used, options->body);
    return used;
}

void http_parents_check(struct loader *loader, const struct node *node,
                        const struct config_resource *resource)
{
    const struct node *place = node_get(node, "forEach");
    const text_list used = fields_used(loader->arena, resource->options);
    if (!used.len)
        node_problem(loader, place,
                     "`forEach` needs a field of the parent in `path` or `body`, as in "
                     "\"/orders/{id}/lines\"");
    if (resource->cursor)
        node_problem(loader, node_get(node, "cursor"),
                     "under `forEach`, only the parent can have a `cursor`");
    if (resource->mode == SYNC_OVERWRITE && config_may_resume(resource) && !resource->full_every)
        node_problem(loader, place,
                     "`syncMode: overwrite` needs a complete read, which the parent's `cursor` "
                     "prevents. Add `fullEvery: 24h`");
    list_each (field, &used) {
        const char *own = arena_printf(loader->arena, CONFIG_PARENT ".%s", *field);
        if (steps_hide(loader->arena, &resource->parent->transform, *field) &&
            !steps_hide(loader->arena, &resource->transform, own))
            node_problem(loader, place,
                         "%s drops or hashes `%s`, which would load here in the clear. Drop or "
                         "hash `%s` too",
                         resource->parent->resource_key, *field, own);
    }
}

/* In quotes, as OData has a key, a quote is doubled. */
const char *http_parents_fill(struct arena *arena, const char *path, struct str parent,
                              struct err *err)
{
    SCOPED(buf_free) struct buf filled = {0};
    bool quoted = false;
    for (struct str rest = str_of(path), before; rest.len;) {
        const struct str name = take_field(&rest, &before),
                         value = name.len ? record_find(parent, name).bytes : name;
        buf_add(&filled, before);
        for (size_t i = 0; i < before.len; i++)
            quoted ^= before.at[i] == '\'';
        if (str_equal(value, STR(".")) || str_equal(value, STR("..")) ||
            (value.len && memchr(value.at, '\0', value.len))) {
            err_set(err, ERR_DATA, "http.url", "a parent's `%.*s` cannot stand in an address",
                    (int)name.len, name.at);
            err_set_hint(err, "Leave that parent out with a `filter` on its resource.");
            return NULL;
        }
        for (const char *at = url_escape(arena, arena_text(arena, value)); *at; at++) {
            if (quoted && str_starts(str_of(at), STR("%27")))
                buf_add(&filled, STR("%27"));
            buf_char(&filled, *at);
        }
    }
    return arena_text(arena, buf_str(&filled));
}

struct collector {
    struct lists *lists;
    struct transform *filters;
    struct sorter *parents;
    struct buf *blanked, *fields;
    uint64_t records, kept;
    bool *found; /* for each field, whether some record has it, if only as null */
};

/* The members that are used, or that hold one that is. */
static void project(struct buf *out, struct str object, const text_list *used, struct str above)
{
    while (object.len) {
        const struct member member = member_take(&object);
        list_each (field, used) {
            struct str rest = str_of(*field);
            if (!str_skip(&rest, above) || !str_skip(&rest, member.name))
                continue;
            if (!rest.len) {
                member_put(out, member);
                break;
            }
            if (member.value.kind == VALUE_OBJECT && str_skip(&rest, STR("."))) {
                buf_sized(out, member.name);
                const size_t opened = value_open(out, VALUE_OBJECT);
                project(out, member.value.bytes, used,
                        (struct str){*field, (size_t)(rest.at - *field)});
                value_close(out, opened);
                break;
            }
        }
    }
}

/* A parent that lacks a value has nothing to ask for. */
static bool on_parent(void *context, struct str record, uint64_t line, struct err *err)
{
    (void)line;
    struct collector *collector = context;
    const text_list *used = &collector->lists->used;
    bool kept = true;
    record = record_with_nulls(record, &collector->lists->call->resource->parent->nulls,
                               collector->blanked);
    if (!transform_apply(collector->filters, &(struct str){record.at, record.len}, &kept, err))
        return false;
    collector->records++;
    for (size_t i = 0; i < used->len; i++) {
        const struct value value = record_find(record, str_of(used->at[i]));
        collector->found[i] |= value.bytes.at != NULL;
        kept = kept && !value_is_null(value) && value.bytes.len;
        if (value.kind >= VALUE_OBJECT) {
            err_set(err, ERR_DATA, "field.unknown", "a parent's `%s` is no single value",
                    used->at[i]);
            return err_hint(err, "Name a text or a number in it, as in {customer.id}.");
        }
    }
    if (!kept)
        return true;
    collector->fields->len = 0;
    project(collector->fields, record, used, STR(""));
    return sorter_add(collector->parents, record_digest(buf_str(collector->fields)).low,
                      buf_str(collector->fields), err) &&
           !(collector->lists->call->glance && ++collector->kept == GLANCE_PARENTS);
}

static bool on_bad_parent(void *context, const char *cause, struct str text, uint64_t line,
                          struct err *err)
{
    (void)cause, (void)text, (void)line;
    http_lists_doubt(
        ((struct collector *)context)->lists,
        (struct doubt){"a parent is a bad record, so its children cannot be asked for"});
    return err_none(err);
}

/* A hash has no key here, and no filter can know its result. */
static struct transform *filters_of(struct arena *arena, const struct source_call *call)
{
    const struct config_resource *parent = call->resource->parent;
    step_list *steps = arena_alloc(arena, sizeof *steps);
    struct shape *unknown = arena_alloc(arena, sizeof *unknown);
    list_each (step, &parent->transform)
        if (step->kind != STEP_HASH && steps_have(&parent->transform, STEP_FILTER))
            *list_add(arena, steps) = *step;
    return transform_open(
        arena, steps,
        &(struct names){.shape = unknown, .followed = call->followed, .approved = parent->renamed},
        &(use_list){0});
}

/* A parent that is missed costs rows of this resource, so it is judged by this one's settings. */
static struct config_resource parent_for(const struct config_resource *resource)
{
    struct config_resource parent = *resource->parent;
    parent.name = resource->name;
    parent.detect_deletes = resource->detect_deletes;
    parent.mode = resource->mode;
    parent.timeout = resource->timeout;
    parent.ignored_warnings[WARNING_PAGES_UNREAD] |=
        resource->ignored_warnings[WARNING_PAGES_UNREAD];
    return parent;
}

struct sorter *http_parents_read(struct arena *arena, struct lists *lists, struct err *err)
{
    const struct config_resource parent = parent_for(lists->call->resource);
    lists->used = fields_used(arena, lists->call->resource->options);
    struct collector collector = {lists,
                                  filters_of(arena, lists->call),
                                  sorter_open(arena, source_scratch(lists->call), SORTER_MEMORY),
                                  crypto_buffer(arena),
                                  crypto_buffer(arena),
                                  .found = arena_alloc(arena, lists->used.len * sizeof(bool))};
    struct sink sink = format_sink(&collector, on_parent);
    struct source_call call = *lists->call;
    sink.bad = on_bad_parent;
    sink.expected = lists->used;
    call.resource = &parent;
    call.sink = &sink;
    call.memo = lists->habits.parents;
    if (parent.cursor)
        call.cursor = names_all(arena, &collector.filters->names, parent.cursor, 0);
    if (!http_source.read(&call, lists->unit, err) && !err_none(err))
        return NULL;
    lists->habits.parents = lists->unit->memo;
    for (size_t i = 0; collector.records && i < lists->used.len; i++)
        if (!collector.found[i]) {
            err_set(err, ERR_OPERATOR, "field.unknown", "no record of %s has `%s`",
                    parent.resource_key, lists->used.at[i]);
            err_set_hint(
                err,
                "Between { and }, name a field as the API has it. `siphon introspect` lists them.");
            return NULL;
        }
    return collector.parents;
}
