/* JSON Lines: one object on each line. */
#include <inttypes.h>

#include "agent/format/json_cutting.h"
#include "agent/record/json_parse.h"

/* Whether a first line starts one JSON value that holds the records. Any of them that has a line to
 * itself would load, so this cannot be left to `maxBadRecords`. */
static bool starts_document(struct str line, bool whole)
{
    line = str_trim(line);
    if (whole && (str_equal(line, STR("{")) || str_chop(&line, STR("["))))
        return true;
    if (!str_skip(&line, STR("[")))
        return false;
    line = str_trim(line);
    return str_starts(line, STR("{")) || str_starts(line, STR("]")) ||
           (whole && !str_chop(&line, STR("]")));
}

static bool check_start(struct str line, const struct piece *piece, struct err *err)
{
    if (!starts_document(line, piece->ends_line))
        return true;
    err_set(err, ERR_DATA, "read.bad_record",
            "line %" PRIu64 ": this is the start of a JSON %s, not an object on a line of its own",
            piece->line, line.at[0] == '[' ? "array" : "document");
    return err_hint(err, "Nothing was loaded. Set `format: json`%s.",
                    line.at[0] == '[' ? "" : ", and `records` to the path of its array");
}

bool json_lines_read(struct arena *arena, struct stream bytes, struct reading *reading,
                     const struct sink *sink, struct err *err)
{
    struct input *input = input_open(arena, bytes, reading->encoding);
    struct json_cutting cut = {.parser = json_parser_open(arena), .sink = sink};
    bool started = false;
    for (struct piece piece;
         input_next(input, &piece, err) && json_cutting_add(&cut, piece.text, piece.line, err);) {
        if (!started && cut.text.len && !check_start(buf_str(&cut.text), &piece, err))
            break;
        started |= cut.text.len > 0;
        if (piece.ends_line && !json_cutting_end(&cut, err))
            break;
    }
    buf_free(&cut.text);
    return err_none(err);
}
