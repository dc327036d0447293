/* The Singer source: one stream of a tap, which prints a message on each line. */
#include "agent/connect/connect.h"
#include "agent/record/render.h"
#include "agent/source/program.h"
#include "agent/source/singer_catalog.h"
#include "agent/source/template.h"

enum { CATALOG_MOST = 64 << 20 };

struct tap_secret {
    const struct node *node;
    struct config_secret value;
};

struct tap_options {
    text_list command;
    named_secret_list env;
    struct tap_config {
        const struct node *node; /* may be NULL */
        LIST(struct tap_secret) secrets;
    } config;
    enum { CATALOG_USUAL, CATALOG_AS_PROPERTIES, CATALOG_NONE } catalog;
};

static void find_secrets(struct loader *loader, const struct node *node, struct tap_config *config)
{
    list_each (item, &node->items) {
        const struct node *value = item->value;
        if (value->kind != NODE_MAP || value->items.len != 1 ||
            value->items.at->value->kind != NODE_SCALAR ||
            !(node_get(value, "secret") || node_get(value, "env") || node_get(value, "file"))) {
            find_secrets(loader, value, config);
            continue;
        }
        struct tap_secret *secret = list_add(loader->arena, &config->secrets);
        secret->node = value;
        option_secret(loader, &(struct option){.key = "config"}, value, &secret->value);
    }
}

void option_tap_config(struct loader *loader, const struct option *option, const struct node *node,
                       void *to)
{
    if (!option_is_map(loader, option->key, node) || node_is_null(node))
        return;
    ((struct tap_config *)to)->node = node;
    find_secrets(loader, node, to);
}

#define AT(member) offsetof(struct tap_options, member)

static const struct option tap_options[] = {
    {"command", option_texts, AT(command), .flags = OPTION_REQUIRED | OPTION_REREAD},
    {"config", option_tap_config, AT(config), .flags = OPTION_REREAD},
    {"env", option_secrets, AT(env), .flags = OPTION_REREAD},
    {"catalogOption", option_choice, AT(catalog), .flags = OPTION_REREAD,
     CHOICES("catalog", "properties", "none")},
    {0},
};

static const struct option stream_options[] = {
    {"stream", option_text, 0, .flags = OPTION_REREAD},
    {0},
};

static void check_tap(struct loader *loader, const struct node *node, const void *options)
{
    program_check_command(loader, node, &((const struct tap_options *)options)->command);
}

static void check_stream(struct loader *loader, const struct node *node,
                         const struct config_resource *resource)
{
    const struct tap_options *options = resource->source.options;
    if (resource->cursor && options->catalog == CATALOG_NONE)
        node_problem(loader, node_get(node, "cursor"),
                     "a tap is told of `cursor` in its catalog, and this one gets none");
}

struct filling {
    struct program *program;
    struct err *err;
};

static cJSON *fill_secret(void *context, const struct node *node)
{
    const struct filling *filling = context;
    struct program *program = filling->program;
    const struct tap_options *options = program->call->resource->source.options;
    list_each (secret, &options->config.secrets) {
        const char *value =
            secret->node == node && err_none(filling->err)
                ? secret_text(program->arena, program->call->store, &secret->value, filling->err)
                : NULL;
        if (!value)
            continue;
        texts_add(program->arena, &program->secrets, value);
        return mem_check(cJSON_CreateStringReference(value));
    }
    return NULL;
}

static bool prepare(struct program *program, struct err *err)
{
    const struct tap_options *options = program->call->resource->source.options;
    struct buf *config = crypto_buffer(program->arena);
    json_write(options->config.node ? template_json(program->arena, options->config.node,
                                                    fill_secret, &(struct filling){program, err})
                                    : json_object(program->arena),
               config);
    texts_append(program->arena, &program->arguments, options->command);
    program_add_file(program, "--config", buf_text(config));
    return err_none(err) && program_set_environment(program, &options->env, err);
}

static const char *origin_of(const struct source_call *call)
{
    const struct tap_options *options = call->resource->source.options;
    return arena_printf(call->arena, "tap %s", options->command.at[0]);
}

/* NULL on failure. */
static cJSON *discover(struct arena *lasting, const struct source_call *call, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct program program = {&arena, call};
    struct buf *text = crypto_buffer(&arena);
    struct stream output;
    bool ok = prepare(&program, err);
    texts_add(&arena, &program.arguments, "--discover");
    ok = ok && program_start(&program, &output, err);
    for (size_t got = 1; ok && got && text->len < CATALOG_MOST; text->len += got)
        ok = output.read(output.context, buf_room(text, 65536), 65536, &got, err);
    cJSON *catalog = ok ? json_parse(lasting, buf_str(text)) : NULL;
    if (cJSON_IsArray(json_get(catalog, "streams")))
        return catalog;
    if (ok) {
        err_set(err, ERR_OPERATOR, "singer.catalog", "it has printed no catalog of up to 64 MiB");
        err_set_hint(
            err,
            "Run it by hand with --discover. If it has no discovery, set `catalogOption: none`.");
    }
    (void)program_fail(&program, arena_printf(&arena, "%s --discover", origin_of(call)), err);
    return NULL;
}

static bool describe(const struct source_call *call,
                     bool (*row)(void *, const struct str *, struct err *), void *context,
                     struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    if (((const struct tap_options *)call->resource->source.options)->catalog == CATALOG_NONE)
        return true;
    const cJSON *catalog = discover(&arena, call, err);
    return catalog && singer_catalog_list(catalog, row, context, err);
}

struct listener {
    struct sink_relay relay;
    const struct program *program;
    struct tap_stream stream;
    uint64_t key, key_before; /* digests: 0 until the stream is heard of, and 0 without a state */

    bool unfinished;   /* as the last state says */
    struct buf *state; /* the last, as JSON */
};

static bool is_ours(const struct listener *listener, struct str message)
{
    const struct str stream = record_find(message, STR("stream")).bytes;
    list_each (name, &listener->stream.names)
        if (str_equal(stream, str_of(*name)))
            return true;
    return false;
}

static bool has_new_key(const struct listener *listener)
{
    return listener->key && listener->key_before && listener->key != listener->key_before;
}

/* The first message of the stream settles its key: a schema's, or else the catalog's. */
static bool hear(struct listener *listener, struct str message)
{
    struct arena *arena = listener->program->call->arena;
    const struct sink *sink = listener->relay.to;
    struct value given = record_find(message, STR("key_properties"));
    text_list key = {0};
    if (given.kind == VALUE_STRING)
        texts_add(arena, &key, arena_text(arena, given.bytes));
    while (given.kind == VALUE_ARRAY && given.bytes.len)
        texts_add(arena, &key, arena_text(arena, value_take(&given.bytes).bytes));
    for (size_t i = 0, stated = key.len; !stated && i < listener->stream.key.len; i++)
        texts_add(arena, &key, arena_text(arena, str_of(listener->stream.key.at[i])));
    listener->key = 1;
    list_each (field, &key)
        listener->key = hash_bytes(str_of(*field), listener->key);
    if (has_new_key(listener))
        return false;
    if (sink->key)
        sink->key(sink->context, &key);
    return true;
}

/* It may be a line of the tap's log. */
static bool on_bad(void *context, const char *cause, struct str text, uint64_t line,
                   struct err *err)
{
    SCOPED(crypto_wipe) struct buf blotted = {0};
    const struct listener *listener = context;
    buf_add(&blotted, text);
    program_blot(listener->program, &blotted);
    return listener->relay.to->bad(listener->relay.to->context, cause, buf_str(&blotted), line,
                                   err);
}

static bool refuse_message(struct listener *listener, const char *cause, struct str message,
                           uint64_t line, struct err *err)
{
    SCOPED(crypto_wipe) struct buf text = {0};
    render_json(&text, (struct value){VALUE_OBJECT, message});
    return on_bad(listener, cause, buf_str(&text), line, err);
}

/* Other types, such as ACTIVATE_VERSION, say nothing that a complete read does not. */
static bool on_message(void *context, struct str message, uint64_t line, struct err *err)
{
    struct listener *listener = context;
    const struct str type = record_find(message, STR("type")).bytes;
    const bool is_record = str_equal_folded(type, "RECORD");
    if (!type.len)
        return refuse_message(listener, "the line is no Singer message, as it has no `type`",
                              message, line, err);
    if (str_equal_folded(type, "STATE")) {
        const struct value state = record_find(message, STR("value"));
        listener->state->len = 0;
        render_json(listener->state, state);
        const struct value syncing = state.kind == VALUE_OBJECT
                                         ? record_find(state.bytes, STR("currently_syncing"))
                                         : (struct value){0};
        listener->unfinished = syncing.kind == VALUE_STRING && syncing.bytes.len;
        return true;
    }
    if (!is_ours(listener, message))
        return true;
    if (str_equal_folded(type, "BATCH")) {
        err_set(err, ERR_OPERATOR, "singer.batch",
                "it writes its records to files, which Siphon does not read");
        return err_hint(err, "Remove `batch_config` from `config`.");
    }
    if (!listener->key && (is_record || str_equal_folded(type, "SCHEMA")) &&
        !hear(listener, message))
        return false;
    if (!is_record)
        return true;
    const struct value record = record_find(message, STR("record"));
    return record.kind == VALUE_OBJECT
               ? listener->relay.to->record(listener->relay.to->context, record.bytes, line, err)
               : refuse_message(listener, "the message has no object in `record`", message, line,
                                err);
}

static bool select_stream(struct program *program, const char *wanted, struct tap_stream *stream,
                          struct err *err)
{
    const struct source_call *call = program->call;
    const struct tap_options *options = call->resource->source.options;
    struct buf *text = crypto_buffer(program->arena);
    texts_add(program->arena, &stream->names, wanted);
    if (options->catalog == CATALOG_NONE)
        return true;
    cJSON *catalog = discover(program->arena, call, err);
    if (!catalog)
        return false;
    if (!singer_catalog_select(program->arena, catalog, wanted, call->resource->cursor, stream,
                               err))
        return program_fail(program, origin_of(call), err);
    json_write(catalog, text);
    program_add_file(program, options->catalog == CATALOG_USUAL ? "--catalog" : "--properties",
                     buf_text(text));
    return true;
}

static const struct json_layout memo_layout[] = {{"key", JSON_HASH, 0}, {0}};

/* A tap that is given no state has nowhere to go on from, so only then is its output complete. A
 * state that comes without a word of the stream may have passed records under another name. */
static void conclude(const struct source_call *call, const struct listener *listener,
                     struct unit *unit)
{
    const struct config_resource *resource = call->resource;
    const struct str state = buf_str(listener->state);
    const bool deletes = config_deletes(resource);
    if (!listener->stream.whole)
        unit->position = !state.len || !listener->key ? call->position
                         : str_equal(state, STR("{}")) || str_equal(state, STR("null"))
                             ? NULL
                             : arena_text(call->arena, state);
    unit->partial = deletes && listener->unfinished && !unit->resumed;
    unit->memo = listener->key ? source_memo_of(call, memo_layout, &listener->key) : NULL;
    if (deletes && (listener->unfinished || (unit->position && !resource->full_every)))
        warning_add(call->arena, &unit->warnings, WARNING_DELETES_UNSEEN, 1, NULL);
}

/* Stops before the first record, without an error, if it sets `*rekeyed`. */
static bool run_tap(const struct source_call *call, struct unit *unit, bool *rekeyed,
                    struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const char *wanted = *(const char **)call->resource->options, *origin = origin_of(call);
    struct program program = {&arena, call};
    struct listener listener = {.program = &program, .state = crypto_buffer(&arena)};
    struct stream output;
    wanted = wanted ? wanted : call->resource->resource_key;
    if (!prepare(&program, err) || !select_stream(&program, wanted, &listener.stream, err))
        return false;
    if ((unit->resumed = call->position && !listener.stream.whole))
        program_add_file(&program, "--state", call->position);
    if (unit->resumed && !call->resource->key.len)
        source_memo_read(call, memo_layout, &listener.key_before);
    sink_relay_open(&listener.relay, call->sink);
    listener.relay.sink.record = on_message;
    listener.relay.sink.bad = on_bad;
    if (!program_start(&program, &output, err) ||
        !call->sink->part(call->sink->context, origin, err) ||
        !format_read(output, &(struct reading){.format = format_named("jsonl")},
                     &listener.relay.sink, err))
        return program_fail(&program, origin, err);
    if ((*rekeyed = has_new_key(&listener)))
        return false;
    if (!listener.key && !unit->resumed) {
        err_set(err, ERR_OPERATOR, "singer.stream",
                "it has printed nothing of the stream `%s`, not even a schema", wanted);
        err_set_hint(err, "Nothing was loaded. Check `stream`. An older tap may need "
                          "`catalogOption: properties`.");
        return program_fail(&program, origin, err);
    }
    conclude(call, &listener, unit);
    return true;
}

/* Under another key, every row is to be replaced. */
static bool read_stream(const struct source_call *call, struct unit *unit, struct err *err)
{
    struct source_call afresh = *call;
    bool rekeyed = false;
    afresh.position = NULL;
    return run_tap(call, unit, &rekeyed, err) || (rekeyed && run_tap(&afresh, unit, &rekeyed, err));
}

const struct source_driver singer_source = {
    .config = {.type = "singer",
               .options = tap_options,
               .size = sizeof(struct tap_options),
               .check = check_tap,
               .resource_options = stream_options,
               .resource_size = sizeof(const char *),
               .check_resource = check_stream,
               .cursors = true,
               .resumes = true},
    .read = read_stream,
    .describe = describe,
};
