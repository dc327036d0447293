/* The HTTP source: the pages of an API. */
#include "agent/source/format_options.h"
#include "agent/source/http_list.h"
#include "agent/source/http_parents.h"
#include "platform/base/clock.h"

enum { MOST_PARALLEL = 16 };

static void refuse_secrets(struct loader *loader, const struct node *node)
{
    if (node->kind == NODE_MAP && node->items.len == 1 && node_get(node, "secret"))
        node_problem(loader, node, "`body` takes no secret. Put it in `auth`, `headers` or `url`");
    list_each (item, &node->items)
        refuse_secrets(loader, item->value);
}

void option_body(struct loader *loader, const struct option *option, const struct node *node,
                 void *to)
{
    if (node->kind != NODE_SCALAR || option_is_text(loader, option->key, node))
        *(const struct node **)to = node;
    refuse_secrets(loader, node);
}

static const struct option api_options[] = {
    WEB_OPTIONS(OPTION_REQUIRED | OPTION_REREAD),
    {"headers", option_secrets, offsetof(struct config_web, headers)},
    {"auth", option_auth, offsetof(struct config_web, auth)},
    {"rateLimit", option_rate, offsetof(struct api_options, gap)},
    {"parallel", option_count, offsetof(struct api_options, parallel), "4"},
    {0},
};

#define AT(member) offsetof(struct endpoint_options, member)

static const struct option endpoint_options[] = {
    {"path", option_text, AT(path), .flags = OPTION_REREAD},
    {"method", option_choice, AT(method), .flags = OPTION_REREAD, CHOICES("GET", "POST")},
    {"body", option_body, AT(body), .flags = OPTION_REREAD},
    {"forEach", option_text, AT(for_each), .flags = OPTION_REREAD},
    {"paginate", option_paging, AT(paging), .flags = OPTION_REREAD},
    {"cursorParam", option_text, AT(cursor_param), .flags = OPTION_REREAD},
    {"lookback", option_lookback, AT(lookback)},
    FORMAT_OPTIONS,
    {0},
};

static void check_source(struct loader *loader, const struct node *node, const void *given)
{
    const struct api_options *options = given;
    if (!options->parallel || options->parallel > MOST_PARALLEL)
        node_problem(loader, node_get(node, "parallel"), "`parallel` must be from 1 to %d",
                     MOST_PARALLEL);
}

static void check(struct loader *loader, const struct node *node,
                  const struct config_resource *resource)
{
    const struct endpoint_options *options = resource->options;
    if (!resource->cursor != !options->cursor_param)
        node_problem(loader, node,
                     "`cursor` names a field and `cursorParam` the parameter that its last value "
                     "is sent in. Give both");
    cursor_check_lookback(loader, node, resource);
    if (options->path &&
        str_starts(str_of(options->path + strcspn(options->path, ":?")), STR("://")))
        node_problem(loader, node_get(node, "path"),
                     "`path` is what follows the source's `url`, such as /orders");
    if (options->paging.next && !options->reading.records)
        node_problem(
            loader, node,
            "a page that has `next` is an object, so `records` must give the path of its array");
    if (options->body && options->method != METHOD_POST)
        node_problem(loader, node_get(node, "body"), "`body` needs `method: POST`");
    format_options_check(loader, node, &options->reading, format_named("json"));
    if (resource->parent)
        http_parents_check(loader, node, resource);
}

static bool read_pages(const struct source_call *call, struct unit *unit, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const int64_t began = clock_steady();
    struct api api;
    struct lists lists;
    if (call->resource->parent)
        return http_each_read(call, unit, err);
    if (!http_request_open(&arena, call, &api, err) || !http_lists_open(&api, unit, &lists, err))
        return false;
    struct record_cursor cursor =
        record_cursor_start(&arena, call, lists.address, api.options->lookback, clock_now());
    lists.cursor = &cursor;
    api.sent = cursor.since;
    unit->resumed = api.sent;
    const enum list_end end = http_list_read(&lists, &api, api.options->path, err);
    if (end == LIST_FAILED)
        return false;
    http_lists_finish(&lists);
    return record_cursor_finish(&cursor, lists.read_at - began, unit, err) && end != LIST_STOPPED;
}

const struct source_driver http_source = {
    .config = {.type = "http",
               .options = api_options,
               .size = sizeof(struct api_options),
               .check = check_source,
               .resource_options = endpoint_options,
               .resource_size = sizeof(struct endpoint_options),
               .check_resource = check,
               .cursors = true},
    .read = read_pages,
};
