#include "agent/source/database_query.h"

#include <stdlib.h>

#include "agent/record/json_parse.h"
#include "agent/record/render.h"
#include "platform/base/text.h"
#include "platform/crypto/crypto.h"

/* Past this, not every destination has a decimal type of that size. */
enum { MOST_PRECISION = 38 };

struct rows {
    const db_column_list *columns;
    const struct sink *sink;
    const char *invalid; /* what to say of bytes that are no text */
    struct json_parser *json;
    struct buf *record;
    uint64_t count;
    bool keeps_halves;
    char respelled[48];
};

static const struct field kinds[] = {
    [KIND_TEXT] = {.types = TYPE_STRING, .catalog.declared = "string"},
    [KIND_INTEGER] = {.types = TYPE_NUMBER, .catalog.declared = "integer"},
    [KIND_DECIMAL] = {.types = TYPE_NUMBER, .catalog.declared = "number"},
    [KIND_FLOAT] = {.types = TYPE_NUMBER, .catalog.declared = "float"},
    [KIND_BOOLEAN] = {.types = TYPE_BOOLEAN, .catalog.declared = "boolean"},
    [KIND_DATE] = {.types = TYPE_STRING, .dated = true, .catalog.declared = "date"},
    [KIND_TIME] = {.types = TYPE_STRING,
                   .dated = true,
                   .timed = true,
                   .catalog.declared = "timestamp"},
    [KIND_JSON] = {.types = TYPE_OBJECT, .open = true, .catalog.declared = "json"},
    [KIND_ARRAY] = {.types = TYPE_ARRAY, .open = true, .catalog.declared = "json"},
    [KIND_VERSION] = {.types = TYPE_STRING, .catalog.declared = "string"},
    [KIND_UNKNOWN] = {0},
};

/* NULL to leave it to the values. A number that the destination's could not hold is text. */
static const char *type_of(struct arena *arena, const struct db *db, const struct db_column *column,
                           const struct config_output *output)
{
    enum { WIDEST_NUMBER = 1000 };
    const char *type =
        output->native && column->native ? column->native : kinds[column->kind].catalog.declared;
    unsigned most = output->native && !output->narrow ? WIDEST_NUMBER : MOST_PRECISION;
    if (text_equal(type, "number") && column->precision && column->precision <= most &&
        column->scale <= column->precision)
        return arena_printf(arena, "number(%u,%u)", column->precision, column->scale);
    if (output->native && output->narrow && text_equal(type, "number"))
        return "string";
    if (output->native && column->length && text_equal(type, "string"))
        return arena_printf(arena, "string(%u)",
                            column->length << (output->narrow && !db->counts_utf16));
    return type;
}

const struct shape *database_rows_catalog(struct arena *arena, const struct db *db,
                                          const db_column_list *columns,
                                          const struct config_output *output)
{
    struct shape *catalog = arena_alloc(arena, sizeof *catalog);
    *catalog = (struct shape){.listed = true, .catalogued = true, .records = 1};
    list_each (column, columns) {
        struct field *field = list_add(arena, &catalog->fields);
        *field = kinds[column->kind];
        field->name = column->name;
        field->catalog.allows_null = column->nullable;
        field->catalog.declared = type_of(arena, db, column, output);
    }
    for (unsigned place = 1; catalog->key.len == place - 1; place++)
        list_each (column, columns)
            if (column->key_place == place)
                texts_add(arena, &catalog->key, column->name);
    shape_index(arena, catalog);
    return catalog;
}

/* NaN and the infinities are numbers to a database, and strings to JSON. */
static bool is_number(struct str cell)
{
    (void)str_skip(&cell, STR("-"));
    return cell.len && char_is_digit(cell.at[0]);
}

/* As Postgres would spell it in JSON, which costs the server more than all else of a row. */
static struct str as_iso(struct str cell, char out[static 48])
{
    enum { LONGEST = 40 };
    const char *space = memchr(cell.at, ' ', cell.len);
    if (!space || cell.len > LONGEST)
        return cell;
    const struct str era = str_chop(&cell, STR(" BC")) ? STR(" BC") : STR("");
    char *end = mempcpy(out, cell.at, cell.len);
    out[space - cell.at] = 'T';
    if (cell.at[cell.len - 3] == '+')
        end = mempcpy(end, ":00", 3);
    return (struct str){out, (size_t)((char *)mempcpy(end, era.at, era.len) - out)};
}

/* Returns NULL, or why the cell cannot be a value. */
static const char *read_cell(struct rows *rows, const struct db_column *column, struct str cell,
                             struct value *value)
{
    unsigned type = kinds[column->kind].types;
    if (column->spaced)
        cell = as_iso(cell, rows->respelled);
    if (column->single)
        cell = str_of(db_float_text(strtod(cell.at, NULL), true, rows->respelled));
    if (column->tagged) {
        bool number = str_equal(str_take(&cell, 1), STR("n"));
        bool truth = str_equal(cell, STR("0")) || str_equal(cell, STR("1"));
        type = !number ? TYPE_STRING : type == TYPE_BOOLEAN && truth ? TYPE_BOOLEAN : TYPE_NUMBER;
    }
    if (type & (TYPE_OBJECT | TYPE_ARRAY))
        return text_valid_len(cell) == cell.len ? json_parser_run(rows->json, cell, value)
                                                : rows->invalid;
    if (type == TYPE_BOOLEAN)
        *value =
            (struct value){VALUE_BOOLEAN, strchr("1t", cell.at[0]) ? STR("true") : STR("false")};
    else if (type == TYPE_NUMBER && is_number(cell))
        *value = (struct value){VALUE_NUMBER, cell};
    else if (rows->keeps_halves || text_valid_len(cell) == cell.len)
        *value = (struct value){VALUE_STRING, cell};
    else
        return rows->invalid;
    return NULL;
}

/* The columns before the bad one usually tell which row it is. */
static bool refuse(struct rows *rows, const char *column, const char *problem, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    SCOPED(buf_free) struct buf text = {0};
    render_json(&text, (struct value){VALUE_OBJECT, buf_str(rows->record)});
    return rows->sink->bad(rows->sink->context,
                           arena_printf(&arena, "column %s: %s", column, problem), buf_str(&text),
                           rows->count, err);
}

bool database_rows_take(struct rows *rows, const struct str *cells, struct err *err)
{
    rows->record->len = 0;
    rows->count++;
    list_each (column, rows->columns) {
        struct str cell = *cells++;
        struct member member = {str_of(column->name)};
        const char *problem = rows->record->len + cell.len > RECORD_MOST_BYTES ? RECORD_TOO_LARGE
                              : cell.at ? read_cell(rows, column, cell, &member.value)
                                        : NULL;
        if (problem)
            return refuse(rows, column->name, problem, err);
        member_put(rows->record, member);
    }
    return rows->sink->record(rows->sink->context, buf_str(rows->record), rows->count, err);
}

struct rows *database_rows_open(struct arena *arena, const struct db *db,
                                const db_column_list *columns, const struct sink *sink)
{
    struct rows *rows = arena_alloc(arena, sizeof *rows);
    const char *invalid = db->lacks_encoding ? "the text cannot be decoded. Set `encoding` to what "
                                               "this SQL_ASCII database holds, such as windows-1252"
                                             : "the text is not valid UTF-8";
    *rows = (struct rows){.columns = columns,
                          .sink = sink,
                          .invalid = invalid,
                          .json = json_parser_open(arena),
                          .record = crypto_buffer(arena),
                          .keeps_halves = db->keeps_halves};
    return rows;
}
