/* `siphon introspect`: lists tables and their columns. */
#include "agent/inspect/inspect.h"

#include "agent/source/source.h"
#include "platform/db/db.h"

static bool list_column(void *context, const struct str *cells, struct err *err)
{
    struct listing *listing = context;
    struct arena *arena = listing->arena;
    *list_add(arena, &listing->columns) =
        (struct listed_column){.schema = listing->has_schemas ? arena_text(arena, cells[0]) : NULL,
                               .table = arena_text(arena, cells[1]),
                               .name = arena_text(arena, cells[2]),
                               .type = arena_text(arena, cells[3]),
                               .nullable = str_equal(cells[4], STR("1")),
                               .key = str_equal(cells[5], STR("1"))};
    return err_none(err);
}

static bool list_fields(const struct job *job, struct listing *listing, struct err *err)
{
    struct shape shape;
    warning_list warnings = {0};
    if (!job->resource->name) {
        err_set(err, ERR_USAGE, "usage.target",
                "%s has no resources, and only a database lists what it has",
                job->resource->connection);
        return err_hint(
            err,
            "Add one under `resources`, with just its `path` or `command`, to see its fields.");
    }
    if (!first_records_shape(job, &shape, &warnings, err))
        return false;
    list_each (field, &shape.fields)
        if (field_is_shown(field))
            *list_add(listing->arena, &listing->columns) = (struct listed_column){
                .table = job->resource->resource_key,
                .name = field->name,
                .type = field_type_text(job->arena, field),
                .nullable = field->nullable,
                .key = texts_have(job->resource->key.len ? &job->resource->key : &shape.key,
                                  field->name)};
    return true;
}

bool inspect_list(const struct endpoint *endpoint, struct listing *listing, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    if ((listing->has_schemas = endpoint->is_database)) {
        struct db *db = inspect_connect(&arena, endpoint, err);
        return db &&
               db->query(db,
                         &(struct db_query){
                             .sql = db->catalog_query, .row = list_column, .context = listing},
                         err);
    }
    if (!endpoint->is_source)
        return true;
    const struct job *any = endpoint->jobs.at;
    if (source_of(any->resource)->describe &&
        (!source_of(any->resource)
              ->describe(&(struct source_call){&arena, any->config, any->resource, any->store},
                         list_column, listing, err) ||
         listing->columns.len))
        return err_none(err);
    list_each (job, &endpoint->jobs)
        if (!list_fields(job, listing, err))
            return false;
    return true;
}

bool inspect_starts_table(const struct listing *listing, const struct listed_column *column)
{
    return column == listing->columns.at || !text_equal(column->schema, column[-1].schema) ||
           !text_equal(column->table, column[-1].table);
}

void inspect_listing_json(cJSON *object, const struct listing *listing)
{
    cJSON *tables = json_add_array(object, "tables"), *list = NULL;
    list_each (column, &listing->columns) {
        if (inspect_starts_table(listing, column)) {
            cJSON *table = json_add_object(tables, NULL);
            json_add_text(table, "schema", column->schema);
            json_add_text(table, "name", column->table);
            list = json_add_array(table, "columns");
        }
        cJSON *entry = json_add_object(list, NULL);
        json_add_text(entry, "name", column->name);
        json_add_text(entry, "type", column->type);
        json_add_flag(entry, "nullable", column->nullable);
        json_add_flag(entry, "key", column->key);
    }
}
