/* What the database's catalog says of the table. */
#include <strings.h>

#include "agent/destination/table.h"

enum { NAME, TYPE, PLACE, NOT_NULL, REQUIRED, UNIQUE, KEY };

struct listing {
    struct table *table;
    size_t own_parts, other_parts; /* of the key */
};

static bool is_named(const struct table *table, const char *a, const char *b)
{
    return (table->dialect->any_case ? strcasecmp : strcmp)(a, b) == 0;
}

static bool note_column(void *context, const struct str *cells, struct err *err)
{
    struct listing *listing = context;
    struct table *table = listing->table;
    struct arena *arena = table->arena;
    const char *name = arena_text(arena, cells[NAME]);
    *list_add(arena, &table->stored.columns) =
        (struct stored_column){.name = name,
                               .type = arena_text(arena, cells[TYPE]),
                               .place = arena_text(arena, cells[PLACE]),
                               .not_null = str_equal(cells[NOT_NULL], STR("1")),
                               .required = str_equal(cells[REQUIRED], STR("1")),
                               .unique = str_equal(cells[UNIQUE], STR("1"))};
    if (!cells[KEY].at)
        return true;
    bool own = false;
    for (size_t i = 0; i < KEY_COLUMNS; i++)
        own |= is_named(table, name, table->key_names[i]);
    listing->own_parts += own;
    listing->other_parts += !own && !is_named(table, name, "_siphon_id_length");
    table->stored.key = arena_text(arena, cells[KEY]);
    return err_none(err);
}

bool table_read_catalog(struct table *table, struct err *err)
{
    struct listing listing = {.table = table};
    table->stored = (struct stored_table){0};
    bool ok = table_stream(table, NULL, table->dialect->columns_query, note_column, &listing, err);
    table->stored.narrow_key = listing.own_parts == KEY_COLUMNS && !listing.other_parts;
    return ok;
}

bool table_identify(struct table *table, struct err *err)
{
    const char *found[3];
    bool ok = table_ask(table, PARAMS(table->ledger, table->claims_table), found, COUNT(found), err,
                        "%s", table->dialect->identity_query);
    table->identity = found[0];
    table->has_ledger = found[1];
    table->claims_barred = text_equal(found[2], "f");
    table->has_claims = found[2] && !table->claims_barred;
    return ok;
}

const struct stored_column *table_column(const struct table *table, const char *name)
{
    list_each (column, &table->stored.columns)
        if (is_named(table, column->name, name))
            return column;
    return NULL;
}

static bool note_dependent(void *context, const struct str *cells, struct err *err)
{
    struct table *table = context;
    *list_add(table->arena, &table->stored.dependents) = (struct dependent){
        .column = arena_text(table->arena, cells[0]),
        .name = arena_text(table->arena, cells[1]),
        .bond = table_own_index(cells[1].at) ? BOND_LOOSE : (enum bond)cells[2].at[0]};
    return err_none(err);
}

bool table_read_dependents(struct table *table, struct err *err)
{
    if (table->stored.has_dependents)
        return true;
    table->stored.has_dependents = true;
    return table_stream(table, NULL, table->dialect->dependents_query, note_dependent, table, err);
}
