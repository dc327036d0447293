#include "agent/format/input.h"

#include <errno.h>
#include <inttypes.h>

#include "platform/base/encoding.h"
#include "platform/base/text.h"

/* A piece is short so that the search for LF stays cheap in a file that has only CR. */
enum { READ_SIZE = 128 * 1024, PIECE_SIZE = 2048, LONGEST_CHARACTER = 4 };

/* A crash or an unfinished copy leaves zeros for what was not written: whole pages, or the end of
 * a file. Fewer may pad a cell, or be part of a character in UTF-32. */
enum { HOLE_SIZE = 4096, LAST_HOLE_SIZE = 4 };

struct input {
    struct stream bytes;
    const char *encoding;
    iconv_t converter;
    struct encoding_signs signs;
    struct buf raw, text; /* not yet decoded, and decoded */
    struct str ahead;     /* the end of `text` */
    uint64_t line;
    size_t zeros; /* at the end of what is decoded */
    bool started, ended;
};

static bool refuse(const struct input *input, struct err *err)
{
    uint64_t line = input->line;
    for (size_t i = 0; i < input->text.len; i++)
        line += input->text.at[i] == '\n';
    err_set(err, ERR_DATA, "read.encoding", "line %" PRIu64 ": the text is not valid %s", line,
            input->encoding ? input->encoding : "UTF-8");
    return err_hint(err, "Set `encoding` to what the file was saved in, such as windows-1252, "
                         "utf-16 or shift_jis.");
}

/* Moves what can be decoded from `raw` to `text`. False if the rest can never be valid. */
static bool decode(struct input *input)
{
    char *from = buf_text(&input->raw);
    size_t left = input->raw.len;
    bool ok;
    if (input->encoding) {
        size_t room = left * 12; /* a byte may stand for several characters */
        char *to = buf_room(&input->text, room);
        ok = iconv(input->converter, &from, &left, &to, &room) != (size_t)-1 || errno == EINVAL;
        size_t before = input->text.len;
        input->text.len = (size_t)(to - input->text.at);
        encoding_watch(&input->signs, (struct str){input->raw.at, input->raw.len - left},
                       (struct str){input->text.at + before, input->text.len - before});
    } else {
        size_t valid = text_valid_len(buf_str(&input->raw));
        buf_add(&input->text, (struct str){from, valid});
        from += valid;
        left -= valid;
        ok = left < LONGEST_CHARACTER;
    }
    memmove(input->raw.at, from, left);
    input->raw.len = left;
    return ok && !(input->ended && left);
}

/* Only the whole text can show that its encoding is another. */
static bool refuse_misread(const struct input *input, struct err *err)
{
    if (encoding_hides_utf8(&input->signs)) {
        err_set(err, ERR_DATA, "read.encoding", "the text is UTF-8, and %s would garble it",
                input->encoding);
        return err_hint(err, "Remove `encoding`, or have the export saved as %s again.",
                        input->encoding);
    }
    if (!encoding_hides_windows(&input->signs, input->encoding))
        return true;
    err_set(err, ERR_DATA, "read.encoding",
            "the text has bytes that are no characters in %s, as Windows writes for € and dashes",
            input->encoding);
    return err_hint(err, "Set `encoding` to what the file was saved in, such as windows-1252.");
}

static bool refuse_workbook(struct str start, struct err *err)
{
    if (!str_starts(start, STR(STREAM_ZIP_MAGIC)) && !str_starts(start, STR(STREAM_OLE_MAGIC)))
        return true;
    err_set(err, ERR_DATA, "read.workbook", "this is an Excel workbook or a ZIP archive, not text");
    return err_hint(err,
                    "Set `format: xlsx` for a workbook, or `member` for a file in an archive.");
}

static bool refuse_hole(struct input *input, struct str fresh, struct err *err)
{
    while (fresh.len && input->zeros < HOLE_SIZE) {
        const char *zero = memchr(fresh.at, '\0', fresh.len);
        input->zeros = (zero == fresh.at ? input->zeros : 0) + (zero != NULL);
        fresh = str_from(fresh, zero ? (size_t)(zero - fresh.at) + 1 : fresh.len);
    }
    if (input->zeros < (input->ended ? LAST_HOLE_SIZE : HOLE_SIZE))
        return true;
    err_set(err, ERR_DATA, "read.incomplete",
            "a run of NUL bytes stands in place of text, as after a crash or an unfinished copy");
    return err_hint(err, "Nothing was loaded. Copy or export the file again.");
}

bool input_fill(struct input *input, size_t len, struct err *err)
{
    while (input->ahead.len < len && !input->ended) {
        memmove(buf_text(&input->text), input->ahead.at, input->ahead.len);
        input->text.len = input->ahead.len;
        size_t got = 0;
        char *into = buf_room(&input->raw, READ_SIZE);
        if (!input->bytes.read(input->bytes.context, into, READ_SIZE, &got, err))
            return false;
        input->raw.len += got;
        input->ended = got == 0;
        if (!input->started && !input->ended && input->raw.len < LONGEST_CHARACTER)
            continue;
        if (!input->started && !refuse_workbook(buf_str(&input->raw), err))
            return false;
        if (!decode(input))
            return refuse(input, err);
        if (input->ended && input->encoding && !refuse_misread(input, err))
            return false;
        if (!refuse_hole(input, str_from(buf_str(&input->text), input->ahead.len), err))
            return false;
        input->ahead = buf_str(&input->text);
        if (input->ended)
            (void)str_chop(&input->ahead, STR("\x1a")); /* how DOS ends a file */
        if (!input->started && input->ahead.len) {
            (void)str_skip(&input->ahead, STR(TEXT_BYTE_ORDER_MARK));
            input->started = true;
            if (input->encoding && str_starts(input->ahead, STR("ï»¿"))) /* UTF-8's mark, misread */
                return refuse(input, err);
        }
    }
    return true;
}

struct str input_ahead(const struct input *input)
{
    return input->ahead;
}

bool input_take(struct input *input, struct str *text, struct err *err)
{
    bool ok = input_fill(input, PIECE_SIZE, err);
    *text = str_take(&input->ahead, input->ahead.len);
    return ok && text->len;
}

bool input_next(struct input *input, struct piece *piece, struct err *err)
{
    if (!input_fill(input, PIECE_SIZE + 1, err) || !input->ahead.len)
        return false;
    const char *start = input->ahead.at;
    size_t len = input->ahead.len < PIECE_SIZE ? input->ahead.len : PIECE_SIZE;
    const char *lf = memchr(start, '\n', len);
    const char *cr = memchr(start, '\r', lf ? (size_t)(lf - start) : len);
    if (cr || lf)
        len = (size_t)((cr ? cr : lf) - start) + 1;
    if (cr && len < input->ahead.len && start[len] == '\n')
        len++;
    piece->text = str_take(&input->ahead, len);
    piece->line = input->line;
    piece->ends_line = cr || lf || !input->ahead.len;
    input->line += piece->ends_line;
    return true;
}

static void close_input(void *handle)
{
    struct input *input = handle;
    buf_free(&input->raw);
    buf_free(&input->text);
}

struct input *input_open(struct arena *arena, struct stream bytes, const char *encoding)
{
    struct input *input = arena_alloc(arena, sizeof *input);
    *input = (struct input){.bytes = bytes, .encoding = encoding, .ahead = STR(""), .line = 1};
    if (encoding)
        input->converter = mem_check(encoding_decoder(arena, encoding));
    return arena_own(arena, input, close_input);
}

struct input *input_of_text(struct arena *arena, struct str text)
{
    struct input *input = arena_alloc(arena, sizeof *input);
    *input = (struct input){.ahead = text, .line = 1, .ended = true};
    return input;
}
