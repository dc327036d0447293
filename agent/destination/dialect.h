/* Where the SQL databases differ. A query may use the parameters that table.h lists. */
#pragma once

#include "agent/destination/destination.h"

struct table;

/* How long others may have to queue behind Siphon while it waits for a table, in milliseconds. */
enum { DIALECT_BRIEF_WAIT = 250 };

struct dialect {
    const char *types[COLUMN_KINDS]; /* as the catalog spells them */
    const char *sized_number;        /* takes (p,s), or NULL */
    const char *sized_string;        /* takes (n) up to `longest_string`, or NULL */
    unsigned longest_string;
    const char *key_type;
    const char *as_time;      /* makes a timestamp of the parameter @ */
    const char *add_column;   /* before the column's name and type */
    const char *added;        /* after them, or NULL */
    const char *row_security; /* a condition that policies apply to the user, or NULL */
    const char *analyze_stage;
    const char *analyze_keys; /* of the table @. May be NULL */

    /* In place of the stage's index, where all of it is joined. May be NULL. */
    const char *join_wholly;
    const char *row_name; /* a text that tells the rows of `t` apart; @ is the id */
    bool any_case;        /* column names that differ only in case are the same */
    bool parses_json;     /* the order of an object's members makes no difference to it */
    bool tsql;            /* TOP in place of LIMIT, and UPDATE and DELETE name an alias */
    const struct merge_dialect *merge;

    const char *clock_query; /* milliseconds since 1970 */

    /* Three cells, each NULL for what is missing: the table's identity, which differs for a new
     * one; whether the ledger, $7, exists; and whether the claims, $8, do, which may be f if they
     * cannot be read and written. */
    const char *identity_query;

    /* For each column: its name and type; a text that changes if it is dropped and added again; 1
     * or 0 for whether it refuses NULL, whether an insert must name it, and whether it is unique by
     * itself with no foreign key to it; and the name of the table's key if it is in that. */
    const char *columns_query;

    /* For each column and each thing that depends on it: the column; the thing, as "view v"; and
     * its bond, as enum bond has them. */
    const char *dependents_query;

    const char *indexes_query; /* the names of the table's indexes */
    unsigned longest_index;    /* of its texts together, which must have a size; 0 for no limit */

    bool (*begin)(struct table *, struct err *);

    /* Locks a name until the transaction ends. NULL if `begin` has locked everything. */
    bool (*lock)(struct table *, const char *name, struct err *);

    /* table_define, or a function around it. */
    bool (*define)(struct table *, const struct load *, bool *created, struct err *);

    /* Keeps others out of the table, whether or not it exists yet. Gives way rather than wait long
     * for its readers. NULL if `begin` has. */
    bool (*lock_definition)(struct table *, struct err *);

    /* Once columns have been added or converted. May be NULL. */
    bool (*altered)(struct table *, struct err *);

    /* The constraint on the columns @, or else a function that makes a key in place of `old`. */
    const char *primary_key;
    bool (*add_key)(struct table *, const char *columns, const char *old, struct err *);

    /* An expression for a column's value as the text that a cast would read. */
    const char *(*text_of)(struct arena *, const char *column, const char *type);

    /* A function of a stored text that tells those apart which compare as equal. May be NULL. */
    const char *exact_length;

    /* Makes the temporary table `map`, of _siphon_stored and _siphon_converted, and begins to load
     * it. NULL for the usual way, which makes _siphon_map. */
    const char *map, *index_map;
    bool (*begin_map)(struct table *, const char *stored_type, struct column_type, struct err *);

    /* Gives a column a new type where it stands, with what the map has for its `text`. */
    bool (*retype)(struct table *, const char *name, const char *text, const char *type,
                   struct err *);

    /* Sets the column of the resource's rows to what the map has for their `name`. NULL for the
     * usual way. */
    bool (*refill)(struct table *, const char *column, const char *name, const char *type,
                   struct err *);

    /* `rows` selects external_id and data of what is being delivered. May be NULL. */
    bool (*keep_raw)(struct table *, const char *rows, struct err *);
};

/* What a change of a column's type means to a thing that depends on it. */
enum bond {
    BOND_FIXED = 'f',  /* it allows no change */
    BOND_KIND = 'k',   /* it allows one among numbers, among times, or among texts */
    BOND_LOOSE = 'l',  /* the database will try to carry it over */
    BOND_UNIQUE = 'u', /* in a row of its own: it is a unique index over all rows */
    BOND_SOME = 's',   /* likewise, over the rows that meet a condition */
};
