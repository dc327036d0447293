/* A JSON document: the records of one array, and the envelope around them. */
#include <inttypes.h>
#include <stdio.h>

#include "agent/format/format.h"
#include "agent/format/json_cutting.h"
#include "agent/record/json_parse.h"

/* yajl reads a long value again from its start for each piece of it. */
enum { OUTSIDE_MOST = 1 << 20 };

/* yajl reads what surrounds the array of records, and is shown that array as empty. */
struct document {
    struct reading *reading;
    const char *problem;
    uint64_t tokens, array_start, largest;
    yajl_handle yajl;
    struct buf path;
    size_t depth, arrays, starts[RECORD_MOST_DEPTH];
    size_t unanswered; /* bytes that yajl holds without having made a token of them */
    bool found;

    bool inside, in_string, escaped, closed;
    size_t nesting;
    struct json_cutting cut;
};

static int on_token(void *context)
{
    struct document *doc = context;
    doc->unanswered = 0;
    doc->tokens++;
    return 1;
}

static int on_value(struct document *doc, enum value_kind kind, struct str bytes)
{
    const struct envelope *envelope = doc->reading->envelope;
    if (envelope)
        envelope->value(envelope->context, buf_text(&doc->path), (struct value){kind, bytes},
                        doc->arrays);
    return on_token(doc);
}

static int on_null(void *context)
{
    return on_value(context, VALUE_NULL, STR(""));
}

static int on_flag(void *context, int flag)
{
    return on_value(context, VALUE_BOOLEAN, flag ? STR("true") : STR("false"));
}

static int on_number(void *context, const char *text, size_t len)
{
    return on_value(context, VALUE_NUMBER, (struct str){text, len});
}

static int on_text(void *context, const unsigned char *text, size_t len)
{
    return on_value(context, VALUE_STRING, (struct str){(const char *)text, len});
}

static int on_name(void *context, const unsigned char *text, size_t len)
{
    struct document *doc = context;
    doc->path.len = doc->starts[doc->depth - 1];
    buf_add(&doc->path, doc->depth > 1 ? STR(".") : STR(""));
    buf_add(&doc->path, (struct str){(const char *)text, len < 1024 ? len : 1024});
    return on_token(context);
}

static int descend(struct document *doc, enum value_kind kind)
{
    if (doc->depth == RECORD_MOST_DEPTH) {
        doc->problem = "the document nests deeper than the limit of 64 levels";
        return 0;
    }
    doc->starts[doc->depth++] = doc->path.len;
    return on_value(doc, kind, STR(""));
}

static int on_object(void *context)
{
    return descend(context, VALUE_OBJECT);
}

static int on_object_end(void *context)
{
    struct document *doc = context;
    doc->path.len = doc->starts[--doc->depth];
    return on_token(context);
}

static int on_array(void *context)
{
    struct document *doc = context;
    if (!descend(doc, VALUE_ARRAY))
        return 0;
    if (!doc->arrays++) {
        doc->inside = str_equal(buf_str(&doc->path), str_of(doc->reading->records));
        doc->found |= doc->inside;
        doc->array_start = doc->tokens - 1;
    }
    return 1;
}

static int on_array_end(void *context)
{
    struct document *doc = context;
    (void)on_object_end(doc);
    if (!--doc->arrays && doc->tokens - doc->array_start > doc->largest) {
        doc->largest = doc->tokens - doc->array_start;
        (void)snprintf(doc->reading->largest_array, sizeof doc->reading->largest_array, "%s",
                       buf_text(&doc->path));
    }
    return 1;
}

static bool fail_document(struct document *doc, uint64_t line, struct err *err)
{
    SCOPED(buf_free) struct buf cause = {0};
    if (doc->problem)
        buf_add(&cause, str_of(doc->problem));
    else
        json_describe_error(doc->yajl, &cause);
    err_set(err, ERR_DATA, "read.json", "line %" PRIu64 ": %s", line, buf_text(&cause));
    return err_hint(err, "Export the file again. If it has one object on each line, set "
                         "`format: jsonl`.");
}

/* Reads up to and including the next bracket, which may be the start of the records. */
static bool read_outside(struct document *doc, struct str *text, uint64_t line, struct err *err)
{
    const char *bracket = memchr(text->at, '[', text->len);
    struct str part = str_take(text, bracket ? (size_t)(bracket - text->at) + 1 : text->len);
    doc->unanswered += part.len;
    if (doc->unanswered > OUTSIDE_MOST)
        doc->problem = "a value outside the records is larger than the limit of 1 MiB";
    return (!doc->problem &&
            yajl_parse(doc->yajl, (const unsigned char *)part.at, part.len) == yajl_status_ok) ||
           fail_document(doc, line, err);
}

/* Reads up to the comma or bracket that ends a record. */
static bool read_inside(struct document *doc, struct str *text, uint64_t line, struct err *err)
{
    size_t len = 0;
    for (; len < text->len; len++) {
        char c = text->at[len];
        if (doc->in_string) {
            doc->in_string = doc->escaped || c != '"';
            doc->escaped = !doc->escaped && c == '\\';
        } else if (c == '"') {
            doc->in_string = true;
        } else if (!doc->nesting && (c == ',' || c == ']')) {
            break;
        } else if (c == '{' && !doc->nesting && doc->closed) {
            doc->problem = "a comma is missing between two records";
            return fail_document(doc, line, err);
        } else if (c == '{' || c == '[') {
            doc->nesting++;
        } else if (doc->nesting && (c == '}' || c == ']')) {
            doc->closed = !--doc->nesting;
        }
    }
    if (!json_cutting_add(&doc->cut, str_take(text, len), line, err))
        return false;
    if (!text->len)
        return true;
    doc->inside = str_skip(text, STR(","));
    doc->closed = false;
    return json_cutting_end(&doc->cut, err);
}

static bool fail_no_records(const struct reading *reading, struct err *err)
{
    if (reading->records)
        err_set(err, ERR_DATA, "read.records", "the document has no array at `%s`",
                reading->records);
    else
        err_set(err, ERR_DATA, "read.records", "the document is not an array of records");
    if (reading->largest_array[0])
        return err_hint(err, "Set `records` to the array's path, such as `records: %s`.",
                        reading->largest_array);
    return err_hint(err, "Set `records` to the array's path, or `format: jsonl` if the file has "
                         "one object on each line.");
}

static bool read_document(struct document *doc, struct input *input, struct err *err)
{
    struct piece piece = {.line = 1};
    bool blank = true, empty = true;
    while (input_next(input, &piece, err)) {
        empty = false;
        blank = blank && !str_trim(piece.text).len;
        while (piece.text.len)
            if (!(doc->inside ? read_inside : read_outside)(doc, &piece.text, piece.line, err))
                return false;
    }
    if (!err_none(err))
        return false;
    if (empty)
        doc->reading->ending = ENDING_EMPTY;
    if (blank) {
        err_set(err, ERR_DATA, "read.json", "it is empty, and so no JSON document");
        return err_hint(err, "Export it again. A document without records holds an empty array.");
    }
    if (doc->depth)
        doc->problem = "the JSON document is cut off: it ends before it is closed";
    if (doc->problem || yajl_complete_parse(doc->yajl) != yajl_status_ok)
        return fail_document(doc, piece.line, err);
    return doc->found || fail_no_records(doc->reading, err);
}

/* `records: .` */
static bool read_as_record(struct json_cutting *cut, struct input *input, struct reading *reading,
                           struct err *err)
{
    for (struct piece piece; input_next(input, &piece, err);)
        if (!json_cutting_add(cut, piece.text, piece.line, err))
            return false;
    if (!err_none(err))
        return false;
    if (cut->text.len)
        return json_cutting_end(cut, err);
    reading->ending = ENDING_EMPTY;
    err_set(err, ERR_DATA, "read.json", "it is empty, and so no JSON document");
    return err_hint(err, "Export it again.");
}

bool json_document_read(struct arena *arena, struct stream bytes, struct reading *reading,
                        const struct sink *sink, struct err *err)
{
    static const yajl_callbacks callbacks = {.yajl_null = on_null,
                                             .yajl_boolean = on_flag,
                                             .yajl_number = on_number,
                                             .yajl_string = on_text,
                                             .yajl_start_map = on_object,
                                             .yajl_map_key = on_name,
                                             .yajl_end_map = on_object_end,
                                             .yajl_start_array = on_array,
                                             .yajl_end_array = on_array_end};
    struct document doc = {.reading = reading,
                           .cut = {.parser = json_parser_open(arena), .sink = sink}};
    doc.yajl = json_yajl_open(&callbacks, &doc);
    struct input *input = input_open(arena, bytes, reading->encoding);
    bool ok = text_equal(reading->records, ".") ? read_as_record(&doc.cut, input, reading, err)
                                                : read_document(&doc, input, err);
    yajl_free(doc.yajl);
    buf_free(&doc.path);
    buf_free(&doc.cut.text);
    return ok;
}
