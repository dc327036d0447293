/* A guess at the columns of fixed width, from the positions that are blank in all lines. */
#include "agent/format/csv_table.h"
#include "platform/base/text.h"

enum { MOST_LINES = 1000, WIDEST = 2000, MOST_TITLES = 10, MOST_FOOTERS = 3 };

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

static bool has_word_from(const char *marks, size_t at)
{
    return marks[at] != ' ' && (!at || marks[at - 1] == ' ');
}

static bool has_word_to(const char *marks, size_t at)
{
    return marks[at] != ' ' && (marks[at + 1] == ' ' || !marks[at + 1]);
}

/* How a line compares with the values of a record, which two blanks part. */
struct likeness {
    bool aligned;  /* it has words where most of them start or end */
    bool named;    /* and letters in place of most numbers among those */
    size_t weight; /* those values, and the numbers once more */
};

static struct likeness likeness_of(const struct line *line, const struct line *record)
{
    size_t values = 0, aligned = 0, numbers = 0, named = 0;
    const char *marks = record->marks;
    for (size_t start = strspn(marks, " "), end; marks[start];
         start = end + strspn(marks + end, " ")) {
        const char *gap = strstr(marks + start, "  ");
        end = gap ? (size_t)(gap - marks) : WIDEST;
        const bool left = has_word_from(line->marks, start);
        size_t word = left ? start : end - 1;
        values++;
        if (!left && !has_word_to(line->marks, word))
            continue;
        while (!has_word_from(line->marks, word))
            word--;
        const bool number = marks[start] == '0' && marks[end - 1] == '0';
        aligned++;
        numbers += number;
        named += number && line->marks[word] == 'a';
    }
    return (struct likeness){2 * aligned > values, 2 * named > numbers, aligned + numbers};
}

/* A line that may be a record is never left out. */
static bool is_foreign(const struct line *line, const struct line *record, bool apart)
{
    const struct likeness like = likeness_of(line, record);
    return is_rule(line) || (!like.aligned && (like.named || apart));
}

static bool is_header(const line_list *lines, size_t at, const struct line *record)
{
    const struct line *line = &lines->at[at];
    const bool ruled = at + 1 < lines->len && is_rule(line + 1);
    if (at + 1 + ruled >= lines->len || is_rule(line))
        return false;
    const struct line *next = line + 1 + ruled;
    const struct likeness like = likeness_of(line, record);
    const bool above_records = !likeness_of(next, record).named,
               lacks_digits = !strchr(line->marks, '0') && strchr(next->marks, '0');
    return (like.aligned && like.named) ||
           (above_records && (ruled || (lacks_digits && !follows_blank(lines, at + 1))));
}

/* Of some lines past the middle, the one that has most in common with the others. */
static const struct line *typical_of(const line_list *lines)
{
    const struct line *best = &lines->at[lines->len / 2];
    size_t most = 0;
    for (size_t i = lines->len / 2; i < lines->len && i < lines->len / 2 + MOST_TITLES; i++) {
        size_t alike = 0;
        list_each (line, lines) {
            const struct likeness like = likeness_of(line, &lines->at[i]);
            alike += like.aligned && !like.named ? like.weight : 0;
        }
        if (alike > most) {
            most = alike;
            best = &lines->at[i];
        }
    }
    return best;
}

static void take_footer(line_list *lines, const struct line *record, struct reading *reading)
{
    size_t end = lines->len;
    for (size_t i = lines->len; i-- && i + MOST_FOOTERS >= lines->len && 2 * i > lines->len;)
        if (is_rule(&lines->at[i]) ||
            (i + 1 == end && is_foreign(&lines->at[i], record, follows_blank(lines, i))))
            end = i;
    reading->footer_rows = (struct rows_setting){end < lines->len, (uint16_t)(lines->len - end)};
    lines->len = end;
}

struct heading {
    const struct line *header, *rule; /* each may be NULL */
};

/* Leaves only the records in `lines`. */
static struct heading take_heading(struct arena *arena, line_list *lines, struct reading *reading)
{
    const struct line *record = typical_of(lines);
    struct heading heading = {0};
    size_t first = 0;
    for (size_t i = 0; !heading.header && i < MOST_TITLES && i < lines->len; i++) {
        if (is_header(lines, i, record))
            heading.header = &lines->at[first = i];
        else if (likeness_of(&lines->at[i], record).aligned && !is_rule(&lines->at[i]))
            break;
        else if (first == i && i + 1 < lines->len &&
                 is_foreign(&lines->at[i], record, follows_blank(lines, i + 1)))
            first++;
    }
    heading.rule = heading.header && is_rule(heading.header + 1) ? heading.header + 1 : NULL;
    const size_t skipped = heading.header ? heading.rule != NULL : first;
    reading->header_row = heading.header ? heading.header->number : 0;
    reading->skip_rows = (struct rows_setting){skipped, (uint16_t)skipped};
    take_footer(lines, record, reading);
    line_list records = {0};
    for (size_t i = heading.header ? first + 1 + skipped : first; i < lines->len; i++) {
        const struct likeness like = likeness_of(&lines->at[i], record);
        if (!is_rule(&lines->at[i]) && !(heading.header && like.named))
            *list_add(arena, &records) = lines->at[i];
    }
    *lines = records;
    return heading;
}

static bool is_blank(const struct line *line, size_t start, size_t end)
{
    return !line || strspn(line->marks + start, " ") >= end - start;
}

/* Whether the rule has gaps, and the records have them too. */
static bool underlines_columns(const struct line *rule, const line_list *lines, size_t width)
{
    for (size_t i = 0; rule && i < width; i++)
        list_each (line, lines)
            if (rule->marks[i] == ' ' && line->marks[i] != ' ')
                return false;
    const struct str dashes = rule ? str_trim(rule->text) : STR("");
    return memchr(dashes.at, ' ', dashes.len);
}

/* Also where a number runs into a word in every line. */
static span_list find_spans(struct arena *arena, const line_list *lines, struct heading heading,
                            size_t width)
{
    span_list spans = {0};
    const struct line *rule = underlines_columns(heading.rule, lines, width) ? heading.rule : NULL;
    for (size_t i = 0; i < width; i++) {
        bool filled = !is_blank(heading.header, i, i + 1) || !is_blank(rule, i, i + 1),
             turns = i && lines->len > 2;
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
    const struct heading heading = take_heading(&arena, &lines, reading);
    const struct line *header = heading.header;
    const span_list found = find_spans(&arena, &lines, heading, width),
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
