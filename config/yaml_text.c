#include "config/yaml_text.h"

#include <inttypes.h>

#include "platform/base/text.h"

const char *yaml_text(struct arena *arena, const char *text)
{
    SCOPED(buf_free) struct buf quoted = {0};
    bool simple = char_is_letter(text[0]) && !text_equal(text, "null");
    for (struct str rest = str_of(text); rest.len;) {
        uint32_t c = text_take(&rest);
        c = c == TEXT_INVALID ? 0xfffd : c;
        simple &= c < 0x80 && char_is_word((char)c, "_./-");
        if (c == '"' || c == '\\' || c == '\t')
            buf_printf(&quoted, "\\%c", c == '\t' ? 't' : (char)c);
        else if (c < ' ' || (c >= 0x7f && c <= 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
                 (c >= 0xfeff && c <= 0xffff))
            buf_printf(&quoted, "\\u%04" PRIx32, c);
        else
            text_put(&quoted, c);
    }
    return simple ? text : arena_printf(arena, "\"%s\"", buf_text(&quoted));
}

const char *yaml_list(struct arena *arena, const text_list *texts)
{
    text_list quoted = {0};
    list_each (text, texts)
        texts_add(arena, &quoted, yaml_text(arena, *text));
    return arena_printf(arena, "[%s]", texts_join(arena, &quoted, ", "));
}

const char *yaml_column(struct arena *arena, const struct config_column *column)
{
    const char *name = yaml_text(arena, column->name),
               *type = yaml_text(arena, column_type_text(arena, column->type));
    text_list parts = {0};
    if (!text_equal(column->name, column->from))
        texts_add(arena, &parts, arena_printf(arena, "from: %s", yaml_text(arena, column->from)));
    if (column->epoch)
        texts_add(arena, &parts, arena_printf(arena, "epoch: %s", epoch_names[column->epoch]));
    if (column->factor.digits)
        texts_add(arena, &parts,
                  arena_printf(arena, "scale: %s", factor_text(arena, column->factor)));
    return parts.len ? arena_printf(arena, "%s: { type: %s, %s }", name, type,
                                    texts_join(arena, &parts, ", "))
                     : arena_printf(arena, "%s: %s", name, type);
}
