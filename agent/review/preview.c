#include "agent/review/preview.h"

#include "agent/record/date.h"
#include "agent/record/render.h"
#include "agent/state/records.h"
#include "platform/base/text.h"

enum { ROWS_SHOWN = 10, ROWS_MOST = 50 };

struct work {
    struct arena *arena;
    const column_list *columns;
    struct row_maker *maker;
    struct preview *preview;
    LIST(struct preview_row) clean;
};

static const char *excerpt_of(struct arena *arena, struct value value)
{
    SCOPED(buf_free) struct buf text = {0};
    return text_excerpt(arena, render_text(&text, value));
}

static struct preview_row show_row(const struct work *work, const struct run_record *found,
                                   const struct row *row)
{
    static const char *const troubles[CAST_RESULTS] = {
        [CAST_ALTERED] = "has characters that a database cannot store",
        [CAST_MISFIT] = "does not fit",
        [CAST_WHICH_ORDER] = "needs the order of day and month",
        [CAST_WHICH_MARK] = "needs `decimalMark`",
        [CAST_WHICH_EPOCH] = "needs `epoch`",
        [CAST_WHICH_ZONE] = "may be a span of time; see `timezone`",
        [CAST_WHICH_HOUR] = "is in an hour that `timezone` skips or repeats",
        [CAST_NO_ROOM] = "finds the row full",
    };
    struct arena *arena = work->arena;
    struct preview_row shown = {
        .origin = arena_text(arena, str_of(found->origin)),
        .line = found->line,
        .record = work->columns->len
                      ? NULL
                      : excerpt_of(arena, (struct value){VALUE_OBJECT, found->record}),
        .cells = arena_alloc(arena, (work->columns->len + 1) * sizeof *shown.cells)};
    for (size_t i = 0; i < work->columns->len; i++) {
        struct row_cell cell = row_cell(work->maker, i);
        shown.cells[i].text = row->cells[i].at ? text_excerpt(arena, row->cells[i]) : NULL;
        if ((shown.cells[i].trouble = troubles[cell.result]))
            shown.cells[i].original = excerpt_of(arena, cell.value);
    }
    return shown;
}

static void note_two_ways(struct arena *arena, struct value value, struct preview_column *column)
{
    struct date date;
    if (!value_is_text(value) || !date_read(value.bytes, ORDER_UNSET, &date) || !date.ambiguous ||
        column->two_ways++)
        return;
    column->sample = text_excerpt(arena, value.bytes);
    for (enum date_order order = ORDER_DMY; order <= ORDER_MDY; order++)
        if (date_read(value.bytes, order, &date))
            column->readings[order] =
                arena_printf(arena, "%04d-%02d-%02d", date.year, date.month, date.day);
}

static void take(struct work *work, const struct run_record *found)
{
    struct preview *preview = work->preview;
    struct row row;
    bool misfit = row_make(work->maker, found->record, &row), first = false;
    preview->records++;
    for (size_t i = 0; i < work->columns->len; i++) {
        struct row_cell cell = row_cell(work->maker, i);
        if (cell.result >= CAST_ALTERED)
            first |= !preview->columns[i].misfits++;
        if (column_is_time(work->columns->at[i].type.kind))
            note_two_ways(work->arena, cell.value, &preview->columns[i]);
    }
    if (misfit && preview->rows.len < (first ? ROWS_MOST : ROWS_SHOWN))
        *list_add(work->arena, &preview->rows) = show_row(work, found, &row);
    else if (!misfit && work->clean.len < ROWS_SHOWN)
        *list_add(work->arena, &work->clean) = show_row(work, found, &row);
}

bool preview_run(const struct job *job, const struct acceptance *plan, const struct limits *limits,
                 struct preview *preview, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct mapping *mapping = &plan->mapping;
    struct work work = {.arena = job->arena,
                        .columns = &mapping->columns,
                        .maker = row_maker_open(&arena, &mapping->columns, false, limits),
                        .preview = preview};
    *preview = (struct preview){
        .columns = arena_alloc(job->arena, (mapping->columns.len + 1) * sizeof *preview->columns)};
    if (!model_fetch_hash_keys(job, mapping->transform, err))
        return false;
    struct records *reader = records_open(&arena, job, &plan->run, 1, NULL);
    for (struct run_record found; records_next(reader, &found, err);) {
        bool kept;
        found.record = transform_renamed(mapping->align, found.record);
        if (!transform_apply(mapping->transform, &found.record, &kept, err))
            return false;
        if (kept)
            take(&work, &found);
    }
    for (size_t i = 0; i < work.clean.len && (i < 2 || preview->rows.len < ROWS_SHOWN); i++)
        *list_add(job->arena, &preview->rows) = work.clean.at[i];
    return err_none(err);
}
