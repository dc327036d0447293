/* Clients for SQL databases, with text in and text out. A connection closes with its arena, which
 * rolls back any open transaction. After a failure it is good only for closing.
 *
 * db.c          helpers for any connection
 * sqlite.c      queries and loads; sqlite_catalog.c describes what is read
 * postgres.c    queries; postgres_*.c connect, load by COPY, read the catalog, convert encodings,
 *               detect row security, and stream the log, whose messages pgoutput.c parses
 * mysql.c       queries; mysql_*.c connect, and describe what is read
 * sqlserver.c   the session; sqlserver_*.c parse the DSN, log in, query, load, describe what is
 *               read, turn values into text, and explain errors */
#pragma once

#include "platform/base/buf.h"
#include "platform/base/clock.h"

/* Waiting longer for a lock would keep everyone else who wants the table waiting too. */
static inline int64_t db_lock_patience(int64_t timeout)
{
    return timeout < CLOCK_MINUTE ? timeout / 2 + 1 : CLOCK_MINUTE / 2;
}

#define DB_UNIQUE_HINT                                                                             \
    "Correct the records, or that index or key. It must allow for deleted rows, as with WHERE "    \
    "_siphon_deleted_at IS NULL, and under `append` for older versions."

/* A cell whose `at` is NULL is NULL. In a result, cells end in a NUL and last for the call. */
typedef bool db_row_fn(void *context, const struct str *cells, struct err *);

struct db_query {
    const char *sql; /* one statement, with $1, $2 and so on for `params` */
    const char *const *params;
    size_t param_count;
    db_row_fn *row; /* may be NULL; rows are streamed */
    void *context;
};

/* What a column holds, and the text that its cells come in. */
enum db_kind {
    KIND_TEXT,    /* also what has no kind below: a UUID, a time of day, binary as \x and hex */
    KIND_INTEGER, /* of at most 64 bits */
    KIND_DECIMAL, /* every digit, and no currency sign */
    KIND_FLOAT,   /* enough digits to read back the same */
    KIND_BOOLEAN, /* 1 or t; 0 or f */
    KIND_DATE,    /* 2026-03-25 */
    KIND_TIME,    /* 2026-03-25T08:30:00.25, then +01:00 if the type has an offset */
    KIND_JSON,
    KIND_ARRAY,   /* as JSON */
    KIND_VERSION, /* SQL Server's rowversion, as \x and 16 hex digits */
    KIND_UNKNOWN, /* the catalog does not say */

    /* Only for loading. */
    KIND_WORD,       /* a text that is never empty and ends in no space */
    KIND_BINARY,     /* \x and hex */
    KIND_UUID,       /* these three are words too */
    KIND_CLOCK,      /* 08:30:00.25 */
    KIND_LOCAL_TIME, /* 2026-03-25 08:30:00.25 */
};

/* Rows on their way in. `kinds` must last until the load ends, and its times are in UTC. */
struct db_load {
    const char *into;    /* a quoted table */
    const char *columns; /* quoted, with commas between; or NULL for all. Not for SQL Server */
    const enum db_kind *kinds;

    size_t width;
    bool fresh; /* the table was made in this transaction */
    bool bulk;  /* SQL Server is to use bulk copy, and not parameters */
};

/* FreeTDS sends an empty text as NULL, and some versions trim spaces off its end. So each loaded
 * cell of KIND_TEXT, and of no other kind, arrives with this behind it, for a statement to take
 * off. */
#define SQLSERVER_END_MARK "."

struct db_column {
    const char *name;
    const char *select; /* an expression of the column that gives the text its kind promises */
    /* An expression of $1, which is such a text, to compare the column with. NULL if the order of
     * its type has nothing to do with which value came later. */
    const char *bind;
    enum db_kind kind;
    unsigned precision, scale; /* of a decimal; 0 when unlimited */
    bool nullable;             /* of a table's column; false for a query's */
    unsigned key_place;        /* in the table's primary key, from 1; otherwise 0 */

    /* Any cell can hold anything, so each starts with n for a number or s for text. */
    bool tagged;

    bool spaced;        /* a time whose own text has a space for the T, and may end in +00 */
    bool single;        /* it holds floats of 32 bits, but gives the digits of 64 */
    const char *native; /* Siphon's type for it, if there is a closer one than its kind's */
    unsigned length;    /* the most characters of a text, or 0 */

    const char *order; /* what sorts as `bind` compares, if the column does not */

    /* Postgres only. */
    const char *type; /* to cast to */
    bool converted;   /* only the server can make what `select` gives of its own text */
};

typedef LIST(struct db_column) db_column_list;

/* Rules in the database on which rows a user sees. */
struct db_security {
    bool applies;
    uint64_t tables, policies; /* how many tables may have such rules, and a digest of those */
};

struct db {
    bool (*query)(struct db *, const struct db_query *, struct err *);

    /* Any number of statements that a user has written. Commits a transaction left open. */
    bool (*script)(struct db *, const char *sql, struct err *);

    /* The fastest way in. */
    bool (*load_begin)(struct db *, struct db_load, struct err *);
    bool (*load_row)(struct db *, const struct str *cells, struct err *);
    bool (*load_end)(struct db *, struct err *);

    /* Starts a transaction that keeps no change, and sees one moment if the server allows that. */
    bool (*begin_reading)(struct db *, struct err *);

    /* The columns of `from`: a quoted table, or else a subquery in brackets with its alias. */
    bool (*describe)(struct db *, struct arena *, const char *from, db_column_list *, struct err *);

    /* Corrects each column's `native` by its values. NULL where types are enforced. */
    bool (*survey)(struct db *, struct arena *, const char *from, db_column_list *, struct err *);

    /* Ends any transaction. False unless it is then as good as a new one. Only for a server. */
    bool (*reset)(struct db *);

    /* NULL if there is no telling. Call it after `describe` with a zeroed struct, and with the same
     * once `from` has been `read`, when it also knows of the tables that functions have used. */
    bool (*security)(struct db *, const char *from, bool read, struct db_security *, struct err *);

    /* Each column of each table and view that the user can see, in order: schema, table, column,
     * type, and 1 or 0 for whether it is nullable and whether it is in the primary key. */
    const char *catalog_query;

    /* Each table and view: schema and name; and 1 or 0 for whether that is the default schema,
     * whether it is an ordinary table, and whether it has a primary key. Views, partitions and
     * the tables that Siphon fills are not ordinary. */
    const char *tables_query;

    unsigned version;    /* of a Postgres server, such as 150004; otherwise 0 */
    uint64_t affected;   /* rows, by the last statement, of Postgres or SQLite */
    bool backticks;      /* it quotes names in those */
    bool counts_utf16;   /* in a column's `length` */
    bool limits_by_top;  /* SELECT TOP (n), in place of LIMIT n */
    bool lacks_encoding; /* it keeps text as bytes, of which only the user knows the meaning */
    bool keeps_halves;   /* its text is sound, but may hold half surrogate pairs as records do */
    bool may_miss_rows;  /* a scan can miss a row that is updated meanwhile; known once it runs */
};

/* `name` as a quoted identifier. */
const char *db_quote(struct arena *, const char *name);
const char *db_quote_for(const struct db *, struct arena *, const char *name);

/* As a literal of standard SQL, in which a backslash is nothing special. */
const char *db_quote_text(struct arena *, const char *text);

/* `pattern` with `text` in place of each @. */
const char *sql_fill(struct arena *, const char *pattern, const char *text);

/* The fewest digits that read back as `value`, as a float if `single`. Returns `text`. */
const char *db_float_text(double value, bool single, char text[static 32]);

/* Whether the database has refused the statement itself, for no reason that has a code. */
bool db_is_refusal(const struct err *);

/* Runs a statement that has no parameters, and ignores its rows. */
bool db_run(struct db *, const char *sql, struct err *);
bool db_each(struct db *, struct db_query, db_row_fn *, void *context, struct err *);

/* Gives the first row's first `count` cells, or NULLs if there is no row. */
bool db_ask(struct db *, struct arena *, struct db_query, const char **cells, size_t count,
            struct err *);

/* Adds the first cell of each row. */
bool db_texts(struct db *, struct arena *, struct db_query, text_list *, struct err *);

/* What may be shown of a DSN. */
struct db_address {
    const char *host, *port, *database;
    bool has_password, trusts_host;
    const char *problem; /* of one that is refused for a single setting, with the remedy */
};

/* A kind of database server. */
struct db_server {
    const char *name, *example; /* for messages: "Postgres", and a DSN without a password */

    /* False when `dsn` is not one of this server's. */
    bool (*address)(struct arena *, const char *dsn, struct db_address *);

    /* `timeout` bounds each wait for the server. Returns NULL on failure. */
    struct db *(*open)(struct arena *, const char *dsn, int64_t timeout, struct err *);
};

extern const struct db_server db_postgres, db_sqlserver, db_mysql;

/* Has a connection to a SQL_ASCII database convert from and to `encoding`, or if that is NULL pass
 * bytes on unchecked. Text that cannot be decoded arrives as invalid UTF-8. Other databases convert
 * by themselves. */
bool db_postgres_decode(struct arena *, struct db *, const char *encoding, struct err *);
bool db_postgres_can_decode(const char *encoding);

/* Makes the file only if `writable`. Returns NULL on failure. */
struct db *db_open_sqlite(struct arena *, const char *path, bool writable, int64_t timeout,
                          struct err *);
