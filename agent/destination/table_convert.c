/* Changes a column's type in place. Each stored value goes through Siphon's own cast, because a
 * database's would round numbers and guess at dates. */
#include "agent/destination/table.h"
#include "platform/text.h"
#include "storage/sorter.h"

struct conversion {
    struct cast cast;
    const text_list *nulls;
    bool padded;          /* the database has filled each number up with zeros */
    struct sorter *pairs; /* only a buffer: a connection cannot load while it reads */
    struct buf pair;
    uint64_t misfits;
    struct arena *arena;
    const char *example;
};

static struct str without_padding(struct str number)
{
    while (str_chop(&number, STR("0")))
        continue;
    (void)str_chop(&number, STR("."));
    return number.len ? number : STR("0");
}

static bool convert_one(void *context, const struct str *cells, struct err *err)
{
    struct conversion *conversion = context;
    struct buf *pair = &conversion->pair;
    if (!cells[0].at)
        return true;
    pair->len = 0;
    buf_sized(pair, cells[0]);
    enum cast_result result = cast_value(
        &conversion->cast,
        value_with_nulls(
            (struct value){VALUE_CELL, conversion->padded ? without_padding(cells[0]) : cells[0]},
            conversion->nulls),
        pair);
    if (result > CAST_NULL && !conversion->misfits++)
        conversion->example = arena_printf(conversion->arena, "%.60s", cells[0].at);
    return result > CAST_NULL || sorter_add(conversion->pairs, result, buf_str(pair), err);
}

static bool begin_map(struct table *table, const char *stored_type, struct column_type type,
                      struct err *err)
{
    if (table->dialect->begin_map)
        return table->dialect->begin_map(table, stored_type, type, err);
    enum db_storage *storage = arena_alloc(table->arena, 2 * sizeof *storage);
    storage[1] = table_storage(type);
    return table_run(table, err,
                     "CREATE TEMP TABLE _siphon_map (_siphon_stored text, _siphon_converted %s)",
                     table_type(table, type)) &&
           table->db->load_begin(table->db, "_siphon_map", storage, 2, err);
}

static bool load_pairs(struct db *db, struct conversion *conversion, struct err *err)
{
    for (struct sorter_item item; sorter_next(conversion->pairs, &item, err);) {
        struct str cells[2] = {str_take_sized(&item.payload)};
        if (item.key == CAST_OK)
            cells[1] = item.payload;
        if (!db->load_row(db, cells, err))
            return false;
    }
    return err_none(err) && db->load_end(db, err);
}

static bool refuse(struct table *table, const struct column *column,
                   const struct conversion *conversion, struct err *err)
{
    err_set(err, ERR_OPERATOR, "column.unconvertible",
            "column %s of %s cannot become %s: %s would be lost, such as \"%s\"", column->name,
            table->name, column_type_text(table->arena, column->type),
            text_plural(table->arena, conversion->misfits, "stored value"), conversion->example);
    return err_hint(err,
                    "Give the column its old type again, or map the field to a column with a new "
                    "name, or correct or clear those values in the table. Then sync.");
}

/* A column that turns to text was misjudged: its false may have been the country NO, and its 1.1
 * the version 1.10. Rows that the source no longer has are never written again to mend that. */
static bool restore_spelling(struct table *table, const struct column *column, const char *quoted,
                             struct err *err)
{
    const char *written = table->dialect->text_in_data;
    if (!written || !table->data || column->origin != ORIGIN_AUTOMATIC ||
        column->type.kind != COLUMN_STRING || !column->from)
        return true;
    table->params[PARAM_EXTRA] = column->from;
    return table_run(table, err, "UPDATE %s AS t SET %s = %s WHERE %s AND t.%s <> %s", table->name,
                     quoted, written, table->mine, quoted, written);
}

bool table_convert(struct table *table, const struct column *column, const char *stored_type,
                   struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const char *quoted = db_quote(&arena, column->name), *type = table_type(table, column->type);
    const struct dialect *dialect = table->dialect;
    const struct limits *limits = &table->destination.limits;
    const char *text = dialect->text_of(&arena, quoted, stored_type);
    struct conversion conversion = {
        .cast = {limits_narrow(limits, column->type), column->conventions, true,
                 json_parser_open(&arena), limits->utf16, limits->holds},
        .nulls = &table->resource->nulls,
        .padded = limits->scale &&
                  text_equal(stored_type, table_type(table, (struct column_type){COLUMN_NUMBER})),
        .pairs = sorter_open(&arena, table->scratch, SORTER_MEMORY),
        .arena = &arena,
    };
    if (!text_equal(stored_type, dialect->types[COLUMN_STRING]) &&
        !(dialect->sized_string && str_starts(str_of(stored_type), str_of(dialect->sized_string))))
        conversion.cast.conventions.mark = MARK_POINT;
    const char *length = dialect->exact_length
                             ? arena_printf(&arena, ", %s(%s)", dialect->exact_length, quoted)
                             : "";
    const char *sql =
        arena_printf(&arena, "SELECT DISTINCT %s%s FROM %s", text, length, table->name);
    bool ok = table_stream(table, sql, convert_one, &conversion, err);
    buf_free(&conversion.pair);
    table->params[PARAM_EXTRA] = column->name;
    return ok && (!conversion.misfits || refuse(table, column, &conversion, err)) &&
           begin_map(table, stored_type, column->type, err) &&
           load_pairs(table->db, &conversion, err) &&
           dialect->retype(table, quoted, text, type, err) &&
           restore_spelling(table, column, quoted, err) &&
           table_run(table, err, "DROP TABLE %s", dialect->map ? dialect->map : "_siphon_map");
}
