#include "agent/format/csv_rows.h"

#include "agent/record/record.h"

#define STRAY_QUOTE "a quoted cell goes on after a quote that is not doubled"
#define OPEN_QUOTE "the file ends inside a quoted cell"

static bool skip_char(struct str *text, char c)
{
    return c && text->len && text->at[0] == c && str_take(text, 1).len;
}

static bool is_padding(const struct csv_dialect *dialect, char c)
{
    return dialect->padded && (c == ' ' || c == '\t') && c != dialect->delimiter;
}

static void skip_padding(const struct csv_dialect *dialect, struct str *text)
{
    while (text->len && is_padding(dialect, text->at[0]))
        *text = str_from(*text, 1);
}

static struct str take_until(struct str *text, char stop)
{
    const char *at = memchr(text->at, stop, text->len);
    return str_take(text, at ? (size_t)(at - text->at) : text->len);
}

/* What the escape and `c` stand for, or -1 if they are plain text, as \N is. Letters count only
 * where nothing is quoted, as in the text formats of MySQL and Postgres: others write C:\new. */
static int unescaped(const struct csv_dialect *dialect, char c)
{
    static const char letters[] = "bfnrtv", meanings[] = "\b\f\n\r\t\v";
    if (c == dialect->escape || c == dialect->delimiter || c == '"' || (c && c == dialect->quote))
        return (unsigned char)c;
    const char *letter = c && !dialect->quote ? strchr(letters, c) : NULL;
    return letter ? meanings[letter - letters] : c == '0' ? '\0' : -1;
}

/* Spark escapes nothing outside quotes. A cell such as \\server\share shows that by an escape that
 * escapes nothing, and so stays as it is. */
static bool is_escaped(const struct csv_dialect *dialect, struct str text)
{
    if (!dialect->escape || !dialect->quote)
        return dialect->escape;
    for (size_t i = 0; i + 1 < text.len && text.at[i] != dialect->delimiter; i++)
        if (text.at[i] == dialect->escape && unescaped(dialect, text.at[++i]) <= 0)
            return false;
    return true;
}

/* Moves text to `cell` up to a `stop` that is not escaped. Says whether the line end is. */
static bool take_escaped(struct csv_split *split, struct str *text, char stop)
{
    const struct csv_dialect *dialect = &split->dialect;
    if (!dialect->escape) {
        buf_add(&split->cell, take_until(text, stop));
        return false;
    }
    while (text->len && text->at[0] != stop) {
        char c = str_take(text, 1).at[0];
        if (c == dialect->escape && !text->len)
            return true;
        int meant = c == dialect->escape ? unescaped(dialect, text->at[0]) : -1;
        *text = str_from(*text, meant >= 0);
        buf_char(&split->cell, (char)(meant >= 0 ? meant : c));
    }
    return false;
}

/* Says whether the closing quote came. */
static bool take_quoted(struct csv_split *split, struct str *text)
{
    char quote = split->dialect.quote;
    for (;;) {
        (void)take_escaped(split, text, quote);
        if (!skip_char(text, quote))
            return false;
        if (!skip_char(text, quote))
            return true;
        buf_char(&split->cell, quote);
    }
}

static void add_cell(struct csv_split *split, struct str cell)
{
    while (!split->quoted && cell.len && is_padding(&split->dialect, cell.at[cell.len - 1]))
        cell.len--;
    if (++split->count <= RECORD_MOST_FIELDS)
        buf_sized(&split->cells, cell);
    if (str_trim(cell).len) {
        split->filled++;
        split->reach = split->count;
    }
}

static bool has_backslash(const struct csv_split *split)
{
    struct str cell = buf_str(&split->cell);
    return !split->dialect.escape && memchr(cell.at, '\\', cell.len);
}

/* A quote inside an unquoted cell, as in 5" pipe, is plain text. One inside a quoted cell leaves no
 * way to tell where the cell ends, and is refused. */
const char *csv_split_line(struct csv_split *split, struct str line)
{
    const struct csv_dialect *dialect = &split->dialect;
    struct str text = line;
    (void)str_chop(&text, STR("\n"));
    (void)str_chop(&text, STR("\r"));
    struct str line_end = str_from(line, text.len);
    do {
        if (!split->open) {
            skip_padding(dialect, &text);
            split->quoted = skip_char(&text, dialect->quote);
            split->cell.len = 0;
        }
        if (!split->quoted && !split->open && !is_escaped(dialect, text)) {
            add_cell(split, take_until(&text, dialect->delimiter));
            continue;
        }
        split->open = split->quoted ? !take_quoted(split, &text)
                                    : take_escaped(split, &text, dialect->delimiter);
        if (split->open) {
            buf_add(&split->cell, line_end);
            return NULL;
        }
        skip_padding(dialect, &text);
        if (text.len && text.at[0] != dialect->delimiter)
            return has_backslash(split) ? STRAY_QUOTE CSV_TRY_ESCAPE : STRAY_QUOTE CSV_TRY_NO_QUOTE;
        add_cell(split, buf_str(&split->cell));
    } while (skip_char(&text, dialect->delimiter));
    return NULL;
}

const char *csv_split_why_open(const struct csv_split *split)
{
    if (!split->quoted)
        return "the file ends inside a cell, after its `escape`";
    return has_backslash(split) ? OPEN_QUOTE CSV_TRY_ESCAPE : OPEN_QUOTE CSV_TRY_NO_QUOTE;
}
