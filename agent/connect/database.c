#include "agent/connect/database.h"

#include "agent/connect/connect.h"

void option_database(struct loader *loader, const struct option *option, const struct node *node,
                     void *to)
{
    struct database *database = to;
    database->server = option->detail;
    option_dsn(loader, option, node, &database->dsn);
}

struct db *database_open(struct arena *arena, const struct database *database, struct store *store,
                         int64_t timeout, struct err *err)
{
    SCOPED(crypto_wipe) struct buf dsn = {0};
    return secret_fetch(store, &database->dsn, &dsn, err)
               ? database->server->open(arena, buf_text(&dsn), timeout, err)
               : NULL;
}
