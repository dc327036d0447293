/* Private to the files that make up the SQLite handle. */
#pragma once

#include <sqlite3.h>

#include "platform/db/db.h"

struct sqlite {
    struct db db;
    sqlite3 *conn;
    const char *path;
    int64_t deadline; /* for reading as a source */
    uint64_t dormant; /* the file's fingerprint, if it is read without locks */
    sqlite3_stmt *insert;
    const enum db_kind *kinds;
    struct buf scratch;
};

/* sqlite.c. Makes an error of the connection's last, and returns false. */
bool sqlite_fail(struct sqlite *, struct err *);

/* sqlite_catalog.c */
extern const char sqlite_catalog_query[], sqlite_tables_query[];
bool sqlite_describe(struct db *, struct arena *, const char *from, db_column_list *, struct err *);
bool sqlite_survey(struct db *, struct arena *, const char *from, db_column_list *, struct err *);
