#include <termios.h>
#include <unistd.h>

#include "agent/cli/cli.h"
#include "agent/connect/connect.h"
#include "platform/db/db.h"
#include "platform/os/file.h"
#include "storage/secrets.h"

static bool check_name(const char *name, struct err *err)
{
    if (config_is_name(name))
        return true;
    err_set(err, ERR_USAGE, "usage.value", "that cannot name a secret");
    return err_hint(err, "A name is " CONFIG_NAME_RULE ". The value goes on standard input.");
}

bool cli_read_secret(const char *prompt, struct buf *value)
{
    struct termios shown, hidden;
    if (tcgetattr(STDIN_FILENO, &shown) != 0)
        return file_read_fd(STDIN_FILENO, SECRET_MOST, value);
    hidden = shown;
    hidden.c_lflag = (hidden.c_lflag & ~(tcflag_t)ECHO) | ECHONL;
    if (tcsetattr(STDIN_FILENO, TCSANOW, &hidden) != 0)
        return false;
    (void)fprintf(stderr, "%s: ", prompt);
    ssize_t got = read(STDIN_FILENO, buf_room(value, SECRET_MOST), SECRET_MOST);
    value->len = got > 0 ? (size_t)got : 0;
    return tcsetattr(STDIN_FILENO, TCSANOW, &shown) == 0 && got >= 0;
}

const char *cli_address(struct arena *arena, const struct db_address *address)
{
    return arena_printf(arena, "%s%s%s/%s", address->host, address->port[0] ? ":" : "",
                        address->port, address->database);
}

static const char *describe(struct arena *arena, struct buf *value)
{
    struct db_address address;
    if (!(db_mysql.address(arena, buf_text(value), &address) ||
          db_sqlserver.address(arena, buf_text(value), &address) ||
          db_postgres.address(arena, buf_text(value), &address)) ||
        !(address.host[0] || address.database[0]))
        return "";
    return cli_address(arena, &address);
}

static bool confirm(const struct cli *cli, const char *what)
{
    json_add_text(cli->result, what, cli_operand(cli));
    return cli_say(cli, "secret %s %s", cli_operand(cli), what);
}

bool command_secret_set(struct cli *cli, struct err *err)
{
    SCOPED(crypto_wipe) struct buf value = {0};
    const char *name = cli_operand(cli);
    if (!check_name(name, err))
        return false;
    bool read = cli_read_secret(arena_printf(cli->arena, "Value of %s", name), &value);
    secret_trim(&value);
    if (!read || !value.len) {
        err_set(err, ERR_USAGE, "secret.value",
                "a secret must be 1 byte to 64 KiB, on standard input");
        return err_hint(err, "Type it when asked, or run `siphon secret set %s < FILE`.", name);
    }
    struct secret_info info = {name, describe(cli->arena, &value), clock_now()};
    if (!info.about[0] && str_starts(buf_str(&value), STR("postgres")) &&
        strstr(buf_text(&value), "://"))
        log_warning("this is not a usable Postgres URL. Percent-encode any @ or / in its password");
    return secrets_set(cli->store, &info, buf_str(&value), err) && confirm(cli, "stored");
}

bool command_secret_remove(struct cli *cli, struct err *err)
{
    return check_name(cli_operand(cli), err) && secrets_remove(cli->store, cli_operand(cli), err) &&
           confirm(cli, "removed");
}

bool command_secret_list(struct cli *cli, struct err *err)
{
    secret_list secrets = {0};
    if (!secrets_list(cli->arena, cli->store, &secrets, err))
        return false;
    cJSON *list = json_add_array(cli->result, "secrets");
    grid_add(&cli->table, "NAME", "SET (UTC)", "ADDRESS");
    list_each (secret, &secrets) {
        cJSON *entry = json_add_object(list, NULL);
        json_add_text(entry, "name", secret->name);
        json_add_time(entry, "setAt", secret->set_at);
        json_add_text(entry, "address", secret->about[0] ? secret->about : NULL);
        grid_add(&cli->table, secret->name, clock_text(cli->arena, secret->set_at), secret->about);
    }
    return cli_print(cli, "No secrets are stored.");
}
