/* A sheet of a workbook, read as CSV is once it has been split into cells. */
#include <inttypes.h>
#include <stdlib.h>

#include "agent/format/csv_table.h"
#include "agent/format/xlsx.h"
#include "platform/base/text.h"

static bool has_data(struct xlsx_book *book, const struct xlsx_tab *tab, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct row_source rows;
    return tab->part && xlsx_sheet_open(&arena, book, tab, 1, NULL, &rows, err) &&
           rows.next(rows.context, &(struct csv_row){0}, err);
}

/* A name counts before a number, since a sheet may be named 2026. */
static const struct xlsx_tab *find_tab(struct arena *arena, const struct xlsx_book *book,
                                       const char *wanted, struct err *err)
{
    text_list names = {0};
    char *end;
    const size_t number = strtoul(wanted, &end, 10);
    list_each (tab, &book->tabs) {
        if (tab->part &&
            text_equal(text_fold(arena, str_of(tab->name)), text_fold(arena, str_of(wanted))))
            return tab;
        if (tab->part)
            texts_add(arena, &names, tab->name);
    }
    if (!*end && number - 1 < book->tabs.len && book->tabs.at[number - 1].part)
        return &book->tabs.at[number - 1];
    err_set(err, ERR_DATA, "read.sheet", "the workbook has no sheet `%s`", wanted);
    err_set_hint(err, "Correct `sheet`. %s", text_suggest(arena, wanted, &names));
    return NULL;
}

/* NULL without an error if none has any. */
static const struct xlsx_tab *only_tab(struct xlsx_book *book, struct reading *reading,
                                       struct err *err)
{
    const struct xlsx_tab *found = NULL;
    reading->sheets = (text_list){0};
    list_each (tab, &book->tabs) {
        if (tab->hidden || !err_none(err) || !has_data(book, tab, err))
            continue;
        texts_add(reading->arena, &reading->sheets, arena_text(reading->arena, str_of(tab->name)));
        found = tab;
    }
    if (reading->sheets.len > 1 && err_none(err)) {
        err_set(err, ERR_DATA, "read.sheet", "the workbook has several sheets with data: %s",
                texts_join(reading->arena, &reading->sheets, ", "));
        err_set_hint(err, "Set `sheet` to the name of one.");
    }
    return err_none(err) ? found : NULL;
}

static bool take_sample(struct arena *arena, struct xlsx_book *book, const struct xlsx_tab *tab,
                        uint64_t first_row, const xlsx_places *columns, row_list *sample,
                        struct err *err)
{
    SCOPED(arena_free) struct arena briefly = {0};
    struct row_source rows;
    return xlsx_sheet_open(&briefly, book, tab, first_row, columns, &rows, err) &&
           csv_rows_sample(arena, rows, sample, err);
}

static bool read_sheet(struct arena *arena, struct xlsx_book *book, const struct xlsx_tab *tab,
                       struct reading *reading, const struct sink *sink, struct err *err)
{
    row_list sample = {0}, below = {0};
    merge_list merges = {0};
    if (!take_sample(arena, book, tab, reading->header_row, NULL, &sample, err))
        return false;
    if (!sample.len && reading->header_row > 1) {
        err_set(err, ERR_DATA, "read.header", "the sheet ends before row %" PRIu64,
                reading->header_row);
        return err_hint(err, "Correct `headerRow`, or export the file again.");
    }
    if (!sample.len)
        return true;
    list_each (row, &sample) { /* a sheet does not store the empty cells at the end of a row */
        row->count = RECORD_MOST_FIELDS;
        row->problem = NULL;
    }
    struct csv_layout layout = csv_layout_of_rows(&sample, reading, sink);
    size_t at = 0;
    while (sample.at[at].line != layout.header_line)
        at++;
    if (xlsx_header_may_be_merged(&sample, at) &&
        !xlsx_sheet_merges(arena, book, tab, sample.at[sample.len - 1].line, &merges, err))
        return false;
    const struct xlsx_header header = xlsx_header_of(arena, &sample, at, &merges);
    struct csv_body body = {.vouched = reading->header_row};
    const uint64_t first = header.row.last_line + 1;
    layout.reach = header.columns.len;
    layout.names_line = layout.names_line < header.row.line ? layout.names_line : 0;
    reading->header_found = header.row.line;
    return take_sample(arena, book, tab, first, &header.columns, &below, err) &&
           csv_header_read(arena, &header.row, &below, &layout, reading, sink, &body.header, err) &&
           xlsx_sheet_open(arena, book, tab, first, &header.columns, &body.rows, err) &&
           csv_body_read(arena, &body, reading, sink, err);
}

bool xlsx_read(struct arena *arena, struct stream bytes, struct reading *reading,
               const struct sink *sink, struct err *err)
{
    struct xlsx_book book;
    if (!xlsx_book_open(arena, bytes, reading->scratch, &book, err))
        return false;
    const struct xlsx_tab *tab = reading->sheet ? find_tab(arena, &book, reading->sheet, err)
                                                : only_tab(&book, reading, err);
    reading->ending = ENDING_EMPTY;
    if (!tab)
        return err_none(err);
    reading->origin = arena_printf(reading->arena, "%s:%s", reading->origin, tab->name);
    return sink->part(sink->context, reading->origin, err) &&
           read_sheet(arena, &book, tab, reading, sink, err);
}
