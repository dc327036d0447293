/* A resource's rows in a SQL table. The databases share the ledger, the upkeep of columns and
 * the merge, and say in a dialect where they differ. */
#pragma once

#include "agent/destination/dialect.h"
#include "platform/db/db.h"

struct sorter;

/* Every statement may use these as $1, $2 and so on. */
enum table_param {
    PARAM_CONNECTION,
    PARAM_RESOURCE,
    PARAM_RUN,
    PARAM_NOW,
    PARAM_TABLE,  /* as the configuration names it */
    PARAM_QUOTED, /* as statements name it */
    PARAM_COUNT,
};

/* A statement's own parameters, which it calls $7 and on: PARAMS(a, b), or NULL. */
enum { OWN_PARAMS = 5 };
typedef const char *const *table_params;
#define PARAMS(...) ((const char *[OWN_PARAMS]){__VA_ARGS__})

enum { KEY_CONNECTION, KEY_RESOURCE, KEY_ID, KEY_COLUMNS };

/* For a table whose key columns have their usual names. */
#define TABLE_MINE "t.connection_id = $1 AND t.resource_key = $2"

/* A column as the database's catalog has it. */
struct stored_column {
    const char *name, *type, *place;
    bool not_null, required, unique;
};

struct dependent {
    const char *column, *name;
    enum bond bond;
};

typedef LIST(struct dependent) dependent_list;

struct stored_table {
    LIST(struct stored_column) columns; /* none if there is no table */
    const char *key;                    /* its name, or NULL */
    bool narrow_key;                    /* it is Siphon's, and allows one row for each record */
    dependent_list dependents;          /* read only when they matter */
    bool has_dependents;
};

/* That a column is this resource's, and how its last delivery left it. */
struct claim {
    const char *repair; /* the run from which the column is repaired */
    const char *name, *type, *place;
    bool filled;
};

struct table {
    struct destination destination;
    struct arena *arena;
    const struct dialect *dialect;
    const struct config_resource *resource;
    struct db *db;
    const char *name, *ledger, *claims_table; /* quoted */
    bool data, raw;
    const char *key_names[KEY_COLUMNS]; /* NULL for the usual ones */
    const char *key_definition;         /* of those columns; NULL to give each `key_type` */

    struct store *store;           /* for its folder */
    const char *keys[KEY_COLUMNS]; /* quoted */
    const char *key_list;          /* those, with commas */
    const char *mine;              /* that a row of `t` is this resource's */
    const char *params[PARAM_COUNT];

    /* Of the open transaction. */
    const char *identity; /* NULL when there is no table */
    const char *witness;  /* the id of a row that the last run wrote */
    int64_t now;
    struct expectation expected;
    struct stored_table stored;
    bool in_ledger, has_ledger, has_claims, claims_barred;
    LIST(struct claim) claims;
    text_list altered; /* by hand */
    text_list kept;    /* the names of the columns that this delivery writes */
    bool has_data_column, has_source_column;
};

/* Copies a table whose members are set down to `key_definition`. NULL if its `db` is. */
struct table *table_open(struct table, struct store *);

static inline const char *table_schema(const struct config_resource *resource, const char *usual)
{
    return resource->output.schema ? resource->output.schema : usual;
}

/* Connects to a server whose options begin with a struct database. */
struct db *table_connect(struct arena *, const struct config_resource *, struct store *,
                         struct err *);

/* A piece of a statement. */
#define table_sql(table, ...) arena_printf((table)->arena, __VA_ARGS__)

PRINTF(4, 5)
bool table_run_with(struct table *, table_params, struct err *, const char *format, ...);
#define table_run(table, ...) table_run_with(table, NULL, __VA_ARGS__)

/* Gives the first row's first `count` cells, or NULLs if there is no row. */
PRINTF(6, 7)
bool table_ask(struct table *, table_params, const char **cells, size_t count, struct err *,
               const char *format, ...);

/* Whether there is a row. `format` is what follows FROM. */
PRINTF(5, 6)
bool table_any(struct table *, table_params, bool *found, struct err *, const char *format, ...);

/* Adds the first cell of each row to the list. */
bool table_texts(struct table *, table_params, const char *sql, text_list *, struct err *);
bool table_stream(struct table *, table_params, const char *sql, db_row_fn *, void *context,
                  struct err *);

bool table_after(struct destination *, struct err *);

/* `rest` is what follows SELECT. */
const char *table_select_top(const struct table *, unsigned rows, const char *rest);

const char *table_type(const struct table *, struct column_type);
enum db_kind table_load_kind(struct column_type);

/* Each column's name and type, with a comma behind it. */
const char *table_declare(const struct table *, const column_list *,
                          const char *(*type_of)(const struct table *, struct column_type));

/* A parameter as a timestamp. */
const char *table_time(const struct table *, const char *param);

/* That a row of `t` has the id which the expression gives, to the letter. */
const char *table_has_id(struct table *, const char *id);

/* That the record of a row of `t` has a later version. */
const char *table_has_newer(struct table *);

/* table_catalog.c. Reads `identity`, `has_ledger` and `has_claims`; and `stored`. */
bool table_identify(struct table *, struct err *);
bool table_read_catalog(struct table *, struct err *);

/* NULL if the table has no such column. */
const struct stored_column *table_column(const struct table *, const char *name);

/* Reads `stored.dependents`, unless that has been done since the catalog was read. */
bool table_read_dependents(struct table *, struct err *);

/* table_ledger.c */
bool table_create_ledger(struct table *, struct err *);

/* Reads the table as `table_begin` does, without a transaction or a lock. */
bool table_inspect(struct table *, const struct expectation *, struct ledger *, struct err *);
bool table_begin(struct destination *, const struct expectation *, struct ledger *, struct err *);
bool table_list(struct destination *, bool deleted_too, destination_id_fn *, void *context,
                struct err *);
bool table_commit(struct destination *, const struct ledger *, struct err *);

/* table_define.c. A table that is `*created` has no key until table_add_key. */
bool table_define(struct table *, const struct load *, bool *created, struct err *);
bool table_mend(struct destination *, const struct load *, struct err *);
bool table_commit_columns(struct table *, const struct load *, struct err *); /* which ends that */
bool table_add_key(struct table *, const char *old, struct err *);

/* table_index.c. The indexes of `output.indexes`, and that on the key. */
bool table_lacks_indexes(struct table *, const column_list *, bool *lacks, struct err *);
bool table_add_indexes(struct table *, const struct load *, struct err *);

/* The name of the index, if the dependent is one of those. Otherwise NULL. */
const char *table_own_index(const char *dependent);

/* table_audit.c */
bool table_find_unfit(struct destination *, const column_list *, warning_list *, struct err *);
bool table_count_older(struct destination *, int64_t time, const text_list *columns,
                       uint64_t *count, struct err *);

/* table_convert.c. The first casts each stored value once, and fails if one cannot be kept. It adds
 * each with its result to `pairs`, unless that is NULL. */
bool table_cast_stored(struct table *, const struct column *, struct sorter *pairs, struct err *);
bool table_convert(struct table *, const struct column *, struct err *);

/* Casts the column anew from `data`, in all of the resource's rows. */
bool table_refill(struct table *, const struct load *, const struct column *, struct err *);

/* table_foresee.c */
bool table_foresee(struct destination *, const struct expectation *, forecast_list *, struct err *);

/* table_compare.c and table_rebuild.c */
bool table_compare(struct destination *, const struct load *, difference_fn *, void *context,
                   struct err *);
bool table_rebuild(struct destination *, const struct load *, struct rebuild *, struct err *);

/* merge.c */
bool table_write(struct destination *, const struct load *, struct err *);

/* The members of a `struct destination_driver` that every SQL database has alike. */
#define TABLE_DRIVER                                                                               \
    .begin = table_begin, .list = table_list, .write = table_write, .commit = table_commit,        \
    .mend = table_mend, .find_unfit = table_find_unfit, .count_older = table_count_older,          \
    .compare = table_compare, .rebuild = table_rebuild, .after = table_after
