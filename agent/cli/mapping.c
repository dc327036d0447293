#include "agent/cli/cli.h"
#include "agent/mapping/repair_report.h"
#include "agent/review/mapping_edit.h"
#include "agent/shape/report.h"
#include "config/yaml_text.h"

static const char *column_text(struct arena *arena, const struct column *column)
{
    return yaml_column(arena, &(struct config_column){.name = column->name,
                                                      .from = column->from,
                                                      .type = column->type,
                                                      .epoch = column->conventions.epoch,
                                                      .factor = column->factor});
}

/* Each old name, oldest first, with the name that its field has now. */
static void print_renamed(struct arena *arena, const struct names *names)
{
    text_list seen = {0};
    const char *heading = "renamed:\n";
    list_each (rename, &names->followed) {
        const char *to = names_resolve(arena, names, rename->from, 0);
        if (!text_equal(rename->from, to) && !texts_have(&seen, rename->from)) {
            printf("%s  %s: %s\n", heading, yaml_text(arena, rename->from), yaml_text(arena, to));
            heading = "";
        }
        texts_add(arena, &seen, rename->from);
    }
}

/* In the configuration a name that was renamed away still means its first field. So a field that
 * has taken it over is written by an earlier name, and one that has none cannot be written. */
static void print_column(struct arena *arena, const struct transform *transform,
                         struct column column)
{
    text_list all = names_all(arena, &transform->names, column.from, transform->names.followed.len);
    bool writable = !column.source;
    list_each (name, &all) {
        if (!writable && text_equal(transform_source(transform, *name, 0), column.source)) {
            column.from = *name;
            writable = true;
        }
    }
    printf("    %s%s%s\n", writable ? "" : "# only as an override: ", column_text(arena, &column),
           writable && column.origin == ORIGIN_OVERRIDE ? "  # override" : "");
}

bool command_mapping_show(struct cli *cli, struct err *err)
{
    const struct job *job = cli->jobs.at;
    struct model model;
    if (!model_load(job, &model, err))
        return false;
    struct mapping mapping = model_mapping(job, &model, NULL);
    if (cli->json) {
        cJSON *list = json_add_array(job_identify(job, cli->result), "columns");
        list_each (column, &mapping.columns)
            mapping_edit_column_json(cli->arena, json_add_object(list, NULL), column);
        report_renames_json(cli->result, "followed", &model.baseline.followed);
        repairs_json(cli->arena, cli->result, &mapping.repairs);
        return cli_finish(cli, "");
    }
    printf(
        "# The mapping of %s. To adopt it, put it under that resource and unset the overrides.\n",
        job->resource->name);
    print_renamed(cli->arena, &(struct names){.shape = &model.baseline.shape,
                                              .followed = model.baseline.followed});
    printf("output:\n  table: %s\n  fields:%s\n",
           yaml_text(cli->arena, job->resource->output.table), mapping.columns.len ? "" : " {}");
    list_each (column, &mapping.columns)
        print_column(cli->arena, mapping.transform, *column_unrepaired(column));
    text_list repairs = repair_lines(cli->arena, &mapping.repairs);
    list_each (repair, &repairs)
        printf("# Repairs %s\n", cli_safe(cli, *repair));
    return true;
}

static bool print_edited(struct cli *cli, struct err *err)
{
    const struct job *job = cli->jobs.at;
    const char *name = cli->operands.at[1];
    struct model model;
    if (!model_load(job, &model, err))
        return false;
    struct mapping mapping = model_mapping(job, &model, NULL);
    job_identify(job, cli->result);
    const char *text = arena_printf(cli->arena, "%s is no longer mapped, and keeps its values",
                                    cli_safe(cli, name));
    list_each (column, &mapping.columns) {
        if (strcasecmp(column->name, name) == 0) {
            mapping_edit_column_json(cli->arena, json_add_object(cli->result, "column"), column);
            text = column_text(cli->arena, column_unrepaired(column));
        }
    }
    text_list repairs = repair_lines(cli->arena, &mapping.repairs);
    list_each (repair, &repairs)
        text = arena_printf(cli->arena, "%s\n  It still repairs %s.", text, cli_safe(cli, *repair));
    return cli_finish(cli, arena_printf(cli->arena,
                                        "%s: %s\n  This applies from the next sync or accept.\n",
                                        job->resource->name, text));
}

bool command_mapping_set(struct cli *cli, struct err *err)
{
    const struct saved_column edit = {.name = cli->operands.at[1],
                                      .from = cli_flag(cli, FLAG_FROM),
                                      .type = cli_flag(cli, FLAG_TYPE),
                                      .factor = cli_flag(cli, FLAG_SCALE)};
    return mapping_edit_set(cli->jobs.at, edit, err) && print_edited(cli, err);
}

bool command_mapping_unset(struct cli *cli, struct err *err)
{
    return mapping_edit_unset(cli->jobs.at, cli->operands.at[1], err) && print_edited(cli, err);
}
