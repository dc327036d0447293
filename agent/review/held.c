#include "agent/review/held.h"

#include "agent/load/forecast.h"
#include "agent/review/accept.h"
#include "agent/review/findings.h"
#include "agent/shape/report.h"
#include "agent/values/finding_report.h"
#include "platform/base/text.h"
#include "platform/net/url.h"

bool held_load(const struct job *job, struct held *held, struct err *err)
{
    struct backlog queued;
    *held = (struct held){0};
    if (!queue_backlog(job, &queued, err))
        return false;
    if (!run_is_held(&queued.head))
        return true;
    *held = (struct held){.run = queued.head, .behind = queued.runs - 1};
    return held->run.stage == STAGE_BRAKED ||
           (held->examination = examine(job, &held->run, NULL, err));
}

void held_detail(const struct job *job, struct held *held)
{
    struct acceptance plan;
    held->detailed = true;
    if (accept_plan(job, &(struct decision){.run_id = held->run.id}, &plan, &(struct err){0}))
        held->forecasts = forecast_acceptance(job, &plan.model, &plan.mapping, &(struct limits){0});
}

const char *shell_word(struct arena *arena, const char *word)
{
    SCOPED(buf_free) struct buf quoted = {0};
    bool plain = true;
    for (const char *c = word; *c; c++) {
        plain &= char_is_word(*c, "_-./=:");
        buf_add(&quoted, *c == '\'' ? STR("'\\''") : (struct str){c, 1});
    }
    return plain ? word : arena_printf(arena, "'%s'", text_safe(arena, buf_str(&quoted)));
}

static void write_commands(const struct job *job, const struct held *held, struct buf *out)
{
    const char *target = shell_word(job->arena, job->resource->name);
    if (job->config->console.text)
        buf_printf(out, "Review:  http://%s/review/%s/%s\n", job->config->console.text,
                   url_escape(job->arena, job->resource->connection),
                   url_escape(job->arena, job->resource->resource_key));
    if (held->examination && findings_can_be_repaired(job, &held->run, held->examination))
        buf_printf(out, "Repair:  siphon drift accept %s --repair\n", target);
    if (held->examination && held->examination->values.leaks) {
        buf_printf(out, "Discard: siphon drift reject %s\n", target);
        return;
    }
    buf_printf(out, "Resume:  siphon drift accept %s", target);
    bool guesses = false;
    if (held->examination) {
        list_each (change, &held->examination->drift.changes) {
            guesses |= change->pairing && !change->pairing->approved;
            if (change->lost && !change->pairing)
                buf_printf(out, change->was->chances ? " --rename %s=NEW_NAME" : " --no-rename %s",
                           shell_word(job->arena, change_name(change)));
        }
    }
    if (guesses)
        buf_printf(out, "\nCorrect: siphon drift accept %s --rename OLD=NEW, or --no-rename OLD",
                   target);
    buf_printf(out, "\nDiscard: siphon drift reject %s\n", target);
}

static void write_forecasts(const struct job *job, const forecast_list *forecasts, struct buf *out)
{
    struct grid grid = {.arena = job->arena, .indent = "  "};
    if (!forecasts->len)
        return;
    list_each (forecast, forecasts) {
        if (!forecast->obstacle) {
            grid_add(&grid, forecast->text);
            continue;
        }
        grid_add(&grid,
                 arena_printf(job->arena, "the run will wait: %s", forecast->obstacle->message));
        grid_add(&grid, arena_printf(job->arena, "  %s", forecast->obstacle->hint));
    }
    buf_printf(out, "If you accept, in table %s:\n",
               text_safe(job->arena, str_of(job->resource->output.table)));
    grid_write(&grid, out);
    buf_char(out, '\n');
}

void held_write(const struct job *job, const struct held *held, bool evidence, bool colour,
                struct buf *out)
{
    struct arena *arena = job->arena;
    const struct run *run = &held->run;
    buf_printf(out, "%sDRIFT DETECTED%s on %s → %s\n", colour ? "\033[1m" : "",
               colour ? "\033[0m" : "", job->resource->name, job->resource->destination.name);
    buf_printf(out, "Run: %s   (held, %s%s)\n\n", run->id,
               text_plural(arena, run->records, "record"),
               held->behind
                   ? arena_printf(arena, "; %s behind it", text_plural(arena, held->behind, "run"))
                   : "");
    struct grid grid = {.arena = arena, .indent = "  "};
    if (!held->examination)
        grid_add(&grid, "DELETES", run_reason(arena, run),
                 run->brake.rekeyed ? "(the key has changed, so each record gets a new row)"
                 : run->brake.rescoped
                     ? "(row security has changed, so they may only be hidden)"
                     : arena_printf(arena, "(maxDeletes: %g%%)", job->resource->max_deletes),
                 "high")
            ->colour = colour ? "31" : NULL;
    else if (held->examination->drift.changes.len)
        report_changes(&grid, &held->examination->drift, evidence, colour);
    else if (!held->examination->values.findings.len)
        grid_add(&grid, "The configuration now lets this run through. The next sync delivers it.");
    grid_write(&grid, out);
    if (held->examination)
        findings_write(job, held->examination, held->detailed, colour, out);
    buf_char(out, '\n');
    write_forecasts(job, &held->forecasts, out);
    if (!job->rehearsal)
        write_commands(job, held, out);
}

void held_json(const struct job *job, const struct held *held, cJSON *object)
{
    const struct run *run = &held->run;
    const struct drift none = {0}, *drift = held->examination ? &held->examination->drift : &none;
    json_add_text(object, "runId", run->id);
    json_add_time(job_identify(job, object), "heldSince", run->held_at);
    json_add_count(object, "records", run->records);
    json_add_count(object, "runsBehind", held->behind);
    forecast_json(object, &held->forecasts);
    report_event(object, drift);
    cJSON *changes = report_changes_json(job->arena, object, drift);
    findings_json(job->arena, object,
                  held->examination ? &held->examination->values.findings : &(finding_list){0});
    if (held->examination) {
        findings_add_changes(job, held->examination, held->detailed, changes);
        json_add_flag(object, "repairable", findings_can_be_repaired(job, run, held->examination));
        return;
    }
    cJSON *entry = json_add_object(changes, NULL);
    json_add_text(entry, "kind", "DELETES");
    json_add_count(entry, "deletes", run->brake.deletes);
    json_add_count(entry, "liveRows", run->brake.live);
    json_add_flag(entry, "keyChanged", run->brake.rekeyed);
    json_add_flag(entry, "rowSecurity", run->brake.rescoped);
    json_add_text(entry, "severity", "high");
    json_add_flag(entry, "pauses", true);
}
