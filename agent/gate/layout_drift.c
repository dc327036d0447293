#include "agent/gate/layout_drift.h"

/* Each file is set against all before it, those of this run included. */
static struct layout follow(const struct job *job, const struct run *run, struct layout layout,
                            struct value_finding *finding)
{
    list_each (file, &run->layouts) {
        const struct layout_change change = layout_compare(job->arena, &layout, file);
        if (change.text && !finding->text)
            *finding = (struct value_finding){FINDING_LAYOUT, change.fields, change.lines,
                                              file->lines, change.text};
        layout = layout_add(job->arena, change.text ? &(struct layout){0} : &layout, file);
    }
    return layout;
}

void layout_drift_examine(const struct job *job, const struct run *run,
                          struct examination *examination)
{
    struct value_finding finding = {0};
    (void)follow(job, run, examination->model.baseline.layout, &finding);
    if (!finding.text)
        return;
    *list_add(job->arena, &examination->values.findings) = finding;
    examination->pauses = true;
}

struct layout layout_drift_learn(const struct job *job, const struct run *run,
                                 const struct examination *examination)
{
    return follow(job, run, examination->model.baseline.layout, &(struct value_finding){0});
}
