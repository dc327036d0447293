#include "agent/format/csv_table.h"

#include <inttypes.h>

#include "platform/base/map.h"
#include "platform/base/text.h"

/* A column without a name is `column_3`, and the second `total` is `total_2`. Returns how many
 * of the names the resource already had. */
static size_t name_columns(struct arena *arena, size_t count, const struct sink *sink,
                           struct csv_header *header)
{
    struct str cells = header->row.cells;
    size_t familiar = 0;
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
        familiar += index != MAP_NONE && cell.len;
        texts_add(arena, &header->names, index == MAP_NONE ? name : sink->known.at[index]);
        header->spelled[i] = str_of(header->names.at[i]);
        if (name != plain || !cell.len)
            texts_add(arena, &header->numbered, header->names.at[i]);
    }
    return familiar;
}

static bool refuse_header(const struct csv_row *row, const char *why, struct err *err)
{
    err_set(err, ERR_DATA, "read.header", "line %" PRIu64 ": %s", row->line, why);
    if (text_equal(why, RECORD_TOO_WIDE))
        return err_hint(err, "Export fewer columns, or split them over several files.");
    return err_hint(err,
                    "Export the file with its header. If this line is the header, set "
                    "`headerRow: %" PRIu64 "`; if another is, set that.",
                    row->line);
}

static bool refuse_title(uint64_t line, const char *what, const struct csv_row *header,
                         struct err *err)
{
    err_set(err, ERR_DATA, "read.header", "line %" PRIu64 " could be a title, or %s", line, what);
    return err_hint(err,
                    "Look at the file, and set `headerRow` to the header's line: %" PRIu64
                    " if that has the names, or %" PRIu64 " if all above is a title.",
                    line, header->line);
}

/* Past the first column, years and dates can be names. */
static bool has_value_for_name(const struct csv_columns *columns)
{
    list_each (column, columns)
        if (column->named == CSV_NUMBER || (column == columns->at && column->named > CSV_TEXT))
            return true;
    return false;
}

/* For a header that was found, not set, and has no name that the resource had before. */
static bool check_unknown(const struct csv_header *header, const struct csv_layout *layout,
                          struct reading *reading, struct err *err)
{
    const struct csv_row *row = &header->row;
    if (!header->first)
        return refuse_header(
            row,
            "the header shares no name with the fields seen before, so it may be a row of data",
            err);
    if (has_value_for_name(&header->columns))
        return refuse_header(
            row, "the header has a number or a date for a name, so it may be a row of data", err);
    if (layout->record_line)
        return refuse_title(layout->record_line, "a record above the header", row, err);
    if (layout->expected || csv_columns_confirm_header(&header->columns))
        return true;
    if (layout->names_line)
        return refuse_title(layout->names_line, "a header that leaves columns unnamed", row, err);
    reading->header_guessed = layout->titled;
    return !csv_columns_resemble_header(&header->columns) ||
           refuse_header(
               row, "the names are like the values below them, so it may be a row of data", err);
}

bool csv_header_read(struct arena *arena, const struct csv_row *row, const row_list *below,
                     const struct csv_layout *layout, struct reading *reading,
                     const struct sink *sink, struct csv_header *header, struct err *err)
{
    if (memchr(row->text.at, '\0', row->text.len)) {
        err_set(err, ERR_DATA, "read.encoding", "line %" PRIu64 ": the header has NUL bytes in it",
                row->line);
        return err_hint(err, "If the file is UTF-16, set `encoding: utf-16le`.");
    }
    if (row->problem)
        return refuse_header(row, row->problem, err);

    /* Unnamed columns at the end are padding, unless most rows fill them. */
    size_t count =
        layout->reach > row->reach && layout->reach <= row->count ? layout->reach : row->reach;
    *header = (struct csv_header){.row = *row, .first = !sink->known.len};
    header->row.cells.at = arena_text(arena, row->cells);
    header->row.text = STR("");
    header->columns = csv_columns_of(arena, below, row, count);
    size_t familiar = name_columns(arena, count, sink, header);
    return reading->header_row || familiar || check_unknown(header, layout, reading, err);
}
