#include "agent/load/changes.h"

#include <inttypes.h>

#include "agent/load/id_kind.h"
#include "agent/load/key_merge.h"
#include "agent/record/render.h"
#include "agent/source/source.h"
#include "agent/state/records.h"
#include "platform/base/log.h"
#include "platform/base/text.h"

struct changes_private {
    struct changes_setup setup;
    struct sorter *todo;
    struct records *records;
    struct row_maker *maker;
    struct buf *json;
    struct buf *origin, *source; /* of the last row, as it was read and as it is written */
    size_t place_len;            /* of the second, without the line */
    uint64_t rows;
};

const char *changes_key_names(struct arena *arena, const struct changes *changes)
{
    const char *names = text_fold(arena, str_of(texts_join(arena, &changes->mapping.key, ",")));
    return arena_printf(arena, "key %016" PRIx64, hash_bytes(str_of(names), 0));
}

static void find_new_ids(const struct changes_setup *setup, struct changes *changes)
{
    const struct run *run = setup->run;
    const struct receipt *done = &setup->model->delivery.done;
    bool hidden = mapping_hides_key(&changes->mapping);
    bool other_key = !done->run_id && setup->ledger->key && run->records &&
                     !text_equal(setup->ledger->key, changes_key_names(setup->job->arena, changes));
    changes->rekeyed = other_key || (done->key_digest && done->key_digest != changes->key_digest) ||
                       (run->gate.respelled && hidden && !run_is_part(run));
    if (!changes->rekeyed && !hidden)
        changes->respelled =
            done->respelled || !run->gate.respelled ? done->respelled : run->sequence;
}

bool changes_plan(const struct changes_setup *setup, struct changes *changes, struct err *err)
{
    const struct job *job = setup->job;
    const struct run *run = setup->run;
    struct shape *shape = arena_alloc(job->arena, sizeof *shape);
    if (!queue_shape(job, run->sequence, shape, err))
        return false;
    *changes =
        (struct changes){.mapping = model_run_mapping(job, setup->model, shape, run_old_order(run)),
                         .counts = run_outcome(run).counts,
                         .work = arena_alloc(job->arena, sizeof *changes->work)};
    if (!model_fetch_hash_keys(job, changes->mapping.transform, err))
        return false;
    changes->key_digest = setup->model->delivery.done.key_digest;
    if (run->records && !id_kind_choose(setup, changes, err))
        return false;
    find_new_ids(setup, changes);
    *changes->work = (struct changes_private){
        .setup = *setup,
        .todo = sorter_open(job->arena, store_folder(job->store), SORTER_MEMORY),
        .records = records_open(job->arena, job, run, setup->run_count, NULL),
        .json = crypto_buffer(job->arena),
        .origin = crypto_buffer(job->arena),
        .source = crypto_buffer(job->arena),
    };
    for (size_t i = 0; i < setup->run_count; i++)
        *list_add(job->arena, &changes->shares) =
            (struct share){run[i].id, run_outcome(&run[i]).counts};
    changes->sample = sample_open(job->arena, STR(""));
    const struct sample *earlier = model_load_sample(job, err);
    if (!earlier || !key_merge(setup, changes, changes->work->todo, err))
        return false;
    changes->shares.at->counts.deleted = changes->counts.deleted;
    changes->shares.at->counts.rejected = changes->counts.rejected;
    sample_follow(changes->sample, earlier, !run->complete || !run->records);
    return true;
}

static struct str place_of(struct changes_private *work, const struct run_record *found)
{
    struct str origin = str_of(found->origin);
    if (!work->source->len || !str_equal(origin, buf_str(work->origin))) {
        SCOPED(arena_free) struct arena arena = {0};
        work->origin->len = work->source->len = 0;
        buf_add(work->origin, origin);
        (void)str_skip(&origin, str_of(found->run->folder));
        buf_add(work->source, str_of(text_safe(&arena, origin)));
        work->place_len = work->source->len;
    }
    work->source->len = work->place_len;
    if (source_of(work->setup.job->resource)->has_lines)
        buf_printf(work->source, ":%" PRIu64, found->line);
    return buf_str(work->source);
}

bool changes_next(void *context, struct row *row, struct err *err)
{
    struct changes *changes = context;
    struct changes_private *work = changes->work;
    struct sorter_item item;
    if (!sorter_next(work->todo, &item, err))
        return false;
    log_progress("writing", work->setup.job->resource->name, ++work->rows,
                 changes->counts.written + changes->counts.deleted);
    *row = (struct row){.id = str_from(item.payload, 1),
                        .action = (enum row_action)item.payload.at[0]};
    if (row->action == ROW_GONE)
        return true;
    struct run_record found;
    do {
        if (!records_next(work->records, &found, err))
            return false;
    } while (found.ordinal < item.key);
    struct counts *counts = &changes->shares.at[found.run - work->setup.run].counts;
    counts->written++;
    row->run_id = work->setup.run_count > 1 ? str_of(found.run->id) : (struct str){0};
    if (work->setup.job->resource->output.lineage)
        row->source = place_of(work, &found);
    bool kept;
    found.record = transform_renamed(changes->mapping.align, found.record);
    if (!transform_apply(changes->mapping.transform, &found.record, &kept, err))
        return false;
    if (work->setup.destination->wants_json) {
        work->json->len = 0;
        render_json(work->json, (struct value){VALUE_OBJECT, found.record});
        row->data = buf_str(work->json);
        return true;
    }
    if (!work->maker) /* only now has the destination settled the types of automatic columns */
        work->maker =
            row_maker_open(work->setup.job->arena, &changes->mapping.columns,
                           work->setup.destination->wants_data, &work->setup.destination->limits);
    counts->cast_errors += row_make(work->maker, found.record, row);
    return true;
}

bool changes_confirm(void *context, struct err *err)
{
    const struct changes *changes = context;
    const struct job *job = changes->work->setup.job;
    struct run run = *changes->work->setup.run;
    run.sent.plan = changes->digest;
    run.sent.confirmed = changes->work->rows;
    store_begin(job->store);
    queue_save(job, &run);
    return store_commit(job->store, err);
}

bool changes_resume(struct changes *changes, struct err *err)
{
    const struct run *run = changes->work->setup.run;
    struct row row;
    while (run->sent.plan == changes->digest && changes->work->rows < run->sent.confirmed)
        if (!changes_next(changes, &row, err))
            return false;
    return changes_confirm(changes, err);
}

void changes_conclude(struct changes *changes)
{
    static const char *const troubles[CAST_RESULTS] = {
        [CAST_ALTERED] = "had characters or numbers that a database cannot store",
        [CAST_MISFIT] = "did not fit and became NULL",
        [CAST_WHICH_ORDER] = "could be read in more than one order and became NULL. Set "
                             "`dateOrder` to dmy, mdy or ymd",
        [CAST_WHICH_EPOCH] = "had a number for a time and became NULL. Set the column's `epoch` to "
                             "seconds, milliseconds or excel",
        [CAST_WHICH_MARK] =
            "could have a decimal point or a decimal comma and became NULL. Set `decimalMark`",
        [CAST_WHICH_HOUR] = "fell in an hour that `timezone` skips or repeats and became NULL",
        [CAST_WHICH_ZONE] = "could end in an offset or be a span such as 22:00-06:00, and became "
                            "NULL. If it is an offset, set `timezone` to its zone",
        [CAST_NO_ROOM] = "found the row full and became NULL. Map fewer fields",
    };
    const struct job *job = changes->work->setup.job;
    const column_list *columns = &changes->mapping.columns;
    list_each (column, columns)
        if (column->saved && column->origin == ORIGIN_AUTOMATIC)
            column->saved->name = column->name;
    for (size_t i = 0; changes->work->maker && i <= columns->len; i++) {
        const uint64_t *results = row_results(changes->work->maker, i);
        struct column column = i < columns->len
                                   ? columns->at[i]
                                   : (struct column){.name = "data", .type.kind = COLUMN_JSON};
        for (size_t result = CAST_ALTERED; result < CAST_RESULTS; result++) {
            changes->counts.cast_errors += results[result];
            if (results[result])
                log_warning("%s: column %s (%s): %s %s. The originals are in _siphon_errors",
                            job->resource->name, column.name,
                            column_type_text(job->arena, column.type),
                            text_plural(job->arena, results[result], "value"), troubles[result]);
        }
    }
}
