/* What SQLite says of its tables, and what their values say, since it enforces no type. */
#include <stdlib.h>

#include "platform/db/sqlite.h"

/* In the order of SQLite's own rules of affinity. A date may be stored in any way at all. */
static enum db_kind kind_of(const char *declared)
{
    static const struct {
        const char *part;
        enum db_kind kind;
    } kinds[] = {{"INT", KIND_INTEGER}, {"CHAR", KIND_TEXT},  {"CLOB", KIND_TEXT},
                 {"TEXT", KIND_TEXT},   {"BLOB", KIND_TEXT},  {"REAL", KIND_FLOAT},
                 {"FLOA", KIND_FLOAT},  {"DOUB", KIND_FLOAT}, {"BOOL", KIND_BOOLEAN},
                 {"NUM", KIND_DECIMAL}, {"DEC", KIND_DECIMAL}};
    for (size_t i = 0; declared && i < COUNT(kinds); i++)
        if (strcasestr(declared, kinds[i].part))
            return kinds[i].kind;
    return KIND_UNKNOWN;
}

/* While it has no value. */
static const char *native_of(const char *declared)
{
    static const char *const natives[][2] = {{"BLOB", "binary"},
                                             {"DATETIME", "localtimestamp"},
                                             {"TIMESTAMP", "localtimestamp"},
                                             {"DATE", "date"}};
    for (size_t i = 0; declared && i < COUNT(natives); i++)
        if (strcasestr(declared, natives[i][0]))
            return natives[i][1];
    return NULL;
}

static bool note_constraints(void *columns, const struct str *cells, struct err *err)
{
    enum { NAME = 1, NOT_NULL = 3, KEY_PLACE = 5 };
    list_each (column, (db_column_list *)columns) {
        if (text_equal(column->name, cells[NAME].at)) {
            column->key_place = (unsigned)strtoul(cells[KEY_PLACE].at, NULL, 10);
            column->nullable = !column->key_place && text_equal(cells[NOT_NULL].at, "0");
        }
    }
    return err_none(err);
}

bool sqlite_describe(struct db *db, struct arena *arena, const char *from, db_column_list *columns,
                     struct err *err)
{
    struct sqlite *lite = (struct sqlite *)db;
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(lite->conn, arena_printf(arena, "SELECT * FROM %s", from), -1,
                           &statement, NULL) != SQLITE_OK)
        return sqlite_fail(lite, err);
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        const char *name =
            arena_text(arena, str_of(mem_check((void *)sqlite3_column_name(statement, i))));
        const char *quoted = db_quote(arena, name);
        enum db_kind kind = kind_of(sqlite3_column_decltype(statement, i));
        *list_add(arena, columns) = (struct db_column){
            .name = name,
            .select = arena_printf(
                arena,
                "CASE typeof(%s) WHEN 'text' THEN 's' || %s WHEN 'blob' THEN 's\\x' || "
                "lower(hex(%s)) ELSE 'n' || exact_text(%s) END",
                quoted, quoted, quoted, quoted),
            .bind = kind == KIND_TEXT ? "$1" : "iif($1 = CAST($1 AS NUMERIC), $1 + 0, $1)",
            .kind = kind,
            .native = native_of(sqlite3_column_decltype(statement, i)),
            .tagged = true};
    }
    (void)sqlite3_finalize(statement);
    const char *table = strstr(from, "\".\"") ? strstr(from, "\".\"") + 2 : from;
    const struct db_query info = {.sql = arena_printf(arena, "PRAGMA table_info(%s)", table)};
    return from[0] == '(' || db_each(db, info, note_constraints, columns, err);
}

const char sqlite_catalog_query[] =
    "SELECT 'main', t.name, c.name, c.type, NOT (c.\"notnull\" OR c.pk), c.pk > 0 "
    "FROM sqlite_schema t, pragma_table_info(t.name) c "
    "WHERE t.type IN ('table', 'view') AND t.name NOT GLOB 'sqlite_*' ORDER BY t.name, c.cid";

/* A broken view fails whoever asks for its columns, so only tables are asked. */
const char sqlite_tables_query[] =
    "SELECT 'main', t.name, 1, iif(t.type = 'table', NOT EXISTS (SELECT 1 FROM "
    "pragma_table_info(t.name) WHERE name = '_siphon_run_id'), t.type = 'virtual'), "
    "iif(t.type = 'table', EXISTS (SELECT 1 FROM pragma_table_info(t.name) WHERE pk), 0) "
    "FROM pragma_table_list t WHERE t.schema = 'main' AND t.name NOT GLOB 'sqlite_*' "
    "ORDER BY t.name";

/* The sorts of values, as bits, which this expression gives for the column @. */
enum { TRUTH = 1, WHOLE = 2, REAL = 4, BLOB = 8, TEXT = 16, DATE = 32, LOCAL = 64, ZONED = 128 };

static const char sort_of_value[] =
    "sum(DISTINCT CASE typeof(@) WHEN 'null' THEN 0 WHEN 'integer' THEN iif(@ IN (0, 1), 1, 2) "
    "WHEN 'real' THEN 4 WHEN 'blob' THEN 8 ELSE CASE "
    "WHEN @ NOT GLOB '[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*' OR date(@) IS NULL "
    "OR date(substr(@, 1, 10), '+0 days') <> substr(@, 1, 10) THEN 16 "
    "WHEN length(@) = 10 THEN 32 WHEN substr(@, 11) GLOB '*[Zz+-]*' THEN 128 ELSE 64 END END)";

static void settle(struct db_column *column, unsigned long sorts)
{
    static const struct {
        unsigned long sorts;
        enum db_kind kind; /* that the column must have, or KIND_UNKNOWN for any */
        const char *native;
    } rules[] = {
        {BLOB, KIND_UNKNOWN, "binary"},
        {~0UL, KIND_TEXT, "string"},
        {TRUTH, KIND_BOOLEAN, "boolean"},
        {TRUTH | WHOLE | REAL, KIND_DECIMAL, "number"},
        {REAL, KIND_FLOAT, "float"},
        {TRUTH | WHOLE, KIND_UNKNOWN, "integer"},
        {TRUTH | WHOLE | REAL, KIND_UNKNOWN, "number"},
        {DATE, KIND_UNKNOWN, "date"},
        {DATE | LOCAL, KIND_UNKNOWN, "localtimestamp"},
        {ZONED, KIND_UNKNOWN, "timestamp"},
        {~0UL, KIND_UNKNOWN, "string"},
    };
    size_t i = 0;
    while (sorts & ~rules[i].sorts ||
           (rules[i].kind != KIND_UNKNOWN && rules[i].kind != column->kind))
        i++;
    column->native = rules[i].native;
    if (column->kind != KIND_TEXT &&
        sorts & ~(unsigned long)(column->kind == KIND_BOOLEAN ? TRUTH : TRUTH | WHOLE | REAL))
        column->kind = KIND_UNKNOWN; /* so that the shape is observed, and shows the change */
}

static bool note_sorts(void *columns, const struct str *cells, struct err *err)
{
    list_each (column, (db_column_list *)columns) {
        unsigned long sorts = cells->at ? strtoul(cells->at, NULL, 10) : 0;
        cells++;
        if (sorts)
            settle(column, sorts);
    }
    return err_none(err);
}

bool sqlite_survey(struct db *db, struct arena *arena, const char *from, db_column_list *columns,
                   struct err *err)
{
    text_list sums = {0};
    list_each (column, columns)
        texts_add(arena, &sums, sql_fill(arena, sort_of_value, db_quote(arena, column->name)));
    const char *sql =
        arena_printf(arena, "SELECT %s FROM %s", texts_join(arena, &sums, ", "), from);
    return db_each(db, (struct db_query){sql}, note_sorts, columns, err);
}
