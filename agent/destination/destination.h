/* A destination takes rows. It never sees the outbox.
 *
 * postgres.c, sqlserver.c, sqlite.c, webhook.c   the drivers; *_probe.c is `siphon test`
 * table.h, dialect.h   what the SQL databases share, and where they differ
 * merge.c              what a run inserts, updates, marks or replays; merge_standard.c and
 *                      sqlserver_merge.c spell that
 * table_ledger.c       the transaction, and what the destination remembers of the last run
 * table_plan.c         what must change in a table's definition; table_define.c does it, and
 *                      table_foresee.c foretells it
 * table_convert.c      a column's values in a wider or other type; postgres.c and *_retype.c
 *                      then alter the column
 * table_claims.c       which columns are Siphon's; table_catalog.c reads which there are
 * table_index.c        the indexes that the configuration asks for
 * table_audit.c        counts the rows that warnings are about
 * table_compare.c      sets rows against those in the table, and table_rebuild.c fills the table's
 *                      own again from `data`
 *
 * A delivery is begin, perhaps list, then write and commit, as one transaction. Freeing the arena
 * closes the destination and undoes what was not committed. One that has no transactions, and so no
 * ledger, has only `write`, which confirms its rows as they arrive. */
#pragma once

#include "agent/connect/probe.h"
#include "agent/mapping/row.h"

struct db;
struct store;

/* What this agent expects of the table. */
struct expectation {
    column_list *columns;
    bool knows_automatic; /* it remembers which automatic columns it has `delivered` */
    bool versions;        /* it has delivered under `append` */
    int64_t added_at;     /* when a delivery last added a row, or 0 if that is not known */
    bool writes;          /* a run is to follow */
};

/* What the destination remembers of the last run that it took for a resource. */
struct ledger {
    const char *site, *state_id, *run_id; /* NULL when it has no entry */
    uint64_t serial;                      /* counts deliveries, across states and sites */
    bool intact;                          /* the table is still the one that run was written to */
    int64_t now;        /* by the destination, as it stamps the rows of this delivery */
    const char *key;    /* a digest of the names of the key's fields, or NULL */
    text_list altered;  /* Siphon's columns that have been dropped, changed or emptied by hand */
    text_list unfilled; /* those of them that cannot be filled again from `data` */
    bool needs_mending;
};

/* One thing that the next delivery will do to the table, or should be known before it. */
struct forecast {
    const char *text;
    const struct err *obstacle; /* if the run will have to wait */
};

typedef LIST(struct forecast) forecast_list;

struct load {
    const char *run_id;
    const struct mapping *mapping;
    column_list *columns; /* its own. A destination may widen or rename an automatic one */
    text_list unfilled;   /* columns that older rows may lack */
    bool inherited;       /* the rows there may have been written under another sync mode */
    /* If set, old files are being read again: a row may repeat a version from before this time. */
    int64_t replay_since;

    /* Gives each id once. */
    bool (*next)(void *context, struct row *, struct err *);
    bool (*confirm)(void *context, struct err *); /* the rows so far need not be given again */
    void *context;
    uint64_t count;          /* of all rows */
    uint64_t deletes, older; /* of those that are ROW_GONE and ROW_OLDER */
};

/* Drivers put this at the start of their own struct. */
struct destination {
    bool wants_data, keeps_data;
    bool wants_json; /* a row is just `data`, exactly as it was read */
    struct limits limits;
    bool gave_way; /* it has failed so as not to keep the table's readers waiting */
};

typedef bool destination_id_fn(void *context, const char *id, struct err *);

struct difference {
    enum difference_kind { DIFFERENCE_MISSING, DIFFERENCE_EXTRA, DIFFERENCE_CELLS } kind;
    struct str id;
    text_list columns; /* whose cells differ */
};

typedef bool difference_fn(void *context, const struct difference *, struct err *);

struct rebuild {
    bool dry;       /* only counts */
    int64_t before; /* if set, only for the live rows from before this time */
    text_list columns;
    text_list moved; /* those that have another field or unit than older rows were written with */

    uint64_t rows, without_data, changed;
    uint64_t *changed_in; /* each of `columns` */
    text_list spared; /* taken out of those, since their rows seem to be written in another way */
};

struct destination_driver {
    struct config_driver config;

    /* `store` is for secret_fetch and for scratch files. Returns NULL on failure. */
    struct destination *(*open)(struct arena *, const struct config_resource *, struct store *,
                                bool read_only, struct err *);

    /* Locks the resource's entry and reads it. */
    bool (*begin)(struct destination *, const struct expectation *, struct ledger *, struct err *);

    /* The ids of the resource's rows, in any order and perhaps repeated. */
    bool (*list)(struct destination *, bool deleted_too, destination_id_fn *, void *context,
                 struct err *);
    bool (*write)(struct destination *, const struct load *, struct err *);
    bool (*commit)(struct destination *, const struct ledger *, struct err *);

    /* In place of `write` and `commit`: puts the columns right, and records which are Siphon's. */
    bool (*mend)(struct destination *, const struct load *, struct err *);

    /* Adds values.unfit for the resource's current rows. NULL if nothing is cast. */
    bool (*find_unfit)(struct destination *, const column_list *, warning_list *, struct err *);

    /* Counts the live rows from before a time; with `columns`, only those with a NULL in one. */
    bool (*count_older)(struct destination *, int64_t time, const text_list *columns,
                        uint64_t *count, struct err *);

    /* After `begin`, and changing nothing: reports how the current rows differ from the load's. */
    bool (*compare)(struct destination *, const struct load *, difference_fn *, void *context,
                    struct err *);

    /* In place of `write` and `commit`. The load gives only the mapping. */
    bool (*rebuild)(struct destination *, const struct load *, struct rebuild *, struct err *);

    /* Runs `output.after`, outside any transaction. */
    bool (*after)(struct destination *, struct err *);

    /* In place of a delivery, and changing only the columns, as `write` would. May be NULL. */
    bool (*foresee)(struct destination *, const struct expectation *, forecast_list *,
                    struct err *);

    /* Tries each thing that a run of the resource needs, and leaves nothing behind. */
    void (*test)(struct probe *, const struct config_resource *, struct store *);

    /* For reading the catalog; NULL if there is none. Returns NULL on failure. */
    struct db *(*connect)(struct arena *, const struct config_resource *, struct store *,
                          struct err *);
};

extern const struct destination_driver sqlite_destination, postgres_destination,
    sqlserver_destination, webhook_destination;
extern const struct config_driver *const destination_drivers[];

static inline const struct destination_driver *
destination_of(const struct config_resource *resource)
{
    return (const struct destination_driver *)resource->destination.driver;
}
