#include "agent/shape/observe.h"

#include "agent/record/date.h"
#include "agent/record/number.h"
#include "agent/record/placeholder.h"
#include "platform/crypto/crypto.h"

enum { MOST_FIELDS = 2 * RECORD_MOST_FIELDS, MOST_NAME_BYTES = 4 << 20, MANY_CLUES = 10 };
enum { ALL_CASTS = TYPE_STRING | TYPE_NUMBER | TYPE_BOOLEAN | TYPE_DATE };

struct seen {
    struct field field;
    struct str key; /* its name within its parent */
    size_t parent;
    size_t follower; /* the sibling that came next last time, to spare a lookup */
    size_t first;    /* likewise its first child */
    size_t children;
    size_t elements;              /* the child for an array's elements */
    uint64_t present_in, held_in; /* the last record counted, so that each counts once */
    unsigned looks;               /* the types that all its cells plainly have */
    uint64_t clues, doubts;
    bool cells, dates, strong, sought;
};

struct observer {
    struct arena *arena;
    struct conventions conventions;
    LIST(struct seen) nodes; /* the record itself is node 0, so 0 also means none */
    struct map children;
    text_list opaque, sought;
    struct map sought_index;
    struct buf *name; /* of a map's key, to look it up there */
    uint64_t records, line;
    size_t name_bytes;
    bool full, cells;
};

struct observer *observer_open(struct arena *arena, const struct conventions *conventions)
{
    struct observer *observer = arena_alloc(arena, sizeof *observer);
    *observer = (struct observer){
        .arena = arena, .conventions = *conventions, .name = crypto_buffer(arena)};
    (void)list_add(arena, &observer->nodes);
    return observer;
}

void observer_skip_inside(struct observer *observer, text_list names)
{
    observer->opaque = names;
}

static bool is_sought(const struct observer *observer, struct str name)
{
    return map_get(&observer->sought_index, 0, name) != MAP_NONE;
}

void observer_seek(struct observer *observer, const char *name)
{
    const size_t whole = strchr(name, '.') ? strlen(name) : 0;
    for (size_t len = 1; len <= whole; len++) {
        if ((len < whole && !strchr(".[", name[len])) ||
            is_sought(observer, (struct str){name, len}))
            continue;
        const char *part = arena_text(observer->arena, (struct str){name, len});
        texts_add(observer->arena, &observer->sought, part);
        map_put(observer->arena, &observer->sought_index, 0, str_of(part), 0);
    }
}

void observer_expect_cells(struct observer *observer)
{
    observer->cells = true;
}

static size_t add_node(struct observer *observer, size_t parent, const char *joint, struct str key)
{
    const char *above = observer->nodes.at[parent].field.name;
    observer->name_bytes += str_of(above).len + key.len;
    observer->full |= observer->nodes.len > MOST_FIELDS || observer->name_bytes > MOST_NAME_BYTES;
    if (observer->full)
        return 0;
    struct str name = str_of(arena_printf(observer->arena, "%s%s%.*s", above ? above : "",
                                          above ? joint : "", (int)key.len, key.at));
    *list_add(observer->arena, &observer->nodes) = (struct seen){
        .field = {.name = name.at,
                  .parent = above,
                  .in_run.casts = ALL_CASTS,
                  .meant = parent ? 0 : TYPE_NUMBER | TYPE_DATE,
                  .open = !parent && texts_have(&observer->opaque, name.at)},
        .key = str_from(name, name.len - key.len),
        .parent = parent,
        .looks = ALL_CASTS,
        .sought = is_sought(observer, name),
    };
    return observer->nodes.len - 1;
}

static bool is_sought_key(struct observer *observer, const struct seen *map, struct str key)
{
    observer->name->len = 0;
    buf_add(observer->name, str_of(map->field.name));
    buf_char(observer->name, '.');
    buf_add(observer->name, key);
    return is_sought(observer, buf_str(observer->name));
}

static size_t child_for(struct observer *observer, size_t parent, struct str key)
{
    size_t child = map_get(&observer->children, parent, key);
    if (child != MAP_NONE)
        return child;
    struct seen *above = &observer->nodes.at[parent];
    above->field.open |= parent && ++above->children >= SHAPE_OPEN_KEYS;
    if (above->field.open && !is_sought_key(observer, above, key))
        return 0;
    child = add_node(observer, parent, ".", key);
    if (child)
        map_put(observer->arena, &observer->children, parent, observer->nodes.at[child].key, child);
    return child;
}

static bool is_grouped(const struct number *number)
{
    return number->whole.len > 4 && !char_is_digit(number->whole.at[number->whole.len - 4]);
}

/* 1,5 may be a slip of the hand, but 1.234,5 and 25/03/2026 are `strong`. */
static unsigned clue_bit(struct seen *node, bool ambiguous, unsigned clue, bool strong)
{
    node->doubts += ambiguous;
    node->clues += clue != 0;
    node->strong |= clue && strong;
    return ambiguous ? CLUE_DOUBT : clue ? 1U << clue : 0;
}

static void see_placeholder(struct observer *observer, struct field *field, struct str text)
{
    list_each (known, &field->placeholders)
        if (str_equal(text, str_of(*known)))
            return;
    if (field->placeholders.len == SHAPE_PLACEHOLDERS_MOST)
        field->meant = 0;
    else
        texts_add(observer->arena, &field->placeholders, arena_text(observer->arena, text));
}

static void see_date(const struct conventions *conventions, struct seen *node,
                     const struct date *date)
{
    struct field *field = &node->field;
    node->dates |= !date->compact && !date->code;
    field->timed |= date->timed;
    field->notation.orders |= clue_bit(node, date->ambiguous, date->clue, true);
    if (date->gap == '.' && conventions->order == ORDER_MDY && date->day <= 12)
        field->notation.orders |= CLUE_DOUBT; /* hardly anyone writes the month first with dots */
    field->notation.gaps |= date->gap ? 1U << (date->gap - '-') : 0;
    field->notation.firsts |= date->gap ? UINT64_C(1) << (date->first < 32 ? date->first : 0) : 0;
    field->notation.lasts |= date->last ? UINT64_C(1) << date->last : 0;
    field->notation.short_decades |= date->short_year ? 1U << (date->year - 1960) / 10 : 0;
    field->notation.offsets |= date->dash == DASH_OFFSET;
}

static void see_text(struct observer *observer, struct seen *node, struct value value)
{
    const struct conventions *conventions = &observer->conventions;
    struct str text = value.bytes;
    struct field *field = &node->field;
    unsigned casts = TYPE_STRING, looks = TYPE_STRING;
    struct number number;
    struct date date;
    bool truth, plain;
    const bool typed = value.kind == VALUE_NUMBER;
    bool numeric = number_read(text, typed ? MARK_POINT : conventions->mark, &number);
    if (numeric) {
        casts |= TYPE_NUMBER;
        looks |= typed || (!number.code && value.kind == VALUE_CELL) ? TYPE_NUMBER : 0;
        if (number.lossy && !field->in_run.code_line)
            field->in_run.code_line = observer->line;
        if (!typed)
            field->notation.marks |=
                clue_bit(node, number.ambiguous, number.clue, is_grouped(&number));
    }
    if ((!numeric || field->in_run.casts & TYPE_DATE) &&
        date_read(text, conventions->order, &date)) {
        casts |= TYPE_DATE;
        looks |= date.compact || date.code ? 0 : TYPE_DATE;
        see_date(conventions, node, &date);
    }
    if (field->in_run.casts & TYPE_BOOLEAN && boolean_read(text, &truth, &plain)) {
        casts |= TYPE_BOOLEAN;
        looks |= plain ? TYPE_BOOLEAN : 0;
    }
    field->in_run.casts &= casts;
    node->looks &= looks;
    if (field->meant && !(field->meant & looks) && placeholder_is(text))
        see_placeholder(observer, field, str_trim(text));
    else
        field->meant &= looks;
}

static void see_oddity(const struct observer *observer, struct field *field, struct str text)
{
    field->in_run.odd_line = observer->line;
    if (observer->conventions.mark && number_read(text, MARK_UNSET, &(struct number){0}))
        field->in_run.odd_setting = "decimalMark";
    else if (observer->conventions.order && date_read(text, ORDER_UNSET, &(struct date){0}))
        field->in_run.odd_setting = "dateOrder";
}

static void count_once(const struct observer *observer, uint64_t *count, uint64_t *last)
{
    *count += *last != observer->records;
    *last = observer->records;
}

static void see(struct observer *, size_t at, struct value);

/* Adding a node moves the others, so these go by index. */
static void see_members(struct observer *observer, size_t parent, struct str members)
{
    const bool seeks = observer->nodes.at[parent].sought;
    for (size_t before = 0; members.len && (seeks || !observer->nodes.at[parent].field.open);) {
        struct member member = member_take(&members);
        struct seen *nodes = observer->nodes.at;
        size_t child = before ? nodes[before].follower : nodes[parent].first;
        if (!child || !str_equal(nodes[child].key, member.name)) {
            if (!(child = child_for(observer, parent, member.name)))
                continue;
            nodes = observer->nodes.at;
            *(before ? &nodes[before].follower : &nodes[parent].first) = child;
        }
        if (!nodes[parent].field.open || nodes[child].sought)
            see(observer, child, member.value);
        before = child;
    }
}

static void see_elements(struct observer *observer, size_t parent, struct str elements)
{
    size_t child = observer->nodes.at[parent].elements;
    if (!child)
        child = add_node(observer, parent, "", STR("[]"));
    observer->nodes.at[parent].elements = child;
    while (child && elements.len)
        see(observer, child, value_take(&elements));
}

static void see(struct observer *observer, size_t at, struct value value)
{
    static const unsigned types[] = {[VALUE_BOOLEAN] = TYPE_BOOLEAN,
                                     [VALUE_NUMBER] = TYPE_NUMBER,
                                     [VALUE_STRING] = TYPE_STRING,
                                     [VALUE_OBJECT] = TYPE_OBJECT,
                                     [VALUE_ARRAY] = TYPE_ARRAY};
    struct seen *node = &observer->nodes.at[at];
    count_once(observer, &node->field.present, &node->present_in);
    const bool cell = value.kind == VALUE_CELL || (observer->cells && value.kind == VALUE_NUMBER);
    node->field.types |= cell ? 0 : types[value.kind];
    node->field.nullable |= value_is_null(value);
    node->field.in_run.filled |= !value_is_null(value) && value.bytes.len;
    node->cells |= cell;
    if ((cell || value_is_text(value)) && str_trim(value.bytes).len)
        see_text(observer, node, value);
    else if (types[value.kind] & ~(unsigned)TYPE_STRING)
        node->field.meant &= types[value.kind];
    if (value.kind == VALUE_CELL && node->field.in_run.casts == TYPE_STRING &&
        !node->field.in_run.odd_line)
        see_oddity(observer, &node->field, value.bytes);
    if (value.kind == VALUE_OBJECT || (value.kind == VALUE_ARRAY && value.bytes.len)) {
        count_once(observer, &node->field.in_run.holds, &node->held_in);
        if (value.kind == VALUE_OBJECT || !node->field.open)
            (value.kind == VALUE_OBJECT ? see_members : see_elements)(observer, at, value.bytes);
    }
}

bool observer_add(struct observer *observer, struct str record, uint64_t line, struct err *err)
{
    observer->records++;
    observer->line = line;
    see_members(observer, 0, record);
    if (!observer->full)
        return true;
    err_set(err, ERR_DATA, "shape.too_wide",
            "the records have more than 20,000 distinct fields, or 4 MiB of field names");
    return err_hint(err, "If the names are data, export them as values or nest them in one field.");
}

/* A column of cells has the one type that all of them have, and text is what every cell can be. */
static struct field conclude(const struct seen *node)
{
    struct field field = node->field;
    if (node->cells)
        field.types |= node->looks & TYPE_NUMBER    ? TYPE_NUMBER
                       : node->looks & TYPE_BOOLEAN ? TYPE_BOOLEAN
                                                    : TYPE_STRING;
    field.in_run.convincing = !node->doubts || (node->clues > node->doubts &&
                                                (node->strong || node->clues >= MANY_CLUES));
    field.dated = field.types == TYPE_STRING && field.in_run.casts & TYPE_DATE && node->dates;
    field.notation.codes = field.in_run.code_line ? CODES_SEEN
                           : field.types          ? CODES_NONE
                                                  : CODES_UNKNOWN;
    if (!node->cells || node->field.types)
        field.in_run.casts &= field.types == TYPE_STRING ? TYPE_DATE : 0;
    return field;
}

struct shape observer_shape(const struct observer *observer, bool listed)
{
    struct shape shape = {
        .listed = listed, .sought = observer->sought, .records = observer->records};
    for (size_t i = 1; i < observer->nodes.len; i++) {
        const struct seen *node = &observer->nodes.at[i];
        struct field *field = list_add(observer->arena, &shape.fields);
        *field = conclude(node);
        field->chances =
            node->parent ? observer->nodes.at[node->parent].field.in_run.holds : shape.records;
    }
    shape_arrange(observer->arena, &shape);
    return shape;
}
