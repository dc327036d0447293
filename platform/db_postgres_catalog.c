/* What Postgres says of its tables, and how to ask for each type as exact text. */
#include <inttypes.h>
#include <stdlib.h>

#include "platform/db_postgres.h"

/* A column's type modifier is its limits plus this. */
enum { MODIFIER_BASE = 4 };

const char postgres_catalog_query[] =
    "SELECT nspname, relname, attname, format_type(atttypid, atttypmod), (NOT attnotnull)::int, "
    "coalesce(attnum = ANY (conkey), false)::int FROM pg_class c "
    "JOIN pg_namespace n ON n.oid = relnamespace "
    "JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped "
    "LEFT JOIN pg_constraint ON conrelid = c.oid AND contype = 'p' "
    "WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^(pg_|information_schema$)' "
    "AND has_schema_privilege(n.oid, 'USAGE') ORDER BY nspname, relname, attnum";

/* By the type's name, or else by its category's letter. A domain arrives as its base type. */
static const struct type {
    const char *name;
    enum db_kind kind;
    const char *before, *after; /* the column, in the expression that selects it */
} types[] = {
    {"smallint", KIND_INTEGER},
    {"integer", KIND_INTEGER},
    {"bigint", KIND_INTEGER},
    {"oid", KIND_INTEGER},
    {"numeric", KIND_DECIMAL},
    {"money", KIND_DECIMAL, "", "::numeric"},
    {"real", KIND_FLOAT},
    {"double precision", KIND_FLOAT},
    {"boolean", KIND_BOOLEAN},
    {"date", KIND_DATE},
    {"timestamp without time zone", KIND_TIME, "to_json(", ") #>> '{}'"},
    {"timestamp with time zone", KIND_TIME, "to_json(", ") #>> '{}'"},
    {"json", KIND_JSON},
    {"jsonb", KIND_JSON},
    {"A", KIND_ARRAY, "to_json(", ")"},
    {"C", KIND_JSON, "to_json(", ")"},
    {NULL, KIND_TEXT},
};

bool postgres_begin_reading(struct db *db, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    int64_t timeout = ((struct postgres *)db)->timeout;
    const char *settings = arena_printf(
        &arena,
        "SELECT set_config(name, value, true) FROM (VALUES ('timezone', 'UTC'), "
        "('datestyle', 'ISO'), ('intervalstyle', 'postgres'), ('extra_float_digits', '3'), "
        "('bytea_output', 'hex'), ('synchronize_seqscans', 'off'), "
        "('lock_timeout', '%" PRId64 "'), ('statement_timeout', '%" PRId64 "')) "
        "AS settings (name, value)",
        db_lock_patience(timeout), timeout);
    return db->query(db, &(struct db_query){"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"},
                     err) &&
           db->query(db, &(struct db_query){settings}, err);
}

struct description {
    struct arena *arena;
    struct db_column *next;
};

static bool describe_one(void *context, const struct str *cells, struct err *err)
{
    (void)err;
    struct description *description = context;
    struct arena *arena = description->arena;
    struct db_column *column = description->next++;
    const struct type *type = types;
    while (type->name && !text_equal(type->name, cells[0].at) &&
           !text_equal(type->name, cells[1].at))
        type++;
    column->kind = type->kind;
    column->select = db_quote(arena, column->name);
    if (type->before)
        column->select = arena_printf(arena, "%s%s%s", type->before, column->select, type->after);
    column->bind =
        arena_printf(arena, "$1::%s", type->kind == KIND_INTEGER ? "bigint" : cells[0].at);
    column->nullable = text_equal(cells[2].at, "f");
    column->key_place = cells[3].at ? (unsigned)strtoul(cells[3].at, NULL, 10) : 0;
    return true;
}

bool postgres_describe(struct db *db, struct arena *arena, const char *from,
                       db_column_list *columns, struct err *err)
{
    if (!db->query(db, &(struct db_query){arena_printf(arena, "SELECT * FROM %s LIMIT 0", from)},
                   err))
        return false;
    const PGresult *result = ((struct postgres *)db)->columns;
    text_list oids = {0}, numbers = {0};
    for (int i = 0; i < PQnfields(result); i++) {
        unsigned limits =
            PQfmod(result, i) < MODIFIER_BASE ? 0 : (unsigned)PQfmod(result, i) - MODIFIER_BASE;
        *list_add(arena, columns) =
            (struct db_column){arena_text(arena, str_of(PQfname(result, i))),
                               .precision = limits >> 16, .scale = limits & 0xffff};
        texts_add(arena, &oids, arena_printf(arena, "%u", PQftype(result, i)));
        texts_add(arena, &numbers, arena_printf(arena, "%d", PQftablecol(result, i)));
    }
    const char *params[] = {texts_join(arena, &oids, ","), texts_join(arena, &numbers, ","),
                            from[0] == '(' ? NULL : from};
    struct db_query query = {
        "SELECT format_type(t.oid, -1), typcategory, attnotnull, array_position(conkey, attnum) "
        "FROM unnest(string_to_array($1, ',')::oid[], string_to_array($2, ',')::int2[]) "
        "WITH ORDINALITY AS r (type, number, place) JOIN pg_type t ON t.oid = r.type "
        "LEFT JOIN pg_attribute ON attrelid = to_regclass($3) AND attnum = r.number "
        "LEFT JOIN pg_constraint ON conrelid = attrelid AND contype = 'p' ORDER BY place",
        params, COUNT(params), describe_one, &(struct description){arena, columns->at}};
    return db->query(db, &query, err);
}
