#include "agent/destination/table_claims.h"

/* A column that has been emptied by hand is looked for only if it had a value in these rows. */
enum { SAMPLED_ROWS = 32 };

/* No type is spelled so, and thus the claim never matches. */
#define STALE "?"
#define NO_REPAIR "none"
#define THIS_CLAIM                                                                                 \
    "connection_id = $1 AND resource_key = $2 AND table_name = $5 AND column_name = $7"

bool claims_create_table(struct table *table, struct err *err)
{
    return table_run(table, err,
                     "CREATE TABLE IF NOT EXISTS %s (connection_id text, resource_key text, "
                     "table_name text, column_name text, column_type text NOT NULL, "
                     "place text NOT NULL, filled text NOT NULL, repair text NOT NULL, "
                     "PRIMARY KEY (connection_id, resource_key, table_name, column_name))",
                     table->claims_table);
}

text_list claims_names(const struct table *table, const column_list *columns)
{
    text_list names = {0};
    if (table->data)
        texts_add(table->arena, &names, "data");
    list_each (column, columns)
        texts_add(table->arena, &names, column->name);
    texts_add(table->arena, &names, "_siphon_deleted_at");
    texts_add(table->arena, &names, "_siphon_errors");
    return names;
}

const struct claim *claims_find(const struct table *table, const char *name)
{
    list_each (claim, &table->claims)
        if (text_equal(claim->name, name))
            return claim;
    return NULL;
}

static bool note_claim(void *context, const struct str *cells, struct err *err)
{
    struct table *table = context;
    struct arena *arena = table->arena;
    *list_add(arena, &table->claims) = (struct claim){.name = arena_text(arena, cells[0]),
                                                      .type = arena_text(arena, cells[1]),
                                                      .place = arena_text(arena, cells[2]),
                                                      .filled = str_equal(cells[3], STR("yes")),
                                                      .repair = arena_text(arena, cells[4])};
    return err_none(err);
}

struct sample {
    bool *filled;
    size_t count;
};

static bool note_values(void *context, const struct str *cells, struct err *err)
{
    const struct sample *sample = context;
    for (size_t i = 0; i < sample->count; i++)
        sample->filled[i] |= str_equal(cells[i], STR("1"));
    return err_none(err);
}

/* Whether each of the columns has a value in the resource's first rows. NULL on failure. */
static const bool *sample_columns(struct table *table, const text_list *names, struct err *err)
{
    struct arena *arena = table->arena;
    struct sample sample = {arena_alloc(arena, names->len * sizeof(bool)), names->len};
    text_list tests = {0};
    list_each (name, names) {
        bool sampled = table_column(table, *name) && !str_starts(str_of(*name), STR("_siphon"));
        texts_add(arena, &tests,
                  sampled ? arena_printf(arena, "CASE WHEN t.%s IS NULL THEN 0 ELSE 1 END",
                                         db_quote(arena, *name))
                          : "0");
    }
    const char *rows =
        arena_printf(arena, "%s FROM %s t WHERE %s ORDER BY t.%s", texts_join(arena, &tests, ", "),
                     table->name, table->mine, table->keys[KEY_ID]);
    const char *sql = table_select_top(table, SAMPLED_ROWS, rows);
    return table_stream(table, NULL, sql, note_values, &sample, err) ? sample.filled : NULL;
}

static bool has_value(struct table *table, const char *column, bool *found, struct err *err)
{
    return table_any(table, NULL, found, err, "%s t WHERE %s AND t.%s IS NOT NULL", table->name,
                     table->mine, db_quote(table->arena, column));
}

/* Restoring a table from a dump renumbers its columns. */
static bool is_as_claimed(const struct table *table, const struct claim *claim, bool same_table)
{
    const struct stored_column *stored = table_column(table, claim->name);
    return stored && text_equal(stored->type, claim->type) &&
           (!same_table || text_equal(stored->place, claim->place));
}

/* The column if it is an automatic one, or else NULL. */
static const struct column *automatic(const struct table *table, const char *name)
{
    list_each (column, table->expected.columns)
        if (text_equal(column->name, name) && column->origin == ORIGIN_AUTOMATIC)
            return column;
    return NULL;
}

/* A table without claims shows only that a column is missing which an earlier delivery wrote. */
static bool is_missing(const struct table *table, const char *name)
{
    const struct column *column = automatic(table, name);
    return !table->claims.len && table->in_ledger && (!column || column->delivered) &&
           !table_column(table, name);
}

/* A column whose field is dropped has nothing to be filled with. */
static bool has_field(const struct table *table, const char *name)
{
    const struct column *column = automatic(table, name);
    return !column || column->source || column->constant;
}

bool claims_check(struct table *table, bool same_table, struct err *err)
{
    const text_list names = claims_names(table, table->expected.columns);
    const char *sql = table_sql(
        table,
        "SELECT column_name, column_type, place, filled, repair FROM %s t WHERE " TABLE_MINE
        " AND table_name = $5",
        table->claims_table);
    table->claims.len = table->altered.len = 0;
    if (table->has_claims && !table_stream(table, NULL, sql, note_claim, table, err))
        return false;
    const bool *filled = sample_columns(table, &names, err);
    for (size_t i = 0; filled && i < names.len; i++) {
        const char *name = names.at[i];
        const struct claim *claim = claims_find(table, name);
        bool intact = claim ? is_as_claimed(table, claim, same_table) : !is_missing(table, name);
        bool seems_emptied = intact && same_table && claim && claim->filled && !filled[i];
        if (seems_emptied && !has_value(table, name, &intact, err))
            return false;
        if (!intact && has_field(table, name))
            texts_add(table->arena, &table->altered, name);
    }
    return filled;
}

/* Whether the table has the rows of a resource whose columns are not on record. */
static bool find_stranger(struct table *table, bool *found, struct err *err)
{
    const char *unclaimed =
        table_sql(table,
                  " AND NOT EXISTS (SELECT 1 FROM %s c WHERE c.connection_id = t.connection_id "
                  "AND c.resource_key = t.resource_key AND c.table_name = $5)",
                  table->claims_table);
    *found = false;
    return !table->has_ledger || table_any(table, NULL, found, err,
                                           "%s t WHERE table_name = $5 AND NOT (" TABLE_MINE ")%s",
                                           table->ledger, table->has_claims ? unclaimed : "");
}

bool claims_allow(struct table *table, const struct column *column, bool *allowed, struct err *err)
{
    const char *claims = table->claims_table;
    bool claimed = claims_find(table, column->name); /* by any resource */
    bool recorded = false;                           /* the table has claims */
    if (!claimed && table->has_claims &&
        !(table_any(table, PARAMS(column->name), &claimed, err,
                    "%s WHERE table_name = $5 AND column_name = $7", claims) &&
          table_any(table, NULL, &recorded, err, "%s WHERE table_name = $5", claims)))
        return false;

    /* Without a claim the state decides, unless the table's claims come only from others. */
    bool remembered = column->delivered || (!table->claims.len && !table->expected.knows_automatic);
    *allowed = claimed || (remembered && (table->in_ledger || !recorded));
    if (*allowed)
        return true;

    /* It may be a stranger's, and then has no value in these rows that could be overwritten. */
    bool stranger, used = false;
    bool ok = find_stranger(table, &stranger, err) &&
              (!stranger || has_value(table, column->name, &used, err));
    *allowed = ok && stranger && !used;
    return ok;
}

bool claims_note_change(struct table *table, const char *column, const char *old_type,
                        const char *type, struct err *err)
{
    return !table->has_claims ||
           table_run_with(
               table, PARAMS(column, old_type ? type : STALE, old_type), err,
               "UPDATE %s SET column_type = $8 WHERE table_name = $5 AND column_name = $7 "
               "AND NOT (connection_id = $1 AND resource_key = $2)%s",
               table->claims_table, old_type ? " AND column_type = $9" : "");
}

bool claims_note_new_table(struct table *table, struct err *err)
{
    table->claims.len = 0;
    return !table->has_claims ||
           table_run(table, err, "DELETE FROM %s WHERE table_name = $5", table->claims_table);
}

const char *claims_key(const struct table *table)
{
    const struct claim *claim = claims_find(table, table->key_names[KEY_ID]);
    return claim ? claim->type : NULL;
}

bool claims_check_repair(const struct table *table, const struct mapping *mapping,
                         const struct column *column, struct err *err)
{
    const struct claim *claim = claims_find(table, column->name);
    bool known =
        !claim || text_equal(claim->repair, NO_REPAIR) || column->origin == ORIGIN_OVERRIDE;
    list_each (repair, &mapping->repairs)
        known = known || text_equal(repair->run_id, claim->repair);
    if (known)
        return true;
    err_set(err, ERR_OPERATOR, "repair.lost",
            "column %s has been repaired since %s, and this state knows nothing of that",
            column->name, claim->repair);
    return err_hint(err, "Restore a newer backup, or say what the column needs now, with `siphon "
                         "mapping set` and --from or --scale. --scale 1 loads it as it is read.");
}

static const char *repair_of(const struct table *table, const char *name)
{
    list_each (column, table->expected.columns) {
        const struct column *plain = column_unrepaired(column);
        if (text_equal(column->name, name) && (!text_equal(column->from, plain->from) ||
                                               column->factor.digits != plain->factor.digits ||
                                               column->factor.exponent != plain->factor.exponent))
            return column->repaired_at;
    }
    return NO_REPAIR;
}

static bool save(struct table *table, struct claim claim, struct err *err)
{
    const struct claim *old = claims_find(table, claim.name);
    if (old && text_equal(old->type, claim.type) && text_equal(old->place, claim.place) &&
        old->filled == claim.filled && text_equal(old->repair, claim.repair))
        return true;
    static const char update[] =
        "UPDATE %s SET column_type = $8, place = $9, filled = $10, repair = $11 WHERE " THIS_CLAIM;
    static const char insert[] =
        "INSERT INTO %s (connection_id, resource_key, table_name, column_name, column_type, "
        "place, filled, repair) VALUES ($1, $2, $5, $7, $8, $9, $10, $11)";
    table_params params =
        PARAMS(claim.name, claim.type, claim.place, claim.filled ? "yes" : "no", claim.repair);
    return table_run_with(table, params, err, old ? update : insert, table->claims_table);
}

bool claims_save(struct table *table, const char *key, struct err *err)
{
    if (!table->has_claims)
        return true;
    const bool *filled = sample_columns(table, &table->kept, err);
    const struct claim id = {
        .name = table->key_names[KEY_ID], .type = key, .place = "0", .repair = NO_REPAIR};
    bool ok = filled && (!key || save(table, id, err));
    for (size_t i = 0; ok && i < table->kept.len; i++) {
        const struct stored_column *stored = table_column(table, table->kept.at[i]);
        const struct claim claim = {.name = table->kept.at[i],
                                    .type = stored->type,
                                    .place = stored->place,
                                    .filled = filled[i],
                                    .repair = repair_of(table, table->kept.at[i])};
        ok = save(table, claim, err);
    }

    /* A column that is no longer mapped stays Siphon's until it is dropped. */
    list_each (claim, &table->claims)
        if (ok && !table_column(table, claim->name))
            ok = table_run_with(table, PARAMS(claim->name), err, "DELETE FROM %s WHERE " THIS_CLAIM,
                                table->claims_table);
    return ok;
}
