/* What Postgres says of its tables, and how to ask for each type as exact text. */
#include <inttypes.h>
#include <stdlib.h>

#include "platform/db/postgres.h"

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

/* A table that may not be read is listed too, so that it fails rather than goes unnoticed. */
const char postgres_tables_query[] =
    "SELECT nspname, relname, (nspname = 'public')::int, "
    "(relkind IN ('r', 'p') AND NOT relispartition "
    "AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid "
    "AND attname = '_siphon_run_id'))::int, "
    "EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary)::int "
    "FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace "
    "WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^(pg_|information_schema$)' "
    "ORDER BY nspname, relname";

/* By the type's name, or else by its category's letter. A domain arrives as its base type. */
static const struct type {
    const char *name;
    enum db_kind kind;
    const char *before, *after; /* the column, in the expression that selects it */
    const char *native;
} types[] = {
    {"smallint", KIND_INTEGER},
    {"integer", KIND_INTEGER},
    {"bigint", KIND_INTEGER},
    {"oid", KIND_INTEGER},
    {"numeric", KIND_DECIMAL},
    {"money", KIND_DECIMAL, "", "::numeric", "number(23,4)"},
    {"real", KIND_FLOAT},
    {"double precision", KIND_FLOAT},
    {"boolean", KIND_BOOLEAN},
    {"date", KIND_DATE},
    {"timestamp without time zone", KIND_TIME, "to_json(", ") #>> '{}'", "localtimestamp"},
    {"timestamp with time zone", KIND_TIME, "to_json(", ") #>> '{}'"},
    {"uuid", KIND_TEXT, .native = "uuid"},
    {"bytea", KIND_TEXT, .native = "binary"},
    {"time without time zone", KIND_TEXT, .native = "time"},
    {"json", KIND_JSON},
    {"jsonb", KIND_JSON},
    {"A", KIND_ARRAY, "to_json(", ")"},
    {"C", KIND_JSON, "to_json(", ")"},
    {NULL, KIND_TEXT},
};

/* The time zone and DateStyle's order of day and month decide what a query means, so they stay as
 * the user has them. */
bool postgres_begin_reading(struct db *db, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    int64_t timeout = ((struct postgres *)db)->timeout;
    const char *settings =
        arena_printf(&arena,
                     "SELECT set_config(name, value, true) FROM (VALUES " POSTGRES_SPELLING
                     ", ('synchronize_seqscans', 'off'), "
                     "('lock_timeout', '%" PRId64 "'), ('statement_timeout', '%" PRId64 "')) "
                     "AS settings (name, value)",
                     db_lock_patience(timeout), timeout);
    return db_run(db, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", err) &&
           db_run(db, settings, err);
}

struct description {
    struct arena *arena;
    struct db_column *next;
};

/* The cells of describe_one. ZONE is the session's as a literal, or NULL if that is UTC. */
enum { TYPE_NAME, CATEGORY, NOT_NULL, KEY_PLACE, MAY_NEST_TIMES, ZONE };

/* Infinity has no offset, and BC follows it. */
static const char *instant_in_utc(struct arena *arena, const char *quoted)
{
    return arena_printf(arena,
                        "replace(replace((to_json(%s AT TIME ZONE 'UTC') #>> '{}') || '+00:00', "
                        "'y+00:00', 'y'), ' BC+00:00', '+00:00 BC')",
                        quoted);
}

/* An instant inside an array, a row or a range can only be spelled in the session's zone. So that
 * is UTC for the moment of spelling. OFFSET 0 has the value worked out before then. */
static const char *nested_in_utc(struct arena *arena, const char *quoted, bool json,
                                 const char *zone)
{
    return arena_printf(arena,
                        "(SELECT (ARRAY[set_config('timezone', 'UTC', true), %s::text, "
                        "set_config('timezone', %s, true)])[2]%s FROM (SELECT %s AS v OFFSET 0) s)",
                        json ? "to_json(v)" : "v", zone, json ? "::json" : "", quoted);
}

static const char *select_of(struct arena *arena, const char *quoted, const struct type *type,
                             const struct str *cells)
{
    if (cells[ZONE].at && text_equal(type->name, "timestamp with time zone"))
        return instant_in_utc(arena, quoted);
    if (cells[ZONE].at && text_equal(cells[MAY_NEST_TIMES].at, "t"))
        return nested_in_utc(arena, quoted, type->before, cells[ZONE].at);
    return type->before ? arena_printf(arena, "%s%s%s", type->before, quoted, type->after) : quoted;
}

/* The text of money would be read by the rules of the server's locale. */
static const char *bind_of(struct arena *arena, const struct type *type, const struct str *cells)
{
    if (type->kind == KIND_JSON || strchr("ABEP", cells[CATEGORY].at[0]))
        return NULL;
    return arena_printf(arena, "$1::%s",
                        type->kind == KIND_INTEGER        ? "bigint"
                        : text_equal(type->name, "money") ? "numeric::money"
                                                          : cells[TYPE_NAME].at);
}

static bool describe_one(void *context, const struct str *cells, struct err *err)
{
    (void)err;
    struct description *description = context;
    struct arena *arena = description->arena;
    struct db_column *column = description->next++;
    const struct type *type = types;
    while (type->name && !text_equal(type->name, cells[TYPE_NAME].at) &&
           !text_equal(type->name, cells[CATEGORY].at))
        type++;
    column->kind = type->kind;
    column->native = type->native;
    column->type = arena_text(arena, cells[TYPE_NAME]);
    column->converted = type->before && type->kind != KIND_TIME;
    column->spaced = type->kind == KIND_TIME && (type->native || !cells[ZONE].at);
    if (str_starts(cells[TYPE_NAME], STR("character")) || text_equal(cells[TYPE_NAME].at, "bpchar"))
        column->length = column->precision << 16 | column->scale;
    column->select = select_of(arena, db_quote(arena, column->name), type, cells);
    column->bind = bind_of(arena, type, cells);
    column->nullable = text_equal(cells[NOT_NULL].at, "f");
    column->key_place = cells[KEY_PLACE].at ? (unsigned)strtoul(cells[KEY_PLACE].at, NULL, 10) : 0;
    return true;
}

bool postgres_describe(struct db *db, struct arena *arena, const char *from,
                       db_column_list *columns, struct err *err)
{
    if (!db_run(db, arena_printf(arena, "SELECT * FROM %s LIMIT 0", from), err))
        return false;
    const struct postgres *pg = (struct postgres *)db;
    const PGresult *result = pg->columns;
    text_list oids = {0}, numbers = {0};
    for (int i = 0; i < PQnfields(result); i++) {
        unsigned limits =
            PQfmod(result, i) < MODIFIER_BASE ? 0 : (unsigned)PQfmod(result, i) - MODIFIER_BASE;
        *list_add(arena, columns) = (struct db_column){
            .name = arena_text(arena, postgres_decoded(arena, pg, str_of(PQfname(result, i)), 0)),
            .precision = limits >> 16,
            .scale = limits & 0xffff};
        texts_add(arena, &oids, arena_printf(arena, "%u", PQftype(result, i)));
        texts_add(arena, &numbers, arena_printf(arena, "%d", PQftablecol(result, i)));
    }
    const char *params[] = {texts_join(arena, &oids, ","), texts_join(arena, &numbers, ","),
                            from[0] == '(' ? NULL : from};
    struct db_query query = {
        .sql = "SELECT format_type(t.oid, -1), t.typcategory, attnotnull, "
               "array_position(conkey, attnum), "
               "t.typcategory IN ('C', 'R', 'P') OR e.typcategory IN ('A', 'C', 'D', 'R'), "
               "CASE WHEN current_setting('timezone') NOT IN ('UTC', 'Etc/UTC', 'GMT') "
               "THEN quote_literal(current_setting('timezone')) END "
               "FROM unnest(string_to_array($1, ',')::oid[], string_to_array($2, ',')::int2[]) "
               "WITH ORDINALITY AS r (type, number, place) JOIN pg_type t ON t.oid = r.type "
               "LEFT JOIN pg_type e ON e.oid = t.typelem "
               "LEFT JOIN pg_attribute ON attrelid = to_regclass($3) AND attnum = r.number "
               "LEFT JOIN pg_constraint ON conrelid = attrelid AND contype = 'p' ORDER BY place",
        .params = params,
        .param_count = COUNT(params)};
    struct description description = {.arena = arena, .next = columns->at};
    return db_each(db, query, describe_one, &description, err);
}
