/* JSON Lines: one object on each line. */
#include "agent/record/json_cutting.h"
#include "agent/record/json_parse.h"

bool json_read_lines(struct arena *arena, struct input *input, const struct sink *sink,
                     struct err *err)
{
    struct json_cutting cut = {json_parser_open(arena), sink};
    struct piece piece;
    while (input_next(input, &piece, err) && json_cutting_add(&cut, piece.text, piece.line, err) &&
           (!piece.ends_line || json_cutting_end(&cut, err)))
        continue;
    buf_free(&cut.text);
    return err_none(err);
}
