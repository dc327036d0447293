/* The database sources. They differ only in how they connect. */
#include "agent/connect/database.h"

#include "agent/source/database_query.h"

struct postgres_options {
    struct database database;
    const char *encoding;
    struct config_capture capture;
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

/* Dots part a name, except inside "" or []. */
void option_table(struct loader *loader, const struct option *option, const struct node *node,
                  void *to)
{
    if (!option_is_text(loader, option->key, node))
        return;
    for (const char *at = node->text; at;) {
        const char *close =
            *at == '"' || *at == '[' ? strchr(at + 1, *at == '[' ? ']' : '"') : NULL;
        const char *end = strchrnul(close ? close : at, '.');
        struct str part = close && close + 1 == end ? (struct str){at + 1, (size_t)(close - at) - 1}
                                                    : (struct str){at, (size_t)(end - at)};
        texts_add(loader->arena, to, arena_text(loader->arena, part));
        at = *end ? end + 1 : NULL;
    }
    if (((text_list *)to)->len > 2 || texts_have(to, ""))
        node_problem(loader, node, "`table` must be a name such as orders or sales.orders");
}

static void check(struct loader *loader, const struct node *node,
                  const struct config_resource *resource)
{
    if (resource->discovery && (node_get(node, "table") || node_get(node, "query")))
        node_problem(loader, node, "beside `tables`, `defaults` takes neither `table` nor `query`");
    else if (!resource->discovery && !node_get(node, "table") == !node_get(node, "query"))
        node_problem(loader, node, "`%s` needs either `table` or `query`", resource->resource_key);
    cursor_check_lookback(loader, node, resource);
}

/* The rows that every database's table of a resource's options has. */
/* clang-format off */
#define QUERY_OPTIONS                                                                              \
    {"table", option_table, offsetof(struct query_options, table), .flags = OPTION_REREAD},        \
    {"query", option_text, offsetof(struct query_options, query), .flags = OPTION_REREAD},         \
    {"lookback", option_lookback, offsetof(struct query_options, lookback)}
/* clang-format on */

#define AT(member) offsetof(struct postgres_options, member)

static const struct option postgres_options[] = {
    {"dsn", option_database, 0, .flags = OPTION_REQUIRED | OPTION_REREAD, .detail = &db_postgres},
    KEYTAB_OPTION,
    {"encoding", option_database_encoding, AT(encoding), .flags = OPTION_REREAD},
    {"capture", option_choice, AT(capture.mode), .flags = OPTION_REREAD, CHOICES("poll", "log")},
    {"slot", option_slot, AT(capture.slot)},
    {"publication", option_identifier, AT(capture.publication)},
    {"walWarning", option_size, AT(capture.wal_warning), "2GB"},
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
    KEYTAB_OPTION,
    {0},
};

static const struct option mysql_options[] = {
    {"dsn", option_database, 0, .flags = OPTION_REQUIRED | OPTION_REREAD, .detail = &db_mysql},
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
    const char *const *path = resource->source.options;
    return db_open_sqlite(arena, *path, false, resource->timeout, err);
}

/* clang-format off */
#define DATABASE_SOURCE(name, source_table, source_type, resource_table, open, capture_at)         \
    {.config = {.type = (name), .options = (source_table), .size = sizeof(source_type),            \
                .resource_options = (resource_table),                                              \
                .resource_size = sizeof(struct query_options),                                     \
                .check_resource = check, .cursors = true, .lists = true, .capture = (capture_at)}, \
     .read = database_query_read, .connect = (open)}
/* clang-format on */

const struct source_driver postgres_source =
    DATABASE_SOURCE("postgres", postgres_options, struct postgres_options,
                    postgres_resource_options, connect_postgres, AT(capture));
const struct source_driver sqlserver_source = DATABASE_SOURCE(
    "sqlserver", sqlserver_options, struct database, resource_options, connect_server, 0);
const struct source_driver sqlite_source =
    DATABASE_SOURCE("sqlite", sqlite_options, const char *, resource_options, connect_sqlite, 0);
const struct source_driver mysql_source =
    DATABASE_SOURCE("mysql", mysql_options, struct database, resource_options, connect_server, 0);
