/* Whether row security hides rows from a read, and by which policies. */
#include "platform/db/postgres.h"

#include "platform/base/hash.h"

/* A transaction holds a lock on each table and view that it has touched, however deep in a query.
 * A view reads with its owner's rights. This gives a row for each such table whose row security
 * may apply, with the text of the policies for reading. That leaves out what changes no row:
 * object ids, policies' names, and the casts to text that a dump and restore moves. It is NULL for
 * a partition that was reached through its parent, as only the parent's policies count then. */
static const char tables_query[] =
    "WITH touched AS (SELECT c.oid, relkind, relowner, relrowsecurity, relforcerowsecurity "
    "FROM pg_class c WHERE c.oid IN "
    "(SELECT relation FROM pg_locks WHERE pid = pg_backend_pid())), "
    "subjects AS (SELECT t.oid AS relation, r.oid AS reader FROM touched t, pg_roles r "
    "WHERE relrowsecurity AND NOT rolsuper AND NOT rolbypassrls AND (rolname = current_user "
    "OR r.oid IN (SELECT relowner FROM touched WHERE relkind = 'v')) "
    "AND (relforcerowsecurity OR NOT pg_has_role(r.oid, relowner, 'USAGE'))) "
    "SELECT CASE WHEN relation = to_regclass($1) OR NOT EXISTS (SELECT 1 FROM pg_inherits "
    "WHERE inhrelid = relation AND inhparent IN (SELECT oid FROM touched)) "
    "THEN coalesce(string_agg(DISTINCT rule, ';' ORDER BY rule), '') END "
    "FROM subjects LEFT JOIN LATERAL (SELECT concat(to_json(p) ->> 'polpermissive', "
    "regexp_replace(pg_get_expr(polqual, polrelid, true), '::text([[][]])?', '', 'g')) "
    "COLLATE \"C\" AS rule FROM pg_policy p WHERE polrelid = relation AND polcmd IN ('r', '*') "
    "AND EXISTS (SELECT 1 FROM unnest(polroles) AS given WHERE CASE WHEN given = 0 THEN true "
    "ELSE pg_has_role(reader, given, 'USAGE') END)) rules ON true GROUP BY relation";

static bool add_table(void *context, const struct str *cells, struct err *err)
{
    struct db_security *found = context;
    found->tables++;
    if (cells[0].at)
        found->policies += hash_bytes(cells[0], 0);
    return err_none(err);
}

/* With `row_security` off, a query fails exactly if a policy would apply to it. */
static bool try_without(struct db *db, const char *sql, bool *applies, struct err *err)
{
    if (!db_run(db, "SAVEPOINT trial", err) || !db_run(db, "SET LOCAL row_security = off", err))
        return false;
    *applies = !db_run(db, sql, err);
    if (*applies && !text_equal(err->code, "postgres.row_security"))
        return false;
    *err = (struct err){0};
    return postgres_collect((struct postgres *)db, NULL, err) &&
           db_run(db, "ROLLBACK TO trial", err);
}

bool postgres_security(struct db *db, const char *from, bool read, struct db_security *security,
                       struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const char *any, *table = from[0] == '(' ? NULL : from;
    struct db_security found = {0};
    const struct db_query secured = {.sql = "SELECT 1 FROM pg_class WHERE relrowsecurity LIMIT 1"};
    const struct db_query tables = {.sql = tables_query, .params = &table, .param_count = 1};
    if (!db_ask(db, &arena, secured, &any, 1, err) ||
        (any && !db_each(db, tables, add_table, &found, err)))
        return false;
    if (found.tables == security->tables)
        return true;
    *security = found;
    return try_without(db, arena_printf(&arena, "SELECT * FROM %s LIMIT %d", from, read),
                       &security->applies, err);
}
