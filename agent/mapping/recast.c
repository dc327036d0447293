#include "agent/mapping/recast.h"

#include "platform/crypto/crypto.h"

struct recaster {
    const text_list *nulls;
    const struct limits *limits;
    bool cells;                /* the records come from CSV, of which JSON has kept only the text */
    struct transform *renames; /* a row has the names that its fields had when it was written */
    struct json_parser *data, *cell;
    struct buf *out;
};

struct recaster *recaster_open(struct arena *arena, const struct mapping *mapping,
                               const struct config_resource *resource, const struct limits *limits)
{
    const struct names *names = &mapping->transform->names;
    struct recaster *recaster = arena_alloc(arena, sizeof *recaster);
    *recaster = (struct recaster){.nulls = &resource->nulls,
                                  .limits = limits,
                                  .cells = names->shape->listed && !names->shape->catalogued,
                                  .renames = transform_of_renames(arena, &names->followed),
                                  .data = json_parser_open(arena),
                                  .cell = json_parser_open(arena),
                                  .out = crypto_buffer(arena)};
    return recaster;
}

bool recast(struct recaster *recaster, const struct column *column, struct str data,
            struct str *cell)
{
    const struct limits *limits = recaster->limits;
    struct value record;
    if (json_parser_run(recaster->data, data, &record) || record.kind != VALUE_OBJECT)
        return false;
    struct value value = record_find(record.bytes, str_of(column->from));
    if (!value.bytes.at)
        value =
            record_find(transform_renamed(recaster->renames, record.bytes), str_of(column->from));
    if (!value.bytes.at)
        return false;
    if (recaster->cells && value.kind == VALUE_STRING)
        value.kind = str_trim(value.bytes).len ? VALUE_CELL : VALUE_BLANK;
    const struct cast cast = {.type = limits_narrow(limits, column->type),
                              .conventions = column->conventions,
                              .json = recaster->cell,
                              .utf16 = limits->utf16,
                              .holds = limits->holds};
    recaster->out->len = 0;
    enum cast_result result =
        cast_value(&cast, value_with_nulls(value, recaster->nulls), recaster->out);
    *cell = result == CAST_NULL ? (struct str){0} : buf_str(recaster->out);
    return result < CAST_MISFIT;
}
