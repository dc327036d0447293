/* Private to the files that make up the Postgres handle. */
#pragma once

#include <iconv.h>

#include <libpq-fe.h>

#include "platform/db/db.h"

struct postgres {
    struct db db;
    PGconn *conn;
    PGresult *columns; /* of the last query that had some */
    int64_t timeout;
    size_t load_width;
    bool binary;
    struct buf encoders; /* of a binary load, one for each cell */
    struct buf rows, cells;
    char *copied;             /* the last message of a stream */
    iconv_t decoder, encoder; /* NULL unless db_postgres_decode needs them */
    const char *encoding;
};

/* Settings that decide only how values are spelled. */
#define POSTGRES_SPELLING                                                                          \
    "('datestyle', 'ISO'), ('intervalstyle', 'postgres'), ('extra_float_digits', '3'), "           \
    "('bytea_output', 'hex')"

/* postgres.c */
struct postgres *postgres_open(struct arena *, const char *dsn, int64_t timeout, bool replicates,
                               struct err *);
bool postgres_fail_connection(struct postgres *, struct err *);
bool postgres_flush(struct postgres *, struct err *);

/* Reads the results of what was sent, up to their end or to the start of a COPY. */
bool postgres_collect(struct postgres *, const struct db_query *, struct err *);

/* postgres_load.c */
bool postgres_load_begin(struct db *, struct db_load, struct err *);
bool postgres_load_row(struct db *, const struct str *cells, struct err *);
bool postgres_load_end(struct db *, struct err *);

/* postgres_encoding.c */
struct str postgres_decoded(struct arena *, const struct postgres *, struct str text, Oid type);
bool postgres_encode(struct arena *, const struct postgres *, const char **text, struct err *);

/* postgres_security.c */
bool postgres_security(struct db *, const char *from, bool read, struct db_security *,
                       struct err *);

/* postgres_connect.c */
bool postgres_address(struct arena *, const char *dsn, struct db_address *);
bool postgres_connect(struct postgres *, const char *dsn, bool replicates, struct err *);

/* postgres_catalog.c */
extern const char postgres_catalog_query[], postgres_tables_query[];
bool postgres_begin_reading(struct db *, struct err *);
bool postgres_describe(struct db *, struct arena *, const char *from, db_column_list *,
                       struct err *);
