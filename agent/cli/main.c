#include <signal.h>

#include "agent/cli/cli.h"
#include "agent/service/service.h"
#include "platform/base/version.h"

static bool perform(struct cli *cli, const struct command *command, struct err *err)
{
    bool ok = command->run(cli, err);
    if (command->needs & MAKES_EVENTS && !cli_flag(cli, FLAG_DRY_RUN))
        service_stand_in(&cli->config);
    return ok;
}

static bool run(struct cli *cli, int argc, char **argv, struct err *err)
{
    const struct command *command;
    if (!args_parse(cli, argc, argv, &command, err))
        return false;
    if (cli_flag(cli, FLAG_HELP))
        args_help(cli->arena, command);
    else if (!command)
        printf("siphon %s\nLibraries:\n%s", SIPHON_VERSION, SIPHON_LIBRARIES);
    else if (!setup_command(cli, command, err) || !perform(cli, command, err))
        return false;
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           err_system(err, "output.failed", "write to", "standard output");
}

int main(int argc, char **argv)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct cli cli = {.arena = &arena, .result = json_object(&arena), .table.arena = &arena};
    struct err err = {0};
    (void)signal(SIGXFSZ, SIG_IGN); /* a file size limit is an error to report, like a full disk */
    if (run(&cli, argc, argv, &err))
        return (int)cli.exit;
    log_error(&err);
    return err.kind == ERR_USAGE ? EXIT_USAGE : EXIT_FAILED;
}
