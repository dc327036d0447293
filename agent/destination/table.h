/* A resource's rows in a SQL table. The databases share the ledger and the upkeep of columns, and
 * say in a dialect where they differ. Postgres and SQLite also share table_write. */
#pragma once

#include "agent/destination/dialect.h"
#include "platform/db/db.h"

/* Every statement may use these as $1, $2 and so on. */
enum table_param {
    PARAM_CONNECTION,
    PARAM_RESOURCE,
    PARAM_RUN,
    PARAM_NOW,
    PARAM_TABLE,  /* as the configuration names it */
    PARAM_QUOTED, /* as statements name it */
    PARAM_EXTRA,  /* $7 and on, for one statement */
    PARAM_COUNT = PARAM_EXTRA + 5,
};

enum { KEY_CONNECTION, KEY_RESOURCE, KEY_ID, KEY_COLUMNS };

/* For a table whose key columns have their usual names. */
#define TABLE_MINE "t.connection_id = $1 AND t.resource_key = $2"

/* A column as the database's catalog has it. */
struct stored_column {
    const char *name, *type, *place;
    bool not_null, required, unique;
};

struct stored_table {
    LIST(struct stored_column) columns; /* none if there is no table */
    const char *key;                    /* its name, or NULL */
    bool narrow_key;                    /* it is Siphon's, and allows one row for each record */
};

/* That a column is this resource's, and how its last delivery left it. */
struct claim {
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
    const char *scratch;                      /* a folder */
    bool data, raw;
    const char *key_names[KEY_COLUMNS]; /* NULL for the usual ones */
    const char *key_definition;         /* of those columns; NULL to give each `key_type` */

    const char *keys[KEY_COLUMNS]; /* quoted */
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
    bool has_data_column;
};

/* Call once the members down to `key_definition` are set. NULL if `db` is. */
struct destination *table_open(struct table *);

PRINTF(3, 4) bool table_run(struct table *, struct err *, const char *format, ...);

/* Gives the first row's first `count` cells, or NULLs if there is no row. */
PRINTF(5, 6)
bool table_ask(struct table *, const char **cells, size_t count, struct err *, const char *format,
               ...);

/* The same, where `format` is what follows SELECT in a query that should stop at one row. */
PRINTF(5, 6)
bool table_first(struct table *, const char **cells, size_t count, struct err *, const char *format,
                 ...);
const char *table_select_top(const struct table *, unsigned rows, const char *rest);
bool table_stream(struct table *, const char *sql, db_row_fn *, void *context, struct err *);

const char *table_type(const struct table *, struct column_type);
enum db_storage table_storage(struct column_type);

/* `pattern` once for each of `columns`, with the column in place of each @. */
const char *table_each(struct arena *, const text_list *columns, const char *pattern,
                       const char *separator);

/* That a row of `t` has the id which the expression gives, to the letter. */
const char *table_has_id(struct table *, const char *id);

/* The quoted columns that hold the record: data if the table has it, typed ones, errors. */
text_list table_content(struct table *, const column_list *);

/* Which of those tell one version of a record from another: the first so many. */
size_t table_compared(const struct table *, const struct load *, const text_list *content);

/* Whether older rows may lack a quoted column. */
bool table_is_unfilled(const struct table *, const struct load *, const char *column);

/* Sets $7 to a time after $4, and before that of the next delivery. */
void table_take_later_time(struct table *);

/* For a change from `append` to `append_dedup` while older versions exist. Returns false. */
bool table_refuse_history(struct table *, struct err *);

/* table_catalog.c. Reads `identity`, `has_ledger` and `has_claims`; and `stored`. */
bool table_identify(struct table *, struct err *);
bool table_read_catalog(struct table *, struct err *);

/* NULL if the table has no such column. */
const struct stored_column *table_column(const struct table *, const char *name);

struct dependent {
    const char *column, *name;
    enum bond bond;
};

typedef LIST(struct dependent) dependent_list;

bool table_read_dependents(struct table *, dependent_list *, struct err *);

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
bool table_add_key(struct table *, const char *old, struct err *);

/* table_audit.c */
bool table_find_unfit(struct destination *, const column_list *, warning_list *, struct err *);
bool table_count_older(struct destination *, int64_t time, const text_list *columns,
                       uint64_t *count, struct err *);

/* table_convert.c. The first only fails as the second would for a value that cannot be kept. */
bool table_try_conversion(struct table *, const struct column *, struct err *);
bool table_convert(struct table *, const struct column *, struct err *);

/* Casts the column anew from `data`, in all of the resource's rows. */
bool table_refill(struct table *, const struct load *, const struct column *, struct err *);

/* table_foresee.c */
bool table_foresee(struct destination *, const struct expectation *, forecast_list *, struct err *);

/* table_write.c */
bool table_write(struct destination *, const struct load *, struct err *);

/* The members of a `struct destination_driver` that every SQL database has alike. */
#define TABLE_DRIVER                                                                               \
    .begin = table_begin, .list = table_list, .commit = table_commit, .mend = table_mend,          \
    .find_unfit = table_find_unfit, .count_older = table_count_older, .foresee = table_foresee
