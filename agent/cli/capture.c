/* capture status and capture drop */
#include "agent/capture/capture.h"

#include "agent/cli/cli.h"

static const char *slot_words(const struct slot *slot)
{
    return !slot->exists  ? "does not exist; the next sync makes it, and copies the tables"
           : slot->lost   ? "has lost its log; the next sync replaces it, and copies the tables"
           : slot->active ? "is being read"
                          : "is not being read";
}

static bool add_tables(struct cli *cli, const struct job *stream, cJSON *entry, struct grid *grid,
                       struct err *err)
{
    const job_list jobs =
        resources_select(cli->arena, &cli->config, cli->store, stream->resource->connection);
    cJSON *list = json_add_array(entry, "resources");
    grid_add(grid, "RESOURCE", "READ", "WAITING", "");
    list_each (job, &jobs) {
        struct journal journal;
        if (!journal_load(job, &journal, err))
            return false;
        journal_json(job_identify(job, json_add_object(list, NULL)), job, &journal);
        grid_add(grid, job->resource->name, journal_mode(job, &journal),
                 journal.bytes ? text_size(cli->arena, journal.bytes) : "-",
                 journal_why_polled(job, &journal));
    }
    return true;
}

static bool show(struct cli *cli, const struct job *job, cJSON *entry, struct err *err)
{
    struct arena *arena = cli->arena;
    const struct config_capture *capture = job->resource->capture;
    struct grid grid = {.arena = arena, .indent = "  "};
    struct stream_state state;
    struct slot slot;
    if (!stream_load(job, &state, err) || !capture_look(job, &slot, err))
        return false;
    const uint64_t lag =
        slot.exists && slot.present > slot.confirmed ? slot.present - slot.confirmed : 0;
    json_add_text(entry, "connection", job->resource->connection);
    json_add_text(entry, "slot", capture->slot);
    json_add_text(entry, "publication", capture->publication);
    json_add_text(entry, "state",
                  !slot.exists  ? "missing"
                  : slot.lost   ? "lost"
                  : slot.active ? "active"
                                : "idle");
    json_add_count(entry, "lagBytes", lag);
    json_add_count(entry, "walBytes", slot.held_bytes);
    json_add_time(entry, "lastContact", state.heard_at);
    if (!add_tables(cli, job, entry, &grid, err) || cli->json)
        return err_none(err);
    printf("%s: the slot %s %s.\n", cli_safe(cli, job->resource->connection), capture->slot,
           slot_words(&slot));
    if (slot.exists && !slot.lost)
        printf("It is %s behind the server, and keeps %s of its log.%s\n", text_size(arena, lag),
               text_size(arena, slot.held_bytes),
               state.heard_at ? arena_printf(arena, " Last contact: %s ago.",
                                             clock_span(arena, clock_now() - state.heard_at))
                              : "");
    grid_print(&grid);
    return true;
}

void cli_warn_of_abandoned(const struct cli *cli)
{
    warning_list warnings = {0};
    (void)stream_warn_of_abandoned(&(struct job){cli->arena, &cli->config, NULL, cli->store},
                                   &warnings, &(struct err){0});
    list_each (warning, &warnings)
        warning_log(cli->config.site, warning);
}

bool command_capture_status(struct cli *cli, struct err *err)
{
    const job_list streams =
        resources_streams(cli->arena, &cli->config, cli->store, cli_operand(cli));
    cJSON *list = json_add_array(cli->result, "captures");
    if (!streams.len && cli_operand(cli)) {
        err_set(err, ERR_USAGE, "usage.target", "%s has no connection `%s` with `capture: log`",
                cli->config.path, cli_operand(cli));
        return err_hint(err, "Leave the name out to see all that there are.");
    }
    list_each (job, &streams)
        if (!show(cli, job, json_add_object(list, NULL), err))
            return false;
    cli_warn_of_abandoned(cli);
    return cli_finish(cli, streams.len ? "" : "No connection has `capture: log`.\n");
}

/* A connection that is no longer configured has only its state left. */
bool command_capture_drop(struct cli *cli, struct err *err)
{
    const char *name = cli_operand(cli);
    const struct config_resource unknown = {
        .name = arena_printf(cli->arena, "%.200s/" CAPTURE_STREAM, name), .connection = name};
    struct job job = {cli->arena, &cli->config, &unknown, cli->store};
    text_list said = {0};
    list_each (stream, &cli->config.streams)
        if (text_equal(stream->connection, name))
            job.resource = stream;
    if (!capture_drop(&job, &said, err))
        return false;
    if (job.resource == &unknown && !said.len) {
        err_set(err, ERR_USAGE, "usage.target", "%s has no Postgres connection `%s`",
                cli->config.path, name);
        return err_hint(err, "`siphon capture status` lists those that are captured.");
    }
    json_add_text(cli->result, "connection", name);
    json_add_texts(cli->result, "done", &said);
    return cli_say(
        cli, "%s%s",
        said.len ? texts_join(cli->arena, &said, "\n") : "The server has nothing that Siphon made.",
        job.resource->captured ? "\n`capture: log` is still set, so the next sync starts anew."
                               : "");
}
