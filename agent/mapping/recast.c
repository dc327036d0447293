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

static bool is_older(struct str run_id, struct str than)
{
    return run_id.len < than.len || memcmp(run_id.at, than.at, than.len) < 0;
}

bool recast(struct recaster *recaster, const struct column *column, struct str run_id,
            struct str data, struct str *cell)
{
    struct value record;
    while (column->before_repair && is_older(run_id, str_of(column->repaired_at)))
        column = column->before_repair;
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
    const struct cast cast = column_cast(column, recaster->limits, recaster->cell);
    recaster->out->len = 0;
    enum cast_result result =
        cast_value(&cast, value_with_nulls(value, recaster->nulls), recaster->out);
    *cell = result == CAST_NULL ? (struct str){0} : buf_str(recaster->out);
    return result < CAST_MISFIT;
}
