#include "agent/destination/table_plan.h"

#include <strings.h>

#include "agent/destination/table_claims.h"

enum { NO_KIND = COLUMN_KINDS };

/* Of a type as the catalog spells it, without a size. */
static unsigned kind_of(const struct dialect *dialect, const char *type)
{
    unsigned kind = COLUMN_STRING;
    while (kind < NO_KIND && !text_equal(type, dialect->types[kind]))
        kind++;
    return kind;
}

static bool is_of_sort(const struct dialect *dialect, const char *type, enum column_kind wanted)
{
    unsigned kind = kind_of(dialect, type);
    if (dialect->sized_number && str_starts(str_of(type), str_of(dialect->sized_number)))
        kind = COLUMN_NUMBER;
    if (dialect->sized_string && str_starts(str_of(type), str_of(dialect->sized_string)))
        kind = COLUMN_STRING;
    return kind == wanted || (column_is_numeric(kind) && column_is_numeric(wanted)) ||
           (column_is_time(kind) && column_is_time(wanted));
}

/* The names of what depends on the column, and either bars its conversion or does not. */
static text_list dependents_of(const struct table *table, const struct column *column, bool barring)
{
    const struct stored_column *stored = table_column(table, column->name);
    bool same_sort = is_of_sort(table->dialect, stored->type, column->type.kind);
    text_list names = {0};
    list_each (each, &table->stored.dependents) {
        bool bars = each->bond == BOND_FIXED || (each->bond == BOND_KIND && !same_sort);
        if (bars == barring && text_equal(each->column, stored->name) &&
            !texts_have(&names, each->name))
            texts_add(table->arena, &names, each->name);
    }
    return names;
}

/* An inferred type must not cost a value that another resource or an earlier state has stored, nor
 * keep a run waiting if the stored type holds its values too. */
static bool defer_to_stored(struct table *table, struct column *column, struct err *err)
{
    unsigned kind = kind_of(table->dialect, table_column(table, column->name)->type);
    bool filled;
    if (column->origin != ORIGIN_AUTOMATIC || kind == NO_KIND)
        return true;
    if (!table_any(table, NULL, &filled, err, "%s WHERE %s IS NOT NULL", table->name,
                   db_quote(table->arena, column->name)))
        return false;
    if (column->untyped)
        column->type = (struct column_type){kind};
    else if (dependents_of(table, column, true).len ||
             (filled && !(column->narrows && kind == COLUMN_STRING)))
        column->type = (struct column_type){automatic_widen(kind, column->type.kind)};
    return true;
}

static bool differs(const struct table *table, const struct column *column)
{
    return !text_equal(table_column(table, column->name)->type, table_type(table, column->type));
}

static bool plan_type(struct table *table, struct column_plan *each, struct err *err)
{
    struct column *column = each->column;
    if (differs(table, column) &&
        !(table_read_dependents(table, err) && defer_to_stored(table, column, err)))
        return false;
    if (differs(table, column)) { /* even so */
        each->step = STEP_CONVERT;
        each->obstacles = dependents_of(table, column, true);
        each->carried = dependents_of(table, column, false);
    }
    return true;
}

static bool is_taken(const struct table *table, const column_list *columns,
                     const struct column *column)
{
    for (size_t i = 0; i < KEY_COLUMNS; i++)
        if (strcasecmp(column->name, table->key_names[i]) == 0)
            return true;
    list_each (other, columns)
        if (other != column && strcasecmp(other->name, column->name) == 0)
            return true;
    return false;
}

/* An automatic column moves aside, to the same name for every resource with that field. */
static bool plan_name(struct table *table, const column_list *columns, struct column_plan *each,
                      struct err *err)
{
    struct column *column = each->column;
    if (column->origin == ORIGIN_AUTOMATIC && !claims_find(table, column->name)) {
        /* It may have moved under an earlier state. */
        const char *aside = automatic_name(table->arena, column->name, true);
        if (claims_find(table, aside) && table_column(table, aside) &&
            !is_taken(table, columns, &(struct column){.name = aside}))
            column->name = aside;
    }
    for (bool allowed = false; !allowed;) {
        while (is_taken(table, columns, column))
            column->name = automatic_name(table->arena, column->name, true);
        if (!table_column(table, column->name))
            return true;
        if (!claims_allow(table, column, &allowed, err))
            return false;
        if (column->origin != ORIGIN_AUTOMATIC) {
            each->takes_over = !allowed && table->claims.len;
            return true;
        }
        if (!allowed) {
            each->avoided = each->avoided ? each->avoided : column->name;
            column->name = automatic_name(table->arena, column->name, true);
        }
    }
    return true;
}

bool table_plan(struct table *table, column_list *columns, bool inherited, struct table_plan *plan,
                struct err *err)
{
    *plan = (struct table_plan){0};
    list_each (column, columns) {
        struct column_plan *each = list_add(table->arena, &plan->columns);
        each->column = column;
        if (!plan_name(table, columns, each, err))
            return false;
        if (!table_column(table, column->name))
            each->step = STEP_ADD;
        else if (!plan_type(table, each, err))
            return false;
        plan->changes |= each->step != STEP_KEEP;
    }

    /* Once versions have been kept here, a narrow key is somebody's choice. */
    if (!table->stored.key)
        plan->key = KEY_ADD;
    else if (table->resource->mode == SYNC_APPEND && table->stored.narrow_key && inherited)
        plan->key = KEY_WIDEN;
    plan->changes |= plan->key != KEY_KEEP ||
                     (table->resource->output.lineage && !table_column(table, "_siphon_source"));
    text_list names = claims_names(table, &(column_list){0});
    list_each (name, &names)
        plan->changes |= !table_column(table, *name);
    return true;
}

bool table_plan_check(const struct table *table, const struct column_plan *each, struct err *err)
{
    const struct column *column = each->column;
    if (!each->obstacles.len)
        return true;
    err_set(err, ERR_OPERATOR, "column.in_use", "column %s of %s must become %s, but is used by %s",
            column->name, table->name, column_type_text(table->arena, column->type),
            texts_join(table->arena, &each->obstacles, ", "));
    return err_hint(err,
                    "Drop that, run `siphon sync`, and make it again. Or keep the column's type, "
                    "with `output.fields` or `siphon mapping set`. The run waits meanwhile.");
}
