/* `siphon init` for a database. It is looked at through the configuration that is to be written. */
#include <stdlib.h>

#include "agent/cli/cli.h"
#include "agent/connect/database.h"
#include "agent/inspect/survey_tables.h"
#include "agent/sync/drivers.h"
#include "config/yaml_text.h"
#include "platform/os/file.h"
#include "storage/secrets.h"

enum { KEYLESS_NAMED = 12 };

struct origin {
    const char *name, *type, *source; /* the last is the inside of that setting */
    const char *secret;               /* the URL, if it is to be stored */
    struct db_address address;
};

bool init_is_database(const char *from)
{
    SCOPED(buf_free) struct buf head = {0};
    struct stat about;
    if (stat(from, &about) == 0 && S_ISREG(about.st_mode))
        (void)file_read(from, strlen("SQLite format 3"), &head);
    return strstr(from, "://") || str_starts(buf_str(&head), STR("SQLite format 3"));
}

static bool read_url(struct cli *cli, const char *url, bool hidden, struct origin *origin,
                     struct err *err)
{
    static const struct {
        const char *lead, *type;
        const struct db_server *server;
    } kinds[] = {{"postgres", "postgres", &db_postgres},
                 {"mysql:", "mysql", &db_mysql},
                 {"mariadb:", "mysql", &db_mysql},
                 {"sqlserver:", "sqlserver", &db_sqlserver}};
    struct arena *arena = cli->arena;
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (str_starts(str_of(url), str_of(kinds[i].lead)) &&
            kinds[i].server->address(arena, url, &origin->address))
            origin->type = kinds[i].type;
    if (!origin->type) {
        err_set(err, ERR_USAGE, "usage.value", "%s",
                origin->address.problem ? origin->address.problem
                                        : "that is not the URL of a database");
        return err_hint(
            err, "Give postgresql://, mysql://, sqlserver:// or https://, with any @ or / in its "
                 "password percent-encoded.");
    }
    if (origin->address.has_password && !hidden) {
        err_set(err, ERR_USAGE, "usage.value",
                "the URL has a password, which other users can see in a command line");
        return err_hint(err, "Run `siphon init --from -`, and type the URL when asked.");
    }
    origin->name = init_name(arena, origin->address.database, "database");
    origin->secret = origin->address.has_password ? url : NULL;
    origin->source =
        arena_printf(arena, origin->secret ? "type: %s, dsn: { secret: %s }" : "type: %s, dsn: %s",
                     origin->type, yaml_text(arena, origin->secret ? origin->name : url));
    return true;
}

static void read_path(struct cli *cli, const char *from, const char *path, struct origin *origin)
{
    struct arena *arena = cli->arena;
    const char *file = strchr(path, '/') ? arena_own(arena, realpath(from, NULL), free) : from;
    origin->name = init_name(arena, file_name(from), "database");
    origin->source =
        arena_printf(arena, "type: sqlite, path: %s", yaml_text(arena, file ? file : from));
}

static void write_rest(struct arena *arena, const struct origin *origin,
                       const struct table_survey *survey, struct buf *text)
{
    buf_printf(
        text,
        "    # It has %s now, and new ones are added. A view is taken only by its full name.\n"
        "    tables: { include: [\"*\"], exclude: [] }\n",
        text_plural(arena, survey->tables, "table"));
    if (survey->keyless.len)
        buf_printf(text, "    # These have no primary key, so a row that changes is replaced, and "
                         "none is marked as deleted:\n");
    for (size_t i = 0; i < survey->keyless.len && i < KEYLESS_NAMED; i++)
        buf_printf(text, "    #   %s\n", yaml_text(arena, survey->keyless.at[i]));
    if (survey->keyless.len > KEYLESS_NAMED)
        buf_printf(text, "    #   and %zu more\n", survey->keyless.len - KEYLESS_NAMED);
    if (text_equal(origin->type, "postgres"))
        buf_printf(text, "    # To read only the changes, from the server's log, add `capture: "
                         "log` to the source and run `siphon test`.\n");
    if (text_equal(origin->type, "mysql"))
        buf_printf(
            text,
            "    # Only SQLite can hold a zero date. To load those as NULL without a warning:\n"
            "    # defaults: { nulls: [\"0000-00-00\", \"0000-00-00 00:00:00\"] }\n");
    if (survey->cursors.len)
        buf_printf(text, "    # Each sync reads every table whole. These are large. If every "
                         "change of a row moves that\n"
                         "    # column, remove the # to read only what is new, and once a day all, "
                         "to find deletes.\n"
                         "    # resources:\n");
    list_each (offer, &survey->cursors)
        buf_printf(text, "    #   %s: { cursor: %s, fullEvery: 24h }\n",
                   yaml_text(arena, offer->key), yaml_text(arena, offer->column));
}

static bool survey_origin(struct cli *cli, const struct origin *origin, const char *path,
                          struct table_survey *survey, struct err *err)
{
    struct arena *arena = cli->arena;
    struct loader loader = {.arena = arena, .folder = file_folder(arena, path)};
    struct config *config = &cli->config;
    config_parse(&loader,
                 str_of(init_text(arena, origin->name, origin->source, "    tables: {}\n")),
                 &drivers, config);
    loader.path = config->path = path;
    if (!config_refuse_problems(&loader, path, err))
        return false;
    struct job listing = resources_listings(arena, config, NULL, NULL).at[0];
    if (origin->secret)
        ((struct database *)listing.resource->source.options)->dsn =
            (struct config_secret){SECRET_PLAIN, origin->secret};
    listing.rehearsal = true;
    return survey_tables(&listing, survey, err);
}

bool init_database(struct cli *cli, const char *from, bool hidden, const char *path,
                   struct err *err)
{
    SCOPED(buf_free) struct buf rest = {0};
    struct arena *arena = cli->arena;
    struct origin origin = {0};
    struct table_survey survey;
    if (!hidden && !strstr(from, "://"))
        read_path(cli, from, path, &origin);
    else if (!read_url(cli, from, hidden, &origin, err))
        return false;
    if (!survey_origin(cli, &origin, path, &survey, err))
        return false;
    write_rest(arena, &origin, &survey, &rest);
    const struct secret_info info = {
        origin.name, origin.secret ? cli_address(arena, &origin.address) : "", clock_now()};
    if (!init_create(cli, path, init_text(arena, origin.name, origin.source, buf_text(&rest)),
                     &info, origin.secret, err))
        return false;
    json_add_text(cli->result, "file", path);
    json_add_text(cli->result, "connectionId", origin.name);
    json_add_count(cli->result, "tables", survey.tables);
    json_add_texts(cli->result, "keyless", &survey.keyless);
    cJSON *cursors = json_add_object(cli->result, "cursors");
    list_each (offer, &survey.cursors)
        json_add_text(cursors, offer->key, offer->column);
    return cli_say(
        cli,
        "Wrote %s for %s: %s, %s without a key.%s%s\nLook it over, then run `siphon sync%s` to "
        "copy them into siphon.db.",
        path, origin.name, text_plural(arena, survey.tables, "table"),
        text_count(arena, survey.keyless.len),
        survey.cursors.len ? arena_printf(arena, " It proposes a cursor for %s.",
                                          text_plural(arena, survey.cursors.len, "large one"))
                           : "",
        origin.secret ? arena_printf(arena, "\nThe URL is stored as the secret %s.", origin.name)
                      : "",
        init_config_option(cli, path));
}
