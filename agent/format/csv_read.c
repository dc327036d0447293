/* CSV and TSV. */
#include <inttypes.h>

#include "agent/format/csv_table.h"

bool csv_read(struct arena *arena, struct stream bytes, struct reading *reading,
              const struct sink *sink, struct err *err)
{
    struct input *input = input_open(arena, bytes, reading->encoding);
    struct csv_layout layout;
    if (!input_fill(input, CSV_SAMPLE_SIZE, err) ||
        !csv_layout_find(input_ahead(input), reading, sink, &layout, err))
        return false;
    struct str sample = input_ahead(input);
    sample.at = arena_text(arena, sample); /* reading the header may move it */
    reading->delimiter = layout.dialect.delimiter;
    reading->header_found = layout.header_line;

    struct csv_body body = {.rows = csv_rows_open(arena, input, layout.dialect, layout.header_line),
                            .vouched = reading->header_row,
                            .input = input};
    struct csv_row row;
    if (!body.rows.next(body.rows.context, &row, err)) {
        reading->ending = ENDING_EMPTY;
        if (!err_none(err) || !str_trim(sample).len || !reading->header_row)
            return err_none(err);
        err_set(err, ERR_DATA, "read.header", "the file ends before line %" PRIu64,
                reading->header_row);
        return err_hint(err, "Correct `headerRow`, or export the file again.");
    }
    row_list below = {0};
    (void)csv_rows_sample(
        arena,
        csv_rows_open(arena, input_of_text(arena, sample), layout.dialect, row.last_line + 1),
        &below, &(struct err){0});
    return csv_header_read(arena, &row, &below, &layout, reading, sink, &body.header, err) &&
           csv_body_read(arena, &body, reading, sink, err);
}

bool csv_read_tabs(struct arena *arena, struct stream bytes, struct reading *reading,
                   const struct sink *sink, struct err *err)
{
    reading->tabs_first = true;
    return csv_read(arena, bytes, reading, sink, err);
}
