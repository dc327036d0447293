#include "agent/format/json_cutting.h"

#include "agent/record/json_parse.h"
#include "platform/base/text.h"

bool json_cutting_add(struct json_cutting *cut, struct str text, uint64_t line, struct err *err)
{
    /* An empty element of an array counts as a line, and the lines within a record do not. */
    bool line_end = !text.len || text.at[text.len - 1] == '\n' || text.at[text.len - 1] == '\r';
    if (!filler_add(&cut->filler, text.len, line_end && (!cut->text.len || cut->refused), line,
                    err))
        return false;
    if (!cut->text.len) /* exports joined end to end */
        (void)str_skip(&text, STR(TEXT_BYTE_ORDER_MARK));
    while (!cut->text.len && text.len && char_is_space(text.at[0]))
        text = str_from(text, 1);
    if (cut->refused)
        return true;
    if (!cut->text.len)
        cut->line = line;
    buf_add(&cut->text, text);
    cut->refused = cut->text.len > RECORD_MOST_BYTES + strlen("\r\n");
    return !cut->refused || cut->sink->bad(cut->sink->context, RECORD_TOO_LARGE,
                                           (struct str){cut->text.at, 1024}, cut->line, err);
}

bool json_cutting_end(struct json_cutting *cut, struct err *err)
{
    struct str text = str_trim(buf_str(&cut->text));
    bool skip = cut->refused || !text.len;
    cut->text.len = 0;
    cut->refused = false;
    if (skip)
        return true;
    struct value value = {0};
    const char *problem = json_parser_run(cut->parser, text, &value);
    if (!problem && value.kind == VALUE_ARRAY)
        problem =
            "the record is an array, not a JSON object (a whole document needs `format: json`)";
    else if (!problem && value.kind != VALUE_OBJECT)
        problem = "the record is not a JSON object";
    if (problem)
        return cut->sink->bad(cut->sink->context, problem, text, cut->line, err);
    cut->filler = (struct filler){0};
    return cut->sink->record(cut->sink->context, value.bytes, cut->line, err);
}
