/* SQL Server connection strings: sqlserver:// and JDBC URLs, and key=value pairs between
 * semicolons. */
#pragma once

#include "platform/base/mem.h"

/* A text that was not given is empty. */
struct sqlserver_dsn {
    const char *host, *instance, *port, *database;
    const char *user, *password, *ca_file;
    bool encrypt, strict, trust, read_only, kerberos;
    const char *problem, *hint; /* why it was refused, if one setting is to blame */
};

/* The texts live in the arena, which wipes them. Whatever could be read in two ways is refused, so
 * that no part of a password is ever taken for something that messages show. */
bool sqlserver_dsn_parse(struct arena *, const char *text, struct sqlserver_dsn *);
