/* The database sources. They differ only in how they connect. */
#include "agent/connect/database.h"

#include "agent/source/database_query.h"

struct sqlite_options {
    const char *path;
};

struct postgres_options {
    struct database database;
    const char *encoding;
};

void option_database_encoding(struct loader *loader, const struct option *option,
                              const struct node *node, void *to)
{
    option_text(loader, option, node, to);
    if (!db_postgres_can_decode(node->text))
        node_problem(loader, node,
                     "`%s` is no encoding that a database can hold. Use a name such as "
                     "windows-1252 or shift_jis; `iconv -l` lists them",
                     node->text);
}

static const struct option postgres_options[] = {
    {"dsn", option_database, 0, .flags = OPTION_REQUIRED | OPTION_REREAD, .detail = &db_postgres},
    {"encoding", option_database_encoding, offsetof(struct postgres_options, encoding),
     .flags = OPTION_REREAD},
    {0},
};

static const struct option postgres_resource_options[] = {
    QUERY_OPTIONS,
    {"encoding", option_database_encoding, offsetof(struct query_options, encoding),
     .flags = OPTION_REREAD},
    {"rowSecurity", option_flag, offsetof(struct query_options, row_security)},
    {0},
};

static const struct option resource_options[] = {QUERY_OPTIONS, {0}};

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

static struct db *connect_postgres(struct arena *arena, const struct config_resource *resource,
                                   struct store *store, struct err *err)
{
    const struct postgres_options *source = resource->source.options;
    const struct query_options *own = resource->options;
    const char *encoding = own && own->encoding ? own->encoding : source->encoding;
    struct db *db = connect_server(arena, resource, store, err);
    return db && db_postgres_decode(arena, db, encoding, err) ? db : NULL;
}

static struct db *connect_sqlite(struct arena *arena, const struct config_resource *resource,
                                 struct store *store, struct err *err)
{
    (void)store;
    const struct sqlite_options *options = resource->source.options;
    return db_open_sqlite(arena, options->path, false, resource->timeout, err);
}

const struct source_driver postgres_source = {
    .config = {.type = "postgres",
               .options = postgres_options,
               .size = sizeof(struct postgres_options),
               .resource_options = postgres_resource_options,
               .resource_size = sizeof(struct query_options),
               .check_resource = query_check,
               .cursors = true},
    .read = query_read,
    .connect = connect_postgres,
};

const struct source_driver sqlserver_source = {
    .config = {.type = "sqlserver",
               .options = sqlserver_options,
               .size = sizeof(struct database),
               .resource_options = resource_options,
               .resource_size = sizeof(struct query_options),
               .check_resource = query_check,
               .cursors = true},
    .read = query_read,
    .connect = connect_server,
};

const struct source_driver sqlite_source = {
    .config = {.type = "sqlite",
               .options = sqlite_options,
               .size = sizeof(struct sqlite_options),
               .resource_options = resource_options,
               .resource_size = sizeof(struct query_options),
               .check_resource = query_check,
               .cursors = true},
    .read = query_read,
    .connect = connect_sqlite,
};
