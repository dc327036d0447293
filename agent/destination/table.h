/* A resource's rows in a SQL table. The databases share the ledger and the upkeep of columns, and
 * say in a dialect where they differ. Postgres and SQLite also share table_write. */
#pragma once

#include "agent/destination/destination.h"
#include "platform/db.h"

struct table;

struct dialect {
    const char *types[COLUMN_JSON + 1]; /* as the catalog spells them */
    const char *sized_number;           /* takes (p,s), or NULL */
    const char *sized_string;           /* takes (n) up to `longest_string`, or NULL */
    unsigned longest_string;
    const char *key_type;
    const char *as_time; /* follows a parameter that is a timestamp */
    const char *add_column, *analyze_stage;
    bool any_case; /* column names that differ only in case are the same */
    bool says_top; /* SELECT TOP (1) and not LIMIT 1 */

    const char *clock_query;    /* milliseconds since 1970 */
    const char *ledger_query;   /* not NULL if the ledger, $7, exists */
    const char *identity_query; /* NULL without a table, and different for a new one */
    const char *columns_query;  /* name and type */
    const char *key_query;      /* the unique key's number of columns, and its name */
    const char *views_query;    /* a row if a view uses the table */

    /* Starts the transaction and locks the resource. */
    bool (*begin)(struct table *, struct err *);

    /* Keeps others out of the table, whether or not it exists yet. NULL if `begin` has. */
    bool (*lock_definition)(struct table *, struct err *);

    /* `old` is the key that it replaces, or NULL. */
    bool (*add_key)(struct table *, const char *columns, const char *old, struct err *);

    /* An expression for a column's value as the text that a cast would read. */
    const char *(*text_of)(struct arena *, const char *column, const char *type);

    /* An expression for the string that `t.data` has in its field $7, or else NULL. May be NULL. */
    const char *text_in_data;

    /* A function of a stored text that tells those apart which compare as equal. May be NULL. */
    const char *exact_length;

    /* Makes the temporary table `map`, of _siphon_stored and _siphon_converted, and begins to load
     * it. NULL for the usual way, which makes _siphon_map. */
    const char *map;
    bool (*begin_map)(struct table *, const char *stored_type, struct column_type, struct err *);

    /* Gives a column a new type, with the values of the map. $7 is the column's name. */
    bool (*retype)(struct table *, const char *column, const char *text, const char *type,
                   struct err *);

    /* `rows` selects external_id and data of what is being delivered. May be NULL. */
    bool (*keep_raw)(struct table *, const char *rows, struct err *);
};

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

struct table {
    struct destination destination;
    struct arena *arena;
    const struct dialect *dialect;
    const struct config_resource *resource;
    struct db *db;
    const char *name, *ledger; /* quoted */
    const char *scratch;       /* a folder */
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
    bool has_data_column, wide_key;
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
bool table_stream(struct table *, const char *sql, db_row_fn *, void *context, struct err *);

const char *table_type(const struct table *, struct column_type);
enum db_storage table_storage(struct column_type);

/* `pattern` once for each of `columns`, with the column in place of each @. */
const char *table_each(struct arena *, const text_list *columns, const char *pattern,
                       const char *separator);

/* The quoted columns that hold the record: data if the table has it, typed ones, errors. */
text_list table_content(struct table *, const column_list *);

/* Sets $7 to a time after $4, and before that of the next delivery. */
void table_take_later_time(struct table *);

/* For a change from `append` to `append_dedup` while older versions exist. Returns false. */
bool table_refuse_history(struct table *, struct err *);

/* table_ledger.c */
bool table_create_ledger(struct table *, struct err *);
bool table_begin(struct destination *, struct ledger *, struct err *);
bool table_list(struct destination *, bool deleted_too, destination_id_fn *, void *context,
                struct err *);
bool table_commit(struct destination *, const struct ledger *, struct err *);

/* table_define.c. A table that is `*created` has no key until table_add_key. */
bool table_define(struct table *, column_list *, bool *created, struct err *);
bool table_add_key(struct table *, const char *old, struct err *);

/* The names of those columns that the table has. */
bool table_existing_columns(struct table *, const column_list *, text_list *names, struct err *);

/* table_audit.c */
bool table_find_unfit(struct destination *, const column_list *, warning_list *, struct err *);

/* table_convert.c */
bool table_convert(struct table *, const struct column *, const char *stored_type, struct err *);

/* table_write.c */
bool table_write(struct destination *, const struct load *, struct err *);
