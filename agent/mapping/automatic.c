#include "agent/mapping/automatic.h"

#include "platform/base/text.h"

#define AT(member) offsetof(struct saved_column, member)

const struct json_layout saved_column_layout[] = {
    {"name", JSON_TEXT, AT(name)},
    {"from", JSON_TEXT, AT(from)},
    {"type", JSON_TEXT, AT(type)},
    {"since", JSON_COUNT, AT(since)},
    {"scale", JSON_TEXT, AT(factor)},
    {"runId", JSON_TEXT, AT(run_id)},
    {0},
};

const char *automatic_name(struct arena *arena, const char *field, bool contested)
{
    const char *name = text_snake_case(arena, field);
    if (!contested && !column_name_problem(arena, name))
        return name;
    struct str whole = str_of(name[0] ? name : "field");
    const struct str stem = str_take(&whole, COLUMN_NAME_MOST - strlen("_123456"));
    return arena_printf(arena, "%.*s_%06x", (int)text_valid_len(stem), stem.at,
                        (unsigned)(hash_bytes(str_of(field), 0) & 0xffffff));
}

const char *automatic_type(const struct field *field, struct trace trace, const char *otherwise)
{
    if (trace.hashed)
        return "string";
    if (field->catalog.declared)
        return field->catalog.declared;
    if (field->dated)
        return field->timed ? "timestamp" : "date";
    if (!(field->types & ~(unsigned)(TYPE_OBJECT | TYPE_ARRAY)))
        return field->types ? "json" : otherwise;
    return field->types == TYPE_NUMBER    ? "number"
           : field->types == TYPE_BOOLEAN ? "boolean"
                                          : "string";
}

enum column_kind automatic_widen(enum column_kind was, enum column_kind now)
{
    if (was == now || was == COLUMN_JSON)
        return was;
    if (column_is_time(was) && column_is_time(now))
        return was == COLUMN_TIMESTAMP || now == COLUMN_TIMESTAMP ? COLUMN_TIMESTAMP
                                                                  : COLUMN_LOCALTIMESTAMP;
    return column_is_numeric(was) && column_is_numeric(now) ? COLUMN_NUMBER : COLUMN_STRING;
}

static unsigned larger(unsigned a, unsigned b)
{
    return a > b ? a : b;
}

static const char *widen(struct arena *arena, const char *was, const char *now, bool native)
{
    struct column_type old, next;
    if (!was || !now || column_type_parse(arena, was, &old) || column_type_parse(arena, now, &next))
        return was ? was : now;
    unsigned scale = larger(old.scale, next.scale);
    const struct column_type both = {
        old.kind, larger(old.size - old.scale, next.size - next.scale) + scale, scale};
    bool sized = old.kind == next.kind && old.size && next.size;
    bool holds = both.size == old.size && both.scale == old.scale;
    return column_type_text(arena,
                            sized && (native || holds)
                                ? both
                                : (struct column_type){automatic_widen(old.kind, next.kind)});
}

static saved_list wanted_columns(struct arena *arena, const struct transform *transform)
{
    static const char *const constants[] = {
        [VALUE_BOOLEAN] = "boolean", [VALUE_NUMBER] = "number", [VALUE_STRING] = "string"};
    uint64_t since = transform->names.followed.len;
    saved_list wanted = {0};
    list_each (field, &transform->names.shape->fields) {
        struct trace trace = transform_trace(transform, field->name);
        if (trace.name && (!field->parent || trace.lifted))
            *list_add(arena, &wanted) =
                (struct saved_column){.name = NULL,
                                      .from = trace.name,
                                      .type = automatic_type(field, trace, NULL),
                                      .since = since};
    }
    list_each (edit, &transform->edits)
        if (edit->kind == STEP_SET)
            *list_add(arena, &wanted) = (struct saved_column){.name = NULL,
                                                              .from = edit->field,
                                                              .type = constants[edit->value.kind],
                                                              .since = since};
    return wanted;
}

enum { BY_FIELD, BY_NAME, CLAIMS };

saved_list automatic_columns(struct arena *arena, const saved_list *saved,
                             const struct transform *transform, bool native, text_list *omitted)
{
    saved_list columns = {0}, wanted = wanted_columns(arena, transform);
    struct map index = {0};
    list_each (column, saved) {
        const char *source = transform_source(transform, column->from, column->since);
        const char *field = source ? transform_trace(transform, source).name : NULL;
        map_put(arena, &index, BY_FIELD, str_of(field ? field : column->from), columns.len);
        map_put(arena, &index, BY_NAME, str_of(column->name), columns.len);
        *list_add(arena, &columns) = *column;
    }
    list_each (column, &wanted) {
        struct str plain = str_of(text_snake_case(arena, column->from));
        if (map_get(&index, BY_FIELD, str_of(column->from)) == MAP_NONE)
            map_put(arena, &index, CLAIMS, plain,
                    map_get(&index, CLAIMS, plain) == MAP_NONE ? 1 : 2);
    }
    list_each (column, &wanted) {
        size_t at = map_get(&index, BY_FIELD, str_of(column->from));
        if (at < columns.len) {
            const char *source = transform_source(transform, column->from, column->since);
            const struct field *field = source ? shape_find(transform->names.shape, source) : NULL;
            const char *was = columns.at[at].type;
            bool narrows = field && automatic_narrows(field) && text_equal(was, "string");
            columns.at[at].type = widen(arena, narrows ? NULL : was, column->type, native);
        } else if (columns.len == COLUMNS_MOST) {
            texts_add(arena, omitted, column->from);
        } else {
            /* Of new fields with one name, none wins by coming first: order may differ by site. */
            const char *plain = text_snake_case(arena, column->from);
            bool contested =
                map_get(&index, BY_NAME, str_of(plain)) != MAP_NONE ||
                (map_get(&index, CLAIMS, str_of(plain)) > 1 && !text_equal(plain, column->from));
            column->name = automatic_name(arena, column->from, contested);
            while (map_get(&index, BY_NAME, str_of(column->name)) != MAP_NONE)
                column->name = automatic_name(arena, column->name, true);
            map_put(arena, &index, BY_NAME, str_of(column->name), columns.len);
            map_put(arena, &index, BY_FIELD, str_of(column->from), columns.len);
            *list_add(arena, &columns) = *column;
        }
    }
    return columns;
}
