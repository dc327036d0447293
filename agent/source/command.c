/* The command source: what a program prints. */
#include "agent/source/export_habits.h"
#include "agent/source/format_options.h"
#include "agent/source/program.h"
#include "agent/source/record_cursor.h"
#include "platform/base/clock.h"

struct command_options {
    struct reading reading;
    text_list command;
    struct lookback lookback;
};

static const struct option source_options[] = {
    {"env", option_secrets, 0, .flags = OPTION_REREAD},
    {0},
};

static const struct option command_options[] = {
    {"command", option_texts, offsetof(struct command_options, command),
     .flags = OPTION_REQUIRED | OPTION_REREAD},
    {"lookback", option_lookback, offsetof(struct command_options, lookback)},
    FORMAT_OPTIONS,
    {0},
};

static void check(struct loader *loader, const struct node *node,
                  const struct config_resource *resource)
{
    const struct command_options *options = resource->options;
    program_check_command(loader, node, &options->command);
    cursor_check_lookback(loader, node, resource);
    format_options_check(loader, node, &options->reading, format_named("json"));
}

struct follower {
    struct sink_relay relay;
    struct record_cursor cursor;
};

/* The output counts as one moment's, as a query's is. */
static bool on_record(void *context, struct str record, uint64_t line, struct err *err)
{
    struct follower *follower = context;
    record_cursor_see(&follower->cursor, record, true);
    return follower->relay.to->record(follower->relay.to->context, record, line, err);
}

static bool read_output(const struct source_call *call, struct unit *unit, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct command_options *options = call->resource->options;
    const char *origin = arena_printf(call->arena, "command %s", options->command.at[0]);
    struct program program = {&arena, call};
    struct follower follower = {
        .cursor = record_cursor_start(&arena, call, 0, options->lookback, clock_now())};
    texts_append(&arena, &program.arguments, options->command);
    if ((unit->resumed = follower.cursor.since))
        texts_add(&arena, &program.variables,
                  arena_printf(&arena, "SIPHON_CURSOR=%s", follower.cursor.since));
    if (!program_set_environment(&program, call->resource->source.options, err))
        return false;

    struct export_habits habits = export_habits_load(call);
    struct reading reading = export_habits_apply(call, origin, &habits);
    struct stream output;
    if (!reading.format)
        reading.format = format_named(reading.records ? "json" : "jsonl");
    sink_relay_open(&follower.relay, call->sink);
    follower.relay.sink.record = on_record;
    if (!program_start(&program, &output, err) ||
        !call->sink->part(call->sink->context, origin, err) ||
        !format_read(output, &reading, &follower.relay.sink, err))
        return program_fail(&program, origin, err);
    unit->memo = export_habits_learn(call, &reading, &habits, unit);
    return record_cursor_finish(&follower.cursor, 0, unit, err);
}

const struct source_driver command_source = {
    .config = {.type = "command",
               .options = source_options,
               .size = sizeof(named_secret_list),
               .resource_options = command_options,
               .resource_size = sizeof(struct command_options),
               .check_resource = check,
               .cursors = true},
    .has_lines = true,
    .read = read_output,
};
