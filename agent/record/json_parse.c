#include "agent/record/json_parse.h"

#include <stdlib.h>

#include "agent/record/json_repeats.h"
#include "platform/base/text.h"

struct json_parser {
    yajl_handle yajl;
    struct buf out, mended, message;
    struct json_repeats repeats;
    const char *problem;
    bool complete;
    size_t depth, fields;
    uint64_t opened; /* objects and arrays so far */
    struct level {
        size_t opened, fields;
        uint64_t number;
        bool array, may_repeat;
    } levels[RECORD_MOST_DEPTH];
};

static int stop(struct json_parser *parser, const char *problem)
{
    parser->problem = problem;
    return 0;
}

#define TRAILING "more text follows the record on the same line"

static int on_scalar(struct json_parser *parser, enum value_kind kind, struct str text)
{
    if (parser->complete)
        return stop(parser, TRAILING);
    value_put(&parser->out, (struct value){kind, text});
    parser->complete = parser->depth == 0;
    return 1;
}

static int on_null(void *parser)
{
    return on_scalar(parser, VALUE_NULL, STR(""));
}

static int on_boolean(void *parser, int truth)
{
    return on_scalar(parser, VALUE_BOOLEAN, truth ? STR("true") : STR("false"));
}

static int on_number(void *parser, const char *text, size_t len)
{
    return on_scalar(parser, VALUE_NUMBER, (struct str){text, len});
}

static int on_string(void *parser, const unsigned char *text, size_t len)
{
    return on_scalar(parser, VALUE_STRING, (struct str){(const char *)text, len});
}

static int on_name(void *context, const unsigned char *text, size_t len)
{
    struct json_parser *parser = context;
    if (++parser->fields > RECORD_MOST_FIELDS)
        return stop(parser, RECORD_TOO_WIDE);
    struct level *level = &parser->levels[parser->depth - 1];
    level->may_repeat |= json_repeats_suspect(
        &parser->repeats, (struct str){(const char *)text, len}, level->number, parser->depth);
    if (!memchr(text, '\0', len)) {
        buf_sized(&parser->out, (struct str){(const char *)text, len});
        return 1;
    }
    SCOPED(buf_free) struct buf name = {0};
    for (size_t i = 0; i < len; i++)
        buf_add(&name, text[i] ? (struct str){(const char *)text + i, 1} : STR("\xc0\x80"));
    buf_sized(&parser->out, buf_str(&name));
    return 1;
}

static int on_open(struct json_parser *parser, enum value_kind kind)
{
    if (parser->complete)
        return stop(parser, TRAILING);
    if (parser->depth == RECORD_MOST_DEPTH)
        return stop(parser, "the record nests deeper than the limit of 64 levels");
    parser->levels[parser->depth++] = (struct level){.opened = value_open(&parser->out, kind),
                                                     .fields = parser->fields,
                                                     .number = ++parser->opened,
                                                     .array = kind == VALUE_ARRAY};
    return 1;
}

static int on_object(void *parser)
{
    return on_open(parser, VALUE_OBJECT);
}

static int on_array(void *parser)
{
    return on_open(parser, VALUE_ARRAY);
}

static int on_close(void *context)
{
    struct json_parser *parser = context;
    const struct level *level = &parser->levels[--parser->depth];
    if (level->may_repeat)
        json_repeats_remove(&parser->repeats, &parser->out, level->opened,
                            parser->fields - level->fields);
    value_close(&parser->out, level->opened);
    parser->complete = parser->depth == 0;
    if (parser->depth && level[-1].array) /* the next element has the same fields, not more */
        parser->fields = level->fields;
    return 1;
}

/* The UTF-16 unit of a \uXXXX at the start of `text`, or 0. */
static uint32_t escaped_unit(struct str text)
{
    char digits[5] = {0};
    if (!str_skip(&text, STR("\\u")) || text.len < 4)
        return 0;
    memcpy(digits, text.at, 4);
    return strspn(digits, "0123456789abcdefABCDEF") == 4 ? (uint32_t)strtoul(digits, NULL, 16) : 0;
}

/* yajl turns half a surrogate pair into "?" and swallows what follows it, so each is written out
 * as bytes beforehand, which yajl passes through. */
static struct str mend_surrogates(struct buf *out, struct str text)
{
    if (!memchr(text.at, '\\', text.len))
        return text;
    out->len = 0;
    for (const char *slash; (slash = memchr(text.at, '\\', text.len));) {
        buf_add(out, str_take(&text, (size_t)(slash - text.at)));
        uint32_t unit = escaped_unit(text);
        if ((unit & 0xf800) != 0xd800) {
            buf_add(out, str_take(&text, 2));
        } else if (unit < 0xdc00 && (escaped_unit(str_from(text, 6)) & 0xfc00) == 0xdc00) {
            buf_add(out, str_take(&text, 12));
        } else {
            text_put(out, unit);
            text = str_from(text, 6);
        }
    }
    buf_add(out, text);
    return buf_str(out);
}

/* yajl does not look at what malloc returns. */
static void *reallocate(void *unused, void *block, size_t size)
{
    (void)unused;
    return mem_check(realloc(block, size));
}

static void *allocate(void *unused, size_t size)
{
    return reallocate(unused, NULL, size);
}

static void release(void *unused, void *block)
{
    (void)unused;
    free(block);
}

yajl_handle json_yajl_open(const yajl_callbacks *callbacks, void *context)
{
    return yajl_alloc(
        callbacks, &(yajl_alloc_funcs){.malloc = allocate, .realloc = reallocate, .free = release},
        context);
}

void json_describe_error(yajl_handle yajl, struct buf *out)
{
    unsigned char *message = mem_check(yajl_get_error(yajl, 0, NULL, 0));
    const char *colon = strstr((char *)message, "error: ");
    struct str cause = str_trim(str_of(colon ? colon + strlen("error: ") : (char *)message));
    (void)str_chop(&cause, STR("."));
    buf_printf(out, "invalid JSON (%.*s)", (int)cause.len, cause.at);
    yajl_free_error(yajl, message);
}

static bool feed(struct json_parser *parser, struct str text)
{
    return yajl_parse(parser->yajl, (const unsigned char *)text.at, text.len) == yajl_status_ok;
}

const char *json_parser_run(struct json_parser *parser, struct str text, struct value *value)
{
    static const yajl_callbacks callbacks = {.yajl_null = on_null,
                                             .yajl_boolean = on_boolean,
                                             .yajl_number = on_number,
                                             .yajl_string = on_string,
                                             .yajl_start_map = on_object,
                                             .yajl_map_key = on_name,
                                             .yajl_end_map = on_close,
                                             .yajl_start_array = on_array,
                                             .yajl_end_array = on_close};
    if (!parser->yajl) {
        parser->yajl = json_yajl_open(&callbacks, parser);
        (void)yajl_config(parser->yajl, yajl_allow_multiple_values, 1);
        (void)yajl_config(parser->yajl, yajl_dont_validate_strings, 1); /* the input has */
    }
    parser->out.len = parser->depth = parser->fields = 0;
    parser->complete = false;
    parser->problem = NULL;

    /* The newline ends a last token, so that none is carried into the next text. */
    bool fed = feed(parser, mend_surrogates(&parser->mended, text));
    if (fed && (parser->depth || feed(parser, STR("\n"))) && parser->complete) {
        *value = value_take(&(struct str){parser->out.at, parser->out.len});
        return NULL;
    }
    if (!parser->problem && fed && !parser->complete) {
        parser->problem = "the JSON ends before the record does";
    } else if (!parser->problem) {
        parser->message.len = 0;
        json_describe_error(parser->yajl, &parser->message);
        parser->problem = buf_text(&parser->message);
    }
    yajl_free(parser->yajl);
    parser->yajl = NULL;
    return parser->problem;
}

static void close_parser(void *handle)
{
    struct json_parser *parser = handle;
    if (parser->yajl)
        yajl_free(parser->yajl);
    buf_free(&parser->out);
    buf_free(&parser->mended);
    buf_free(&parser->message);
    buf_free(&parser->repeats.members);
    buf_free(&parser->repeats.slots);
}

struct json_parser *json_parser_open(struct arena *arena)
{
    return arena_own(arena, arena_alloc(arena, sizeof(struct json_parser)), close_parser);
}
