/* The SQL Server destination: its settings, and the connection. */
#include "agent/destination/sqlserver.h"

#include <strings.h>

#define AT(member) offsetof(struct sqlserver_options, member)

static const struct option key_options[] = {
    {"connectionId", option_identifier, AT(key_names[KEY_CONNECTION]), "connection_id"},
    {"resourceKey", option_identifier, AT(key_names[KEY_RESOURCE]), "resource_key"},
    {"externalId", option_identifier, AT(key_names[KEY_ID]), "external_id"},
    {0},
};

static const struct option sqlserver_options[] = {
    {"dsn", option_database, AT(database), .flags = OPTION_REQUIRED, .detail = &db_sqlserver},
    KEYTAB_OPTION,
    {"schema", option_identifier, AT(schema), "dbo"},
    {"table", option_text, AT(table)},
    {"keyColumns", option_section, 0, .detail = key_options},
    {"bulk", option_flag, AT(bulk), "true"},
    {"data", option_flag, AT(data), "true", OPTION_REWRITE},
    {0},
};

static void check(struct loader *loader, const struct node *node, const void *given)
{
    const char *const *names = ((const struct sqlserver_options *)given)->key_names;
    for (size_t i = 0; i < KEY_COLUMNS; i++)
        if (strcasecmp(names[i], names[(i + 1) % KEY_COLUMNS]) == 0 ||
            strcasecmp(names[i], "data") == 0 ||
            strncasecmp(names[i], "_siphon", strlen("_siphon")) == 0)
            node_problem(
                loader, node_get(node, "keyColumns"),
                "`%s` names another of Siphon's columns. Give each key column its own name",
                names[i]);
}

static void adapt_resource(struct loader *loader, const struct node *node,
                           struct config_resource *resource)
{
    const struct sqlserver_options *options = resource->destination.options;
    const struct node *output = node_get(node, "output");
    resource->output.narrow = true;
    if (options->table && !(output && node_get(output, "table")))
        resource->output.table = options->table;
    if (str_chop(&(struct str){resource->connection_id, strlen(resource->connection_id)}, STR(" ")))
        node_problem(loader, node,
                     "SQL Server ignores the space that ends the `connectionId` of %s. Remove it",
                     resource->name);
    list_each (column, &resource->output.columns)
        for (size_t i = 0; i < KEY_COLUMNS; i++)
            if (strcasecmp(column->name, options->key_names[i]) == 0)
                node_problem(loader, output,
                             "`%s` is one of `keyColumns`. Choose another name, and name the field "
                             "with `from`",
                             column->name);
}

struct table *sqlserver_table(struct arena *arena, const struct config_resource *resource,
                              struct store *store, struct err *err)
{
    const struct sqlserver_options *options = resource->destination.options;
    const char *const *names = options->key_names,
                      *schema = db_quote(arena, table_schema(resource, options->schema));
    const struct table table = {
        .destination.limits = {.holds = HOLDS_TICKS,
                               .precision = 38,
                               .scale = 10,
                               .utf16 = true,
                               .id_units = SQLSERVER_ID_UNITS},
        .arena = arena,
        .dialect = &sqlserver_dialect,
        .resource = resource,
        .db = table_connect(arena, resource, store, err),
        .name = arena_printf(arena, "%s.%s", schema, db_quote(arena, resource->output.table)),
        .ledger = arena_printf(arena, "%s._siphon_ledger", schema),
        .claims_table = arena_printf(arena, "%s._siphon_columns", schema),
        .data = options->data,
        .key_names = {names[KEY_CONNECTION], names[KEY_RESOURCE], names[KEY_ID]},
        .key_definition = arena_printf(
            arena,
            "%s nvarchar(200)" SQLSERVER_EXACT " NOT NULL, "
            "%s nvarchar(128)" SQLSERVER_EXACT " NOT NULL, "
            "%s nvarchar(%d)" SQLSERVER_EXACT " NOT NULL, _siphon_id_length smallint NOT NULL",
            db_quote(arena, names[KEY_CONNECTION]), db_quote(arena, names[KEY_RESOURCE]),
            db_quote(arena, names[KEY_ID]), SQLSERVER_ID_UNITS),
    };
    return table_open(table, store);
}

static struct destination *open_sqlserver(struct arena *arena,
                                          const struct config_resource *resource,
                                          struct store *store, bool read_only, struct err *err)
{
    struct table *table = sqlserver_table(arena, resource, store, err);
    return table && (read_only || sqlserver_prepare(table, err)) ? &table->destination : NULL;
}

static bool foresee(struct destination *destination, const struct expectation *expected,
                    forecast_list *forecasts, struct err *err)
{
    struct table *table = (struct table *)destination;
    size_t coming = 0;
    if (!table_foresee(destination, expected, forecasts, err))
        return false;
    list_each (column, expected->columns)
        coming += column->type.kind != COLUMN_STRING && column->type.kind != COLUMN_JSON &&
                  !table_column(table, column->name);
    return sqlserver_measure_room(table, coming, err);
}

const struct destination_driver sqlserver_destination = {
    .config = {.type = "sqlserver",
               .options = sqlserver_options,
               .size = sizeof(struct sqlserver_options),
               .check = check,
               .adapt_resource = adapt_resource},
    .open = open_sqlserver,
    TABLE_DRIVER,
    .foresee = foresee,
    .test = sqlserver_test,
    .connect = table_connect,
};
