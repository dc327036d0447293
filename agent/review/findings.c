#include "agent/review/findings.h"

#include "agent/gate/gate.h"
#include "agent/gate/value_drift.h"
#include "agent/review/held.h"
#include "agent/review/repair.h"
#include "agent/state/profiles.h"
#include "agent/values/finding_report.h"

static const char *effect_of(const struct job *job, const struct examination *examination,
                             const struct value_finding *finding)
{
    text_list columns = value_drift_columns(job->arena, &examination->values.mapping, finding);
    if (finding->kind == FINDING_LAYOUT)
        return "if the layout has moved, correct `columns` and reject the run";
    if (finding->leaks)
        return "a dropped or hashed field's values would load in the clear";
    return columns.len ? arena_printf(job->arena, "feeds column%s %s%s", columns.len > 1 ? "s" : "",
                                      texts_join(job->arena, &columns, ", "),
                                      value_drift_is_repaired(&examination->values.mapping, finding)
                                          ? ", under repair"
                                          : "")
                       : "";
}

static struct grid_row *add_row(struct grid *grid, const struct value_finding *finding,
                                const char *effect)
{
    return grid_add(grid, finding_kind_name(finding->kind), finding_subject(grid->arena, finding),
                    finding_text(grid->arena, finding), effect);
}

void findings_write(const struct job *job, const struct examination *examination, bool examples,
                    bool colour, struct buf *out)
{
    struct grid grid = {.arena = job->arena, .indent = "  "};
    list_each (finding, &examination->values.findings) {
        add_row(&grid, finding, effect_of(job, examination, finding))->colour =
            !colour                                         ? NULL
            : value_drift_pauses(job, examination, finding) ? "31"
                                                            : "33";
        if (examples && finding->examples.len)
            grid_add(&grid, "", finding_examples_text(job->arena, finding))->spans = true;
    }
    grid_write(&grid, out);
}

void findings_add_changes(const struct job *job, const struct examination *examination,
                          bool examples, cJSON *changes)
{
    list_each (finding, &examination->values.findings) {
        cJSON *entry = json_add_object(changes, NULL);
        text_list columns = value_drift_columns(job->arena, &examination->values.mapping, finding);
        json_add_text(entry, "kind", finding_kind_name(finding->kind));
        json_add_text(entry, "name", finding_subject(job->arena, finding));
        json_add_texts(entry, "fields", &finding->fields);
        json_add_count(entry, "records", finding->records);
        json_add_count(entry, "of", finding->of);
        if (finding->kind == FINDING_SCALED)
            json_add_number(entry, "factor", finding->factor);
        json_add_text(entry, "severity", "high");
        json_add_flag(entry, "pauses", value_drift_pauses(job, examination, finding));
        json_add_flag(entry, "leaks", finding->leaks);
        json_add_texts(entry, "columns", &columns);
        json_add_text(entry, "note", finding_text(job->arena, finding));
        if (examples)
            finding_examples_json(entry, finding);
    }
}

bool findings_can_be_repaired(const struct job *job, const struct run *run,
                              const struct examination *examination)
{
    struct model model = gate_outcome(job, examination, true);
    model.repairs = (saved_list){0};
    return repair_make(job, run, examination, &model, &(struct err){0});
}

bool findings_report_loaded(const struct job *job, struct buf *text, cJSON *list, struct err *err)
{
    struct baseline baseline;
    if (!baseline_load(job, &baseline, err) || !baseline.warnings.len ||
        job->resource->drift.values.mode == VALUES_OFF)
        return err_none(err);
    const struct profile *profile = profiles_load(job, err);
    if (!profile)
        return false;
    finding_list open = profile_open_findings(job->arena, profile);
    struct grid grid = {.arena = job->arena, .indent = "  "};
    list_each (finding, &open)
        (void)add_row(&grid, finding, NULL);
    if (!open.len)
        grid_add(&grid, "Later runs were as usual, but the rows of that one remain. `siphon "
                        "events` has its findings.");
    findings_json(job->arena, job_identify(job, json_add_object(list, NULL)), &open);
    buf_printf(text, "%sVALUE DRIFT WAS LOADED from %s\n\n", text->len ? "\n" : "",
               job->resource->name);
    grid_write(&grid, text);
    buf_printf(text, "\nTo end the warning, correct the source or run: siphon drift accept %s\n",
               shell_word(job->arena, job->resource->name));
    return true;
}
