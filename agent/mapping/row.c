#include "agent/mapping/row.h"

#include "agent/record/render.h"

struct slot {
    struct cast cast;
    struct str name, from;
    size_t next_alike; /* another column from the same field, or MAP_NONE */
    struct value value;
    size_t start;
    enum cast_result result;
    uint64_t results[CAST_RESULTS];
};

struct row_maker {
    struct slot *slots; /* and one more for `data` */
    size_t count;
    bool with_data;
    struct limits limits;
    struct map by_field;
    struct str *cells;
    struct buf text, errors;
};

/* The original stays as it was, or as the text of its JSON where that cannot be stored. */
static void keep_original(struct row_maker *maker, struct str name, struct value value)
{
    struct buf *errors = &maker->errors;
    buf_char(errors, errors->len ? ',' : '{');
    render_json(errors, (struct value){VALUE_STRING, name});
    buf_char(errors, ':');
    size_t start = errors->len;
    if (render_storable_json(errors, value))
        return;
    SCOPED(buf_free) struct buf exact = {0};
    render_json(&exact, value);
    struct str text = buf_str(&exact);
    if (value_is_text(value))
        text = (struct str){text.at + 1, text.len - 2};
    errors->len = start;
    render_json(errors, (struct value){VALUE_STRING, text});
}

static void find_values(struct row_maker *maker, struct str record)
{
    for (struct slot *slot = maker->slots; slot < maker->slots + maker->count; slot++)
        slot->value = (struct value){0};
    for (struct str members = record; members.len && maker->count;) {
        struct member member = member_take(&members);
        for (size_t at = map_get(&maker->by_field, 0, member.name); at != MAP_NONE;
             at = maker->slots[at].next_alike)
            maker->slots[at].value = member.value;
    }
    for (struct slot *slot = maker->slots; slot < maker->slots + maker->count; slot++)
        if (!slot->value.bytes.at && memchr(slot->from.at, '.', slot->from.len))
            slot->value = record_find(record, slot->from);
}

/* Takes from `room` what the slot's text needs in the row, or else takes the text back. */
static bool find_room(struct row_maker *maker, const struct slot *slot, size_t *room)
{
    enum column_kind kind = slot->cast.type.kind;
    if (!maker->limits.text_room || (kind != COLUMN_STRING && kind != COLUMN_JSON))
        return true;
    size_t pointer = maker->limits.text_pointer;
    struct str text = str_from(buf_str(&maker->text), slot->start);
    size_t size = 2 * (limits_units(str_take(&text, 2 * pointer)) + 1);
    size = size < pointer ? size : pointer;
    if (size > *room) {
        maker->text.len = slot->start;
        return false;
    }
    *room -= size;
    return true;
}

size_t row_make(struct row_maker *maker, struct str record, struct row *row)
{
    size_t count = maker->count + maker->with_data, room = maker->limits.text_room, errors = 0;
    maker->text.len = maker->errors.len = 0;
    find_values(maker, record);
    maker->slots[maker->count].value = (struct value){VALUE_OBJECT, record};
    for (size_t i = 0; i < count; i++) {
        struct slot *slot = &maker->slots[i];
        slot->start = maker->text.len;
        enum cast_result result = cast_value(&slot->cast, slot->value, &maker->text);
        bool written = result == CAST_OK || result == CAST_ALTERED;
        if (written && i < maker->count && !find_room(maker, slot, &room))
            result = CAST_NO_ROOM;
        slot->results[slot->result = result]++;
        errors += result >= CAST_ALTERED;
        if (result >= CAST_ALTERED)
            keep_original(maker, slot->name, slot->value);
        bool null = result == CAST_NULL || result >= CAST_MISFIT;
        maker->cells[i] = (struct str){null ? NULL : "", maker->text.len - slot->start};
    }
    /* Only now has the text stopped moving. */
    for (size_t i = 0; i < count; i++)
        if (maker->cells[i].at)
            maker->cells[i].at = buf_str(&maker->text).at + maker->slots[i].start;
    if (maker->errors.len)
        buf_char(&maker->errors, '}');
    row->cells = maker->cells;
    row->data = maker->cells[maker->count];
    row->errors = maker->errors.len ? buf_str(&maker->errors) : (struct str){0};
    return errors;
}

struct row_cell row_cell(const struct row_maker *maker, size_t column)
{
    return (struct row_cell){maker->slots[column].value, maker->slots[column].result};
}

const uint64_t *row_results(const struct row_maker *maker, size_t column)
{
    return maker->slots[column].results;
}

static void close_maker(void *handle)
{
    struct row_maker *maker = handle;
    buf_free(&maker->text);
    buf_free(&maker->errors);
}

struct row_maker *row_maker_open(struct arena *arena, const column_list *columns, bool with_data,
                                 const struct limits *limits)
{
    struct row_maker *maker = arena_own(arena, arena_alloc(arena, sizeof *maker), close_maker);
    struct json_parser *json = json_parser_open(arena);
    maker->count = columns->len;
    maker->with_data = with_data;
    maker->limits = *limits;
    maker->slots = arena_alloc(arena, (columns->len + 1) * sizeof *maker->slots);
    maker->cells = arena_alloc(arena, (columns->len + 1) * sizeof *maker->cells);
    for (size_t i = 0; i < columns->len; i++) {
        const struct column *column = &columns->at[i];
        struct str from = str_of(column->from);
        maker->slots[i] = (struct slot){.cast = column_cast(column, limits, json),
                                        .name = str_of(column->name),
                                        .from = from,
                                        .next_alike = map_get(&maker->by_field, 0, from)};
        map_put(arena, &maker->by_field, 0, from, i);
    }
    maker->slots[columns->len] =
        (struct slot){.cast = {.type = {COLUMN_JSON}}, .name = STR("data")};
    return maker;
}
