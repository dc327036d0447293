/* What MySQL says of its tables, and how to ask for each type as exact text. */
#include "platform/db/mysql.h"

/* The URL's database, or if it names none, each but the server's own. */
#define VISIBLE                                                                                    \
    "(table_schema = DATABASE() OR DATABASE() IS NULL AND table_schema NOT IN "                    \
    "('mysql', 'sys', 'information_schema', 'performance_schema'))"

const char mysqldb_catalog_query[] =
    "SELECT table_schema, table_name, column_name, CAST(column_type AS CHAR), is_nullable = 'YES', "
    "column_key = 'PRI' FROM information_schema.columns WHERE " VISIBLE
    " ORDER BY table_schema, table_name, ordinal_position";

/* A join of these views takes minutes on a large server, and ignores case. */
#define NAMES "CAST(table_schema AS BINARY) AS s, CAST(table_name AS BINARY) AS t"

const char mysqldb_tables_query[] =
    "SELECT CONVERT(s USING utf8mb4), CONVERT(t USING utf8mb4), DATABASE() IS NOT NULL, "
    "min(ordinary), max(keyed) FROM ("
    "SELECT " NAMES ", table_type IN ('BASE TABLE', 'SYSTEM VERSIONED') AS ordinary, 0 AS keyed "
    "FROM information_schema.tables WHERE " VISIBLE " UNION ALL "
    "SELECT " NAMES ", 1, 1 FROM information_schema.statistics WHERE " VISIBLE
    " AND index_name = 'PRIMARY'"
    ") q GROUP BY s, t ORDER BY s, t";

#define AS(type) "CAST(" MYSQL_PARAM " AS " type ")"
#define AS_MOMENT "CAST(REPLACE(" MYSQL_PARAM ", '+00:00', '') AS DATETIME(6))"

/* Adding 0 takes away the zeros of ZEROFILL. A float's own text has only six digits. */
static const struct type {
    enum enum_field_types type;
    enum db_kind kind;
    const char *select, *bind, *native; /* the first has @ for the column */
} types[] = {
    {MYSQL_TYPE_TINY, KIND_INTEGER, "@ + 0", AS("SIGNED")},
    {MYSQL_TYPE_SHORT, KIND_INTEGER, "@ + 0", AS("SIGNED")},
    {MYSQL_TYPE_INT24, KIND_INTEGER, "@ + 0", AS("SIGNED")},
    {MYSQL_TYPE_LONG, KIND_INTEGER, "@ + 0", AS("SIGNED")},
    {MYSQL_TYPE_LONGLONG, KIND_INTEGER, "@ + 0", AS("SIGNED")},
    {MYSQL_TYPE_YEAR, KIND_INTEGER, "@ + 0"},
    {MYSQL_TYPE_BIT, KIND_INTEGER, "CAST(@ AS UNSIGNED)"},
    {MYSQL_TYPE_NEWDECIMAL, KIND_DECIMAL, "@ + 0"},
    {MYSQL_TYPE_FLOAT, KIND_FLOAT, "@ + 0e0", "(" MYSQL_PARAM " + 0e0)"},
    {MYSQL_TYPE_DOUBLE, KIND_FLOAT, "@ + 0e0", "(" MYSQL_PARAM " + 0e0)"},
    {MYSQL_TYPE_DATE, KIND_DATE, "@", AS("DATE")},
    {MYSQL_TYPE_DATETIME, KIND_TIME, "@", AS_MOMENT, "localtimestamp"},
    {MYSQL_TYPE_TIMESTAMP, KIND_TIME, "@", AS_MOMENT},
    {MYSQL_TYPE_TIME, KIND_TEXT, "@"}, /* a span of up to 838 hours, either way */
    {MYSQL_TYPE_JSON, KIND_JSON, "@"},
    {MYSQL_TYPE_NULL, KIND_TEXT, "@", MYSQL_PARAM},
};

/* For a session that is not in UTC, whose own spelling would be the same twice in autumn. */
static const char instant_in_utc[] = "IF(@ + 0 = 0, '0000-00-00 00:00:00', "
                                     "CONCAT(TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM "
                                     "DATE_FORMAT(TIMESTAMP '1970-01-01 00:00:00' + INTERVAL "
                                     "UNIX_TIMESTAMP(@) * 1000000 MICROSECOND, "
                                     "'%Y-%m-%dT%H:%i:%s.%f'))), '+00:00'))";

/* MariaDB has some types that it sends as text, and names beside it. */
static bool has_attribute(const MYSQL_FIELD *field, enum mariadb_field_attr_t which,
                          const char *text)
{
    MARIADB_CONST_STRING value;
    return mariadb_field_attr(&value, field, which) == 0 &&
           str_equal((struct str){value.str, value.length}, str_of(text));
}

static void refine_number(struct arena *arena, const MYSQL_FIELD *field, struct db_column *column)
{
    bool positive = field->flags & UNSIGNED_FLAG, bits = field->type == MYSQL_TYPE_BIT;
    column->single = field->type == MYSQL_TYPE_FLOAT;
    if (bits && field->length == 1)
        column->kind = KIND_BOOLEAN;
    if (bits ? field->length == 64 : field->type == MYSQL_TYPE_LONGLONG && positive) {
        column->kind = KIND_DECIMAL;
        column->precision = (unsigned)strlen("18446744073709551615");
        column->bind = bits ? NULL : AS("UNSIGNED");
    }
    if (field->type == MYSQL_TYPE_NEWDECIMAL) {
        column->scale = field->decimals;
        column->precision = (unsigned)field->length - !positive - (field->decimals > 0);
        column->bind = arena_printf(arena, AS("DECIMAL(65,%u)"), column->scale);
    }
}

static void refine_text(const MYSQL_FIELD *field, struct db_column *column)
{
    enum { BYTES_EACH = 4 };
    bool listed = field->flags & (ENUM_FLAG | SET_FLAG); /* which sort by their place in the list */
    if (mysqldb_is_binary(field)) {
        column->native = "binary";
        column->bind = "UNHEX(SUBSTRING(" MYSQL_PARAM ", 3))";
    } else if (has_attribute(field, MARIADB_FIELD_ATTR_FORMAT_NAME, "json")) {
        column->kind = KIND_JSON;
        column->bind = NULL;
    } else if (has_attribute(field, MARIADB_FIELD_ATTR_DATA_TYPE_NAME, "uuid")) {
        column->native = "uuid";
        column->bind = NULL;
    } else if (listed) {
        column->bind = NULL;
    } else if (field->type == MYSQL_TYPE_VAR_STRING || field->type == MYSQL_TYPE_STRING) {
        column->length = (unsigned)(field->length / BYTES_EACH);
    }
}

static struct db_column column_of(struct db *db, struct arena *arena, const MYSQL_FIELD *field,
                                  bool in_utc)
{
    const struct type *type = types;
    while (type->type != field->type && type->type != MYSQL_TYPE_NULL)
        type++;
    bool zoned = field->type == MYSQL_TYPE_TIMESTAMP && !in_utc;
    struct db_column column = {.name = arena_text(arena, str_of(field->name)),
                               .select = sql_fill(arena, zoned ? instant_in_utc : type->select,
                                                  db_quote_for(db, arena, field->name)),
                               .bind = zoned ? NULL : type->bind,
                               .kind = type->kind,
                               .native = type->native};
    if (type->type == MYSQL_TYPE_NULL)
        refine_text(field, &column);
    else
        refine_number(arena, field, &column);
    return column;
}

struct names {
    struct db *db;
    struct arena *arena;
    text_list columns, key;
    bool indexed;
};

static bool note_column(void *context, const struct str *cells, struct err *err)
{
    struct names *names = context;
    texts_add(names->arena, &names->columns, db_quote_for(names->db, names->arena, cells[0].at));
    return err_none(err);
}

static bool note_key(void *context, const struct str *cells, struct err *err)
{
    enum { KEY_NAME = 2, COLUMN_NAME = 4 };
    struct names *names = context;
    names->indexed = true;
    if (text_equal(cells[KEY_NAME].at, "PRIMARY"))
        texts_add(names->arena, &names->key, arena_text(names->arena, cells[COLUMN_NAME]));
    return err_none(err);
}

/* A query or a view means what it does in the server's zone. A table's values do not depend on it,
 * and one that has an index is no view. */
static bool choose_zone(struct db *db, struct arena *arena, bool indexed, bool *in_utc,
                        struct err *err)
{
    const char *cell = "1";
    const struct db_query zone = {
        "SELECT IF(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone) IN ('UTC', '+00:00')"};
    bool ok = db_run(db, indexed ? "SET time_zone = '+00:00'" : "SET time_zone = DEFAULT", err) &&
              (indexed || db_ask(db, arena, zone, &cell, 1, err));
    *in_utc = text_equal(cell, "1");
    return ok;
}

/* The columns are named, since * leaves out invisible ones. */
bool mysqldb_describe(struct db *db, struct arena *arena, const char *from, db_column_list *columns,
                      struct err *err)
{
    struct mysql *my = (struct mysql *)db;
    struct names names = {db, arena};
    bool named = from[0] != '(', in_utc;
    if (named && !(db_run(db, arena_printf(arena, "SELECT * FROM %s LIMIT 0", from), err) &&
                   db_each(db, (struct db_query){arena_printf(arena, "SHOW COLUMNS FROM %s", from)},
                           note_column, &names, err) &&
                   db_each(db, (struct db_query){arena_printf(arena, "SHOW KEYS FROM %s", from)},
                           note_key, &names, err)))
        return false;
    const char *sql = arena_printf(arena, "SELECT %s FROM %s LIMIT 0",
                                   named ? texts_join(arena, &names.columns, ", ") : "*", from);
    MYSQL_RES *result = mysql_query(my->conn, sql) == 0 ? mysql_store_result(my->conn) : NULL;
    if (!result)
        return mysqldb_fail(my, err);
    const MYSQL_FIELD *fields = mysql_fetch_fields(result);
    bool ok = choose_zone(db, arena, names.indexed, &in_utc, err);
    size_t parts = 0;
    for (unsigned i = 0; ok && i < mysql_num_fields(result); i++) {
        struct db_column *column = list_add(arena, columns);
        *column = column_of(db, arena, &fields[i], in_utc);
        column->nullable = named && !(fields[i].flags & NOT_NULL_FLAG);
        list_each (part, &names.key)
            if (text_equal(*part, column->name))
                column->key_place = (unsigned)(part - names.key.at) + 1;
        parts += column->key_place > 0;
    }
    mysql_free_result(result);
    list_each (column, columns) /* part of a key would merge rows */
        column->key_place = parts == names.key.len ? column->key_place : 0;
    return ok;
}
