/* Keeps views true to the table. A view remembers the names that its * stood for, and gives them
 * out by position, so after a change it can show one column under the name of another. */
#include "agent/destination/sqlserver.h"

#define VIEW_NAME "QUOTENAME(SCHEMA_NAME(o.schema_id)) + '.' + QUOTENAME(o.name)"
#define USES "sys.sql_dependencies AS d WHERE d.referenced_major_id = OBJECT_ID($7)"

/* sys.sql_expression_dependencies is for the database's owners. Of what anyone may read, the first
 * forgets a table that is made anew, and the second shows only what the user may see the text of.
 * A schema-bound view has no *, and cannot be refreshed. */
static const char views_query[] =
    "SELECT " VIEW_NAME " FROM sys.objects AS o WHERE o.type = 'V' AND "
    "OBJECTPROPERTY(o.object_id, 'IsSchemaBound') = 0 AND (EXISTS (SELECT 1 FROM " USES
    " AND d.object_id = o.object_id) OR EXISTS (SELECT 1 FROM "
    "sys.dm_sql_referencing_entities($7, 'OBJECT') AS e WHERE e.referencing_id = o.object_id)) "
    "ORDER BY o.object_id";

static const char columns_query[] =
    "SELECT name FROM sys.columns WHERE object_id = OBJECT_ID($7) ORDER BY column_id";

/* Refreshing a view that is broken already would end the transaction, unless its only fault is to
 * have more names than columns, which is error 4502. */
static bool can_refresh(struct table *table, const char *view, bool *can, struct err *err)
{
    const char *answer;
    bool ok = table_ask(
        table, PARAMS(view, table_sql(table, "SELECT * FROM %s", view)), &answer, 1, err,
        "SET XACT_ABORT OFF; SELECT 1 WHERE HAS_PERMS_BY_NAME($7, 'OBJECT', 'ALTER') = 1 AND "
        "(SELECT MAX(CASE WHEN r.error_number IS NULL THEN 0 WHEN r.error_number = 4502 THEN 2 "
        "ELSE 1 END) FROM sys.dm_exec_describe_first_result_set($8, NULL, 0) AS r) <> 1");
    *can = answer;
    return ok;
}

/* Whether the names that a * gave the view have come apart from the columns of `base`. A column
 * that has only just been added cannot be what the view meant by its name. */
static bool is_shifted(const struct table *table, const char *base, const text_list *columns,
                       const text_list *shown)
{
    size_t start = 0;
    while (columns->len && start < shown->len && !text_equal(shown->at[start], columns->at[0]))
        start++;
    for (size_t i = 0; i < columns->len && start + i < shown->len; i++) {
        const char *name = columns->at[i];
        bool added = text_equal(base, table->name) && !table_column(table, name) &&
                     !texts_have(&table->altered, name);
        if (added || !text_equal(shown->at[start + i], name))
            return true;
    }
    return false;
}

static bool check_unrefreshed(struct table *table, const char *base, const char *view,
                              struct err *err)
{
    text_list columns = {0}, shown = {0};
    const char *star; /* NULL if that is not known */
    if (!table_ask(table, PARAMS(base, view), &star, 1, err,
                   "SELECT MAX(CONVERT(int, d.is_select_all)) FROM " USES
                   " AND d.object_id = OBJECT_ID($8)") ||
        !table_texts(table, PARAMS(base), columns_query, &columns, err) ||
        !table_texts(table, PARAMS(view), columns_query, &shown, err))
        return false;
    if (text_equal(star, "0") || !is_shifted(table, base, &columns, &shown))
        return true;
    err_set(err, ERR_OPERATOR, "view.stale",
            "the columns of %s must change, but view %s would then show the wrong ones, and Siphon "
            "cannot refresh it",
            table->name, view);
    return err_hint(err, "Name the view's columns in place of its *, or grant Siphon's user SELECT "
                         "and ALTER on it. The run waits meanwhile.");
}

/* A view that is reached in two ways is refreshed twice, and so last after all that it reads. One
 * in a circle is broken, and leads no further. */
bool sqlserver_refresh_views(struct table *table, struct err *err)
{
    text_list changed = {0};
    texts_add(table->arena, &changed, table->name);
    for (size_t i = 0; i < changed.len; i++) {
        text_list views = {0};
        if (!table_texts(table, PARAMS(changed.at[i]), views_query, &views, err))
            return false;
        list_each (view, &views) {
            bool can;
            if (!can_refresh(table, *view, &can, err) ||
                (!can && !check_unrefreshed(table, changed.at[i], *view, err)))
                return false;
            if (!can)
                continue;
            if (!table_run_with(table, PARAMS(*view), err, "EXEC sp_refreshview $7")) {
                err_locate(err, "refreshing view %s", *view);
                return false;
            }
            texts_add(table->arena, &changed, *view);
        }
    }
    return true;
}
