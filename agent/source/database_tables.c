#include "agent/source/database_query.h"

#include <strings.h>

struct listing {
    struct arena *arena;
    found_list *tables;
};

static bool note_table(void *context, const struct str *cells, struct err *err)
{
    const struct listing *listing = context;
    *list_add(listing->arena, listing->tables) =
        (struct found_table){.schema = arena_text(listing->arena, cells[0]),
                             .name = arena_text(listing->arena, cells[1]),
                             .in_default = str_equal(cells[2], STR("1")),
                             .ordinary = str_equal(cells[3], STR("1")),
                             .keyless = !str_equal(cells[4], STR("1"))};
    return err_none(err);
}

bool database_tables_list(struct arena *arena, const struct config_resource *like,
                          struct store *store, found_list *tables, struct err *err)
{
    SCOPED(arena_free) struct arena connection = {0};
    struct db *db = source_of(like)->connect(&connection, like, store, err);
    return db && db_each(db, (struct db_query){db->tables_query}, note_table,
                         &(struct listing){arena, tables}, err);
}

text_list database_table_of(struct arena *arena, const struct config_resource *resource)
{
    text_list parts = {0};
    if (!resource->table.name)
        return ((const struct query_options *)resource->options)->table;
    texts_add(arena, &parts, resource->table.schema);
    texts_add(arena, &parts, resource->table.name);
    return parts;
}

/* Some databases ignore case. */
bool database_table_is(const struct config_resource *resource, const struct found_table *table)
{
    const text_list *parts = &((const struct query_options *)resource->options)->table;
    return parts->len && strcasecmp(parts->at[parts->len - 1], table->name) == 0 &&
           (parts->len == 1 ? table->in_default : strcasecmp(parts->at[0], table->schema) == 0);
}

const char *database_table_quoted(struct arena *arena, const struct db *db, const text_list *parts)
{
    text_list quoted = {0};
    list_each (part, parts)
        texts_add(arena, &quoted, db_quote_for(db, arena, *part));
    return texts_join(arena, &quoted, ".");
}

bool database_table_check(const struct config_resource *resource, struct err *err)
{
    const struct found_table *table = &resource->table;
    if (!resource->discovery || (table->name && !table->missing))
        return true;
    if (!table->name) {
        err_set(err, ERR_OPERATOR, "table.unknown", "no table that `tables` takes has the key `%s`",
                table->key);
        return err_hint(
            err,
            "Correct it under `resources`, or remove it there. `siphon status` lists the keys.");
    }
    err_set(err, ERR_OPERATOR, "table.removed",
            "the table %s.%s is gone from the source, or hidden from this user", table->schema,
            table->name);
    return err_hint(
        err,
        "Its rows stay in the destination. If it is meant to be gone, add it to `tables.exclude`.");
}
