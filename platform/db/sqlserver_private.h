/* What the files of the SQL Server connection share. Only they see FreeTDS. */
#pragma once

#include <iconv.h>

#include <sybdb.h>

#include "platform/db/db.h"
#include "platform/db/sqlserver_dsn.h"

/* Types that db-lib reports but does not name. */
enum { SQLSERVER_GUID = 36, SQLSERVER_VARIANT = 98 };

enum { SHORT_TEXT = 4000 }; /* the most that an nvarchar holds, unless it is max */

/* FreeTDS tells of a failure through callbacks. The first from each side is the cause. */
struct trouble {
    int server, client; /* message numbers, or 0 */
    char server_text[600], client_text[200];
    char server_name[256]; /* that FreeTDS was logging in to */
};

struct sqlserver {
    struct db db;
    struct arena *arena;
    DBPROCESS *process;
    int64_t timeout;
    struct trouble trouble;
    struct buf cells, text; /* of the row being read or sent */
    struct str from;        /* what was described: the user's text, in which $1 is money */
    bool read_only;         /* it asked for a replica */
    bool snapshot;          /* the transaction's isolation */
    bool versioned;         /* READ_COMMITTED_SNAPSHOT is on in this database */
    bool raw_text;          /* text is asked for as the bytes of its UTF-16 */
    bool midway;            /* a statement or a load has begun, and not come to a good end */
    bool answered;          /* the statement has given a row */

    struct db_load load;
    size_t rows; /* loaded by bulk copy, or waiting to be sent as parameters */
    iconv_t to_utf16;
};

/* sqlserver_error.c. Until a connection exists, its trouble is noted in `connecting`. */
void sqlserver_listen(struct trouble *connecting);

/* Each makes an error of the trouble and returns false. */
bool sqlserver_fail(struct sqlserver *, struct err *);
bool sqlserver_fail_message(const struct trouble *, struct err *);

/* sqlserver_login.c */
bool sqlserver_log_in(struct sqlserver *, const struct sqlserver_dsn *, struct err *);

/* sqlserver_load.c */
bool sqlserver_load_begin(struct db *, struct db_load, struct err *);

/* sqlserver_query.c */
bool sqlserver_query(struct db *, const struct db_query *, struct err *);

/* Sends `sql`, in which @p1 and so on stand for `params`, and waits for the answer to start. */
bool sqlserver_send(struct sqlserver *, const char *sql, const struct str *params, size_t count,
                    struct err *);

/* Reads what is left of the answer. `query` may be NULL. */
bool sqlserver_collect(struct sqlserver *, const struct db_query *, struct err *);

/* sqlserver_value.c. Appends a cell of the current row that is not NULL, counting from 1. */
bool sqlserver_write_cell(const struct sqlserver *, int column, struct buf *out);

/* Whether a column of this type and declared length stands for text, under `raw_text`. */
bool sqlserver_is_raw_text(int type, DBINT length);

/* sqlserver_read.c */
extern const char sqlserver_catalog_query[], sqlserver_tables_query[];
bool sqlserver_begin_reading(struct db *, struct err *);
bool sqlserver_describe(struct db *, struct arena *, const char *from, db_column_list *,
                        struct err *);

/* If the last failure was a table's refusal of snapshot isolation, forgets it and goes on in a new
 * transaction without. Returns whether the statement may be sent again. */
bool sqlserver_leave_snapshot(struct sqlserver *, struct err *);
