/* What sources and destinations that are database servers share: the `dsn`. */
#pragma once

#include "config/config.h"
#include "platform/db/db.h"

struct store;

/* Such a driver's options start with this. */
struct database {
    struct config_secret dsn;
    const struct db_server *server;
};

option_fn option_database; /* struct database, for the struct db_server in `detail` */

/* The secret is fetched for the moment of connecting. Returns NULL on failure. */
struct db *database_open(struct arena *, const struct database *, struct store *, int64_t timeout,
                         struct err *);

/* For as long as the arena lives, a connection that is left in good order is kept for the next who
 * opens that `dsn`. The process must not fork meanwhile. */
void database_reuse(struct arena *);
