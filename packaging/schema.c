/* Prints the JSON Schema (draft 7) of siphon.yaml, from the option tables.
 *
 * The tables give the keys, choices and defaults. What a reader accepts is code, so `readers` says
 * it again here, and one that is missing ends the program. The schema must never refuse what Siphon
 * takes, so rules that span several keys are left to `siphon check`. It cannot know what `vars`
 * fill in. */
#include <stdio.h>
#include <stdlib.h>

#include "agent/connect/database.h"
#include "agent/source/database_query.h"
#include "agent/source/format_options.h"
#include "agent/source/http_paging.h"
#include "agent/sync/drivers.h"
#include "config/tables.h"
#include "platform/base/json.h"

/* JSON is written here with ' for ". */
#define REF(name) "{'$ref': '#/definitions/" name "'}"
#define MAP_OF(value) "{'type': ['object', 'null'], 'additionalProperties': " value "}"
#define AMOUNT "^[0-9]+([.][0-9]*)? ?"

/* Siphon reads every scalar as text, so it takes 7, true and NULL where an editor sees no string.
 */
static const char basics[] =
    "{'scalar': {'type': ['string', 'number', 'boolean', 'null']},"
    " 'text': {'type': ['string', 'number', 'boolean', 'null'], 'minLength': 1},"
    " 'scalars': {'type': 'array', 'items': {'$ref': '#/definitions/scalar'}},"
    " 'texts': {'anyOf': [{'$ref': '#/definitions/text'}, {'$ref': '#/definitions/scalars'}]},"
    " 'flag': {'type': ['boolean', 'string'], 'pattern': "
    "'^([Tt][Rr][Uu][Ee]|[Ff][Aa][Ll][Ss][Ee])$'},"
    " 'count': {'type': ['integer', 'string'], 'minimum': 0, 'pattern': '^[0-9]+ ?$'},"
    " 'size': {'description': 'A size, such as 500MiB or 10GB', 'type': ['integer', 'string'],"
    "   'minimum': 1, 'pattern': '" AMOUNT "(B|kB|[KMGT]i?B)?$'},"
    " 'duration': {'description': 'A duration, such as 500ms, 30s, 5m, 26h or 90d',"
    "   'type': ['integer', 'string'], 'minimum': 0, 'maximum': 0,"
    "   'pattern': '^0$|" AMOUNT "(ms|s|m|h|d)$'},"
    " 'hidden': {'description': 'Where a secret is kept', 'type': 'object',"
    "   'minProperties': 1, 'maxProperties': 1, 'additionalProperties': false,"
    "   'properties': {'secret': {'$ref': '#/definitions/text'},"
    "     'env': {'$ref': '#/definitions/text'}, 'file': {'$ref': '#/definitions/text'}}},"
    " 'secret': {'anyOf': [{'$ref': '#/definitions/text'}, {'$ref': '#/definitions/hidden'}]}}";

/* What a reader accepts: JSON, or a map of the keys in `table`. A key without a reader is named. */
static const struct reader {
    option_fn *read;
    const char *key, *json;
    const struct option *table;
} readers[] = {
    {option_text, .json = REF("text")},
    {option_path, .json = REF("text")},
    {option_identifier, .json = REF("text")},
    {option_listen, .json = REF("text")},
    {option_table, .json = REF("text")},
    {option_slot, .json = REF("text")},
    {option_zone, .json = REF("text")},
    {option_encoding, .json = REF("text")},
    {option_database_encoding, .json = REF("text")},
    {option_delimiter, .json = REF("text")},
    {option_quote, .json = REF("text")},
    {option_escape, .json = REF("text")},
    {option_schedule, .json = REF("text")},
    {option_texts, .json = REF("texts")},
    {option_paths, .json = REF("texts")},
    {option_alerts, .json = "{'type': ['array', 'null'], 'items': " REF("alert") "}"},
    {option_ignore, .json = REF("texts")},
    {option_flag, .json = REF("flag")},
    {option_setting, .json = REF("flag")},
    {option_count, .json = REF("count")},
    {option_rows, .json = REF("count")},
    {option_size, .json = REF("size")},
    {option_duration, .json = REF("duration")},
    {option_settle, .json = REF("duration")},
    {option_lookback, .json = "{'anyOf': [" REF("duration") ", " REF("count") "]}"},
    {option_sample, .json = "{'anyOf': [{'enum': ['all']}, " REF("count") "]}"},
    {option_percent, .json = "{'type': 'string', 'pattern': '^[0-9].*%$'}"},
    {option_secret, .json = REF("secret")},
    {option_url, .json = REF("secret")},
    {option_identity, .json = REF("secret")},
    {option_dsn, .json = REF("secret")},
    {option_database, .json = REF("secret")},
    {option_password, .json = REF("hidden")},
    {option_secrets, .json = MAP_OF(REF("secret"))},
    {option_renamed, .json = MAP_OF(REF("text"))},
    {option_positions, .json = MAP_OF(REF("text"))},
    {option_sftp_url, .json = REF("text")},
    {option_host_keys, .json = REF("texts")},
    {option_rate, .json = "{'type': 'string', 'pattern': '^[0-9]+/[smh]$'}"},
    {option_body, .json = "{'type': ['object', 'array', 'string']}"},
    {option_tap_config, .json = "{'type': ['object', 'null']}"},
    {option_warning_codes, .json = REF("warnings")},
    {option_paging_ends, .json = REF("pagingEnds")},
    {option_format, .json = REF("format")},
    {option_column_type, .json = REF("columnType")},
    {option_fields, .json = "{'anyOf': [{'enum': ['auto', 'native']}, {'type': 'object', "
                            "'additionalProperties': " REF("column") "}]}"},
    {option_indexes, .json = "{'type': 'array', 'items': " REF("texts") "}"},
    {option_transform, .json = "{'type': ['array', 'null'], 'items': " REF("step") "}"},
    {option_factor, .json = "{'type': ['number', 'string']}"},
    {option_bound, .json = REF("text")},
    {option_pattern, .json = REF("text")},
    {option_tolerance, .json = "{'type': ['number', 'string']}"},
    {option_checks, .json = "{'type': ['array', 'null'], 'items': " REF("check") "}"},
    {option_auth, .table = auth_options},
    {option_tls, .table = tls_options},
    {option_webhook, .table = hook_options},
    {option_home, .table = uplink_options},
    {option_console, .table = console_options},
    {option_paging, .table = http_paging_options},
    {.key = "destinations", .json = MAP_OF(REF("destination"))},
    {.key = "connections", .json = MAP_OF(REF("connection"))},
    {.key = "include", .json = REF("texts")},
    {.key = "vars", .json = MAP_OF(REF("scalar"))},
    {.key = "defaults", .json = "{'type': ['object', 'null']}"},
    {.key = "tables", .table = discovery_options},
    {.key = "source", .json = REF("source")},
    {.key = "destination", .json = REF("scalar")},
    {.key = "resources", .json = "{'type': ['object', 'null']}"},
    {.key = "type", .json = "{'type': 'string'}"},
    {.key = "in", .json = REF("scalars")},
    {.key = "notIn", .json = REF("scalars")},
};

struct schema {
    struct arena *arena;
    cJSON *definitions;
};

static _Noreturn void give_up(const char *why, const char *what)
{
    (void)fprintf(stderr, "packaging/schema.c: %s: %s\n", why, what);
    exit(1);
}

static cJSON *parse(const struct schema *schema, const char *json)
{
    char *text = arena_text(schema->arena, str_of(json));
    for (char *at = text; (at = strchr(at, '\''));)
        *at = '"';
    cJSON *value = json_parse(schema->arena, str_of(text));
    if (!value)
        give_up("this is not JSON", text);
    return value;
}

static void define(const struct schema *schema, const char *name, const char *json)
{
    json_add_copy(schema->definitions, name, parse(schema, json));
}

/* Keeps `value` once among the definitions, unless its name is taken by something else. */
static cJSON *share(const struct schema *schema, const char *name, cJSON *value)
{
    if (!json_get(schema->definitions, name))
        json_add_copy(schema->definitions, name, value);
    if (!cJSON_Compare(json_get(schema->definitions, name), value, true))
        return value;
    return parse(schema, arena_printf(schema->arena, REF("%s"), name));
}

static cJSON *choice(const struct schema *schema, const char *const *names, const char *except)
{
    cJSON *value = json_object(schema->arena), *list = json_add_array(value, "enum");
    for (; *names; names++) {
        if (!**names || text_equal(*names, except))
            continue;
        json_add_text(list, NULL, *names);
        if (!(*names)[strspn(*names, "0123456789")]) /* 404, without quotes */
            json_add_count(list, NULL, strtoull(*names, NULL, 10));
    }
    return value;
}

static cJSON *choices(const struct schema *schema, const cJSON *one)
{
    const char *json = json_line(schema->arena, one);
    return parse(
        schema,
        arena_printf(schema->arena, "{'anyOf': [%s, {'type': 'array', 'items': %s}]}", json, json));
}

static void define_choices(const struct schema *schema, const char *name, const cJSON *one)
{
    json_add_copy(schema->definitions, name, choices(schema, one));
}

static cJSON *map_of(const struct schema *, const struct option *const *tables);

#define MAP(schema, ...) map_of(schema, (const struct option *const[]){__VA_ARGS__, NULL})

static cJSON *accepted_by(const struct schema *schema, const struct option *option)
{
    if (option->read == option_choice)
        return choice(schema, option->detail, NULL);
    if (option->read == option_choices)
        return choices(schema, choice(schema, option->detail, NULL));
    if (option->read == option_section)
        return share(schema, option->key, MAP(schema, option->detail));
    for (const struct reader *reader = readers; reader < readers + COUNT(readers); reader++)
        if (reader->read == option->read && (reader->read || text_equal(reader->key, option->key)))
            return reader->table ? share(schema, option->key, MAP(schema, reader->table))
                                 : parse(schema, reader->json);
    give_up("add a row to `readers` for the reader of this option", option->key);
}

static void add_option(const struct schema *schema, cJSON *properties, const struct option *option)
{
    cJSON *value = accepted_by(schema, option);
    const char *preset = option->preset;
    if (!preset && option->read == option_choice) /* a zeroed enum is the first choice */
        preset = *(const char *const *)option->detail;
    if (preset && preset[0]) {
        if (json_get(value, "$ref")) { /* draft 7 ignores what stands beside one */
            cJSON *outer = json_object(schema->arena);
            json_add_copy(json_add_array(outer, "allOf"), NULL, value);
            value = outer;
        }
        if (option->read == option_flag || option->read == option_count)
            json_add_copy(value, "default", parse(schema, preset));
        else
            json_add_text(value, "default", preset);
    }
    json_add_copy(properties, option->key, value);
}

static cJSON *map_of(const struct schema *schema, const struct option *const *tables)
{
    cJSON *properties = json_object(schema->arena);
    text_list required = {0};
    for (; *tables; tables++) {
        for (const struct option *option = *tables; option->key; option++) {
            add_option(schema, properties, option);
            if (option->flags & OPTION_REQUIRED)
                texts_add(schema->arena, &required, option->key);
        }
    }
    cJSON *map =
        parse(schema, required.len ? "{'type': 'object'}" : "{'type': ['object', 'null']}");
    if (required.len)
        json_add_texts(map, "required", &required);
    json_add_flag(map, "additionalProperties", false);
    json_add_copy(map, "properties", properties);
    return map;
}

static const char *has_type(const struct schema *schema, const struct config_driver *driver)
{
    return arena_printf(schema->arena,
                        "{'required': ['type'], 'properties': {'type': {'const': '%s'}}}",
                        driver->type);
}

static void define_endpoint(const struct schema *schema, const char *name,
                            const struct config_driver *const *kinds)
{
    cJSON *endpoint = parse(schema, "{'type': 'object', 'required': ['type']}");
    cJSON *types =
        json_add_array(json_add_object(json_add_object(endpoint, "properties"), "type"), "enum");
    cJSON *cases = json_add_array(endpoint, "allOf");
    for (; *kinds; kinds++) {
        cJSON *branch = json_add_object(cases, NULL);
        json_add_text(types, NULL, (*kinds)->type);
        json_add_copy(branch, "if", parse(schema, has_type(schema, *kinds)));
        json_add_copy(branch, "then", MAP(schema, (*kinds)->options, typed_options));
    }
    json_add_copy(schema->definitions, name, endpoint);
}

/* Which keys a resource has depends on its connection's source. */
static void define_connection(const struct schema *schema)
{
    cJSON *connection = MAP(schema, connection_options),
          *cases = json_add_array(connection, "allOf");
    for (const struct config_driver *const *at = drivers.sources; *at; at++) {
        const char *name = arena_printf(schema->arena, "%sResource", (*at)->type);
        json_add_copy(schema->definitions, name,
                      MAP(schema, (*at)->resource_options, resource_options, override_options,
                          (*at)->cursors ? cursor_options : NULL));
        const char *branch = arena_printf(
            schema->arena,
            "{'if': {'required': ['source'], 'not': {'required': ['defaults']}, 'properties': "
            "{'source': %s}},"
            " 'then': {'properties': {'resources': {'additionalProperties': " REF("%s") "}}}}",
            has_type(schema, *at), name);
        json_add_copy(cases, NULL, parse(schema, branch));
    }
    json_add_copy(schema->definitions, "connection", connection);
}

static void define_format(const struct schema *schema)
{
    cJSON *names = json_add_array(json_add_object(schema->definitions, "format"), "enum");
    for (const struct format *format = formats; format->name; format++)
        json_add_text(names, NULL, format->name);
}

static void define_column(const struct schema *schema)
{
    struct arena *arena = schema->arena;
    text_list kinds = {0};
    for (enum column_kind kind = 0; (int)kind < COLUMN_KINDS; kind++)
        texts_add(arena, &kinds, column_type_text(arena, (struct column_type){.kind = kind}));
    define(schema, "columnType",
           arena_printf(
               arena,
               "{'anyOf': [{'enum': ['%s']}, {'type': 'string',"
               " 'pattern': '^\\\\s*((%s)\\\\s*|(string|number)\\\\s*[(][0-9,\\\\s]+[)])$'}]}",
               texts_join(arena, &kinds, "', '"), texts_join(arena, &kinds, "|")));
    cJSON *forms = json_add_array(json_add_object(schema->definitions, "column"), "anyOf");
    json_add_copy(forms, NULL, parse(schema, REF("columnType")));
    json_add_copy(forms, NULL, MAP(schema, column_options));
}

/* Without a default, so that the compiler names a new kind of step. */
static cJSON *step_body(const struct schema *schema, enum step_kind kind)
{
    switch (kind) {
    case STEP_FILTER:
        return MAP(schema, filter_options);
    case STEP_RENAME:
        return parse(schema, MAP_OF(REF("text")));
    case STEP_DROP:
        return parse(schema, REF("texts"));
    case STEP_HASH:
        return MAP(schema, hash_options);
    case STEP_SET:
        return parse(schema, MAP_OF(REF("scalar")));
    }
    give_up("this step is not known", step_names[kind]);
}

static void define_step(const struct schema *schema)
{
    cJSON *step = parse(schema, "{'type': 'object', 'minProperties': 1, 'maxProperties': 1,"
                                " 'additionalProperties': false}");
    cJSON *properties = json_add_object(step, "properties");
    for (enum step_kind kind = 0; step_names[kind]; kind++)
        json_add_copy(properties, step_names[kind], step_body(schema, kind));
    json_add_copy(schema->definitions, "step", step);
}

int main(void)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct schema schema = {.arena = &arena};
    schema.definitions = parse(&schema, basics);
    define_choices(&schema, "warnings",
                   choice(&schema, warning_names, warning_names[WARNING_CONFIG_REJECTED]));
    define_choices(&schema, "pagingEnds", choice(&schema, http_paging_end_names, NULL));
    define_format(&schema);
    define_column(&schema);
    define_step(&schema);
    json_add_copy(schema.definitions, "check", MAP(&schema, check_options));
    cJSON *alerts = json_add_array(json_add_object(schema.definitions, "alert"), "anyOf");
    json_add_copy(alerts, NULL, MAP(&schema, alert_options, email_options));
    json_add_copy(alerts, NULL, MAP(&schema, alert_options, chat_options));
    define_endpoint(&schema, "source", drivers.sources);
    define_endpoint(&schema, "destination", drivers.destinations);
    define_connection(&schema);

    cJSON *root = parse(&schema, "{'$schema': 'http://json-schema.org/draft-07/schema#',"
                                 " '$comment': 'Written by `make schema`. Do not edit.',"
                                 " 'title': 'siphon.yaml'}");
    const cJSON *site = MAP(&schema, site_options), *member = NULL;
    cJSON_ArrayForEach (member, site)
        json_add_copy(root, member->string, member);
    json_add_copy(root, "definitions", schema.definitions);
    SCOPED(buf_free) struct buf text = {0};
    json_export(root, true, &text);
    return puts(buf_text(&text)) < 0 || fflush(stdout) != 0;
}
