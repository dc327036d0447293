#include <inttypes.h>

#include "agent/format/csv_table.h"

struct table {
    struct reading *reading;
    const struct sink *sink;
    struct input *input;
    struct row_source rows;
    struct csv_header header;
    struct csv_joined *joined;
    struct csv_totals *totals;
    uint64_t under_header;         /* rows so far */
    uint64_t last_line;            /* of the row before */
    unsigned left_out, recordlike; /* by the settings; and those of them that could be records */
    struct buf skipped;            /* the cells of those that `skipRows` left out, each row sized */
    struct str skipped_again;      /* those that may yet follow a repeated header */

    /* A record waits for the next row, which shows that it is not the last. */
    struct buf record, text;
    uint64_t line;
};

static bool has_no_footer(const struct reading *reading)
{
    return reading->footer_rows.set && !reading->footer_rows.count;
}

static bool give_record(struct table *table, struct err *err)
{
    struct str record = buf_str(&table->record);
    table->record.len = 0;
    if (record.len && !has_no_footer(table->reading))
        csv_totals_add(table->totals, record);
    return !record.len || table->sink->record(table->sink->context, record, table->line, err);
}

/* Above the rows that `footerRows` leaves out, only what is certain counts. */
static enum csv_totals_verdict judge_totals(const struct table *table, bool usual)
{
    const struct reading *reading = table->reading;
    if (has_no_footer(reading))
        return CSV_NOT_TOTALS;
    enum csv_totals_verdict verdict = csv_totals_judge(table->totals, buf_str(&table->record),
                                                       usual && !reading->footer_rows.set);
    return verdict == CSV_TOTALS || !(reading->footer_rows.set || reading->filtered)
               ? verdict
               : CSV_NOT_TOTALS;
}

/* Without a `cause`, the waiting record is left out as the totals. */
static bool withhold_totals(struct table *table, const char *cause, struct err *err)
{
    const struct sink *sink = table->sink;
    struct str record = buf_str(&table->record);
    table->record.len = 0;
    csv_totals_reset(table->totals);
    table->reading->habits.totals = true;
    if (cause)
        return sink->bad(sink->context, cause, buf_str(&table->text), table->line, err);
    table->reading->totals_line = table->line;
    if (sink->totals)
        sink->totals(sink->context, record);
    return true;
}

/* Before a row that is no record, and at the end: the places where totals stand. */
static bool end_records(struct table *table, struct err *err)
{
    struct reading *reading = table->reading;
    if (table->record.len)
        reading->last_record = hash_bytes(buf_str(&table->record), 0);
    enum csv_totals_verdict verdict = judge_totals(table, reading->habits.totals);
    if (verdict == CSV_NOT_TOTALS)
        return give_record(table, err);
    return withhold_totals(
        table,
        verdict == CSV_TOTALS ? NULL
        : verdict == CSV_SUMS
            ? "the row holds the sums of those above it (set `footerRows: 1` to "
              "leave it out, or 0 if it is a record)"
            : "the row is labelled as a total, but does not just hold the sums (set "
              "`footerRows: 1` to leave it out, or 0 if it is a record)",
        err);
}

static bool give_unless_subtotal(struct table *table, struct err *err)
{
    const struct reading *reading = table->reading;
    const enum csv_totals_verdict verdict =
        reading->filtered || !csv_may_have_label(buf_str(&table->text))
            ? CSV_NOT_TOTALS
            : judge_totals(table, false);
    if (verdict == CSV_TOTALS)
        return withhold_totals(table,
                               "the row is a subtotal of those above it (take it out with a "
                               "`filter`, or set `footerRows: 0` if it is a record)",
                               err);
    if (verdict == CSV_MAYBE_TOTALS && table->under_header == 2 && !reading->skip_rows.set)
        return withhold_totals(table,
                               "the first row is labelled as a total (set `skipRows: 1` to leave "
                               "it out, or 0 if it is a record)",
                               err);
    return give_record(table, err);
}

void csv_body_tally(struct reading *reading, struct cell_tally *tally, const char *field)
{
    tally->cells++;
    if (!texts_have(&tally->fields, field))
        texts_add(reading->arena, &tally->fields, arena_text(reading->arena, str_of(field)));
}

/* What `nulls` lists is meant to be null. */
static void note_error(const struct table *table, size_t column, struct str cell)
{
    struct reading *reading = table->reading;
    if (!value_is_null(value_with_nulls((struct value){VALUE_CELL, cell}, &reading->nulls)))
        csv_body_tally(reading, &reading->errors, table->header.names.at[column]);
}

static bool take_record(struct table *table, struct csv_row *row, struct err *err)
{
    if (!give_unless_subtotal(table, err))
        return false;
    for (size_t i = 0; i < table->header.names.len; i++) {
        struct str cell = str_take_sized(&row->cells);
        enum value_kind kind = i < row->kinds.len && row->kinds.at[i]
                                   ? (enum value_kind)row->kinds.at[i]
                               : str_trim(cell).len ? VALUE_CELL
                                                    : VALUE_BLANK;
        if (kind == VALUE_BLANK && row->kinds.len && row->kinds.at[i])
            note_error(table, i, cell);
        member_put(&table->record, (struct member){table->header.spelled[i], {kind, cell}});
    }
    table->text.len = 0;
    buf_add(&table->text, str_trim(row->text));
    table->line = row->line;
    if (table->rows.gave_record)
        table->rows.gave_record(table->rows.context, row);
    return true;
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

static bool has_escape(struct str text, char delimiter)
{
    return memmem(text.at, text.len, (char[]){'\\', delimiter}, 2) ||
           memmem(text.at, text.len, "\\\"", 2) || str_chop(&text, STR("\\"));
}

/* The setting that may explain a row of the wrong width. It may be the rest of the one before. */
static const char *width_advice(const struct table *table, const struct csv_row *row)
{
    const struct reading *reading = table->reading;
    if (!table->input)
        return " (give its column a name, or clear the cell)";
    struct str before = buf_str(&table->text), ahead = input_ahead(table->input);
    if (!reading->escape &&
        (has_escape(str_trim(row->text), reading->delimiter) || str_chop(&before, STR("\\"))))
        return CSV_TRY_ESCAPE;
    if (row->last_line > row->line)
        return CSV_TRY_NO_QUOTE;
    if (row->count < table->header.names.len && !memchr(ahead.at, reading->delimiter, ahead.len))
        return " (if it is a footer, set `footerRows`)";
    return "";
}

static bool refuse_other_header(const struct table *table, uint64_t line, struct err *err)
{
    err_set(err, ERR_DATA, "read.header",
            "line %" PRIu64 ": this looks like the header of another export, with other columns "
            "than line %" PRIu64 " or in another order",
            line, table->header.row.line);
    return err_hint(
        err,
        "Put each export in a file of its own, and set `files: all`. If it is a record, "
        "set `headerRow: %" PRIu64 "`; if it belongs to the header, `skipRows`.",
        table->header.row.line);
}

/* Once a resource has a shape, words in its columns of numbers are drift. */
static bool is_subheader(const struct table *table, const struct csv_row *row)
{
    const struct csv_columns *columns = &table->header.columns;
    return table->header.first && !table->reading->skip_rows.set && !table->reading->filtered &&
           table->under_header == 1 && csv_columns_have_subheader(columns, row);
}

/* A sheet fills up a short row, as does the CSV that it is saved as. */
static bool is_note(const struct table *table, const struct csv_row *row, bool after_gap)
{
    if (!after_gap || row->filled != 1 || table->under_header == 1 || table->reading->filtered ||
        has_no_footer(table->reading))
        return false;
    const struct csv_columns *columns = &table->header.columns;
    size_t usual = 0;
    list_each (column, columns)
        usual += 2 * column->kinds[CSV_BLANK] < columns->rows;
    return usual > 2;
}

static unsigned rows_to_leave_out(const struct reading *reading)
{
    return (unsigned)reading->skip_rows.count + reading->footer_rows.count;
}

/* When an export stops having such rows, records take their place. */
static bool leave_out(struct table *table, const struct csv_row *row, bool in_footer,
                      struct err *err)
{
    const struct csv_habits *habits = &table->reading->habits;
    table->left_out++;
    if (!in_footer)
        buf_sized(&table->skipped, row->cells);
    table->skipped_again.len = 0;
    if (!csv_columns_fit(&table->header.columns, row) ||
        ++table->recordlike <= habits->recordlike ||
        habits->left_out != rows_to_leave_out(table->reading))
        return true;
    SCOPED(buf_free) struct buf cause = {0};
    buf_printf(&cause,
               "`%s` would leave out this row, which unlike earlier ones looks like a record "
               "(lower it; a `filter` can take out a row that only comes sometimes)",
               in_footer ? "footerRows" : "skipRows");
    return table->sink->bad(table->sink->context, buf_text(&cause), str_trim(row->text), row->line,
                            err);
}

static bool is_skipped_again(struct table *table, const struct csv_row *row)
{
    if (table->skipped_again.len && !row->problem &&
        str_equal(str_take_sized(&table->skipped_again), row->cells))
        return true;
    table->skipped_again.len = 0;
    return false;
}

static bool take_row(struct table *table, struct csv_row *row, bool in_footer, struct err *err)
{
    const struct sink *sink = table->sink;
    size_t width = table->header.names.len;
    /* After a stray quote one row may hold any number of others, and so is never left out. */
    bool single = !row->problem || row->line == row->last_line;
    const bool after_gap = row->line > table->last_line + 1;
    table->last_line = row->last_line;
    if ((++table->under_header <= table->reading->skip_rows.count || in_footer) && single)
        return leave_out(table, row, in_footer, err);
    if (is_skipped_again(table, row))
        return true;
    if (row->problem)
        return end_records(table, err) && set_aside(row, sink, err);
    if (table->under_header == 1 && !table->reading->skip_rows.set &&
        csv_columns_have_units(&table->header.columns, row)) {
        table->reading->units_line = row->line;
        buf_sized(&table->skipped, row->cells);
        return true;
    }
    SCOPED(buf_free) struct buf cause = {0};
    enum csv_joint joint = csv_joined_judge(table->joined, row);
    if (joint == CSV_SAME_HEADER) {
        table->skipped_again = buf_str(&table->skipped);
        return end_records(table, err);
    }
    if (joint == CSV_OTHER_HEADER ||
        (joint == CSV_LABELS && table->under_header > table->header.columns.subheaders))
        return refuse_other_header(table, row->line, err);
    if (is_subheader(table, row)) {
        buf_printf(&cause,
                   "the row looks like units or more of the header (set `skipRows: %zu` to leave "
                   "that out, 0 if it is a record, or `headerRow` if it has the names)",
                   table->header.columns.subheaders);
    } else if (row->count < width || row->reach > width) {
        size_t cells = row->count < width ? row->count : row->reach;
        buf_printf(&cause, "the row has %zu cell%s where the header has %zu%s", cells,
                   cells == 1 ? "" : "s", width, width_advice(table, row));
    } else if (is_note(table, row, after_gap)) {
        buf_printf(&cause, "the row has one cell and stands apart, as a note or a title does (set "
                           "`footerRows` to leave out such last rows, or to 0 if it is a record)");
    } else {
        return take_record(table, row, err);
    }
    return end_records(table, err) &&
           sink->bad(sink->context, buf_text(&cause), str_trim(row->text), row->line, err);
}

bool csv_body_read(struct arena *arena, const struct csv_body *given, struct reading *reading,
                   const struct sink *sink, struct err *err)
{
    struct table *table = &(struct table){reading, sink, given->input, given->rows, given->header};
    if (sink->header &&
        !sink->header(sink->context, &table->header.names, &table->header.numbered, err))
        return false;
    struct csv_footer *body = csv_footer_open(arena, table->rows, reading->footer_rows.count);
    table->joined = csv_joined_open(arena, &table->header, given->vouched);
    table->totals = csv_totals_open(arena, &table->header.columns);
    bool in_footer;
    struct csv_row row = table->header.row;
    while (csv_footer_next(body, &row, &in_footer, err) && take_row(table, &row, in_footer, err))
        continue;
    bool ok = err_none(err) && end_records(table, err);
    if (table->left_out == rows_to_leave_out(reading) &&
        table->left_out != reading->habits.left_out) {
        reading->habits.left_out = table->left_out;
        reading->habits.recordlike = table->recordlike;
    }
    reading->ending = row.unended ? ENDING_IN_CELL : ENDING_WHOLE;
    buf_free(&table->skipped);
    buf_free(&table->record);
    buf_free(&table->text);
    return ok;
}
