/* A guess at the columns of lines of fixed width, from the positions that are blank in all of them.
 */
#include "agent/format/csv_table.h"
#include "platform/base/text.h"

enum { MOST_LINES = 1000, WIDEST = 2000, MOST_TITLES = 10 };

struct line {
    struct str text;
    uint64_t number;
    char *marks; /* for each character: a space, 0 for a digit, a for a letter, or else . */
};

typedef LIST(struct line) line_list;

/* Positions that some line fills, from 0. */
struct span {
    size_t start, end;
    bool left, right; /* the edges that its values keep to */
};

typedef LIST(struct span) span_list;

static line_list take_lines(struct arena *arena, struct str sample, size_t *width)
{
    struct input *input = input_of_text(arena, sample);
    line_list lines = {0};
    for (struct piece piece;
         lines.len < MOST_LINES && input_next(input, &piece, &(struct err){0});) {
        struct line line = {piece.text, piece.line,
                            memset(arena_alloc(arena, WIDEST + 1), ' ', WIDEST)};
        size_t len = 0;
        (void)str_skip(&line.text, STR("\f"));
        for (struct str rest = line.text; rest.len && rest.at[0] != '\r' && rest.at[0] != '\n';
             len++) {
            const char c = rest.at[0];
            if (!c || c == '\t' || len == WIDEST)
                return (line_list){0};
            line.marks[len] = (char)(c == ' '            ? ' '
                                     : char_is_digit(c)  ? '0'
                                     : char_is_letter(c) ? 'a'
                                                         : '.');
            (void)text_take(&rest);
        }
        *width = len > *width ? len : *width;
        if (str_trim(line.text).len)
            *list_add(arena, &lines) = line;
    }
    return lines;
}

static bool is_rule(const struct line *line)
{
    return str_trim(line->text).len > 2 && !strpbrk(line->marks, "0a") &&
           strchr("-=_", str_trim(line->text).at[0]);
}

static bool follows_blank(const line_list *lines, size_t at)
{
    return at && lines->at[at].number > lines->at[at - 1].number + 1;
}

/* A header stands above a rule, or is the first line behind the titles and lacks the digits of the
 * next. Leaves only the records in `lines`. */
static const struct line *take_header(line_list *lines, struct reading *reading)
{
    size_t first = 0;
    for (size_t i = 1;
         i < lines->len && i < MOST_TITLES && 2 * i < lines->len && !is_rule(&lines->at[i - 1]);
         i++)
        first = is_rule(&lines->at[i]) ? i - 1 : follows_blank(lines, i) ? i : first;
    const bool ruled = first + 1 < lines->len && is_rule(&lines->at[first + 1]);
    const bool named = ruled || (first + 1 < lines->len && !strchr(lines->at[first].marks, '0') &&
                                 strchr(lines->at[first + 1].marks, '0'));
    const struct line *header = named ? &lines->at[first] : NULL;
    reading->header_row = named ? header->number : 0;
    const size_t skipped = named ? ruled : first;
    reading->skip_rows = (struct rows_setting){skipped, (uint16_t)skipped};
    lines->at += first + named + ruled;
    lines->len -= first + named + ruled;
    for (size_t i = lines->len; i-- && i + 3 > lines->len && 2 * i > lines->len;)
        if (follows_blank(lines, i) || is_rule(&lines->at[i])) {
            reading->footer_rows = (struct rows_setting){true, (uint16_t)(lines->len - i)};
            break;
        }
    lines->len -= reading->footer_rows.count;
    return header;
}

static bool is_blank(const struct line *line, size_t start, size_t end)
{
    return !line || strspn(line->marks + start, " ") >= end - start;
}

/* Also where a number runs into a word in every line. */
static span_list find_spans(struct arena *arena, const line_list *lines, const struct line *header,
                            size_t width)
{
    span_list spans = {0};
    for (size_t i = 0; i < width; i++) {
        bool filled = !is_blank(header, i, i + 1), turns = i && lines->len > 2;
        list_each (line, lines) {
            filled |= line->marks[i] != ' ';
            turns = turns && line->marks[i - 1] == '0' && line->marks[i] == 'a' &&
                    line->marks[i + 1] != '0';
        }
        if (filled && (turns || !spans.len || spans.at[spans.len - 1].end < i))
            list_add(arena, &spans)->start = i;
        if (filled)
            spans.at[spans.len - 1].end = i + 1;
    }
    return spans;
}

/* A word of a value or of a name may happen to stand apart in all lines. */
static span_list join_words(struct arena *arena, const span_list *spans, const line_list *lines,
                            const struct line *header)
{
    span_list joined = {0};
    bool had_values = false;
    list_each (span, spans) {
        size_t values = 0, continued = 0;
        list_each (line, lines) {
            const bool filled = !is_blank(line, span->start, span->end);
            values += filled;
            continued += filled && span->start > 1 && line->marks[span->start - 2] != ' ' &&
                         line->marks[span->start] == 'a';
        }
        const bool is_word =
            header ? is_blank(header, span->start, span->end) || !values || !had_values
                   : values == continued && 2 * values < lines->len;
        struct span *last = joined.len ? &joined.at[joined.len - 1] : NULL;
        if (last && span->start == last->end + 1 && is_word)
            last->end = span->end;
        else
            *list_add(arena, &joined) = *span;
        had_values = values;
    }
    list_each (span, &joined) {
        span->left = span->right = true;
        list_each (line, lines) {
            span->left &= is_blank(line, span->start, span->end) || line->marks[span->start] != ' ';
            span->right &=
                is_blank(line, span->start, span->end) || line->marks[span->end - 1] != ' ';
        }
    }
    return joined;
}

static const char *name_of(struct arena *arena, const struct line *header, const struct span *span,
                           const fixed_list *columns)
{
    SCOPED(buf_free) struct buf name = {0};
    struct str rest = header ? header->text : STR("");
    for (size_t i = 0; i < span->end && rest.len; i++) {
        const uint32_t character = text_take(&rest);
        if (i >= span->start)
            text_put(&name, character);
    }
    const struct str text = str_trim(buf_str(&name));
    bool taken = !text.len;
    list_each (column, columns)
        taken |= str_equal(text, str_of(column->name));
    return taken ? arena_printf(arena, "column_%zu", columns->len + 1) : arena_text(arena, text);
}

/* A gap belongs to the value that can grow into it. If both can, its middle is left out, so that
 * either is noticed when it gets there. */
bool fixed_propose(struct stream bytes, struct reading *reading, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct input *input = input_open(&arena, stream_gunzip(&arena, bytes), reading->encoding);
    size_t width = 0, first = 1;
    if (!input_fill(input, CSV_SAMPLE_SIZE, err))
        return false;
    struct str sample = input_ahead(input);
    const char *last_end =
        sample.len >= CSV_SAMPLE_SIZE ? memrchr(sample.at, '\n', sample.len) : NULL;
    sample.len = last_end ? (size_t)(last_end - sample.at) : sample.len;
    line_list lines = take_lines(&arena, sample, &width);
    if (lines.len < 2)
        return true;
    const struct line *header = take_header(&lines, reading);
    const span_list found = find_spans(&arena, &lines, header, width),
                    spans = join_words(&arena, &found, &lines, header);
    for (size_t i = 0; spans.len > 1 && i < spans.len; i++) {
        const struct span *span = &spans.at[i], *next = i + 1 < spans.len ? span + 1 : NULL;
        const bool shared = next && !next->left && !span->right && next->start > span->end;
        const size_t last = !next        ? width
                            : shared     ? (span->end + next->start - 1) / 2
                            : next->left ? next->start
                                         : span->end;
        const struct fixed_column column = {
            name_of(reading->arena, header, span, &reading->columns), first, last};
        *list_add(reading->arena, &reading->columns) = column;
        first = last + 1 + shared;
    }
    return true;
}
