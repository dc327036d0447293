/* The command line. Commands parse and print; what they do lives elsewhere.
 *
 * main.c finds the command in the table in commands.c, with args.c. setup.c gets ready what it
 * needs, and print.c shows its answer. Each other file has the commands of its name. */
#pragma once

#include <stdio.h>

#include "agent/state/queue.h"
#include "agent/state/resources.h"
#include "platform/base/clock.h"
#include "platform/base/grid.h"
#include "platform/base/log.h"
#include "platform/base/text.h"

enum exit_code { EXIT_DONE, EXIT_FAILED, EXIT_USAGE, EXIT_HELD };

enum flag {
    FLAG_CONFIG,
    FLAG_HELP,
    FLAG_JSON,
    FLAG_YES,
    FLAG_FULL,
    FLAG_DRY_RUN,
    FLAG_TAKE_OVER,
    FLAG_RUN,
    FLAG_RENAME,
    FLAG_NO_RENAME,
    FLAG_REPAIR,
    FLAG_EXPOSE,
    FLAG_SKIP,
    FLAG_FROM,
    FLAG_ENCODING,
    FLAG_TYPE,
    FLAG_SCALE,
    FLAG_VERSION,
    FLAG_AT,
    FLAG_LIMIT,
    FLAG_PROMETHEUS,
    FLAG_STRICT,
    FLAG_REQUEST,
    FLAG_ACCEPT,
    FLAG_DAYS,
    FLAG_LISTEN,
    FLAG_KEY,
    FLAG_DRIFT,
    FLAG_STANDING,
    FLAG_ALL,
    FLAG_COUNT,
};

/* What is made ready before a command runs: a sum of these. */
enum needs {
    NEEDS_CONFIG = 1,
    NEEDS_STATE = 2 | NEEDS_CONFIG,
    NEEDS_STATE_MADE = 4 | NEEDS_STATE,
    NEEDS_CALLER = 8,  /* its files are the caller's, so root stays root once the state is open */
    NEEDS_TABLES = 16, /* home's, and its configuration */
    NEEDS_FLEET = 1024 | NEEDS_TABLES, /* and its authority */
    NEEDS_FLEET_MADE = 32 | NEEDS_FLEET,
    NEEDS_TARGET = 64 | NEEDS_STATE, /* a job for each resource that its first operand names */
    NEEDS_ONE_TARGET = 128 | NEEDS_TARGET,
    LISTS_TABLES = 2048, /* and so its target may be one that is yet to be found */
    READS_SOURCES = 4096,
    MAKES_EVENTS = 256,
    ONLY_LOGS = 512, /* it has no answer, and so no --json */
};

struct cli {
    struct arena *arena;
    text_list flags[FLAG_COUNT]; /* each value given; "" for a flag that takes none */
    text_list operands;
    struct config config;
    struct store *store;
    struct fleet *fleet;
    job_list jobs; /* one for each resource that the target names */

    /* The answer: `result` for --json, and otherwise often `table`. */
    bool json;
    cJSON *result;
    struct grid table;
    enum exit_code exit;
};

/* False, with `err` filled, ends the program with that error. */
typedef bool command_fn(struct cli *, struct err *);

struct command {
    const char *name, *operands, *summary; /* as in the help */
    command_fn *run;
    unsigned needs;
    unsigned flags; /* a bit for each, beside -c, --help and --json */
};

extern const struct command commands[];

/* args.c. `*command` is NULL if none is named, which is no error beside --help or --version. */
bool args_parse(struct cli *, int argc, char **argv, const struct command **, struct err *);
void args_help(struct arena *, const struct command *);

/* The last value given, or NULL. */
const char *cli_flag(const struct cli *, enum flag);

/* The first one, or NULL. */
const char *cli_operand(const struct cli *);

bool cli_number(const char *what, const char *text, uint64_t *number, struct err *);

/* Leaves `*number` alone if the flag was not given. */
bool cli_flag_number(const struct cli *, enum flag, uint64_t *number, struct err *);

/* The same for --days, into milliseconds. */
bool cli_flag_days(const struct cli *, int64_t *life, struct err *);

/* --rename and --no-rename. */
bool cli_flag_renames(const struct cli *, rename_list *, text_list *denied, struct err *);

/* setup.c. Reading fails only if the file cannot be read; its problems are left in `loader`. */
bool setup_command(struct cli *, const struct command *, struct err *);
bool setup_read_config(struct cli *, struct loader *, struct err *);

/* Fails, as the target names no resource. */
bool setup_refuse_target(const struct cli *, struct err *);

/* capture.c. Logs the warning about slots that nobody reads. */
void cli_warn_of_abandoned(const struct cli *);

/* sync_tables.c. Syncs the tables of one listing side by side, and sums that up. */
void sync_tables(struct cli *, const struct job *listing, const job_list *, cJSON *runs);

/* init.c. A configuration with one connection, which ends in the lines `rest`. */
const char *init_text(struct arena *, const char *name, const char *source, const char *rest);

/* A name for the configuration, made from a file's. */
const char *init_name(struct arena *, const char *file, const char *otherwise);

/* " -c PATH" if the next command needs that to find the configuration, or else "". */
const char *init_config_option(const struct cli *, const char *path);

/* Where surveyed records come from. */
struct init_origin {
    const char *connection, *source; /* the last is the inside of that setting */
    const char *name, *noun;         /* of what was looked at; and "file" or "page" */
    const char *lines;               /* that each resource starts with */
    const char *secret;              /* to be stored under the connection's name, or NULL */
};

struct survey;
bool init_write(struct cli *, const char *path, const struct init_origin *, const struct survey *,
                size_t count, struct err *);

/* Writes the configuration, and stores the secret unless it is NULL: both or neither. */
struct secret_info;
bool init_create(struct cli *, const char *path, const char *text, const struct secret_info *,
                 const char *secret, struct err *);

/* init_database.c and init_api.c. `hidden` says that the URL came from standard input. */
bool init_is_database(const char *from);
bool init_database(struct cli *, const char *from, bool hidden, const char *path, struct err *);
bool init_api(struct cli *, const char *url, bool hidden, const char *path, struct err *);

/* print.c */
const char *cli_safe(const struct cli *, const char *text);
bool cli_colour(FILE *to);

/* Keeps the graver of this code and the one before. */
void cli_exit(struct cli *, enum exit_code);

/* Each prints `result` for --json, and returns true. Otherwise they print: the table, or `empty` if
 * that has only its heading; lines that they make safe; and text that is safe already. */
bool cli_print(const struct cli *, const char *empty);
PRINTF(2, 3) bool cli_say(const struct cli *, const char *format, ...);
bool cli_finish(const struct cli *, const char *text);

/* Adds an event to the table, with its site at home, or prints it for --json.
 * `context` is the cli. */
void cli_event(void *context, const cJSON *event);

/* Prints the outcomes, or adds them to `runs` for --json, and sets the exit code by them. */
void cli_report(struct cli *, const struct job *, const outcome_list *, cJSON *runs);

/* "db:5432/plant" */
struct db_address;
const char *cli_address(struct arena *, const struct db_address *);

/* One value from standard input, which a terminal does not show. */
bool cli_read_secret(const char *prompt, struct buf *value);

/* Fails with "nothing was `undone`" unless the answer is yes. */
bool cli_confirm(struct arena *, const char *question, const char *undone, struct err *);

/* A `struct consent` that asks on the terminal, unless --yes was given. */
bool cli_ask(void *cli, const struct job *, const run_list *doomed, struct err *);

command_fn command_init, command_check, command_sync, command_status;
command_fn command_test, command_introspect, command_compare, command_rebuild;
command_fn command_runs, command_events, command_rejects;
command_fn command_drift_show, command_drift_accept, command_drift_reject;
command_fn command_schema_show, command_schema_history, command_schema_diff, command_schema_trace;
command_fn command_mapping_show, command_mapping_set, command_mapping_unset;
command_fn command_capture_status, command_capture_drop;
command_fn command_secret_set, command_secret_list, command_secret_remove;
command_fn command_secret_rotate, command_serve, command_enroll, command_report_export;
command_fn command_state_verify, command_state_backup, command_state_restore, command_state_compact;
command_fn command_console, command_home_console;
command_fn command_home_init, command_home_serve, command_home_token, command_home_sign;
command_fn command_home_keygen, command_home_accept, command_home_reject, command_home_sync;
command_fn command_home_orders, command_home_cancel, command_home_export, command_report_import;
command_fn command_home_test;
command_fn command_home_revoke, command_home_import, command_home_sites, command_home_events;
