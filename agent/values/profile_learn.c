/* Adds a run to a profile: its findings, what is usual, and a point for each field. */
#include <stdlib.h>

#include "agent/values/detector.h"

enum {
    ALL_POINTS = 6000, /* which the fields share */
    FEWEST_POINTS = 2,
    FORGETTING_SECONDS = 6 * 3600,
    TOTAL_RISES = 2, /* after which a fall that is accepted counts as a reset */
};

/* Of the way to the latest run, so that one run is half forgotten after some 35 more. Runs count
 * only a few times a day, or a table that is read every minute would forget its nights. */
static const float FORGETTING = 0.02F;
static const double FEW_FALLS = 0.1;

static bool is_firm(int64_t time, int64_t last, int64_t firm_until)
{
    return time < firm_until || time / FORGETTING_SECONDS == last / FORGETTING_SECONDS;
}

static void widen(struct span *span, double measure, bool firm)
{
    float now = (float)measure, pull = firm ? 0 : FORGETTING;
    if (isnan(now))
        return;
    span->low = fminf(now, span->low + pull * (now - span->low));
    span->high = fmaxf(now, span->high + pull * (now - span->high));
}

static void raise_to(float *most, double measure, bool firm)
{
    *most = fmaxf((float)measure, *most * (firm ? 1 : 1 - FORGETTING));
}

void profile_learn_volume(struct usual_volume *volume, uint64_t records, int64_t time,
                          bool accepted)
{
    double size = log((double)records + 1), step = size - log((double)volume->last + 1);
    if (accepted)
        volume->firm_until = (int64_t)((uint64_t)time + PROFILE_FIRM_SECONDS);
    bool firm = is_firm(time, volume->time, volume->firm_until);
    if (!volume->runs++) {
        volume->records = (struct span){.low = NAN, .high = NAN};
    } else {
        raise_to(&volume->rise, step, firm || step == 0);
        raise_to(&volume->fall, -step, firm || step == 0);
        float gap = (float)time - (float)volume->time;
        volume->gap += (gap - volume->gap) / fminf((float)volume->runs - 1, 8);
    }
    widen(&volume->records, size, firm);
    volume->last = records;
}

static struct open_finding open_finding(struct profile *profile,
                                        const struct value_finding *finding)
{
    return (struct open_finding){
        .group = profile->groups + 1,
        .kind = finding->kind,
        .by_key = finding->by_key,
        .records = finding->records,
        .of = finding->of,
        .factor = finding->factor,
    };
}

/* What has been found in the run. */
struct verdict {
    const finding_list *news;
    finding_list standing; /* with what is no news, if anything is open */
    bool accepted;
};

static const struct value_finding *find_kind(const finding_list *findings, enum finding_kind kind)
{
    list_each (finding, findings)
        if (finding->kind == kind)
            return finding;
    return NULL;
}

static const struct value_finding *find_field(const finding_list *findings, const char *name)
{
    list_each (finding, findings)
        if (finding->kind < FINDING_VOLUME && texts_have(&finding->fields, name))
            return finding;
    return NULL;
}

static void settle(struct profile *profile, struct open_finding *open, enum finding_kind kind,
                   const struct verdict *verdict)
{
    const struct value_finding *news = find_kind(verdict->news, kind);
    if (news && !verdict->accepted)
        *open = open_finding(profile, news);
    else if (news || !find_kind(&verdict->standing, kind))
        *open = (struct open_finding){0};
}

static void learn_counts(struct profile *profile, const struct comparison *comparison,
                         const struct verdict *verdict)
{
    const struct value_run *run = comparison->run;
    struct usual_volume *volume = &profile->volume[run->complete];
    settle(profile, &volume->open, FINDING_VOLUME, verdict);
    if (!volume->open.group)
        profile_learn_volume(volume, run->records, run->time,
                             find_kind(verdict->news, FINDING_VOLUME));
    if (comparison->rows.len >= FEWEST_RECORDS)
        settle(profile, &volume->open_repeats, FINDING_REPEATED, verdict);
    if (!volume->open_repeats.group)
        widen(&volume->repeats, share_of(comparison->repeats, comparison->rows.len), true);
}

static void learn_usual(struct profile_column *column, const struct compared_field *field,
                        bool with_movement)
{
    const struct value_run *run = field->comparison->run;
    struct usual_values *values = &column->values[run->complete];
    struct usual_movement *movement = &column->movement;
    bool firm = is_firm(run->time, field->comparison->profile->volume[run->complete].time,
                        column->firm_until);
    /* A table that is read more often than it changes would soon forget how it changes. */
    bool idle = run->complete && has_pairs(field) && !field->changed;
    if (field->rows < FEWEST_RECORDS)
        return;
    values->runs++;
    values->records = (uint32_t)fmin((double)values->records + (double)field->rows, 4000);
    for (size_t i = 0; i < MEASURES; i++)
        if (with_movement || i != MEASURE_STRANGE)
            widen(&values->of[i], field->measures[i], firm || idle);
    if (column->hidden)
        values->of[MEASURE_LEVEL] = (struct span){.low = NAN, .high = NAN};
    if (!with_movement || !has_pairs(field))
        return;
    movement->runs++;
    if (!field->changed)
        return;
    movement->moves++;
    if (field->moved[MOVED_DOWN] > FEW_FALLS * field->moved[MOVED_SHARE])
        movement->rises = 0;
    else
        movement->rises += field->moved[MOVED_FAR] > 0;
    for (size_t i = 0; i < MOVEMENTS; i++)
        raise_to(&movement->most[i], field->moved[i], firm);
}

static void add_point(struct profile_column *column, const struct compared_field *field)
{
    const struct value_run *run = field->comparison->run;
    size_t most = ALL_POINTS / run->fields.len;
    most = most < FEWEST_POINTS         ? FEWEST_POINTS
           : most > PROFILE_MOST_POINTS ? PROFILE_MOST_POINTS
                                        : most;
    if (column->point_count >= most) {
        memmove(column->points, column->points + column->point_count - (most - 1),
                (most - 1) * sizeof *column->points);
        column->point_count = most - 1;
    } else {
        column->points =
            mem_check(realloc(column->points, (column->point_count + 1) * sizeof *column->points));
    }
    struct numbers numbers = column->hidden ? (struct numbers){0} : field->values.numbers;
    column->points[column->point_count++] = (struct profile_point){
        .time = run->time,
        .records = run->records,
        .nulls = (float)(1 - share_of(field->values.len, field->rows)),
        .distinct = (double)field->values.repeats.distinct,
        .low = numbers_quantile(&numbers, 0),
        .middle = numbers_quantile(&numbers, 0.5),
        .high = numbers_quantile(&numbers, 1),
        .dates = numbers.len && field->values.kind == CELL_DATE,
    };
}

/* Whether the run could have shown the open finding, had it still been there. */
static bool could_show(const struct open_finding *open, struct compared_field *field)
{
    if (field->is->ignored || has_pairs(field))
        return !field->is->retyped;
    return field->rows >= FEWEST_RECORDS && goes_by_history(field) &&
           (!open->by_key || field->comparison->run->complete || open->kind == FINDING_SCALED ||
            open->kind == FINDING_BLANKED || open->kind == FINDING_FLATTENED);
}

/* Of these the old values say nothing more. The others may well come again, as a reset does. */
static bool changes_meaning(enum finding_kind kind)
{
    return kind != FINDING_JUMPED && kind != FINDING_FLATTENED && kind != FINDING_BLANKED &&
           kind != FINDING_UNFIT;
}

static void learn_field(struct profile *profile, struct compared_field *field,
                        const struct verdict *verdict)
{
    struct profile_column *column = (struct profile_column *)field->column;
    const struct value_run *run = field->comparison->run;
    const struct value_finding *news = find_field(verdict->news, field->is->name);
    bool is_reset = news && news->kind != FINDING_SWAPPED && news->factor >= 0 &&
                    column->movement.rises >= TOTAL_RISES && field->moved[MOVED_DOWN] > 0.5;
    column->leaked |= news && news->leaks && !field->is->hidden;
    if ((field->hidden || column->leaked) && !column->hidden)
        profile_hide_column(profile, column, run->seed);
    column->hidden = field->hidden || column->leaked;
    add_point(column, field);

    if (news && !verdict->accepted) {
        column->open = open_finding(profile, news);
        column->open.group += (uint32_t)(news - verdict->news->at);
        column->open.is_reset = is_reset;
    } else if (news || (column->open.group && !find_field(&verdict->standing, field->is->name) &&
                        could_show(&column->open, field))) {
        column->open = (struct open_finding){0};
    }
    if (column->open.group)
        return;
    bool restarts = news && changes_meaning(news->kind);
    if (restarts)
        profile_restart_column(profile, column);
    else if (news)
        column->firm_until = run->time + PROFILE_FIRM_SECONDS;
    column->movement.resets += is_reset;
    learn_usual(column, field, !restarts && !is_reset);
    column->order = field->reader.order;
    column->mark = field->reader.mark;
}

static bool has_open_findings(const struct profile *profile, bool complete)
{
    for (size_t i = 0; i < profile->column_count; i++)
        if (profile->columns[i].open.group)
            return true;
    return profile->volume[complete].open.group || profile->volume[complete].open_repeats.group;
}

void profile_learn(struct profile *profile, const struct value_run *run,
                   const finding_list *findings, bool accepted)
{
    SCOPED(arena_free) struct arena scratch = {0};
    struct comparison *comparison = comparison_open(&scratch, profile, run);
    struct verdict verdict = {.news = findings ? findings : &(finding_list){0},
                              .accepted = accepted};
    if (has_open_findings(profile, run->complete))
        verdict.standing = detectors_run(comparison);
    learn_counts(profile, comparison, &verdict);
    if (comparison->rows.len && comparison->fields.len) {
        profile->runs++;
        profile_attach_columns(profile, comparison);
        list_each (field, &comparison->fields)
            learn_field(profile, field, &verdict);
        profile->groups += (uint32_t)verdict.news->len;
        profile_keep_rows(profile, comparison);
        profile_drop_absent_columns(profile, run->complete);
    }
    profile->volume[run->complete].time = run->time;
}
