#include "agent/shape/shape.h"

#include "platform/base/text.h"
#include "platform/crypto/crypto.h"

enum { EXACT, FOLDED };

static const char *const type_names[] = {"string", "number", "boolean", "object", "array"};

#define AT(member) offsetof(struct field, member)

static const struct json_layout field_layout[] = {
    {"name", JSON_TEXT, AT(name)},
    {"parent", JSON_TEXT, AT(parent)},
    {"types", JSON_SMALL, AT(types)},
    {"nullable", JSON_FLAG, AT(nullable)},
    {"dated", JSON_FLAG, AT(dated)},
    {"timed", JSON_FLAG, AT(timed)},
    {"open", JSON_FLAG, AT(open)},
    {"orders", JSON_SMALL, AT(notation.orders)},
    {"marks", JSON_SMALL, AT(notation.marks)},
    {"present", JSON_COUNT, AT(present)},
    {"chances", JSON_COUNT, AT(chances)},
    {"missed", JSON_COUNT, AT(missed)},
    {"casts", JSON_SMALL, AT(in_run.casts)},
    {"holds", JSON_COUNT, AT(in_run.holds)},
    {"filled", JSON_FLAG, AT(in_run.filled)},
    {"declared", JSON_TEXT, AT(catalog.declared)},
    {"allowsNull", JSON_FLAG, AT(catalog.allows_null)},
    {"vacant", JSON_FLAG, AT(in_run.vacant)},
    {"gaps", JSON_SMALL, AT(notation.gaps)},
    {"convincing", JSON_FLAG, AT(in_run.convincing)},
    {"firsts", JSON_HASH, AT(notation.firsts)},
    {"lasts", JSON_HASH, AT(notation.lasts)},
    {"shortDecades", JSON_SMALL, AT(notation.short_decades)},
    {"offsets", JSON_FLAG, AT(notation.offsets)},
    {"codes", JSON_SMALL, AT(notation.codes)},
    {"numbered", JSON_FLAG, AT(numbered)},
    {"meant", JSON_SMALL, AT(meant)},
    {"placeholders", JSON_TEXTS, AT(placeholders)},
    {"codeLine", JSON_COUNT, AT(in_run.code_line)},
    {"oddLine", JSON_COUNT, AT(in_run.odd_line)},
    {"oddSetting", JSON_TEXT, AT(in_run.odd_setting)},
    {0},
};

const struct json_layout shape_layout[] = {
    {"fields", JSON_LIST, offsetof(struct shape, fields), field_layout, sizeof(struct field)},
    {"listed", JSON_FLAG, offsetof(struct shape, listed)},
    {"catalogued", JSON_FLAG, offsetof(struct shape, catalogued)},
    {"key", JSON_TEXTS, offsetof(struct shape, key)},
    {"sought", JSON_TEXTS, offsetof(struct shape, sought)},
    {"records", JSON_COUNT, offsetof(struct shape, records)},
    {0},
};

struct shape shape_emptied(const struct shape *shape)
{
    return (struct shape){.fields = {0},
                          .listed = shape->listed,
                          .catalogued = shape->catalogued,
                          .key = shape->key,
                          .sought = shape->sought,
                          .records = shape->records};
}

void shape_index(struct arena *arena, struct shape *shape)
{
    shape->by_name = (struct map){0};
    for (size_t i = shape->fields.len; i--;) {
        struct str name = str_of(shape->fields.at[i].name);
        map_put(arena, &shape->by_name, EXACT, name, i);
        if (shape->listed)
            map_put(arena, &shape->by_name, FOLDED, str_of(text_fold(arena, name)), i);
    }
}

/* Children as linked lists, by index + 1. The root is 0. */
struct family {
    size_t first_child, next_sibling;
};

static void add_children(struct arena *arena, const struct shape *from, const struct family *tree,
                         size_t parent, struct shape *to)
{
    for (size_t at = tree[parent].first_child; at; at = tree[at].next_sibling) {
        const struct field *field = &from->fields.at[at - 1];
        if (parent && from->fields.at[parent - 1].open && !texts_have(&from->sought, field->name))
            continue;
        *list_add(arena, &to->fields) = *field;
        add_children(arena, from, tree, at, to);
    }
}

void shape_arrange(struct arena *arena, struct shape *shape)
{
    SCOPED(arena_free) struct arena briefly = {0};
    shape_index(&briefly, shape);
    struct family *tree = arena_alloc(&briefly, (shape->fields.len + 1) * sizeof *tree);
    for (size_t at = shape->fields.len; at; at--) {
        const struct field *field = &shape->fields.at[at - 1];
        const struct field *parent = field->parent ? shape_find(shape, field->parent) : NULL;
        /* A key "a.b" and the child b of a have one name. The first stands for both. */
        if (shape_find(shape, field->name) != field || (field->parent && !parent))
            continue;
        struct family *above = &tree[parent ? parent - shape->fields.at + 1 : 0];
        tree[at].next_sibling = above->first_child;
        above->first_child = at;
    }
    struct shape arranged = shape_emptied(shape);
    add_children(arena, shape, tree, 0, &arranged);
    *shape = arranged;
    shape_index(arena, shape);
}

static const struct field *look_up(const struct shape *shape, size_t how, const char *name)
{
    size_t index = map_get(&shape->by_name, how, str_of(name));
    return index == MAP_NONE ? NULL : &shape->fields.at[index];
}

const struct field *shape_find(const struct shape *shape, const char *name)
{
    return look_up(shape, EXACT, name);
}

const struct field *shape_match(const struct shape *shape, const char *name)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct field *exact = shape_find(shape, name);
    return exact || !shape->listed ? exact
                                   : look_up(shape, FOLDED, text_fold(&arena, str_of(name)));
}

bool shape_may_have(const struct shape *shape, const char *name)
{
    list_each (field, &shape->fields)
        if (field->open && shape_within(shape, name, field->name))
            return true;
    return shape_find(shape, name);
}

const struct field *shape_near(const struct shape *shape, const char *name)
{
    SCOPED(arena_free) struct arena arena = {0};
    const char *plain = text_snake_case(&arena, name);
    list_each (field, &shape->fields) {
        const char *other = text_snake_case(&arena, field->name);
        if (text_equal(plain, other) ||
            (strlen(plain) >= 5 && strlen(plain) < 60 && !strpbrk(plain, "0123456789") &&
             text_distance(plain, other) == 1))
            return field;
    }
    return NULL;
}

text_list shape_names(struct arena *arena, const struct shape *shape, bool top_only)
{
    text_list names = {0};
    list_each (field, &shape->fields)
        if (!top_only || !field->parent)
            texts_add(arena, &names, field->name);
    return names;
}

const char *shape_hash(struct arena *arena, const struct shape *shape)
{
    SCOPED(buf_free) struct buf text = {0};
    list_each (field, &shape->fields) {
        buf_sized(&text, str_of(field->name));
        buf_varint(&text, field->types);
        buf_varint(&text, field->dated * 2U + field_is_nullable(field));
    }
    return arena_printf(arena, "%.16s", crypto_sha256_hex(arena, buf_str(&text)));
}

const char *shape_within(const struct shape *shape, const char *name, const char *ancestor)
{
    size_t len = strlen(ancestor);
    if (strncmp(name, ancestor, len) != 0)
        return NULL;
    const char *rest = name + len;
    if (!rest[0])
        return rest;
    const struct field *field = shape_find(shape, name);
    bool nests = rest[0] == '.' || (rest[0] == '[' && rest[1] == ']');
    bool flat = shape->listed && !shape->catalogued;
    return nests && !flat && !(field && str_of(field->parent).len < len) ? rest : NULL;
}

const char *shape_moved(struct arena *arena, const struct shape *shape, const char *name,
                        const char *from, const char *to)
{
    const char *rest = shape_within(shape, name, from);
    return rest ? arena_printf(arena, "%s%s", to, rest) : name;
}

const char *field_type(const struct field *field)
{
    for (size_t i = 0; i < COUNT(type_names); i++)
        if (field->types == 1U << i)
            return type_names[i];
    return field->types ? "mixed" : "null";
}

const char *field_format(const struct field *field)
{
    return field->dated ? "date" : NULL;
}

const char *field_type_text(struct arena *arena, const struct field *field)
{
    text_list all = {0};
    for (size_t i = 0; i < COUNT(type_names); i++)
        if (field->types & 1U << i)
            texts_add(arena, &all, type_names[i]);
    if (all.len > 1)
        return arena_printf(arena, "mixed (%s)", texts_join(arena, &all, ", "));
    return field->dated ? "string (date)" : field_type(field);
}

bool field_is_elements(const struct field *field)
{
    return field->parent && text_equal(field->name + strlen(field->parent), "[]");
}

bool field_is_shown(const struct field *field)
{
    return !field_is_elements(field) || field->open ||
           (field->types != TYPE_OBJECT && field->types != TYPE_ARRAY);
}

/* Days on one or two dates of the month, spread over many years, are the days of this decade's
 * years read backwards. */
bool field_looks_year_first(const struct field *field)
{
    const uint64_t twenties = UINT64_C(0x3ff) << 20;
    return !(field->notation.firsts & ~twenties) &&
           __builtin_popcountll(field->notation.firsts) <= 2 &&
           __builtin_popcountll(field->notation.lasts) >= 5;
}

bool field_straddles_centuries(const struct field *field)
{
    enum { UNTIL_1980S = 7, FROM_2050S = 3 << 9 };
    return field->notation.short_decades & UNTIL_1980S &&
           field->notation.short_decades & FROM_2050S;
}
