/* CSV and TSV: names the columns from the header, and makes a record of each row. */
#include <inttypes.h>

#include "agent/record/csv_layout.h"
#include "agent/record/csv_rows.h"
#include "platform/map.h"
#include "platform/text.h"

struct header {
    text_list names, numbered;
    struct str *spelled; /* the same, measured */
    struct str cells;    /* as they stand in the file */
    size_t familiar;     /* names that the resource already had */
    size_t datalike;     /* names that are numbers or dates */
};

/* A column without a name is `column_3`, and the second `total` is `total_2`. */
static void name_columns(struct arena *arena, struct str cells, size_t count,
                         const struct sink *sink, struct header *header)
{
    struct map known = {0}, taken = {0};
    for (size_t i = sink->known.len; i--;)
        map_put(arena, &known, 0, str_of(text_fold(arena, str_of(sink->known.at[i]))), i);
    header->spelled = arena_alloc(arena, count * sizeof *header->spelled);
    for (size_t i = 0; i < count; i++) {
        struct str cell = text_trim(str_take_sized(&cells));
        const char *plain =
            cell.len ? arena_text(arena, cell) : arena_printf(arena, "column_%zu", i + 1);
        const char *name = plain;
        struct str first = str_of(text_fold(arena, str_of(plain))), folded = first;
        size_t copy = map_get(&taken, 0, first);
        while (map_get(&taken, 0, folded) != MAP_NONE) {
            name = arena_printf(arena, "%s_%zu", plain, ++copy);
            folded = str_of(text_fold(arena, str_of(name)));
            map_put(arena, &taken, 0, first, copy);
        }
        map_put(arena, &taken, 0, folded, 1);
        size_t index = map_get(&known, 0, folded);
        header->familiar += index != MAP_NONE && cell.len;
        header->datalike += csv_is_datalike(cell, i == 0);
        texts_add(arena, &header->names, index == MAP_NONE ? name : sink->known.at[index]);
        header->spelled[i] = str_of(header->names.at[i]);
        if (name != plain || !cell.len)
            texts_add(arena, &header->numbered, header->names.at[i]);
    }
}

static bool refuse_header(const struct csv_row *row, const char *why, struct err *err)
{
    err_set(err, ERR_DATA, "read.header", "line %" PRIu64 ": %s", row->line, why);
    return err_hint(err,
                    "Export the file with its header. If this line is the header, set "
                    "`headerRow: %" PRIu64 "`; if another is, set that.",
                    row->line);
}

static bool read_header(struct arena *arena, const struct csv_row *row, size_t usual_reach,
                        const struct reading *reading, const struct sink *sink,
                        struct header *header, struct err *err)
{
    if (memchr(row->text.at, '\0', row->text.len)) {
        err_set(err, ERR_DATA, "read.encoding", "line %" PRIu64 ": the header has NUL bytes in it",
                row->line);
        return err_hint(err, "If the file is UTF-16, set `encoding: utf-16le`.");
    }
    if (row->problem)
        return refuse_header(row, row->problem, err);

    /* Unnamed columns at the end are padding, unless most rows fill them. */
    size_t count = usual_reach > row->reach && usual_reach <= row->count ? usual_reach : row->reach;
    header->cells = (struct str){arena_text(arena, row->cells), row->cells.len};
    name_columns(arena, row->cells, count, sink, header);
    if (reading->header_row || header->familiar)
        return true;
    if (sink->known.len)
        return refuse_header(
            row,
            "the header shares no name with the fields seen before, so it may be a row of data",
            err);
    return !header->datalike ||
           refuse_header(row,
                         "the header has a number or a date for a name, so it may be a row of data",
                         err);
}

/* After a stray quote there is no telling how many rows were swallowed, so each line counts. */
static bool set_aside(const struct csv_row *row, const struct sink *sink, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct input *lines = input_of_text(&arena, row->text);
    const char *start = row->text.at;
    for (struct piece piece; input_next(lines, &piece, err);) {
        if (!piece.ends_line)
            continue;
        struct str line =
            str_trim((struct str){start, (size_t)(piece.text.at - start) + piece.text.len});
        start = piece.text.at + piece.text.len;
        if (line.len &&
            !sink->bad(sink->context, row->problem, line, row->line + piece.line - 1, err))
            return false;
    }
    return true;
}

static bool take_row(struct csv_row *row, const struct header *header, const struct sink *sink,
                     struct buf *record, struct err *err)
{
    size_t width = header->names.len;
    record->len = 0;
    if (row->problem)
        return set_aside(row, sink, err);
    if (width > 1 && str_equal(row->cells, header->cells)) /* exports joined end to end */
        return true;
    if (row->count < width || row->reach > width) {
        size_t cells = row->count < width ? row->count : row->reach;
        buf_printf(record, "the row has %zu cell%s where the header has %zu", cells,
                   cells == 1 ? "" : "s", width);
        return sink->bad(sink->context, buf_text(record), str_trim(row->text), row->line, err);
    }
    for (size_t i = 0; i < width; i++) {
        struct str cell = str_take_sized(&row->cells);
        enum value_kind kind = str_trim(cell).len ? VALUE_CELL : VALUE_BLANK;
        member_put(record, (struct member){header->spelled[i], {kind, cell}});
    }
    return sink->record(sink->context, buf_str(record), row->line, err);
}

bool csv_read(struct arena *arena, struct input *input, struct reading *reading,
              const struct sink *sink, struct err *err)
{
    struct str sample;
    struct csv_layout layout;
    if (!input_peek(input, CSV_SAMPLE_SIZE, &sample, err) ||
        !csv_find_layout(sample, reading, sink, &layout, err))
        return false;
    reading->delimiter = layout.dialect.delimiter;
    reading->header_found = layout.header_line;
    bool empty = !str_trim(sample).len;

    struct csv_rows *rows = csv_rows_open(arena, input, layout.dialect, layout.header_line);
    struct csv_row row;
    struct header header = {0};
    if (!csv_rows_next(rows, &row, err)) {
        if (!err_none(err) || empty || !reading->header_row)
            return err_none(err);
        err_set(err, ERR_DATA, "read.header", "the file ends before line %" PRIu64,
                reading->header_row);
        return err_hint(err, "Correct `headerRow`, or export the file again.");
    }
    if (!read_header(arena, &row, layout.reach, reading, sink, &header, err) ||
        !sink->header(sink->context, &header.names, &header.numbered, err))
        return false;

    SCOPED(buf_free) struct buf record = {0};
    while (csv_rows_next(rows, &row, err) && take_row(&row, &header, sink, &record, err))
        continue;
    return err_none(err);
}
