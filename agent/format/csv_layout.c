#include "agent/format/csv_table.h"

#include <inttypes.h>

#include "platform/base/map.h"
#include "platform/base/text.h"

/* How the sample reads under one delimiter. */
struct attempt {
    struct csv_layout layout;
    size_t familiar; /* names in the header that the resource knows */
    size_t agreeing; /* rows from the header on that are as wide as it */
    size_t width;
};

struct outline {
    size_t count, filled, reach, familiar, datalike;
    uint64_t line, last_line;
    bool tight;    /* an unquoted cell follows its delimiter without a space */
    bool numbered; /* it starts with a number */
    bool broken;   /* it has a delimiter, and then cannot be split */
};

static bool needs_quotes(struct str cell, const struct csv_dialect *dialect)
{
    return memchr(cell.at, dialect->delimiter, cell.len) ||
           memchr(cell.at, dialect->quote, cell.len) || memchr(cell.at, '\n', cell.len);
}

static struct outline outline_of(const struct map *names, struct csv_row row,
                                 const struct csv_dialect *dialect)
{
    if (row.problem && row.reach <= RECORD_MOST_FIELDS)
        return (struct outline){.filled = RECORD_MOST_FIELDS,
                                .line = row.line,
                                .last_line = row.last_line,
                                .broken = row.count > 0};
    SCOPED(arena_free) struct arena arena = {0};
    struct outline outline = {.count = row.count,
                              .filled = row.filled,
                              .reach = row.reach,
                              .line = row.line,
                              .last_line = row.last_line};
    for (bool first = true; row.cells.len; first = false) {
        struct str cell = str_take_sized(&row.cells);
        outline.tight |= !first && cell.len && cell.at[0] != ' ' && !needs_quotes(cell, dialect);
        outline.familiar += map_get(names, 0, str_of(text_fold(&arena, cell))) != MAP_NONE;
        enum csv_kind kind = csv_kind_of(cell);
        outline.datalike += kind > CSV_TEXT;
        outline.numbered |= first && kind == CSV_NUMBER;
    }
    return outline;
}

static size_t usual_reach(const struct outline *rows, size_t count)
{
    size_t usual = 0, most = 0;
    for (size_t i = 0; i < count; i++) {
        size_t alike = 0;
        for (size_t j = 0; j < count; j++)
            alike += rows[j].reach == rows[i].reach;
        if (alike > most || (alike == most && rows[i].reach > usual)) {
            most = alike;
            usual = rows[i].reach;
        }
    }
    return usual;
}

static bool stands_apart(const struct outline *row)
{
    return row[1].line > row->last_line + 1;
}

/* A title stops short of the table's width and is mostly empty, or stands apart. One as wide as the
 * table must also have a date or a number in it, above a row that has none. */
static bool is_title(const struct outline *row, size_t reach)
{
    if (row->reach < reach)
        return row->filled * 2 <= reach || stands_apart(row);
    return stands_apart(row) && row->datalike && !row[1].datalike;
}

/* Known names can pick a later row, but never one below a row that could be a record. */
static size_t find_header(const struct outline *rows, size_t count, size_t reach, size_t names)
{
    size_t header = 0, widest = 0;
    while (header + 1 < count && is_title(&rows[header], reach))
        header++;
    for (size_t i = 0; i < count; i++) {
        if (rows[i].familiar > rows[header].familiar && widest < rows[i].reach &&
            (rows[i].familiar > 1 || names == 1 || i < header))
            header = i;
        if (i + 1 < count && !(stands_apart(&rows[i]) && !rows[i].familiar) &&
            rows[i].reach > widest)
            widest = rows[i].reach;
    }
    return header;
}

/* Looks at the titles that no blank line parts from the header, unless one follows that too. */
static void doubt_titles(const struct outline *rows, size_t header, struct csv_layout *layout)
{
    bool spaced_out = header + 1 < CSV_SAMPLE_ROWS && stands_apart(&rows[header]);
    for (size_t i = header; i-- && (spaced_out || !stands_apart(&rows[i]));) {
        if (rows[i].filled > 1 && !rows[i].datalike)
            layout->names_line = rows[i].line;
        if (rows[i].numbered && rows[i].count == rows[header].count)
            layout->record_line = rows[i].line;
    }
}

/* `*padded` says that a space seems to follow each delimiter. */
static struct attempt try_rows(const row_list *sample, struct csv_dialect dialect,
                               uint64_t first_line, bool fixed, const struct map *names,
                               bool *padded)
{
    struct outline rows[CSV_SAMPLE_ROWS] = {0};
    size_t count = 0;
    list_each (row, sample)
        rows[count++] = outline_of(names, *row, &dialect);
    size_t reach = usual_reach(rows, count);
    size_t at = fixed ? 0 : find_header(rows, count, reach, names->len);
    const struct outline *header = &rows[at];
    struct attempt attempt = {
        .layout = {.dialect = dialect,
                   .header_line = count ? header->line : first_line,
                   .reach = reach,
                   .expected = header->familiar,
                   .titled = at > 0},
        .familiar = header->familiar,
        .agreeing = header->broken, /* or it would load as one column under another delimiter */
        .width = header->reach};
    doubt_titles(rows, at, &attempt.layout);
    size_t spaced = 0;
    for (size_t i = at; i < count && header->count > 1; i++) {
        attempt.agreeing += rows[i].count >= header->reach && rows[i].reach <= header->count;
        spaced += i > at &&
                  (!rows[i].tight || rows[i].count > header->count); /* or split inside quotes */
    }
    *padded = !dialect.padded && header->reach > 1 && !header->tight && 2 * spaced >= count - at;
    return attempt;
}

static struct attempt try_dialect(struct str sample, struct csv_dialect dialect,
                                  uint64_t first_line, bool fixed, const struct map *names)
{
    SCOPED(arena_free) struct arena arena = {0};
    row_list rows = {0};
    bool padded;
    (void)csv_rows_sample(&arena,
                          csv_rows_open(&arena, input_of_text(&arena, sample), dialect, first_line),
                          &rows, &(struct err){0});
    const struct attempt attempt = try_rows(&rows, dialect, first_line, fixed, names, &padded);
    dialect.padded = true;
    return padded ? try_dialect(sample, dialect, first_line, fixed, names) : attempt;
}

static int compare_attempts(const struct attempt *a, const struct attempt *b)
{
    const size_t mine[] = {a->familiar, a->agreeing, a->width};
    const size_t theirs[] = {b->familiar, b->agreeing, b->width};
    for (size_t i = 0; i < COUNT(mine); i++)
        if (mine[i] != theirs[i])
            return mine[i] > theirs[i] ? 1 : -1;
    return 0;
}

/* Excel's first line "sep=;", which it also writes in quotes or padded with delimiters. */
static char announced_delimiter(struct str sample)
{
    (void)str_skip(&sample, STR("\""));
    bool announced = str_skip(&sample, STR("sep=")) || str_skip(&sample, STR("SEP="));
    if (!announced || sample.len < 2 || sample.at[0] & 0x80 || strchr("\"\r\n", sample.at[0]))
        return '\0';
    return (char)(strchr("\"\r\n,;\t", sample.at[1]) ? sample.at[0] : '\0');
}

static struct map familiar_names(struct arena *arena, const struct sink *sink)
{
    struct map names = {0};
    list_each (name, &sink->known)
        map_put(arena, &names, 0, str_of(text_fold(arena, str_of(*name))), 0);
    list_each (name, &sink->expected)
        map_put(arena, &names, 0, str_of(text_fold(arena, str_of(*name))), 0);
    return names;
}

/* `rival` gets a delimiter that does as well. */
static struct attempt try_delimiters(struct str sample, const char *candidates,
                                     const struct reading *reading, const struct map *names,
                                     char *rival)
{
    uint64_t first_line = reading->header_row           ? reading->header_row
                          : announced_delimiter(sample) ? 2
                                                        : 1;
    struct csv_dialect dialect = {.quote = (char)(reading->quote.set ? reading->quote.mark : '"'),
                                  .escape = reading->escape,
                                  .trusted = reading->quote.set || reading->escape};
    if (dialect.escape == dialect.quote) /* which is how doubling is often described */
        dialect.escape = '\0';
    struct attempt best = {0};
    for (const char *c = candidates; *c; c++) {
        dialect.delimiter = *c;
        struct attempt attempt =
            try_dialect(sample, dialect, first_line, reading->header_row, names);
        int order = c == candidates ? 1 : compare_attempts(&attempt, &best);
        if (order > 0) {
            best = attempt;
            *rival = '\0';
        } else if (order == 0 && attempt.width > 1) {
            *rival = *c;
        }
        if (reading->tabs_first && c == candidates && best.width > 1)
            break;
    }
    return best;
}

bool csv_layout_find(struct str sample, const struct reading *reading, const struct sink *sink,
                     struct csv_layout *layout, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct map names = familiar_names(&arena, sink);
    char announced = announced_delimiter(sample), rival = '\0';
    char given[] = {(char)(announced ? announced : reading->delimiter), '\0'};
    const char *usual = reading->tabs_first ? "\t,;|" : ",;\t|";
    struct attempt best = try_delimiters(sample, given[0] ? given : usual, reading, &names, &rival);
    *layout = best.layout;
    if (rival) {
        err_set(err, ERR_DATA, "read.delimiter",
                "line %" PRIu64 ": both `%c` and `%c` could be the delimiter", layout->header_line,
                layout->dialect.delimiter, rival);
        return err_hint(err, "Set `delimiter` to the right one.");
    }
    if (!given[0] || announced || best.familiar)
        return true;

    /* Another locale has other dates and numbers too, so the setting is not overruled. */
    struct attempt other = try_delimiters(sample, usual, reading, &names, &rival);
    if (!other.familiar)
        return true;
    err_set(err, ERR_DATA, "read.delimiter", "line %" PRIu64 ": the delimiter is `%c`, not `%c`",
            other.layout.header_line, other.layout.dialect.delimiter, given[0]);
    return err_hint(err, "Change or remove `delimiter`, and see that `dateOrder` and `decimalMark` "
                         "still suit the file.");
}

struct csv_layout csv_layout_of_rows(const row_list *sample, const struct reading *reading,
                                     const struct sink *sink)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct map names = familiar_names(&arena, sink);
    bool padded;
    return try_rows(sample, (struct csv_dialect){0}, 1, reading->header_row, &names, &padded)
        .layout;
}
