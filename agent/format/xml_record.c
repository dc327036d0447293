#include "agent/format/xml_record.h"

#include "agent/format/xml.h"
#include "platform/base/map.h"
#include "platform/crypto/crypto.h"

/* Each level may become an array and an object. */
enum { MOST_DEPTH = RECORD_MOST_DEPTH / 2 - 1 };
enum { MOST_PATHS = 2 * RECORD_MOST_FIELDS, MOST_NAME_BYTES = 4 << 20 };

struct path {
    struct str name;
    const char *whole;
    unsigned form;
    uint64_t met_in; /* the number of the last element that had such a child */
    uint32_t last;   /* and that child */
};

/* Node 0 is the record, so 0 also means none. */
struct node {
    uint32_t path;
    uint32_t child, sibling; /* its first child, and the first of the next name */
    uint32_t repeat;         /* the next of the same name */
    uint32_t text, len;      /* in `texts` */
    bool nil;
};

struct level {
    uint32_t node, last_child;
    uint64_t number;
    size_t text; /* where its own starts in `open` */
};

struct xml_record {
    struct arena *arena;
    LIST(struct path) paths; /* path 0 is the record's */
    struct map children, declared;
    size_t name_bytes;
    struct buf *nodes, *texts, *open, *out, *name;
    struct level levels[MOST_DEPTH + 2];
    size_t depth;
    uint64_t elements;
    const char *problem;
};

struct xml_record *xml_record_open(struct arena *arena)
{
    struct xml_record *record = arena_alloc(arena, sizeof *record);
    *record = (struct xml_record){.arena = arena,
                                  .nodes = crypto_buffer(arena),
                                  .texts = crypto_buffer(arena),
                                  .open = crypto_buffer(arena),
                                  .out = crypto_buffer(arena),
                                  .name = crypto_buffer(arena)};
    list_add(arena, &record->paths)->form = XML_OBJECT;
    return record;
}

void xml_record_declare(struct xml_record *record, const char *path, unsigned form)
{
    char *plain = arena_text(record->arena, str_of(path));
    for (char *marks; (marks = strstr(plain, "[]"));)
        memmove(marks, marks + 2, strlen(marks + 1));
    const size_t known = map_get(&record->declared, 0, str_of(plain));
    map_put(record->arena, &record->declared, 0, str_of(plain),
            known == MAP_NONE ? form : known | form);
}

text_list xml_record_arrays(struct arena *arena, const struct xml_record *record)
{
    text_list arrays = {0};
    list_each (path, &record->paths)
        if (path->form & XML_ARRAY)
            texts_add(arena, &arrays, arena_text(arena, str_of(path->whole)));
    return arrays;
}

static struct node *node_at(const struct xml_record *record, uint32_t index)
{
    return (struct node *)(void *)record->nodes->at + index;
}

/* 0 if there are too many. */
static uint32_t path_of(struct xml_record *record, uint32_t parent, struct str name)
{
    const size_t known = map_get(&record->children, parent, name);
    const char *above = record->paths.at[parent].whole;
    if (known != MAP_NONE)
        return (uint32_t)known;
    if (record->paths.len > MOST_PATHS || record->name_bytes > MOST_NAME_BYTES)
        return 0;
    const struct str whole = str_of(arena_printf(record->arena, "%s%s%.*s", above ? above : "",
                                                 above ? "." : "", (int)name.len, name.at));
    const size_t form = map_get(&record->declared, 0, whole);
    record->name_bytes += whole.len;
    name = str_from(whole, whole.len - name.len);
    map_put(record->arena, &record->children, parent, name, record->paths.len);
    *list_add(record->arena, &record->paths) =
        (struct path){name, whole.at, form == MAP_NONE ? 0 : (unsigned)form};
    return (uint32_t)record->paths.len - 1;
}

static void link_child(struct xml_record *record, struct level *parent, uint32_t index)
{
    struct node *above = node_at(record, parent->node);
    struct path *path = &record->paths.at[node_at(record, index)->path];
    record->paths.at[above->path].form |= XML_OBJECT;
    if (path->met_in == parent->number) {
        path->form |= XML_ARRAY;
        node_at(record, path->last)->repeat = index;
    } else {
        *(parent->last_child ? &node_at(record, parent->last_child)->sibling : &above->child) =
            index;
        parent->last_child = index;
    }
    path->met_in = parent->number;
    path->last = index;
}

static void check_size(struct xml_record *record)
{
    if (record->nodes->len + record->texts->len + record->open->len > RECORD_MOST_BYTES)
        record->problem = RECORD_TOO_LARGE;
}

static void enter(struct xml_record *record, struct str name)
{
    struct level *parent =
        record->depth && !record->problem ? &record->levels[record->depth - 1] : NULL;
    const uint32_t index = (uint32_t)(record->nodes->len / sizeof(struct node));
    const struct node node = {
        .path = parent ? path_of(record, node_at(record, parent->node)->path, name) : 0};
    if (record->depth++ > MOST_DEPTH && !record->problem)
        record->problem = "the record's elements nest deeper than the limit of 31";
    if (parent && !node.path)
        record->problem = RECORD_TOO_WIDE;
    if (record->problem)
        return;
    buf_add(record->nodes, (struct str){(const char *)&node, sizeof node});
    record->levels[record->depth - 1] =
        (struct level){index, 0, ++record->elements, record->open->len};
    if (parent)
        link_child(record, parent, index);
    check_size(record);
}

void xml_record_enter(struct xml_record *record, const char *name, const char **attributes)
{
    if (!record->depth) {
        record->nodes->len = record->texts->len = record->open->len = 0;
        record->problem = NULL;
    }
    enter(record, str_of(name));
    for (; *attributes && !record->problem; attributes += 2) {
        const struct str whole = str_of(*attributes);
        const char *local = xml_local(*attributes);
        if (local != *attributes && text_equal(local, "nil")) {
            node_at(record, record->levels[record->depth - 1].node)->nil =
                strchr("t1", attributes[1][0]);
        } else if (!str_equal(whole, STR("xmlns")) && !str_starts(whole, STR("xmlns:"))) {
            record->name->len = 0;
            buf_char(record->name, '@');
            buf_add(record->name, str_of(local));
            enter(record, buf_str(record->name));
            xml_record_text(record, str_of(attributes[1]));
            xml_record_leave(record);
        }
    }
}

void xml_record_text(struct xml_record *record, struct str text)
{
    if (record->problem)
        return;
    buf_add(record->open, text);
    check_size(record);
}

/* Spaces around a text are its own, unless it stands on a line of its own. */
void xml_record_leave(struct xml_record *record)
{
    record->depth--;
    if (record->problem)
        return;
    const struct level *level = &record->levels[record->depth];
    struct node *node = node_at(record, level->node);
    struct str text =
        str_from((struct str){buf_text(record->open), record->open->len}, level->text);
    if (node->child || str_starts(text, STR("\n")))
        text = str_trim(text);
    node->text = (uint32_t)record->texts->len;
    node->len = (uint32_t)text.len;
    buf_add(record->texts, text);
    record->open->len = level->text;
}

static struct value text_of(const struct xml_record *record, const struct node *node)
{
    const struct str text = {buf_text(record->texts) + node->text, node->len};
    return (struct value){str_trim(text).len ? VALUE_CELL
                          : node->nil        ? VALUE_NULL
                                             : VALUE_BLANK,
                          text};
}

static void put_members(const struct xml_record *, const struct node *);

static void put_value(const struct xml_record *record, const struct node *node)
{
    const struct value text = text_of(record, node);
    if (!(record->paths.at[node->path].form & XML_OBJECT) ||
        (!node->child && value_is_null(text))) {
        value_put(record->out, text);
        return;
    }
    const size_t opened = value_open(record->out, VALUE_OBJECT);
    put_members(record, node);
    value_close(record->out, opened);
}

static void put_members(const struct xml_record *record, const struct node *node)
{
    for (uint32_t first = node->child; first && record->out->len <= RECORD_MOST_BYTES;
         first = node_at(record, first)->sibling) {
        const struct path *path = &record->paths.at[node_at(record, first)->path];
        buf_sized(record->out, path->name);
        const size_t opened = path->form & XML_ARRAY ? value_open(record->out, VALUE_ARRAY) : 0;
        for (uint32_t each = first; each; each = node_at(record, each)->repeat)
            put_value(record, node_at(record, each));
        if (path->form & XML_ARRAY)
            value_close(record->out, opened);
    }
    if (!value_is_null(text_of(record, node)))
        member_put(record->out, (struct member){STR("#text"), text_of(record, node)});
}

const char *xml_record_take(struct xml_record *record, struct str *bytes)
{
    record->out->len = 0;
    if (!record->problem)
        put_members(record, node_at(record, 0));
    *bytes = buf_str(record->out);
    return record->out->len > RECORD_MOST_BYTES ? RECORD_TOO_LARGE : record->problem;
}
