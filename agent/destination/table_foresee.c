/* What the next delivery will do to the table, and what in the table may stand in its way. */
#include "agent/destination/table_claims.h"
#include "agent/destination/table_plan.h"

struct foresight {
    struct table *table;
    forecast_list *forecasts;
};

#define SAY(foresight, ...)                                                                        \
    say(foresight, arena_printf((foresight)->table->arena, __VA_ARGS__), NULL)

static void say(const struct foresight *foresight, const char *text, const struct err *obstacle)
{
    struct arena *arena = foresight->table->arena;
    *list_add(arena, foresight->forecasts) =
        (struct forecast){text, obstacle ? arena_copy(arena, obstacle, sizeof *obstacle) : NULL};
}

static bool foresee_column(const struct foresight *foresight, const struct column_plan *each,
                           struct err *err)
{
    struct table *table = foresight->table;
    const struct column *column = each->column;
    const char *type = column_type_text(table->arena, column->type);
    if (each->avoided)
        SAY(foresight, "column %s is not Siphon's and is left alone; the field goes to %s",
            each->avoided, column->name);
    if (each->takes_over)
        SAY(foresight,
            "column %s was not Siphon's, but is declared, so its values will be overwritten",
            column->name);
    if (each->step == STEP_ADD && !texts_have(&table->altered, column->name))
        SAY(foresight, "column %s (%s) will be added", column->name, type);
    if (each->step != STEP_CONVERT)
        return true;

    /* An automatic column only takes a type that holds its values. */
    struct err obstacle = {0};
    if (table_plan_check(table, each, &obstacle) &&
        (column->origin == ORIGIN_AUTOMATIC || table_cast_stored(table, column, NULL, &obstacle))) {
        SAY(foresight, "column %s will be converted to %s", column->name, type);
        return true;
    }
    if (obstacle.kind == ERR_RETRY) {
        *err = obstacle;
        return false;
    }
    say(foresight, table_sql(table, "convert column %s to %s", column->name, type), &obstacle);
    return true;
}

static bool covers(const dependent_list *dependents, const char *index, const char *column)
{
    list_each (each, dependents)
        if (text_equal(each->name, index) && text_equal(each->column, column))
            return true;
    return false;
}

static void foresee_collisions(const struct foresight *foresight, const struct table_plan *plan)
{
    const struct table *table = foresight->table;
    const struct config_resource *resource = table->resource;
    const dependent_list *all = &table->stored.dependents;
    text_list said = {0};
    list_each (index, all) {
        bool written = texts_have(&table->kept, index->column) ||
                       text_equal(index->column, table->key_names[KEY_ID]);
        bool widened = plan->key == KEY_WIDEN && strstr(index->name, table->stored.key);
        if ((index->bond != BOND_UNIQUE && index->bond != BOND_SOME) || !written || widened ||
            texts_have(&said, index->name) || covers(all, index->name, "_siphon_run_id") ||
            covers(all, index->name, "_siphon_synced_at"))
            continue;
        texts_add(table->arena, &said, index->name);
        if (resource->mode == SYNC_APPEND)
            SAY(foresight,
                "%s can refuse a record's second version, which `append` keeps beside the first. "
                "Add _siphon_run_id to it",
                index->name);
        else if (resource->mode == SYNC_DEDUP && index->bond == BOND_UNIQUE &&
                 !covers(all, index->name, table->key_names[KEY_ID]))
            SAY(foresight,
                "%s also counts the rows of records that have gone, and will refuse a record that "
                "takes over one's value. %s",
                index->name,
                resource->detect_deletes ? "Limit it to WHERE _siphon_deleted_at IS NULL"
                                         : "Set `syncMode: overwrite`");
    }
}

static void foresee_required(const struct foresight *foresight)
{
    const struct table *table = foresight->table;
    list_each (stored, &table->stored.columns) {
        bool own = str_starts(str_of(stored->name), STR("_siphon"));
        for (size_t i = 0; i < KEY_COLUMNS; i++)
            own |= stored == table_column(table, table->key_names[i]);
        list_each (name, &table->kept)
            own |= stored->required && stored == table_column(table, *name);
        if (own || !stored->required)
            continue;
        struct err obstacle = {0};
        err_set(&obstacle, ERR_OPERATOR, "column.required",
                "column %s of %s is NOT NULL without a default, and Siphon does not write it",
                stored->name, table->name);
        err_set_hint(&obstacle, "Give it a default, or allow NULL.");
        say(foresight, "add rows", &obstacle);
    }
}

bool table_foresee(struct destination *destination, const struct expectation *expected,
                   forecast_list *forecasts, struct err *err)
{
    struct table *table = (struct table *)destination;
    const struct foresight foresight = {table, forecasts};
    struct table_plan plan;
    struct ledger ledger;
    if (!table_inspect(table, expected, &ledger, err) ||
        !table_plan(table, expected->columns, !expected->versions, &plan, err))
        return false;
    if (!table->identity)
        return true;
    if (!table_read_dependents(table, err))
        return false;
    table->kept = claims_names(table, expected->columns);

    if (table->claims_barred)
        SAY(&foresight,
            "Siphon cannot tell its columns from others' as surely without: GRANT SELECT, INSERT, "
            "UPDATE, DELETE ON %s",
            table->claims_table);
    list_each (name, &table->altered)
        SAY(&foresight, "column %s is not as the last run left it, and will be filled again",
            *name);
    list_each (each, &plan.columns)
        if (!foresee_column(&foresight, each, err))
            return false;
    if (plan.key != KEY_KEEP)
        SAY(&foresight, plan.key == KEY_ADD ? "the table will get its key again"
                                            : "the key will gain _siphon_run_id");
    foresee_collisions(&foresight, &plan);
    foresee_required(&foresight);
    return true;
}
