/* Lines of fixed width: each is cut at the positions of `columns`, and read as a row of CSV. */
#include "agent/format/csv_table.h"
#include "agent/format/filler.h"
#include "platform/base/map.h"
#include "platform/base/text.h"
#include "platform/crypto/crypto.h"

struct lines {
    struct input *input;
    struct arena *arena;
    struct reading *reading;
    struct filler filler;
    struct buf *line, *cells, *header;
    size_t *ends; /* of each stretch but the last, in characters */
    struct layout layout;

    /* What the top of a later page may repeat. */
    struct map heading;
    size_t title_bytes, under_header;
    bool after_header;
};

enum { UNDER_HEADER = 1, MOST_TITLE_BYTES = 4096 };

static struct str take_characters(struct str *text, size_t count)
{
    size_t len = 0;
    for (; len < text->len && count; count--)
        do
            len++;
        while (len < text->len && (text->at[len] & 0xc0) == 0x80);
    return str_take(text, len);
}

static size_t width_of(const struct lines *lines, size_t index)
{
    return lines->ends[index] - (index ? lines->ends[index - 1] : 0);
}

static struct str take_stretch(const struct lines *lines, size_t index, struct str *rest)
{
    const bool last = index + 1 == lines->layout.stretches.len;
    return take_characters(rest, last ? rest->len : width_of(lines, index));
}

/* Without its line end, its trailing blanks, and the form feed that starts a page. */
static bool read_line(struct lines *lines, struct csv_row *row, struct err *err)
{
    struct piece piece = {0};
    lines->line->len = 0;
    while (!piece.ends_line) {
        if (!input_next(lines->input, &piece, err) ||
            !filler_add(&lines->filler, piece.text.len, piece.ends_line, piece.line, err))
            return false;
        if (lines->line->len <= RECORD_MOST_BYTES)
            buf_add(lines->line, piece.text);
    }
    *row =
        (struct csv_row){.line = piece.line, .last_line = piece.line, .text = buf_str(lines->line)};
    if (row->text.len > RECORD_MOST_BYTES) {
        row->problem = RECORD_TOO_LARGE;
        row->text.len = text_valid_len((struct str){row->text.at, 1024});
    }
    (void)str_skip(&row->text, STR("\f"));
    while (row->text.len && char_is_space(row->text.at[row->text.len - 1]))
        row->text.len--;
    row->unended = row->text.len && !strchr("\r\n", lines->line->at[lines->line->len - 1]);
    return true;
}

/* The same on each page, whatever its number and the time. */
static size_t title_key(struct str text)
{
    uint64_t key = 0;
    for (size_t i = 0; i < text.len; i++)
        if (text.at[i] != ' ' && !char_is_digit(text.at[i]))
            key = key * 131 + (uint8_t)text.at[i];
    return key;
}

static bool header_follows(struct lines *lines, struct err *err)
{
    const size_t reach = 2 * (lines->title_bytes + lines->header->len);
    if (!input_fill(lines->input, reach, err))
        return false;
    struct str ahead = input_ahead(lines->input);
    ahead = str_take(&ahead, reach);
    return memmem(ahead.at, ahead.len, lines->header->at, lines->header->len);
}

/* The header and what is above it; and on later pages, those and what `skipRows` left out. */
static bool is_heading(struct lines *lines, const struct csv_row *row, struct err *err)
{
    const struct reading *reading = lines->reading;
    if (row->line == reading->header_row) {
        buf_add(lines->header, row->text);
    } else if (row->line < reading->header_row && lines->title_bytes < MOST_TITLE_BYTES) {
        lines->title_bytes += row->text.len;
        map_put(lines->arena, &lines->heading, title_key(row->text), STR(""), 0);
    }
    if (row->line <= reading->header_row || !lines->header->len)
        return row->line <= reading->header_row;
    if (str_equal(row->text, buf_str(lines->header)))
        return lines->after_header = true;
    if (lines->under_header < reading->skip_rows.count || !lines->under_header) {
        const bool skipped = lines->under_header++ < reading->skip_rows.count;
        if (skipped || str_starts(str_trim(row->text), STR("---")))
            map_put(lines->arena, &lines->heading, hash_bytes(row->text, UNDER_HEADER), STR(""), 0);
        return false;
    }
    lines->after_header =
        lines->after_header &&
        map_get(&lines->heading, hash_bytes(row->text, UNDER_HEADER), STR("")) != MAP_NONE;
    return lines->after_header ||
           (lines->title_bytes &&
            map_get(&lines->heading, title_key(row->text), STR("")) != MAP_NONE &&
            header_follows(lines, err));
}

static bool next_row(void *context, struct csv_row *row, struct err *err)
{
    struct lines *lines = context;
    do {
        if (!read_line(lines, row, err))
            return false;
    } while (!row->text.len || is_heading(lines, row, err));
    if (!err_none(err))
        return false;
    struct str rest = row->text;
    lines->cells->len = 0;
    for (size_t i = 0; i < lines->layout.stretches.len; i++) {
        const struct str cell = str_trim(take_stretch(lines, i, &rest));
        if (lines->layout.stretches.at[i].unread)
            continue;
        buf_sized(lines->cells, cell);
        row->count++;
        row->filled += cell.len > 0;
        row->reach = cell.len ? row->count : row->reach;
    }
    row->cells = buf_str(lines->cells);
    return true;
}

static void note_layout(void *context, const struct csv_row *row)
{
    struct lines *lines = context;
    struct str rest = row->text;
    lines->filler = (struct filler){0};
    lines->layout.lines++;
    for (size_t i = 0; i < lines->layout.stretches.len; i++) {
        struct stretch *stretch = &lines->layout.stretches.at[i];
        const struct str cell = take_stretch(lines, i, &rest), text = str_trim(cell);
        if (!text.len)
            continue;
        const bool full =
            rest.len || (!stretch->unread && text_characters(cell) == width_of(lines, i));
        const bool starts = text.at == cell.at,
                   ends = full && text.at + text.len == cell.at + cell.len;
        const bool continues = starts && cell.at > row->text.at && cell.at[-1] != ' ',
                   leads = ends && rest.len && rest.at[0] != ' ', crossed = continues || leads;
        if (stretch->unread && crossed)
            csv_body_tally(lines->reading, &lines->reading->cut, stretch[!continues].name);
        stretch->filled++;
        stretch->starts += starts;
        stretch->ends += ends;
        stretch->torn += crossed && starts && ends && memchr(text.at, ' ', text.len);
    }
}

static struct row_source open_lines(struct arena *arena, struct input *input,
                                    struct reading *reading)
{
    struct lines *lines = arena_alloc(arena, sizeof *lines);
    *lines = (struct lines){
        .input = input,
        .arena = arena,
        .reading = reading,
        .line = crypto_buffer(arena),
        .cells = crypto_buffer(arena),
        .header = crypto_buffer(arena),
        .ends = arena_alloc(arena, (2 * reading->columns.len + 1) * sizeof *lines->ends)};
    struct layout *layout = &lines->layout;
    const struct fixed_column *before = reading->columns.at;
    layout->columns = reading->header_row + 1;
    list_each (column, &reading->columns) {
        if (column->first > (column == before ? 0 : before->last) + 1) {
            lines->ends[layout->stretches.len] = column->first - 1;
            *list_add(arena, &layout->stretches) = (struct stretch){before->name, true};
        }
        lines->ends[layout->stretches.len] = column->last;
        *list_add(arena, &layout->stretches) = (struct stretch){column->name};
        layout->columns = hash_mix(layout->columns + column->first, column->last);
        before = column;
    }
    *list_add(arena, &layout->stretches) = (struct stretch){before->name, true};
    return (struct row_source){next_row, note_layout, lines};
}

bool fixed_read(struct arena *arena, struct stream bytes, struct reading *reading,
                const struct sink *sink, struct err *err)
{
    struct input *input = input_open(arena, bytes, reading->encoding);
    struct buf *names = crypto_buffer(arena);
    row_list below = {0};
    if (!input_fill(input, CSV_SAMPLE_SIZE, err))
        return false;
    if (!str_trim(input_ahead(input)).len && input_ahead(input).len < CSV_SAMPLE_SIZE) {
        reading->ending = ENDING_EMPTY;
        return true;
    }
    (void)csv_rows_sample(arena,
                          open_lines(arena, input_of_text(arena, input_ahead(input)), reading),
                          &below, &(struct err){0});
    const size_t width = reading->columns.len;
    struct csv_body body = {.rows = open_lines(arena, input, reading),
                            .vouched = true,
                            .header = {.spelled = arena_alloc(arena, width * sizeof(struct str)),
                                       .first = !sink->known.len}};
    list_each (column, &reading->columns) {
        buf_sized(names, body.header.spelled[body.header.names.len] = str_of(column->name));
        texts_add(arena, &body.header.names, column->name);
    }
    body.header.row = (struct csv_row){.cells = buf_str(names),
                                       .count = width,
                                       .filled = width,
                                       .reach = width,
                                       .line = reading->header_row};
    body.header.columns = csv_columns_of(arena, &below, &body.header.row, width);
    reading->header_found = reading->header_row;
    struct lines *lines = body.rows.context;
    if (!csv_body_read(arena, &body, reading, sink, err))
        return false;
    lines->layout.header = lines->header->len ? hash_bytes(buf_str(lines->header), 0) : 0;
    if (sink->layout)
        sink->layout(sink->context, &lines->layout);
    return true;
}
