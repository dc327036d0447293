/* What sources and destinations that are database servers share: the `dsn`. */
#pragma once

#include "config/config.h"
#include "platform/db/db.h"

struct store;

/* Such a driver's options start with this. */
struct database {
    struct config_secret dsn;
    const struct db_server *server;
    const char *keytab; /* NULL unless it logs in by Kerberos */
};

#define KEYTAB_OPTION                                                                              \
    {                                                                                              \
        "keytab", option_path, offsetof(struct database, keytab)                                   \
    }

option_fn option_database; /* struct database, for the struct db_server in `detail` */

/* Gives the DSN, and until the arena is freed the identity, to connect with. NULL on failure. */
const char *database_credentials(struct arena *, const struct database *, struct store *,
                                 struct err *);

/* The secret is fetched for the moment of connecting. Returns NULL on failure. */
struct db *database_open(struct arena *, const struct database *, struct store *, int64_t timeout,
                         struct err *);

/* For as long as the arena lives, a connection that is left in good order is kept for the next who
 * opens that `dsn`. The process must not fork meanwhile. */
void database_reuse(struct arena *);
