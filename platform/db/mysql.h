/* Private to the files that make up the MySQL handle, which serves MariaDB too and only reads. */
#pragma once

#include <mariadb/mysql.h>

#include "platform/db/db.h"

/* Stands for the parameter $1. It is replaced by the value, as a literal in hex. */
#define MYSQL_MARK "@siphon$"
#define MYSQL_PARAM MYSQL_MARK "1"

enum { MYSQL_BINARY_CHARSET = 63 };

struct mysql {
    struct db db;
    MYSQL *conn;
    int64_t timeout;
    bool broken;
    struct buf cells, text;
};

/* mysql.c. Makes an error of the connection's last, and returns false. */
bool mysqldb_fail(struct mysql *, struct err *);

/* Whether its cells are bytes, which a query gives as \x and hex. */
bool mysqldb_is_binary(const MYSQL_FIELD *);

/* mysql_connect.c */
bool mysqldb_address(struct arena *, const char *dsn, struct db_address *);
bool mysqldb_connect(struct mysql *, const char *dsn, struct err *);

/* mysql_catalog.c */
extern const char mysqldb_catalog_query[], mysqldb_tables_query[];
bool mysqldb_describe(struct db *, struct arena *, const char *from, db_column_list *,
                      struct err *);
