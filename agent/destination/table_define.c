/* Makes the table fit the mapping. The catalog is read first, because ALTER TABLE locks out every
 * reader even when it changes nothing. */
#include "agent/destination/table_claims.h"
#include "agent/destination/table_plan.h"
#include "platform/base/log.h"

bool table_add_key(struct table *table, const char *old, struct err *err)
{
    const struct dialect *dialect = table->dialect;
    const char *columns = table_sql(table, "%s%s", table->key_list,
                                    table->resource->mode == SYNC_APPEND ? ", _siphon_run_id" : "");
    if (dialect->add_key)
        return dialect->add_key(table, columns, old, err);
    return (!old || table_run(table, err, "ALTER TABLE %s DROP CONSTRAINT %s", table->name,
                              db_quote(table->arena, old))) &&
           table_run(table, err, "ALTER TABLE %s ADD %s", table->name,
                     sql_fill(table->arena, dialect->primary_key, columns));
}

static bool create(struct table *table, const column_list *columns, struct err *err)
{
    const struct dialect *dialect = table->dialect;
    const char *key = dialect->key_type, *json = dialect->types[COLUMN_JSON];
    const char *time = dialect->types[COLUMN_TIMESTAMP];
    const char *data = table->data ? table_sql(table, "data %s, ", json) : "";
    const char *source = table->resource->output.lineage ? table_sql(table, ", _siphon_source %s",
                                                                     dialect->types[COLUMN_STRING])
                                                         : "";
    return table_run(table, err,
                     "CREATE TABLE %s (%s, %s%s_siphon_run_id %s NOT NULL, "
                     "_siphon_synced_at %s NOT NULL, _siphon_deleted_at %s, _siphon_errors %s%s)",
                     table->name, table->key_definition, data,
                     table_declare(table, columns, table_type), key, time, time, json, source) &&
           claims_note_new_table(table, err);
}

static bool add_if_missing(struct table *table, const char *name, struct column_type type,
                           struct err *err)
{
    const struct dialect *dialect = table->dialect;
    return table_column(table, name) ||
           (table_run(table, err, "ALTER TABLE %s %s %s %s%s", table->name, dialect->add_column,
                      db_quote(table->arena, name), table_type(table, type),
                      dialect->added ? dialect->added : "") &&
            claims_note_change(table, name, NULL, NULL, err));
}

static bool convert(struct table *table, const struct column_plan *each, struct err *err)
{
    const struct column *column = each->column;
    const char *old_type = table_column(table, column->name)->type;
    bool spoilt =
        texts_have(&table->altered, column->name) ||
        (column->origin == ORIGIN_AUTOMATIC && column->type.kind == COLUMN_STRING && table->data);
    if (table_convert(table, column, err))
        return claims_note_change(table, column->name, spoilt ? NULL : old_type,
                                  table_type(table, column->type), err);
    if (each->carried.len)
        err_locate(err, "converting column %s, which is used by %s", column->name,
                   texts_join(table->arena, &each->carried, ", "));
    return false;
}

static bool alter(struct table *table, const struct table_plan *plan, struct err *err)
{
    const struct column_type json = {COLUMN_JSON}, time = {COLUMN_TIMESTAMP};
    bool ok = (!table->data || add_if_missing(table, "data", json, err)) &&
              add_if_missing(table, "_siphon_deleted_at", time, err) &&
              add_if_missing(table, "_siphon_errors", json, err) &&
              (!table->resource->output.lineage ||
               add_if_missing(table, "_siphon_source", (struct column_type){COLUMN_STRING}, err));
    list_each (each, &plan->columns)
        ok = ok && (each->step == STEP_CONVERT
                        ? convert(table, each, err)
                        : add_if_missing(table, each->column->name, each->column->type, err));
    if (ok && plan->key == KEY_WIDEN)
        log_note("%s: the key %s of table %s gains _siphon_run_id, so that it can hold versions",
                 table->resource->name, table->stored.key, table->resource->output.table);
    return ok && (plan->key == KEY_KEEP || table_add_key(table, table->stored.key, err)) &&
           (!table->dialect->altered || table->dialect->altered(table, err));
}

/* A conversion sees only what the old type has kept: an automatic column's false may have been the
 * country NO, and without a claim anyone may have chosen that type. */
static bool needs_refill(const struct table *table, const struct column_plan *each)
{
    const struct column *column = each->column;
    return texts_have(&table->altered, column->name) ||
           (each->step == STEP_CONVERT &&
            (column->origin == ORIGIN_AUTOMATIC || !claims_find(table, column->name)));
}

static bool make_plan(struct table *table, const struct load *load, struct table_plan *plan,
                      struct err *err)
{
    if (!table_read_catalog(table, err) ||
        !table_plan(table, load->columns, load->inherited, plan, err))
        return false;
    list_each (each, &plan->columns) {
        if (each->avoided)
            log_note("%s: column %s of table %s is not Siphon's, so the field goes to %s",
                     table->resource->name, each->avoided, table->resource->output.table,
                     each->column->name);
        if (!table_plan_check(table, each, err) ||
            !claims_check_repair(table, load->mapping, each->column, err))
            return false;
    }
    return true;
}

bool table_define(struct table *table, const struct load *load, bool *created, struct err *err)
{
    struct table_plan plan;
    *created = false;
    if (!make_plan(table, load, &plan, err))
        return false;
    if (plan.changes) {
        if (table->dialect->lock_definition &&
            !(table->dialect->lock_definition(table, err) && make_plan(table, load, &plan, err)))
            return false;
        *created = !table->stored.columns.len;
        if (!(*created ? create(table, load->columns, err) : alter(table, &plan, err)) ||
            !table_read_catalog(table, err))
            return false;
    }
    table->kept = claims_names(table, load->columns);
    table->has_data_column = table->data || (table_column(table, "data") &&
                                             (!table->claims.len || claims_find(table, "data")));
    table->has_source_column = table_column(table, "_siphon_source");
    list_each (each, &plan.columns) {
        if (!table->data || *created || !needs_refill(table, each))
            continue;
        if (!table_refill(table, load, each->column, err))
            return false;
        if (texts_have(&table->altered, each->column->name))
            log_note("%s: column %s of table %s was not as the last run left it, and is filled "
                     "again from `data`",
                     table->resource->name, each->column->name, table->resource->output.table);
    }
    return true;
}

bool table_commit_columns(struct table *table, const struct load *load, struct err *err)
{
    return table_add_indexes(table, load, err) && claims_save(table, NULL, err) &&
           table_run(table, err, "COMMIT");
}

bool table_mend(struct destination *destination, const struct load *load, struct err *err)
{
    struct table *table = (struct table *)destination;
    bool created;
    return table->dialect->define(table, load, &created, err) &&
           table_commit_columns(table, load, err);
}
