#include "config/node.h"

#include <yaml.h>

#include "platform/base/buf.h"
#include "platform/base/hash.h"
#include "platform/base/map.h"

enum { DEEPEST = 32, MOST_PROBLEMS = 500, MOST_VALUES = 1000000 };

struct parse {
    struct loader *loader;
    yaml_parser_t parser;
    yaml_event_t event;
    struct map anchors;
    LIST(const struct node *) anchored;
    bool failed;
};

void node_problem(struct loader *loader, const struct node *at, const char *format, ...)
{
    SCOPED(buf_free) struct buf text = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    list_each (problem, &loader->problems)
        if (problem->line == at->line && problem->file == at->file &&
            text_equal(problem->text, buf_text(&text)))
            return;
    if (loader->problems.len == MOST_PROBLEMS)
        return;
    struct problem *slot = list_add(loader->arena, &loader->problems);
    for (; slot > loader->problems.at && slot[-1].file == at->file && slot[-1].line > at->line;
         slot--)
        slot[0] = slot[-1];
    *slot = (struct problem){at->file, at->line, arena_text(loader->arena, buf_str(&text))};
}

static const struct node *give_up(struct parse *parse, yaml_mark_t where, const char *why)
{
    node_problem(parse->loader, &(struct node){.file = parse->loader->file, .line = where.line + 1},
                 "%s", why);
    parse->failed = true;
    return NULL;
}

static bool step(struct parse *parse)
{
    const yaml_parser_t *parser = &parse->parser;
    yaml_event_delete(&parse->event);
    if (!parse->failed && !yaml_parser_parse(&parse->parser, &parse->event)) {
        if (parser->error == YAML_READER_ERROR) {
            yaml_mark_t where = {0};
            for (size_t i = 0; i < parser->problem_offset; i++)
                where.line += parser->input.string.start[i] == '\n';
            return give_up(parse, where, "this is not valid text. Save the file as UTF-8");
        }
        const char *context = parser->context
                                  ? arena_printf(parse->loader->arena, " %s from line %zu",
                                                 parser->context, parser->context_mark.line + 1)
                                  : "";
        give_up(parse, parser->problem_mark,
                arena_printf(parse->loader->arena,
                             "this is not valid YAML: %s%s. Check the indentation, and quote "
                             "values that hold * { [ # or a colon",
                             parser->problem, context));
    }
    return !parse->failed;
}

static const struct node *read_node(struct parse *, size_t depth);

struct node *node_like(struct arena *arena, const struct node *model)
{
    const struct node empty = {.kind = model->kind == NODE_LIST ? NODE_LIST : NODE_MAP,
                               .file = model->file,
                               .line = model->line,
                               .text = ""};
    return arena_copy(arena, &empty, sizeof empty);
}

void node_add(struct arena *arena, struct node *node, struct node_item item)
{
    node->digest += hash_mix(item.key ? item.key->digest : node->items.len, item.value->digest);
    node->size += 1 + item.value->size;
    *list_add(arena, &node->items) = item;
}

void node_inherit(struct arena *arena, struct node *map, const struct node *from)
{
    SCOPED(arena_free) struct arena briefly = {0};
    struct map keys = {0};
    list_each (item, &map->items)
        map_put(&briefly, &keys, 0, str_of(item->key->text), 0);
    list_each (item, &from->items)
        if (map_get(&keys, 0, str_of(item->key->text)) == MAP_NONE)
            node_add(arena, map, *item);
}

/* YAML's `<<`. The map's own keys win, and then those of the earlier maps in a list. */
static void merge(struct parse *parse, struct node *map, const struct node *given)
{
    size_t count = given->kind == NODE_LIST ? given->items.len : 1;
    for (size_t i = 0; i < count; i++) {
        const struct node *from = given->kind == NODE_LIST ? given->items.at[i].value : given;
        if (from->kind == NODE_MAP)
            node_inherit(parse->loader->arena, map, from);
        else
            node_problem(parse->loader, from,
                         "`<<` takes a map such as *anchor, or a list of them");
    }
}

static void read_items(struct parse *parse, struct node *node, size_t depth)
{
    struct arena *arena = parse->loader->arena;
    struct map keys = {0};
    const struct node *merged = NULL;
    while (step(parse) && parse->event.type != YAML_SEQUENCE_END_EVENT &&
           parse->event.type != YAML_MAPPING_END_EVENT) {
        const struct node *key = node->kind == NODE_MAP ? read_node(parse, depth) : NULL;
        const struct node *value =
            (key && !step(parse)) || parse->failed ? NULL : read_node(parse, depth);
        if (!value)
            return;
        size_t first = key ? map_get(&keys, 0, str_of(key->text)) : MAP_NONE;
        if (first != MAP_NONE) {
            node_problem(parse->loader, key, "repeated key `%s`, first on line %zu. Keep one",
                         key->text, first);
            continue;
        }
        if (key)
            map_put(arena, &keys, 0, str_of(key->text), key->line);
        if (key && key->plain && text_equal(key->text, "<<"))
            merged = value;
        else
            node_add(arena, node, (struct node_item){key, value});
        if (node->size + (merged ? merged->size : 0) > MOST_VALUES) {
            (void)give_up(parse, parse->event.start_mark,
                          "with its aliases written out, the file passes the limit of 1,000,000 "
                          "values here. Split it, or use `fields: auto`");
            return;
        }
    }
    if (merged)
        merge(parse, node, merged);
}

static const struct node *read_node(struct parse *parse, size_t depth)
{
    struct arena *arena = parse->loader->arena;
    const yaml_event_t *event = &parse->event;
    if (depth > DEEPEST)
        return give_up(parse, event->start_mark, "this is nested too deeply for a configuration");
    if (event->type == YAML_ALIAS_EVENT) {
        size_t index = map_get(&parse->anchors, 0, str_of((char *)event->data.alias.anchor));
        return index < parse->anchored.len
                   ? parse->anchored.at[index]
                   : give_up(parse, event->start_mark,
                             "a value that starts with * names an anchor. Quote it");
    }
    struct node *node = arena_alloc(arena, sizeof *node);
    *node =
        (struct node){.file = parse->loader->file, .line = event->start_mark.line + 1, .text = ""};
    const yaml_char_t *name = event->type == YAML_SCALAR_EVENT ? event->data.scalar.anchor
                              : event->type == YAML_MAPPING_START_EVENT
                                  ? event->data.mapping_start.anchor
                                  : event->data.sequence_start.anchor;
    struct str anchor = str_of(arena_text(arena, str_of((const char *)name)));
    if (event->type == YAML_SCALAR_EVENT) {
        node->text = arena_text(
            arena, (struct str){(char *)event->data.scalar.value, event->data.scalar.length});
        node->plain = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
        node->digest = hash_bytes(str_of(node->text), 0);
    } else {
        node->kind = event->type == YAML_MAPPING_START_EVENT ? NODE_MAP : NODE_LIST;
        read_items(parse, node, depth + 1);
    }
    if (anchor.len) {
        map_put(arena, &parse->anchors, 0, anchor, parse->anchored.len);
        *list_add(arena, &parse->anchored) = node;
    }
    return parse->failed ? NULL : node;
}

/* Steps over the events that open and close documents, and says whether a node follows. */
static bool reach_node(struct parse *parse)
{
    while (step(parse) && parse->event.type != YAML_STREAM_END_EVENT)
        if (parse->event.type == YAML_DOCUMENT_START_EVENT)
            return step(parse);
    return false;
}

const struct node *node_parse(struct loader *loader, struct str text)
{
    static const struct node empty = {.kind = NODE_MAP, .line = 1, .text = ""};
    struct parse parse = {.loader = loader};
    mem_check(yaml_parser_initialize(&parse.parser) ? loader : NULL);
    yaml_parser_set_input_string(&parse.parser, (const yaml_char_t *)text.at, text.len);
    const struct node *root = reach_node(&parse) ? read_node(&parse, 0) : &empty;
    if (root != &empty && reach_node(&parse))
        give_up(&parse, parse.event.start_mark, "a second YAML document starts here. Keep one");
    yaml_event_delete(&parse.event);
    yaml_parser_delete(&parse.parser);
    return parse.failed ? NULL : root;
}

const struct node *node_get(const struct node *map, const char *key)
{
    if (map && map->kind == NODE_MAP)
        list_each (item, &map->items)
            if (text_equal(item->key->text, key))
                return item->value;
    return NULL;
}

bool node_is_null(const struct node *node)
{
    return node->plain &&
           (!node->text[0] || text_equal(node->text, "~") || text_equal(node->text, "null"));
}
