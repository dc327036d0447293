/* Options may stand anywhere, so they are gathered first and checked once the command is known. */
#include <stdlib.h>

#include "agent/cli/cli.h"

static const struct {
    const char *name, *value, *summary;
    char letter;
} flags[FLAG_COUNT] = {
    [FLAG_CONFIG] = {"--config", "FILE",
                     "the configuration, if not ./siphon.yaml or the one in /etc/siphon", 'c'},
    [FLAG_HELP] = {"--help", NULL, "show help", 'h'},
    [FLAG_JSON] = {"--json", NULL, "print the result as JSON"},
    [FLAG_YES] = {"--yes", NULL, "ask no questions", 'y'},
    [FLAG_FULL] = {"--full", NULL, "read and write every record, changed or not"},
    [FLAG_DRY_RUN] = {"--dry-run", NULL, "show what would happen, and change nothing"},
    [FLAG_TAKE_OVER] = {"--take-over", NULL, "reload over what another site or copy has written"},
    [FLAG_RUN] = {"--run", "ID", "this run and no other"},
    [FLAG_RENAME] = {"--rename", "OLD=NEW", "follow this rename; may be repeated"},
    [FLAG_NO_RENAME] = {"--no-rename", "OLD", "take this field as gone; may be repeated"},
    [FLAG_REPAIR] = {"--repair", NULL,
                     "undo a swap or a change of scale; for compare, write what differs"},
    [FLAG_EXPOSE] = {"--expose", "FIELD",
                     "load this field, though it seems to have a protected one's values"},
    [FLAG_SKIP] = {"--skip", NULL, "discard only the first run, and do not rewind"},
    [FLAG_FROM] = {"--from", "NAME",
                   "for init, a data file or a URL; for sync, a cursor's value or a file's name; "
                   "for a column, its field"},
    [FLAG_ENCODING] = {"--encoding", "NAME", "the file's encoding, if not UTF-8"},
    [FLAG_TYPE] = {"--type", "TYPE", "the column's type"},
    [FLAG_SCALE] = {"--scale", "FACTOR", "multiply the column's numbers by this"},
    [FLAG_VERSION] = {"--version", "N", "this version of the shape"},
    [FLAG_AT] = {"--at", "TIME", "the shape at this time, in UTC unless it has an offset"},
    [FLAG_LIMIT] = {"--limit", "N", "only the last N, or 0 for all"},
    [FLAG_PROMETHEUS] = {"--prometheus", NULL, "print metrics in Prometheus's text format"},
    [FLAG_STRICT] = {"--strict", NULL, "also exit with 1 while a warning stands"},
    [FLAG_REQUEST] = {"--request", "FILE", "offline: write a request to carry to home"},
    [FLAG_ACCEPT] = {"--accept", "FILE", "offline: take what `siphon home sign` printed"},
    [FLAG_DAYS] = {"--days", "N",
                   "how long it lasts: 7 for a token, 30 for an order, 1095 for a certificate"},
    [FLAG_LISTEN] = {"--listen", "ADDRESS", "a loopback address and port, if not `console.listen`"},
    [FLAG_KEY] = {"--key", "FILE", "the operator's key, which signs orders"},
    [FLAG_DRIFT] = {"--drift", "ID", "every site that this change holds"},
    [FLAG_ALL] = {"--all", NULL, "every held run of the connection, and no loaded finding"},
    [FLAG_STANDING] = {"--standing", NULL, "also approve it for sites that meet it later"},
};

const char *cli_flag(const struct cli *cli, enum flag flag)
{
    return cli->flags[flag].len ? cli->flags[flag].at[cli->flags[flag].len - 1] : NULL;
}

const char *cli_operand(const struct cli *cli)
{
    return cli->operands.len ? cli->operands.at[0] : NULL;
}

bool cli_number(const char *what, const char *text, uint64_t *number, struct err *err)
{
    char *end = NULL;
    *number = strtoull(text, &end, 10);
    if (char_is_digit(text[0]) && !*end)
        return true;
    err_set(err, ERR_USAGE, "usage.value", "%s must be a whole number, not `%s`", what, text);
    return err_hint(err, "See `siphon --help`.");
}

bool cli_flag_number(const struct cli *cli, enum flag flag, uint64_t *number, struct err *err)
{
    return !cli_flag(cli, flag) || cli_number(flags[flag].name, cli_flag(cli, flag), number, err);
}

bool cli_flag_days(const struct cli *cli, int64_t *life, struct err *err)
{
    enum { MOST_DAYS = 7300 };
    uint64_t days = (uint64_t)(*life / CLOCK_DAY);
    if (!cli_flag_number(cli, FLAG_DAYS, &days, err))
        return false;
    if (days >= 1 && days <= MOST_DAYS)
        return (*life = (int64_t)days * CLOCK_DAY);
    err_set(err, ERR_USAGE, "usage.value", "--days is out of range");
    return err_hint(err, "Give 1 to %d.", MOST_DAYS);
}

bool cli_flag_renames(const struct cli *cli, rename_list *renames, text_list *denied,
                      struct err *err)
{
    *denied = cli->flags[FLAG_NO_RENAME];
    list_each (given, &cli->flags[FLAG_RENAME]) {
        const char *equals = strchr(*given, '=');
        if (!equals || equals == *given || !equals[1]) {
            err_set(err, ERR_USAGE, "usage.value", "--rename takes OLD=NEW, not `%s`", *given);
            return err_hint(err, "Quote it if a name has spaces: --rename 'Old name=New name'.");
        }
        *list_add(cli->arena, renames) = (struct rename){
            arena_text(cli->arena, (struct str){*given, (size_t)(equals - *given)}), equals + 1};
    }
    return true;
}

static bool take_flag(struct cli *cli, char ***rest, struct err *err)
{
    const char *word = *(*rest)++, *next = **rest;
    bool is_long = word[1] == '-';
    size_t len = is_long ? strcspn(word, "=") : 2;
    const char *value = word[len] ? word + len + is_long : NULL;
    text_list names = {0};
    for (size_t i = 0; i < FLAG_COUNT; i++) {
        texts_add(cli->arena, &names, flags[i].name);
        if (is_long ? !str_equal((struct str){word, len}, str_of(flags[i].name))
                    : word[1] != flags[i].letter)
            continue;
        bool alone = i == FLAG_VERSION && !value && !next; /* the program's version */
        if (flags[i].value && !value && next)
            value = *(*rest)++;
        if (!alone && !value != !flags[i].value) {
            err_set(err, ERR_USAGE, "usage.option", "%s %s value", flags[i].name,
                    value ? "takes no" : "needs a");
            return err_hint(err, "See `siphon --help`.");
        }
        texts_add(cli->arena, &cli->flags[i], value ? value : "");
        return true;
    }
    err_set(err, ERR_USAGE, "usage.option", "unknown option %.*s", (int)len, word);
    const char *nearest = text_nearest(word, &names);
    return nearest ? err_hint(err, "Did you mean %s?", nearest)
                   : err_hint(err, "See `siphon --help`.");
}

static bool find_command(struct cli *cli, const struct command **found, struct err *err)
{
    text_list *words = &cli->operands, names = {0}, family = {0};
    const char *two =
        arena_printf(cli->arena, "%s %s", words->at[0], words->len > 1 ? words->at[1] : "");
    for (const struct command *command = commands; command->name; command++) {
        size_t taken = text_equal(command->name, two) ? 2 : text_equal(command->name, words->at[0]);
        if (taken) {
            *words = (text_list){words->at + taken, words->len - taken};
            *found = command;
            return true;
        }
        texts_add(cli->arena, &names, command->name);
        if (strncmp(command->name, two, strlen(words->at[0]) + 1) == 0)
            texts_add(cli->arena, &family, command->name);
    }
    if (family.len && cli_flag(cli, FLAG_HELP))
        return true;
    err_set(err, ERR_USAGE, "usage.command", "unknown command `%s`",
            family.len && words->len > 1 ? two : words->at[0]);
    if (family.len)
        return err_hint(err, "Use one of: %s.", texts_join(cli->arena, &family, ", "));
    const char *nearest = text_nearest(words->at[0], &names);
    return nearest ? err_hint(err, "Did you mean `%s`? See `siphon --help`.", nearest)
                   : err_hint(err, "See `siphon --help`.");
}

static unsigned flags_of(const struct command *command)
{
    unsigned own = command && !(command->needs & ONLY_LOGS) ? command->flags | 1U << FLAG_JSON : 0;
    return own | 1U << FLAG_CONFIG | 1U << FLAG_HELP;
}

static bool check_use(const struct cli *cli, const struct command *command, struct err *err)
{
    size_t most = 0, least = 0;
    for (const char *c = command->operands; *c; c++) {
        bool starts = c == command->operands || c[-1] == ' ';
        most += starts;
        least += starts && *c != '[';
    }
    for (size_t i = 0; i < FLAG_COUNT; i++)
        if (cli->flags[i].len && !(flags_of(command) >> i & 1))
            err_set(err, ERR_USAGE, "usage.option", "`%s` has no option %s", command->name,
                    flags[i].name);
    if (cli->operands.len < least || cli->operands.len > most)
        err_set(err, ERR_USAGE, "usage.operands", "usage: siphon %s%s%s", command->name,
                most ? " " : "", command->operands);
    return err_none(err) || err_hint(err, "See `siphon %s --help`.", command->name);
}

bool args_parse(struct cli *cli, int argc, char **argv, const struct command **command,
                struct err *err)
{
    bool options = true;
    for (char **rest = argv + (argc > 0); *rest;) {
        if (options && text_equal(*rest, "--"))
            options = !rest++;
        else if (!options || (*rest)[0] != '-' || !(*rest)[1])
            texts_add(cli->arena, &cli->operands, *rest++);
        else if (!take_flag(cli, &rest, err))
            return false;
    }
    if (cli->operands.len && text_equal(cli->operands.at[0], "help")) {
        texts_add(cli->arena, &cli->flags[FLAG_HELP], "");
        cli->operands = (text_list){cli->operands.at + 1, cli->operands.len - 1};
    }
    cli->json = cli_flag(cli, FLAG_JSON);
    *command = NULL;
    if (cli->operands.len)
        return find_command(cli, command, err) &&
               (!*command || cli_flag(cli, FLAG_HELP) || check_use(cli, *command, err));
    if (cli_flag(cli, FLAG_HELP) || cli_flag(cli, FLAG_VERSION))
        return true;
    err_set(err, ERR_USAGE, "usage.command", "no command given");
    return err_hint(err, "Start with `siphon init --from FILE`, or see `siphon --help`.");
}

void args_help(struct arena *arena, const struct command *command)
{
    struct grid grid = {.arena = arena, .indent = "  "};
    if (command) {
        printf("siphon %s: %s\n\nUsage: siphon %s%s%s [OPTION]...\n", command->name,
               command->summary, command->name, command->operands[0] ? " " : "", command->operands);
    } else {
        printf("Siphon loads files, tables and APIs into a database, and stops when their shape "
               "changes.\n\n"
               "Usage: siphon COMMAND [OPTION]...\n\nCommands:\n");
        for (const struct command *each = commands; each->name; each++)
            grid_add(&grid, arena_printf(arena, "%s %s", each->name, each->operands),
                     each->summary);
        grid_print(&grid);
    }
    grid = (struct grid){.arena = arena, .indent = "  "};
    for (size_t i = 0; i < FLAG_COUNT; i++)
        if (flags_of(command) >> i & 1)
            grid_add(
                &grid,
                arena_printf(arena, "%s %s %s",
                             flags[i].letter ? arena_printf(arena, "-%c,", flags[i].letter) : "   ",
                             flags[i].name, flags[i].value ? flags[i].value : ""),
                flags[i].summary);
    if (!command)
        grid_add(&grid, "    --version", "show Siphon's version");
    printf("\nOptions:\n");
    grid_print(&grid);
    if (!command || (command->needs & NEEDS_TARGET) == NEEDS_TARGET)
        printf("\nTARGET is CONNECTION or CONNECTION/RESOURCE.\n");
    if (!command || command->run == command_test || command->run == command_introspect)
        printf("%sThe NAME to test or introspect is a connection's or a destination's.\n",
               command ? "\n" : "");
    if (!command)
        printf("Exit codes: 0 done, 1 failed, 2 wrong usage or configuration, 3 a run is held.\n");
}
