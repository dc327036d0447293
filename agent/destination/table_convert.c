/* Works a column's stored values out anew: from its old type, or from `data`. Each goes through
 * Siphon's own cast, because a database's would round numbers and guess at dates. */
#include "agent/destination/table.h"
#include "agent/mapping/recast.h"
#include "platform/base/text.h"
#include "storage/sorter.h"
#include "storage/store.h"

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
    return result > CAST_NULL || !conversion->pairs ||
           sorter_add(conversion->pairs, result, buf_str(pair), err);
}

static bool begin_map(struct table *table, const char *stored_type, struct column_type type,
                      struct err *err)
{
    if (table->dialect->begin_map)
        return table->dialect->begin_map(table, stored_type, type, err);
    enum db_kind *kinds = arena_alloc(table->arena, 2 * sizeof *kinds);
    kinds[1] = table_load_kind(type);
    const struct db_load load = {.into = "_siphon_map", .kinds = kinds, .width = 2};
    return table_run(table, err,
                     "CREATE TEMP TABLE _siphon_map (_siphon_stored text, _siphon_converted %s)",
                     table_type(table, type)) &&
           table->db->load_begin(table->db, load, err);
}

static bool load_map(struct table *table, const char *stored_type, struct column_type type,
                     struct sorter *pairs, struct err *err)
{
    struct db *db = table->db;
    if (!begin_map(table, stored_type, type, err))
        return false;
    for (struct sorter_item item; sorter_next(pairs, &item, err);) {
        struct str cells[2] = {str_take_sized(&item.payload)};
        if (item.key == CAST_OK)
            cells[1] = item.payload;
        if (!db->load_row(db, cells, err))
            return false;
    }
    return err_none(err) && db->load_end(db, err) &&
           (!table->dialect->index_map || table_run(table, err, "%s", table->dialect->index_map));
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

bool table_cast_stored(struct table *table, const struct column *column, struct sorter *pairs,
                       struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const char *quoted = db_quote(&arena, column->name),
               *stored_type = table_column(table, column->name)->type;
    const struct dialect *dialect = table->dialect;
    const struct limits *limits = &table->destination.limits;
    struct conversion conversion = {
        .cast = {.type = limits_narrow(limits, column->type),
                 .conventions = column->conventions,
                 .lossless = true,
                 .json = json_parser_open(&arena),
                 .utf16 = limits->utf16,
                 .holds = limits->holds},
        .nulls = &table->resource->nulls,
        .padded = limits->scale &&
                  text_equal(stored_type, table_type(table, (struct column_type){COLUMN_NUMBER})),
        .pairs = pairs,
        .arena = &arena,
    };
    if (!text_equal(stored_type, dialect->types[COLUMN_STRING]) &&
        !(dialect->sized_string && str_starts(str_of(stored_type), str_of(dialect->sized_string))))
        conversion.cast.conventions.mark = MARK_POINT;
    const char *length = dialect->exact_length
                             ? arena_printf(&arena, ", %s(%s)", dialect->exact_length, quoted)
                             : "";
    const char *sql =
        arena_printf(&arena, "SELECT DISTINCT %s%s FROM %s",
                     dialect->text_of(&arena, quoted, stored_type), length, table->name);
    bool ok = table_stream(table, NULL, sql, convert_one, &conversion, err);
    buf_free(&conversion.pair);
    return ok && (!conversion.misfits || refuse(table, column, &conversion, err));
}

static bool drop_map(struct table *table, struct err *err)
{
    return table_run(table, err, "DROP TABLE %s",
                     table->dialect->map ? table->dialect->map : "_siphon_map");
}

bool table_convert(struct table *table, const struct column *column, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const char *quoted = db_quote(&arena, column->name),
               *stored_type = table_column(table, column->name)->type;
    struct sorter *pairs = sorter_open(&arena, store_folder(table->store), SORTER_MEMORY);
    return table_cast_stored(table, column, pairs, err) &&
           load_map(table, stored_type, column->type, pairs, err) &&
           table->dialect->retype(table, column->name,
                                  table->dialect->text_of(&arena, quoted, stored_type),
                                  table_type(table, column->type), err) &&
           drop_map(table, err);
}

struct refill {
    struct recaster *recaster;
    const struct column *column;
    struct sorter *pairs;
    struct buf pair;
    bool history; /* in which a marked version keeps its run */
};

static bool recast_one(void *context, const struct str *cells, struct err *err)
{
    struct refill *refill = context;
    struct str cell;
    const struct str run_id = {
        cells[0].at, (size_t)((const char *)memchr(cells[0].at, ' ', cells[0].len) - cells[0].at)};
    if (!recast(refill->recaster, refill->column, run_id, cells[2].at && !refill->history, cells[1],
                &cell))
        return true;
    refill->pair.len = 0;
    buf_sized(&refill->pair, cells[0]);
    buf_add(&refill->pair, cell.at ? cell : STR(""));
    return sorter_add(refill->pairs, cell.at ? CAST_OK : CAST_NULL, buf_str(&refill->pair), err);
}

bool table_refill(struct table *table, const struct load *load, const struct column *column,
                  struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct dialect *dialect = table->dialect;
    const char *quoted = db_quote(&arena, column->name);
    const char *name = sql_fill(&arena, dialect->row_name, table->keys[KEY_ID]);
    const char *sql = arena_printf(
        &arena, "SELECT %s, t.data, t._siphon_deleted_at FROM %s t WHERE %s AND t.data IS NOT NULL",
        name, table->name, table->mine);
    struct refill refill = {
        .recaster =
            recaster_open(&arena, load->mapping, table->resource, &table->destination.limits),
        .column = column,
        .history = table->resource->mode == SYNC_APPEND,
        .pairs = sorter_open(&arena, store_folder(table->store), SORTER_MEMORY)};

    bool ok = table_stream(table, NULL, sql, recast_one, &refill, err);
    buf_free(&refill.pair);
    if (!ok || !load_map(table, dialect->types[COLUMN_STRING], column->type, refill.pairs, err))
        return false;
    ok = dialect->refill
             ? dialect->refill(table, quoted, name, table_type(table, column->type), err)
             : table_run(table, err,
                         "UPDATE %s AS t SET %s = m._siphon_converted FROM _siphon_map m WHERE %s "
                         "AND m._siphon_stored = %s AND t.%s IS DISTINCT FROM m._siphon_converted",
                         table->name, quoted, table->mine, name, quoted);
    return ok && drop_map(table, err);
}
