#include <inttypes.h>

#include "agent/cli/cli.h"
#include "agent/record/date.h"
#include "agent/review/schema_history.h"
#include "agent/shape/report.h"

static bool load_versions(const struct cli *cli, version_list *versions, struct err *err)
{
    if (!baseline_versions(cli->jobs.at, versions, err) || versions->len)
        return err_none(err);
    err_set(err, ERR_OPERATOR, "schema.none", "%s has no shape yet", cli->jobs.at->resource->name);
    return err_hint(err, "The first sync that reads a record makes version 1.");
}

static bool pick_number(const version_list *versions, const char *text,
                        const struct version **version, struct err *err)
{
    uint64_t number;
    if (!cli_number("a version", text + (text[0] == 'v'), &number, err))
        return false;
    if ((*version = schema_history_find(versions, number)))
        return true;
    err_set(err, ERR_USAGE, "schema.no_version", "there is no version %" PRIu64, number);
    return err_hint(err, "Versions run from 1 to %zu; see `siphon schema history`.", versions->len);
}

/* A time stands for the end of its last unit, so that one copied from the history finds its
 * version. */
static bool pick_time(const struct cli *cli, const version_list *versions,
                      const struct version **version, struct err *err)
{
    const char *text = cli_flag(cli, FLAG_AT);
    struct date date;
    int64_t seconds;
    if (!date_read(str_of(text), ORDER_UNSET, &date) || date.ambiguous ||
        !date_moment(&date, "UTC", &seconds)) {
        err_set(err, ERR_USAGE, "usage.value", "`%s` is not a time", text);
        return err_hint(err, "Write it as 2026-03-25 or 2026-03-25T08:30:00Z.");
    }
    int64_t rest = !date.timed         ? CLOCK_DAY - 1
                   : date.microseconds ? date.microseconds / 1000
                                       : CLOCK_SECOND - 1;
    if ((*version = schema_history_at(versions, seconds * CLOCK_SECOND + rest)))
        return true;
    err_set(err, ERR_USAGE, "schema.no_version", "there was no shape yet at %s", text);
    return err_hint(err, "The first is from %s UTC.", clock_text(cli->arena, versions->at->time));
}

static const char *number_of(const struct cli *cli, const struct version *version)
{
    return arena_printf(cli->arena, "%" PRIu64, version->number);
}

bool command_schema_show(struct cli *cli, struct err *err)
{
    version_list versions = {0};
    const struct version *version = NULL;
    const char *number = cli_flag(cli, FLAG_VERSION);
    if (number && cli_flag(cli, FLAG_AT)) {
        err_set(err, ERR_USAGE, "usage.option", "--version and --at do not go together");
        return err_hint(err, "Give one of them.");
    }
    struct baseline baseline;
    if (!load_versions(cli, &versions, err) || !baseline_load(cli->jobs.at, &baseline, err))
        return false;
    number = number ? number : arena_printf(cli->arena, "%" PRIu64, baseline.version);
    if (!(cli_flag(cli, FLAG_AT) ? pick_time(cli, &versions, &version, err)
                                 : pick_number(&versions, number, &version, err)))
        return false;

    /* The baseline has gone on counting how often each field is present. */
    const struct shape *shape =
        version->number == baseline.version ? &baseline.shape : &version->shape;
    schema_history_version_json(job_identify(cli->jobs.at, cli->result), version);
    report_shape_json(cli->result, shape);
    report_shape(&cli->table, shape);
    if (!cli->json)
        printf("%s: version %s (%s), first seen %s UTC, hash %s\n\n", cli->jobs.at->resource->name,
               number_of(cli, version), version_state_names[version->state],
               clock_text(cli->arena, version->time), version->hash);
    return cli_print(cli, "It has no fields.");
}

bool command_schema_history(struct cli *cli, struct err *err)
{
    version_list versions = {0};
    if (!baseline_versions(cli->jobs.at, &versions, err))
        return false;
    schema_history_history_json(cli->arena, job_identify(cli->jobs.at, cli->result), &versions);
    cli->table.right = 1;
    grid_add(&cli->table, "VERSION", "FIRST SEEN (UTC)", "HASH", "STATE", "CHANGES");
    list_each (version, &versions) {
        const struct version *parent = schema_history_find(&versions, version->parent);
        diff_list lines = schema_history_diff(cli->arena, &versions, parent, version);
        grid_add(&cli->table, number_of(cli, version), clock_text(cli->arena, version->time),
                 version->hash, version_state_names[version->state],
                 parent ? diff_summary(cli->arena, &lines)
                        : text_plural(cli->arena, lines.len, "field"));
    }
    return cli_print(cli, "No shape yet.");
}

static const char *name_of(const struct field *field)
{
    return field ? field->name : "";
}

static const char *type_of(struct arena *arena, const struct field *field)
{
    return field ? report_field(arena, field) : "";
}

bool command_schema_diff(struct cli *cli, struct err *err)
{
    struct arena *arena = cli->arena;
    version_list versions = {0};
    const struct version *left = NULL, *right = NULL;
    if (!load_versions(cli, &versions, err) ||
        !pick_number(&versions, cli->operands.at[1], &left, err) ||
        !pick_number(&versions, cli->operands.at[2], &right, err))
        return false;
    json_add_count(job_identify(cli->jobs.at, cli->result), "fromVersion", left->number);
    json_add_count(cli->result, "toVersion", right->number);
    grid_add(&cli->table, arena_printf(arena, "VERSION %" PRIu64, left->number), "", "",
             arena_printf(arena, "VERSION %" PRIu64, right->number), "", "CHANGE");
    diff_list lines = schema_history_diff(arena, &versions, left, right);
    schema_history_diff_json(arena, cli->result, &lines);
    list_each (line, &lines) {
        const char *label = diff_label(arena, line);
        struct grid_row *row =
            grid_add(&cli->table, name_of(line->left), type_of(arena, line->left),
                     !line->left    ? "+"
                     : !line->right ? "-"
                     : label[0]     ? "→"
                                    : "|",
                     name_of(line->right), type_of(arena, line->right), label);
        if (label[0] && cli_colour(stdout))
            row->colour = !line->left ? "32" : !line->right ? "31" : "33";
    }
    return cli_print(cli, "Neither has any fields.");
}

bool command_schema_trace(struct cli *cli, struct err *err)
{
    struct arena *arena = cli->arena;
    const char *name = cli->operands.at[1];
    version_list versions = {0};
    if (!load_versions(cli, &versions, err))
        return false;
    sighting_list sightings = schema_history_trace(arena, &versions, name);
    if (!sightings.len) {
        text_list names = {0};
        list_each (version, &versions)
            list_each (field, &version->shape.fields)
                texts_add(arena, &names, field->name);
        err_set(err, ERR_USAGE, "schema.no_field", "no version has a field `%s`", name);
        return err_hint(err, "%s", text_suggest(cli->arena, name, &names));
    }
    schema_history_trace_json(arena, job_identify(cli->jobs.at, cli->result), &sightings);
    cli->table.right = 1;
    grid_add(&cli->table, "VERSION", "FIRST SEEN (UTC)", "STATE", "NAME", "TYPE", "CHANGE");
    list_each (sighting, &sightings) {
        const struct version *version = sighting->version;
        const struct diff_line *line = &sighting->line;
        bool renamed =
            line->left && line->right && !text_equal(line->left->name, line->right->name);
        grid_add(&cli->table, number_of(cli, version), clock_text(arena, version->time),
                 version_state_names[version->state],
                 name_of(line->right ? line->right : line->left), type_of(arena, line->right),
                 renamed
                     ? arena_printf(arena, "%s (was %s)", diff_label(arena, line), line->left->name)
                     : diff_label(arena, line));
    }
    return cli_print(cli, "");
}
