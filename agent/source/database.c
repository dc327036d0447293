/* The database sources. They differ only in how they connect. */
#include "agent/database.h"

#include "agent/source/query.h"

struct sqlite_options {
    const char *path;
};

static const struct option postgres_options[] = {
    {"dsn", option_database, 0, .flags = OPTION_REQUIRED | OPTION_REREAD, .detail = &db_postgres},
    {0},
};

static const struct option sqlserver_options[] = {
    {"dsn", option_database, 0, .flags = OPTION_REQUIRED | OPTION_REREAD, .detail = &db_sqlserver},
    {0},
};

static const struct option sqlite_options[] = {
    {"path", option_path, 0, .flags = OPTION_REQUIRED | OPTION_REREAD},
    {0},
};

static struct db *connect_server(struct arena *arena, const struct config_resource *resource,
                                 struct store *store, struct err *err)
{
    return database_open(arena, resource->source.options, store, resource->timeout, err);
}

static struct db *connect_sqlite(struct arena *arena, const struct config_resource *resource,
                                 struct store *store, struct err *err)
{
    (void)store;
    const struct sqlite_options *options = resource->source.options;
    return db_open_sqlite(arena, options->path, false, resource->timeout, err);
}

const struct source_driver postgres_source = {
    {"postgres", postgres_options, sizeof(struct database), NULL, query_options,
     sizeof(struct query_options), query_check, true},
    .read = query_read,
    .connect = connect_server,
};

const struct source_driver sqlserver_source = {
    {"sqlserver", sqlserver_options, sizeof(struct database), NULL, query_options,
     sizeof(struct query_options), query_check, true},
    .read = query_read,
    .connect = connect_server,
};

const struct source_driver sqlite_source = {
    {"sqlite", sqlite_options, sizeof(struct sqlite_options), NULL, query_options,
     sizeof(struct query_options), query_check, true},
    .read = query_read,
    .connect = connect_sqlite,
};
