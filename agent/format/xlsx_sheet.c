/* The parser puts the cells of each piece of the sheet in a queue, as they are stored. Rows are
 * made of those only when asked for, so that a long shared string is never there many times. */
#include <stdlib.h>

#include "agent/format/xlsx.h"
#include "platform/crypto/crypto.h"

enum { COLUMNS = 16384, MOST_MERGES = 2 * RECORD_MOST_FIELDS };

enum stored_kind { NUMBER, SHARED, TEXT, TRUTH, ERROR, MOMENT, UNCALCULATED, END_OF_ROW };

/* Its text and a NUL follow it in the queue. */
struct stored {
    enum stored_kind kind;
    uint32_t style, len;
    uint64_t place; /* its column, or the row's number */
};

struct cell {
    uint64_t in; /* the row that it was last set in, counted as they come */
    size_t at, len;
    char kind;
};

struct sheet {
    struct xlsx_book *book;
    struct xml *xml;
    struct stream bytes;
    uint64_t first_row;
    const xlsx_places *columns;
    bool ended;

    struct buf *queue, *text;
    size_t taken;
    struct stored stored;
    uint64_t row, next_column;
    bool in_cell, in_text, in_phonetic, has_formula, has_value;

    struct cell *cells;
    bool *wanted;
    uint64_t rows, given;
    size_t reach, stray; /* one more than the last column that is filled, and than one not wanted */
    const char *problem;
    struct buf *values, *sized, *kinds, *line;
};

/* Takes a reference such as AB12, of which either part may be missing. */
static const char *take_reference(const char *text, uint64_t *column, uint64_t *row)
{
    uint64_t letters = 0;
    for (; char_is_letter(*text) && letters <= COLUMNS; text++)
        letters = letters * 26 + (uint64_t)((*text | 0x20) - 'a' + 1);
    *column = letters ? letters - 1 : *column;
    char *end = (char *)text;
    if (row && char_is_digit(*text))
        *row = strtoull(text, &end, 10);
    return end;
}

static enum stored_kind kind_of(const char *type)
{
    return text_equal(type, "s") ? SHARED
           : type[0] == 'n'      ? NUMBER
           : type[0] == 'b'      ? TRUTH
           : type[0] == 'e'      ? ERROR
           : type[0] == 'd'      ? MOMENT
                                 : TEXT;
}

static void open_cell(struct sheet *sheet, const char **attributes)
{
    sheet->stored = (struct stored){.place = sheet->next_column};
    for (; *attributes; attributes += 2) {
        const char name = (char)(attributes[0][1] ? '\0' : attributes[0][0]);
        if (name == 'r')
            (void)take_reference(attributes[1], &sheet->stored.place, NULL);
        else if (name == 's')
            sheet->stored.style = (uint32_t)strtoul(attributes[1], NULL, 10);
        else if (name == 't')
            sheet->stored.kind = kind_of(attributes[1]);
    }
    sheet->next_column = sheet->stored.place + 1;
    sheet->text->len = 0;
    sheet->in_cell = true;
    sheet->has_formula = sheet->has_value = false;
    if (sheet->stored.place >= COLUMNS)
        (void)xlsx_refuse_damage("a cell lies past the last column", xml_stop(sheet->xml));
}

static void on_open(void *context, const char *name, const char **attributes)
{
    struct sheet *sheet = context;
    const char letter = (char)(name[0] && name[1] ? '\0' : name[0]);
    if (letter == 'c') {
        open_cell(sheet, attributes);
    } else if (sheet->in_cell) {
        sheet->in_phonetic |= !letter && text_equal(name, "rPh");
        sheet->has_formula |= letter == 'f';
        sheet->in_text = !sheet->in_phonetic && (letter == 'v' || letter == 't');
        if (letter == 'v' || text_equal(name, "is")) /* some cells have their text in both */
            sheet->text->len = 0;
        sheet->stored.kind = letter == 't' ? TEXT : sheet->stored.kind;
        sheet->has_value |= sheet->in_text;
    } else if (text_equal(name, "row")) {
        const char *number = xml_attribute(attributes, "r");
        sheet->row =
            number && strtoull(number, NULL, 10) ? strtoull(number, NULL, 10) : sheet->row + 1;
        sheet->next_column = 0;
    }
}

static void on_text(void *context, const char *piece, int len)
{
    const struct sheet *sheet = context;
    if (sheet->in_text && sheet->text->len <= RECORD_MOST_BYTES)
        buf_add(sheet->text, (struct str){piece, (size_t)len});
}

static void enqueue(const struct sheet *sheet, struct stored stored, struct str text)
{
    stored.len = (uint32_t)text.len;
    buf_add(sheet->queue, (struct str){(const char *)&stored, sizeof stored});
    buf_add(sheet->queue, text);
    buf_char(sheet->queue, '\0');
}

/* Some report generators store 0 for every formula, and ask for the workbook to be calculated. */
static void on_close(void *context, const char *name)
{
    struct sheet *sheet = context;
    struct stored stored = sheet->stored;
    sheet->in_text = false;
    sheet->in_phonetic = sheet->in_phonetic && !text_equal(name, "rPh");
    if (name[0] == 'c' && !name[1] && sheet->in_cell) {
        const struct str text =
            stored.kind == TEXT ? buf_str(sheet->text) : str_trim(buf_str(sheet->text));
        if (sheet->has_formula && (!sheet->has_value || (!text.len && stored.kind != TEXT) ||
                                   (sheet->book->uncalculated && str_equal(text, STR("0")))))
            stored.kind = UNCALCULATED;
        if ((text.len || stored.kind == UNCALCULATED) && sheet->row >= sheet->first_row)
            enqueue(sheet, stored, text);
        sheet->in_cell = false;
    } else if (!sheet->in_cell && text_equal(name, "row")) {
        enqueue(sheet, (struct stored){.kind = END_OF_ROW, .place = sheet->row}, STR(""));
    }
}

static bool write_value(struct sheet *sheet, const struct stored *stored, struct str text,
                        char *kind, struct err *err)
{
    struct xlsx_book *book = sheet->book;
    struct buf *out = sheet->values;
    const size_t start = out->len;
    const struct xlsx_style style =
        stored->style < book->styles.len ? book->styles.at[stored->style] : (struct xlsx_style){0};
    *kind = stored->kind == ERROR ? VALUE_BLANK : 0;
    if (stored->kind == SHARED)
        return xlsx_book_string(
            book, char_is_digit(text.at[0]) ? strtoull(text.at, NULL, 10) : UINT64_MAX, out, err);
    if (stored->kind == NUMBER) {
        *kind = (char)xlsx_number_write(text, style, book->from_1904, out);
        return true;
    }
    if (stored->kind == MOMENT) { /* a sheet knows no zones */
        (void)str_chop(&text, STR("Z"));
        (void)str_chop(&text, STR(".000"));
        (void)str_chop(&text, style.kind == XLSX_DATE ? STR("T00:00:00") : STR(""));
    }
    if (stored->kind == TRUTH)
        text = strchr("1tT", text.at[0]) ? STR("TRUE") : STR("FALSE");
    if (stored->kind == UNCALCULATED) {
        text = STR("=");
        sheet->problem = "a formula has no stored result (open the workbook in a spreadsheet, and "
                         "save it; `footerRows` can leave out a row of totals)";
    }
    buf_add(out, text);
    xlsx_unescape(out, start);
    return true;
}

static bool set_cell(struct sheet *sheet, const struct stored *stored, struct str text,
                     struct err *err)
{
    struct cell cell = {.in = sheet->rows, .at = sheet->values->len};
    if (cell.at <= RECORD_MOST_BYTES && !write_value(sheet, stored, text, &cell.kind, err))
        return false;
    cell.len = sheet->values->len - cell.at;
    if (sheet->values->len > RECORD_MOST_BYTES) {
        sheet->problem = RECORD_TOO_LARGE;
        cell.len = cell.len < 1024 ? cell.len : 1024;
    }
    sheet->cells[stored->place] = cell;
    if (!str_trim((struct str){sheet->values->at + cell.at, cell.len}).len)
        return true;
    sheet->reach = stored->place < sheet->reach ? sheet->reach : stored->place + 1;
    if (sheet->columns && !sheet->wanted[stored->place])
        sheet->stray = stored->place + 1;
    return true;
}

static void add_cell(struct sheet *sheet, size_t column, struct csv_row *row)
{
    const struct cell *cell = &sheet->cells[column];
    const bool set = cell->in == sheet->rows && cell->len;
    const struct str text = set ? (struct str){sheet->values->at + cell->at, cell->len} : STR("");
    buf_sized(sheet->sized, text);
    buf_char(sheet->kinds, (char)(set ? cell->kind : 0));
    buf_add(sheet->line, text);
    buf_char(sheet->line, '\t');
    row->count++;
    if (str_trim(text).len) {
        row->filled++;
        row->reach = row->count;
    }
}

static struct csv_row make_row(struct sheet *sheet, uint64_t number)
{
    struct csv_row row = {.line = number, .last_line = number, .problem = sheet->problem};
    sheet->sized->len = sheet->kinds->len = sheet->line->len = 0;
    for (size_t i = 0; i < (sheet->columns ? sheet->columns->len : sheet->reach); i++)
        add_cell(sheet, sheet->columns ? sheet->columns->at[i] : i, &row);
    if (sheet->stray)
        add_cell(sheet, sheet->stray - 1, &row);
    /* Each of its lines would count as a bad record. */
    for (size_t i = 0; row.problem && i < sheet->line->len; i++)
        sheet->line->at[i] = (char)(strchr("\r\n", sheet->line->at[i]) ? ' ' : sheet->line->at[i]);
    row.cells = buf_str(sheet->sized);
    row.kinds = buf_str(sheet->kinds);
    row.text = buf_str(sheet->line);
    sheet->given += 8 * row.count;
    return row;
}

static bool next_row(void *context, struct csv_row *row, struct err *err)
{
    struct sheet *sheet = context;
    for (bool starts = true;;) {
        if (starts) {
            sheet->rows++;
            sheet->values->len = sheet->reach = sheet->stray = 0;
            sheet->problem = NULL;
        }
        while (sheet->taken == sheet->queue->len) {
            sheet->taken = sheet->queue->len = 0;
            if (sheet->ended || !xml_step(sheet->xml, sheet->bytes, &sheet->ended, err))
                return false;
        }
        struct stored stored;
        memcpy(&stored, sheet->queue->at + sheet->taken, sizeof stored);
        const struct str text = {sheet->queue->at + sheet->taken + sizeof stored, stored.len};
        sheet->taken += sizeof stored + stored.len + 1;
        starts = stored.kind == END_OF_ROW;
        if (!starts && !set_cell(sheet, &stored, text, err))
            return false;
        sheet->given += starts ? sheet->values->len : 0;
        if (starts && !stream_check_ratio("workbook", sheet->book->packed, sheet->given, err))
            return false;
        if (starts && sheet->reach) {
            *row = make_row(sheet, stored.place);
            return true;
        }
    }
}

bool xlsx_sheet_open(struct arena *arena, struct xlsx_book *book, const struct xlsx_tab *tab,
                     uint64_t first_row, const xlsx_places *columns, struct row_source *rows,
                     struct err *err)
{
    struct sheet *sheet = arena_alloc(arena, sizeof *sheet);
    *sheet = (struct sheet){
        .book = book,
        .first_row = first_row,
        .columns = columns,
        .xml = xml_open(arena, NULL, (struct xml_handlers){on_open, on_close, on_text, sheet}),
        .queue = crypto_buffer(arena),
        .text = crypto_buffer(arena),
        .cells = arena_alloc(arena, COLUMNS * sizeof *sheet->cells),
        .wanted = arena_alloc(arena, COLUMNS * sizeof *sheet->wanted),
        .values = crypto_buffer(arena),
        .sized = crypto_buffer(arena),
        .kinds = crypto_buffer(arena),
        .line = crypto_buffer(arena)};
    for (size_t i = 0; columns && i < columns->len; i++)
        sheet->wanted[columns->at[i]] = true;
    (void)buf_text(sheet->values);
    *rows = (struct row_source){.next = next_row, .context = sheet};
    return zip_read(book->zip, tab->part, &sheet->bytes, err);
}

struct merging {
    struct arena *arena;
    merge_list *merges;
    uint64_t last_row;
};

static void on_merge(void *context, const char *name, const char **attributes)
{
    const struct merging *merging = context;
    const char *range =
        name[0] == 'm' && text_equal(name, "mergeCell") ? xml_attribute(attributes, "ref") : NULL;
    struct xlsx_merge merge = {0};
    if (!range || *(range = take_reference(range, &merge.left, &merge.top)) != ':')
        return;
    (void)take_reference(range + 1, &merge.right, &merge.bottom);
    if (merge.top <= merging->last_row && merge.top <= merge.bottom && merge.left <= merge.right &&
        merging->merges->len < MOST_MERGES)
        *list_add(merging->arena, merging->merges) = merge;
}

bool xlsx_sheet_merges(struct arena *arena, struct xlsx_book *book, const struct xlsx_tab *tab,
                       uint64_t last_row, merge_list *merges, struct err *err)
{
    SCOPED(arena_free) struct arena briefly = {0};
    struct merging merging = {arena, merges, last_row};
    struct stream bytes;
    return zip_read(book->zip, tab->part, &bytes, err) &&
           xml_run(xml_open(&briefly, NULL,
                            (struct xml_handlers){.open = on_merge, .context = &merging}),
                   bytes, err);
}
