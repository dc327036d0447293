/* The command source: what a program prints. */
#include <unistd.h>

#include "agent/connect/connect.h"
#include "agent/source/export_habits.h"
#include "agent/source/format_options.h"
#include "agent/source/source.h"
#include "platform/crypto/crypto.h"
#include "platform/os/file.h"
#include "platform/os/process.h"

enum { QUOTED_MOST = 300 };

struct command_options {
    struct reading reading;
    text_list command;
};

static const struct option source_options[] = {
    {"env", option_secrets, 0, .flags = OPTION_REREAD},
    {0},
};

static const struct option command_options[] = {
    {"command", option_texts, offsetof(struct command_options, command),
     .flags = OPTION_REQUIRED | OPTION_REREAD},
    FORMAT_OPTIONS,
    {0},
};

static void check(struct loader *loader, const struct node *node,
                  const struct config_resource *resource)
{
    const struct command_options *options = resource->options;
    const struct node *command = node_get(node, "command");
    if (command &&
        (!options->command.len || (command->kind == NODE_SCALAR && strchr(command->text, ' '))))
        node_problem(loader, command,
                     "`command` must be a list of a program and its arguments, such as "
                     "[python3, export.py]. No shell reads it");
    format_options_check(loader, node, &options->reading, format_named("json"));
}

/* Siphon's own, without the variables that hold its secrets, and then those of `env`. */
static bool make_environment(struct arena *arena, const struct source_call *call,
                             text_list *variables, text_list *secrets, struct err *err)
{
    const named_secret_list *given = call->resource->source.options;
    text_list taken = {0};
    list_each (variable, given) {
        const char *value = secret_text(arena, call->store, &variable->value, err);
        if (!value)
            return false;
        texts_add(arena, variables, secret_join(arena, variable->name, "=", value));
        texts_add(arena, &taken, variable->name);
        if (variable->value.place != SECRET_PLAIN)
            texts_add(arena, secrets, value);
    }
    for (char **own = environ; *own; own++) {
        const char *name = arena_text(arena, (struct str){*own, strcspn(*own, "=")});
        if (!texts_have(&taken, name) && !texts_have(&call->config->secret_variables, name))
            texts_add(arena, variables, *own);
    }
    texts_add(arena, variables, NULL);
    return true;
}

/* Adds the program's last line on standard error, with any secret that it was given blotted out. */
static void quote_complaint(struct buf *complaints, const text_list *secrets, struct err *err)
{
    SCOPED(crypto_wipe) struct buf whole = {0}; /* one secret may be part of another */
    buf_add(&whole, buf_str(complaints));
    const char *all = buf_text(&whole), *end = all + whole.len;
    list_each (secret, secrets)
        for (const char *at = all; (at = memmem(at, (size_t)(end - at), *secret, strlen(*secret)));
             at++)
            memset(complaints->at + (at - all), '*', strlen(*secret));
    struct str line = str_trim(buf_str(complaints));
    const char *before = memrchr(line.at, '\n', line.len);
    line = str_from(line, before ? (size_t)(before - line.at) + 1 : 0);
    struct err was = *err;
    if (line.len) {
        err_set(err, was.kind, was.code, "%s, saying: %.*s", was.message,
                line.len < QUOTED_MOST ? (int)line.len : QUOTED_MOST, line.at);
        err_set_hint(err, "%s", was.hint);
    }
}

static bool read_output(const struct source_call *call, struct unit *unit, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct command_options *options = call->resource->options;
    const char *origin = arena_printf(call->arena, "command %s", options->command.at[0]);
    text_list arguments = {0}, variables = {0}, secrets = {0};
    list_each (argument, &options->command)
        texts_add(&arena, &arguments, *argument);
    texts_add(&arena, &arguments, NULL);
    if (!make_environment(&arena, call, &variables, &secrets, err))
        return false;

    struct export_habits habits = export_habits_load(call);
    struct reading reading = export_habits_apply(call, origin, &habits);
    if (!reading.format)
        reading.format = format_named(reading.records ? "json" : "jsonl");
    struct process_setup setup = {.arguments = arguments.at,
                                  .environment = variables.at,
                                  .folder = file_folder(&arena, call->config->path),
                                  .timeout = call->resource->timeout};
    struct process *process = process_start(&arena, &setup, err);
    const struct stream output = {.read = process_read, .context = process};
    if (process && call->sink->part(call->sink->context, origin, err) &&
        format_read(output, &reading, call->sink, err)) {
        unit->memo = export_habits_learn(call, &reading, &habits, unit);
        return true;
    }
    if (text_equal(err->code, "command.failed") || text_equal(err->code, "command.timeout"))
        quote_complaint(process_complaints(process), &secrets, err);
    err_locate(err, "%s", origin);
    return false;
}

const struct source_driver command_source = {
    .config = {.type = "command",
               .options = source_options,
               .size = sizeof(named_secret_list),
               .resource_options = command_options,
               .resource_size = sizeof(struct command_options),
               .check_resource = check},
    .read = read_output,
};
