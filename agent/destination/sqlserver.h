/* What the files of the SQL Server destination share. */
#pragma once

#include "agent/connect/database.h"
#include "agent/destination/table.h"

struct sqlserver_options {
    struct database database;
    const char *schema, *table;
    const char *key_names[KEY_COLUMNS];
    bool bulk, data;
};

/* An index key holds 1,700 bytes. The connection, the resource and the run take 736 of them. */
enum { SQLSERVER_ID_UNITS = 450 };

/* Compares code points. Like every collation it still ignores trailing spaces, which is why the
 * length of an id is part of the key. */
#define SQLSERVER_EXACT " COLLATE Latin1_General_BIN2"

/* A loaded text, without the mark that it arrives with. */
#define SQLSERVER_UNMARKED(column) "LEFT(" column ", LEN(" column ") - 1)"

/* Likewise a binary value, from \x and its digits. */
#define SQLSERVER_FROM_HEX(column)                                                                 \
    "CONVERT(varbinary(max), SUBSTRING(" column ", 3, 2147483647), 2)"

static inline const struct sqlserver_options *sqlserver_options_of(const struct table *table)
{
    return table->resource->destination.options;
}

/* sqlserver.c. Connects and changes nothing. Returns NULL on failure. */
struct table *sqlserver_table(struct arena *, const struct config_resource *, struct store *,
                              struct err *);

/* sqlserver_dialect.c */
extern const struct dialect sqlserver_dialect;

/* Makes the schema and the ledger if they are missing. */
bool sqlserver_prepare(struct table *, struct err *);

/* sqlserver_catalog.c */
extern const char sqlserver_columns_query[], sqlserver_dependents_query[];

/* sqlserver_retype.c. These are the dialect's. */
bool sqlserver_begin_map(struct table *, const char *stored_type, struct column_type, struct err *);
bool sqlserver_retype(struct table *, const char *name, const char *text, const char *type,
                      struct err *);
bool sqlserver_refill(struct table *, const char *column, const char *name, const char *type,
                      struct err *);

/* sqlserver_views.c. Fails for one that it cannot refresh only if it would show wrong columns. */
bool sqlserver_refresh_views(struct table *, struct err *);

/* sqlserver_merge.c. The type of the column that a column's cells are loaded into. */
const char *sqlserver_load_type(const struct table *, struct column_type);

/* Sets the limits of a row's texts, with room for `coming` more columns that are no text. */
bool sqlserver_measure_room(struct table *, size_t coming, struct err *);

/* Makes and fills #siphon_stage. */
bool sqlserver_stage(struct table *, const struct load *, bool bulk, struct err *);

/* sqlserver_probe.c */
void sqlserver_test(struct probe *, const struct config_resource *, struct store *);
