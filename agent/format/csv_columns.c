#include "agent/format/csv_table.h"

enum { MOST_SUBHEADERS = 3 };

static size_t values_in(const struct csv_column *column)
{
    return column->kinds[CSV_YEAR] + column->kinds[CSV_NUMBER] + column->kinds[CSV_DATE];
}

static void count_row(struct csv_columns *columns, struct str names, struct str cells)
{
    size_t echoes = 0, values = 0;
    list_each (column, columns) {
        struct str name = str_take_sized(&names), cell = str_take_sized(&cells);
        enum csv_kind kind = csv_kind_of(cell);
        column->late_texts += kind == CSV_TEXT && values_in(column);
        column->kinds[kind]++;
        echoes += kind != CSV_BLANK && str_equal(cell, name);
        values += kind > CSV_YEAR;
    }
    columns->echoes += 2 * echoes <= columns->len ? echoes : 0; /* or it is a header again */
    columns->subheaders += !values && columns->subheaders == columns->rows;
    columns->rows++;
}

struct csv_columns csv_columns_of(struct arena *arena, const row_list *below,
                                  const struct csv_row *header, size_t width)
{
    struct csv_columns columns = {.at = arena_alloc(arena, width * sizeof *columns.at),
                                  .len = width};
    list_each (row, below)
        if (!row->problem && row->count >= width && !str_equal(row->cells, header->cells))
            count_row(&columns, header->cells, row->cells);
    if (columns.subheaders > MOST_SUBHEADERS || columns.subheaders == columns.rows)
        columns.subheaders = 0;
    struct str names = header->cells;
    list_each (column, &columns) {
        size_t texts = column->kinds[CSV_TEXT], leading = texts - column->late_texts;
        column->named = csv_kind_of(str_take_sized(&names));
        column->numeric =
            values_in(column) > (leading > MOST_SUBHEADERS ? texts : column->late_texts);
        columns.numeric += column->numeric;
    }
    return columns;
}

bool csv_columns_confirm_header(const struct csv_columns *columns)
{
    list_each (column, columns)
        if (column->numeric && column->named == CSV_TEXT)
            return true;
    return false;
}

bool csv_columns_resemble_header(const struct csv_columns *columns)
{
    list_each (column, columns)
        if (column->named > CSV_TEXT && column->kinds[column->named] == columns->rows &&
            columns->rows)
            return true;
    return columns->echoes > 1;
}

/* A record may have a word where a number belongs. It takes a unit, or three lesser signs. */
bool csv_columns_have_subheader(const struct csv_columns *columns, const struct csv_row *first)
{
    struct str cells = first->cells, label = {0};
    bool nameless = !str_trim(str_take_sized(&(struct str){cells.at, cells.len})).len &&
                    columns->at->kinds[CSV_BLANK] == 1;
    size_t units = 0, words = 0;
    list_each (column, columns) {
        struct str cell = str_trim(str_take_sized(&cells));
        enum csv_kind kind = csv_kind_of(cell);
        if (kind == CSV_YEAR && nameless && column->kinds[CSV_YEAR] == 1)
            kind = CSV_TEXT;
        if (kind > CSV_TEXT)
            return false;
        if (kind == CSV_TEXT && column->numeric && !column->late_texts) {
            units += csv_is_unit(cell);
            words += (nameless || csv_is_word(cell)) && !str_equal(cell, label);
            label = cell;
        }
    }
    bool typical = columns->rows - columns->subheaders > 1; /* numbers are the rule below it */
    return columns->subheaders && (units || (words && words + nameless + typical > 2));
}

bool csv_columns_have_units(const struct csv_columns *columns, const struct csv_row *first)
{
    struct str cells = first->cells;
    bool above_numbers = false;
    list_each (column, columns) {
        const struct str cell = str_trim(str_take_sized(&cells));
        const enum csv_kind kind = csv_kind_of(cell);
        const bool rule = str_starts(cell, STR("---"));
        if (kind != CSV_BLANK &&
            !(kind == CSV_TEXT && csv_is_unit(cell) && (column->numeric || rule)))
            return false;
        above_numbers |= kind == CSV_TEXT && column->numeric && !column->late_texts;
    }
    return above_numbers && columns->subheaders == 1 && first->reach <= columns->len;
}

bool csv_columns_fit(const struct csv_columns *columns, const struct csv_row *row)
{
    struct str cells = row->cells;
    if (row->problem || row->count < columns->len || row->reach > columns->len ||
        2 * row->filled <= columns->len)
        return false;
    list_each (column, columns) {
        struct str cell = str_take_sized(&cells);
        if (column->numeric ? csv_kind_of(cell) == CSV_TEXT : csv_label_of(cell) == CSV_TOTAL)
            return false;
    }
    return true;
}
