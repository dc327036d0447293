#include "agent/source/format_options.h"

#include <inttypes.h>
#include <strings.h>

#include "platform/base/log.h"

enum { MOST_ROWS_LEFT_OUT = 1000 };

void option_delimiter(struct loader *loader, const struct option *option, const struct node *node,
                      void *to)
{
    const char *text =
        text_equal(node->text, "\\t") || text_equal(node->text, "tab") ? "\t" : node->text;
    *(char *)to = text[0];
    if (strlen(text) != 1 || strchr("\"\r\n", text[0]))
        node_problem(loader, node, "`%s` must be one character in quotes, such as \";\" or \"\\t\"",
                     option->key);
}

static bool is_mark(const char *text)
{
    return strlen(text) == 1 && !char_is_word(text[0], " \t\r\n");
}

void option_quote(struct loader *loader, const struct option *option, const struct node *node,
                  void *to)
{
    bool none = !strcasecmp(node->text, "false");
    *(struct quote_setting *)to = (struct quote_setting){true, (char)(none ? '\0' : node->text[0])};
    if (!none && !is_mark(node->text))
        node_problem(loader, node, "`%s` must be false, or one character in quotes, such as '\"'",
                     option->key);
}

void option_escape(struct loader *loader, const struct option *option, const struct node *node,
                   void *to)
{
    *(char *)to = node->text[0];
    if (!is_mark(node->text))
        node_problem(loader, node, "`%s` must be one character in single quotes, such as '\\'",
                     option->key);
}

void option_rows(struct loader *loader, const struct option *option, const struct node *node,
                 void *to)
{
    uint64_t count = 0;
    option_count(loader, option, node, &count);
    *(struct rows_setting *)to = (struct rows_setting){true, (uint16_t)count};
    if (count > MOST_ROWS_LEFT_OUT)
        node_problem(loader, node, "`%s` may be at most 1,000", option->key);
}

void option_encoding(struct loader *loader, const struct option *option, const struct node *node,
                     void *to)
{
    option_text(loader, option, node, to);
    if (!input_knows_encoding(node->text))
        node_problem(loader, node,
                     "unknown encoding `%s`. Use a name such as windows-1252, utf-16 "
                     "or shift_jis; `iconv -l` lists them",
                     node->text);
}

void reading_check(struct loader *loader, const struct node *node, const struct reading *reading,
                   enum format implied)
{
    enum format format = reading->format ? reading->format : implied;
    if (reading->records && format && format != FORMAT_JSON)
        node_problem(loader, node_get(node, "records"),
                     "`records` is only for `format: json`. Remove it");
    if (node_get(node, "headerRow") && text_equal(node_get(node, "headerRow")->text, "0"))
        node_problem(loader, node_get(node, "headerRow"), "`headerRow` counts lines from 1");
    static const char *const csv_keys[] = {"quote", "escape", "skipRows", "footerRows"};
    for (size_t i = 0; i < COUNT(csv_keys); i++)
        if (format >= FORMAT_JSONL && node_get(node, csv_keys[i]))
            node_problem(loader, node_get(node, csv_keys[i]),
                         "`%s` is only for `format: csv` or tsv. Remove it", csv_keys[i]);
    if (reading->delimiter &&
        (reading->delimiter == reading->quote.mark || reading->delimiter == reading->escape))
        node_problem(loader, node_get(node, "delimiter"),
                     "`delimiter` must differ from `quote` and `escape`");
}

struct reading reading_for(const struct config_resource *resource, const struct reading *settings)
{
    struct reading reading = *settings;
    list_each (step, &resource->transform)
        reading.filtered |= step->kind == STEP_FILTER;
    return reading;
}

void reading_log_notes(const struct reading *reading, const char *origin)
{
    if (reading->header_guessed)
        log_note("%s: took line %" PRIu64 " as the header. If it is not, set `headerRow`.", origin,
                 reading->header_found);
    if (reading->totals_line)
        log_note("%s: left out the totals on line %" PRIu64 ". If that is a record, set "
                 "`footerRows: 0`.",
                 origin, reading->totals_line);
}
