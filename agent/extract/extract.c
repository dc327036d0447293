#include "agent/extract/extract.h"

#include <stdlib.h>

#include "agent/capture/capture.h"
#include "agent/extract/intake.h"
#include "agent/source/source.h"
#include "agent/state/journal.h"
#include "platform/base/clock.h"
#include "platform/base/log.h"
#include "platform/base/text.h"
#include "platform/os/file.h"
#include "storage/outbox.h"

struct reader {
    const struct job *job;
    struct model model;
    struct checkpoint terms; /* what a checkpoint must have been read under to count */
    bool first_listing;      /* of this state, or since a reload was asked for */
    struct checkpoint memo;  /* `position` is the source's; `warnings` outlast their files */
    int64_t group_end;       /* when the open group of transactions is to be committed, or 0 */
    bool passable;           /* the unit has failed and not the state, so later units may go on */
    struct capture_taken taken;
    rename_list followed;     /* in its parents */
    const struct unit *range; /* under --from: the first part that is read again, or NULL */
    uint64_t range_order;     /* the file order of the last such part */
    struct extraction result;
};

enum { GROUP_SPAN = 100 }; /* milliseconds */

static bool same_terms(const struct checkpoint *checkpoint, const struct checkpoint *terms)
{
    return checkpoint->settings == terms->settings && checkpoint->reload == terms->reload &&
           checkpoint->rereads == terms->rereads &&
           (!checkpoint->secrets || !terms->secrets || checkpoint->secrets == terms->secrets) &&
           (!terms->full || checkpoint->full == terms->full);
}

/* A part that the operator skipped stays skipped through reloads, until it changes. */
static bool may_stand(const struct checkpoint *checkpoint, const struct checkpoint *terms,
                      const struct unit *unit)
{
    return same_terms(checkpoint, terms) || (checkpoint->skipped && unit->part[0] && !terms->full);
}

static bool clear(const struct job *job, uint64_t sequence, struct err *err)
{
    store_begin(job->store);
    queue_abandon(job, sequence);
    return store_commit(job->store, err);
}

static bool recount(const struct job *job, struct err *err)
{
    store_begin(job->store);
    outbox_recount(job->store, job->resource->name);
    return store_commit(job->store, err);
}

/* The listing of parts and the source's memo have checkpoints, under names that no file has. */
static uint64_t listing_key(const struct job *job)
{
    return checkpoint_key_of(job, "/");
}

static uint64_t memo_key(const struct job *job)
{
    return checkpoint_key_of(job, "//");
}

/* A value that was cut off stays in the table when its file is moved away. */
static void keep_memo(struct reader *reader, const struct run *run, const char *memo)
{
    struct arena *arena = reader->job->arena;
    uint64_t was = warning_count(&reader->memo.warnings, WARNING_FILE_CUT), cut = was;
    if (run_is_part(run))
        cut += warning_count(&run->checkpoint.warnings, WARNING_FILE_CUT) -
               (was ? warning_count(&run->before.warnings, WARNING_FILE_CUT) : 0);
    if (!memo || (text_equal(memo, reader->memo.position) && cut == was))
        return;
    reader->memo = (struct checkpoint){.position = arena_text(arena, str_of(memo))};
    warning_add(arena, &reader->memo.warnings, WARNING_FILE_CUT, cut, NULL);
    checkpoint_save(reader->job, memo_key(reader->job), &reader->memo);
}

/* A bad record that the cursor has passed is still not loaded. */
static warning_list warnings_of(const struct job *job, const struct unit *unit,
                                const struct checkpoint *before, const struct intake *intake)
{
    warning_list warnings = unit->warnings;
    uint64_t earlier =
        unit->resumed ? warning_count(&before->warnings, WARNING_RECORDS_REJECTED) : 0;
    uint64_t bad = intake_bad_records(intake);
    warning_add(job->arena, &warnings, WARNING_RECORDS_REJECTED, earlier > bad ? earlier : bad,
                NULL);
    return warnings;
}

static bool is_in_range(const struct reader *reader, const struct unit *unit)
{
    return reader->range && unit >= reader->range;
}

/* A file that has changed goes behind all others. Under --from it keeps its place, unless that is
 * before the file ahead of it, so a record ends as the last of them by name has it. */
static uint64_t file_order_for(const struct reader *reader, const struct unit *unit,
                               const struct run *run, bool identical)
{
    const struct checkpoint *before = &run->before;
    bool stays = is_in_range(reader, unit) && reader->job->resource->key.len
                     ? before->file_order > reader->range_order
                     : identical || checkpoint_is_reserved(before);
    return stays ? before->file_order : run->sequence;
}

static void place_part(const struct reader *reader, const struct job *job, const struct unit *unit,
                       struct run *run, bool identical)
{
    const struct checkpoint *before = &run->before;
    const bool stale = before->digest && before->reload != run->checkpoint.reload;
    run->seen = identical && !before->skipped;
    run->checkpoint.file_order = file_order_for(reader, unit, run, identical);
    run->replay = checkpoint_is_reserved(before) || (stale && (identical || reader->first_listing));
    /* The table is about to differ from any earlier snapshot. */
    checkpoint_save(job, checkpoint_key_of(job, ""), &(struct checkpoint){0});
}

/* A complete read can show what is gone, and so is never the same as one that left records out. */
static bool conclude(struct reader *reader, const struct job *job, const struct unit *unit,
                     struct run *run, struct intake *intake, struct err *err)
{
    struct shape shape;
    struct checkpoint *checkpoint = &run->checkpoint, *before = &run->before;
    if ((reader->passable = !intake_check(intake, &shape, err)))
        return false;
    bool whole = !unit->resumed && !unit->partial;
    bool identical = (checkpoint->digest == before->digest && (!whole || !before->resumed)) ||
                     (run->logged && !run_outcome(run).counts.read);
    bool changed = (run->records || run->gone) && !identical &&
                   !(unit->position && text_equal(unit->position, before->position));
    bool queued =
        !identical || !may_stand(before, &reader->terms, unit) ||
        (before->scope && unit->scope != before->scope) ||
        (is_in_range(reader, unit) &&
         (before->skipped || file_order_for(reader, unit, run, identical) != before->file_order));
    run->complete = !run_is_part(run) && whole;
    if (!queued)
        *checkpoint = *before;
    checkpoint->warnings = warnings_of(job, unit, before, intake);
    checkpoint->secrets = reader->terms.secrets ? reader->terms.secrets : before->secrets;
    checkpoint->scope = unit->scope;
    checkpoint->zone = unit->zone;
    checkpoint->stamp = unit->stamp;
    checkpoint->position = unit->position;
    checkpoint->complete_at = run->complete ? run->read_at : before->complete_at;
    store_begin(job->store);
    keep_memo(reader, run, unit->memo);
    if (reader->taken.blocks)
        journal_release(job, reader->taken.blocks);
    if (queued) {
        checkpoint->resumed = !whole;
        checkpoint->sequence = run->sequence;
        if (run_is_part(run))
            place_part(reader, job, unit, run, identical);
        run->files = unit->files;
        run->folder = unit->folder;
        intake_finish(intake);
        queue_add(job, run, &shape);
    } else {
        queue_abandon(job, run->sequence);
        checkpoint_save(job, run->checkpoint_key, checkpoint);
    }
    if (!store_commit(job->store, err))
        return false;
    reader->result.changed |= changed;
    if (is_in_range(reader, unit))
        reader->range_order = checkpoint->file_order;
    return true;
}

static void keep_warnings(struct reader *reader, const struct checkpoint *checkpoint)
{
    if (!checkpoint->skipped)
        warning_join(reader->job->arena, &reader->result.warnings, &checkpoint->warnings);
}

/* A last complete read that lies in the future means that the clock was set back. */
static const char *position_for(const struct reader *reader, const struct run *run)
{
    int64_t every = reader->job->resource->full_every, age = run->read_at - run->before.complete_at;
    bool due = every && (age >= every || age < 0);
    return due || !same_terms(&run->before, &reader->terms) ? NULL : run->before.position;
}

static bool end_group(struct reader *reader, struct err *err)
{
    reader->group_end = 0;
    return store_group_commit(reader->job->store, err);
}

/* Waiting for the disk would take longer than reading a small file, so several share one wait. */
static bool regroup(struct reader *reader, const struct unit *unit, struct err *err)
{
    if (!unit->quick || reader->group_end)
        return unit->quick || end_group(reader, err);
    reader->group_end = clock_steady() + GROUP_SPAN;
    return store_group_begin(reader->job->store, err);
}

/* --from leaves the position as it is. A read that is due to be complete covers its range. */
static bool call_source(struct reader *reader, const struct job *job, struct unit *unit,
                        const struct run *run, struct intake *intake, struct err *err)
{
    const struct baseline *baseline = &reader->model.baseline;
    struct source_call call = {.arena = job->arena,
                               .config = job->config,
                               .resource = job->resource,
                               .store = job->store,
                               .sink = intake_sink(intake),
                               .followed = reader->followed,
                               .position = position_for(reader, run),
                               .memo = reader->memo.position};
    call.from = call.position ? job->from : NULL;
    if (job->resource->cursor)
        call.cursor = names_all(job->arena,
                                &(struct names){.shape = &baseline->shape,
                                                .followed = baseline->followed,
                                                .approved = job->resource->renamed},
                                job->resource->cursor, 0);
    const bool ok = capture_read(job, &call, unit, &reader->taken, err);
    if (call.from)
        unit->position = call.position;
    return ok;
}

static bool read_unit(struct reader *reader, struct unit *unit, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct job job = job_within(reader->job, &arena);
    struct run run = {.part = unit->part,
                      .checkpoint_key = checkpoint_key_of(&job, unit->part),
                      .checkpoint = reader->terms,
                      .full = reader->terms.full,
                      .guarded = true,
                      .read_at = clock_now()};
    if ((clock_steady() > reader->group_end && !end_group(reader, err)) ||
        !checkpoint_load(&job, run.checkpoint_key, &run.before, err))
        return false;
    /* A snapshot that was last read without a memo is read once more, to learn its habits. */
    if (unit->stamp && text_equal(unit->stamp, run.before.stamp) && !is_in_range(reader, unit) &&
        (unit->part[0] || reader->memo.position) && may_stand(&run.before, &reader->terms, unit)) {
        keep_warnings(reader, &run.before);
        return true;
    }

    struct intake *intake;
    if (!regroup(reader, unit, err) || !queue_number(&job, &run, err) ||
        !clear(&job, run.sequence, err) || !(intake = intake_open(&job, &reader->model, &run, err)))
        return false;
    /* The destination may have a file of the first listing from an earlier state. So it keeps its
     * place among the others, even if it fails now or its run is rejected. */
    bool reserves = reader->first_listing && !run.before.digest && !run.before.file_order;
    if (reserves)
        run.before.file_order = run.sequence;
    bool ok = call_source(reader, &job, unit, &run, intake, err);
    run.logged = reader->taken.changes;
    reader->passable = !ok && !intake_could_not_store(intake);
    ok = ok && conclude(reader, &job, unit, &run, intake, err);
    keep_warnings(reader, ok ? &run.checkpoint : &run.before);
    if (ok)
        return true;
    store_begin(job.store);
    queue_abandon(&job, run.sequence);
    if (reserves)
        queue_reserve(&job, &run);
    reader->passable &= store_commit(job.store, reserves ? err : &(struct err){0}) || !reserves;
    return false;
}

/* Takes the error, and returns whether later units may go on. */
static bool fail(struct reader *reader, struct err *err)
{
    const struct job *job = reader->job;
    struct outcome failed = *list_add(job->arena, &reader->result.failures) = job_failed(job, err);
    *err = (struct err){0};
    reader->result.outbox_full = text_equal(failed.failure.code, "outbox.full");
    bool passable = reader->passable;
    reader->passable = false;
    return passable;
}

/* Parts that have no file order go last. */
static int by_file_order(const void *a, const void *b)
{
    const struct unit *x = a, *y = b;
    if (x->file_order == y->file_order)
        return (x->place > y->place) - (x->place < y->place);
    return x->file_order - 1 < y->file_order - 1 ? -1 : 1;
}

static bool order_as_delivered(const struct job *job, unit_list *units, struct err *err)
{
    list_each (unit, units) {
        struct checkpoint checkpoint;
        if (!checkpoint_load(job, checkpoint_key_of(job, unit->part), &checkpoint, err))
            return false;
        unit->file_order = checkpoint.file_order;
        unit->place = (size_t)(unit - units->at);
    }
    qsort(units->at, units->len, sizeof *units->at, by_file_order);
    return true;
}

/* A parent's filter goes on under a field's new name, and may then keep others than it has. */
static bool follow_parents(struct reader *reader, struct err *err)
{
    struct job job = *reader->job;
    struct model model;
    job.store = store_original(job.store);
    while ((job.resource = job.resource->parent) && model_load(&job, &model, err))
        list_each (rename, &model.baseline.followed) {
            *list_add(job.arena, &reader->followed) = *rename;
            reader->terms.settings = hash_bytes(str_of(rename->to), reader->terms.settings);
        }
    return err_none(err);
}

/* It may be given without its folder, or by its start. */
static bool find_range(struct reader *reader, const unit_list *units, struct err *err)
{
    const struct job *job = reader->job;
    text_list names = {0};
    if (!job->from || config_may_resume(job->resource))
        return true;
    list_each (unit, units) {
        if (!reader->range && (str_starts(str_of(unit->part), str_of(job->from)) ||
                               str_starts(str_of(file_name(unit->part)), str_of(job->from))))
            reader->range = unit;
        texts_add(job->arena, &names, unit->part);
    }
    if (reader->range)
        return true;
    err_set(err, ERR_OPERATOR, "usage.from", "the name of no file starts with `%s`", job->from);
    return err_hint(
        err, "%s", names.len ? text_suggest(job->arena, job->from, &names) : "Put the files back.");
}

/* Whoever takes the read lock clears what a killed reader left half-written. */
static bool prepare(struct reader *reader, const struct job *job, unit_list *units, struct err *err)
{
    struct run next;
    struct checkpoint listing;
    if (!job_lock(job, JOB_READING, err) || !queue_number(job, &next, err) ||
        !clear(job, next.sequence, err) || !recount(job, err) ||
        !model_load(job, &reader->model, err) ||
        !checkpoint_load(job, listing_key(job), &listing, err) ||
        !checkpoint_load(job, memo_key(job), &reader->memo, err) ||
        !source_list(&(struct source_call){job->arena, job->config, job->resource, job->store},
                     units, err))
        return false;
    reader->terms.settings = model_read_settings(job, &reader->model);
    if (config_may_resume(job->resource) || job->resource->captured)
        reader->terms.secrets = model_hash_keys_digest(job);
    reader->terms.reload = reader->model.delivery.reloads;
    reader->terms.rereads = reader->model.delivery.rereads;
    reader->first_listing = units->len && units->at->part[0] &&
                            (!listing.digest || listing.reload != reader->terms.reload);
    return follow_parents(reader, err) &&
           (reader->first_listing ? order_as_delivered(job, units, err)
                                  : find_range(reader, units, err));
}

static bool note_listing(const struct reader *reader, struct err *err)
{
    const struct job *job = reader->job;
    store_begin(job->store);
    checkpoint_save(job, listing_key(job),
                    &(struct checkpoint){.digest = 1, .reload = reader->terms.reload});
    return store_commit(job->store, err);
}

struct extraction extract(const struct job *job, uint64_t full)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct job locked = job_within(job, &arena);
    struct reader reader = {.job = job, .terms.full = full};
    struct err err = {0};
    unit_list units = {0};
    if (!full && capture_puts_off(&locked))
        return (struct extraction){.put_off = true};
    bool go = prepare(&reader, &locked, &units, &err);
    if (!go)
        (void)fail(&reader, &err);
    for (size_t i = 0; go && i < units.len; i++)
        go = read_unit(&reader, &units.at[i], &err) || fail(&reader, &err);
    if (!end_group(&reader, &err))
        go = fail(&reader, &err);
    if (go && reader.first_listing && !note_listing(&reader, &err))
        (void)fail(&reader, &err);
    uint64_t cut = warning_count(&reader.memo.warnings, WARNING_FILE_CUT);
    if (cut && !(units.len && !units.at->part[0]))
        warning_set(job->arena, &reader.result.warnings, WARNING_FILE_CUT, cut, NULL);
    reader.result.finished = go;
    log_progress_end();
    return reader.result;
}
