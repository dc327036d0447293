/* Control documents: state, events and `--json` output. Records never come here, because cJSON
 * rounds numbers. An arena owns each root; children belong to their parent. */
#pragma once

#include <cjson/cJSON.h>

#include "platform/base/buf.h"

cJSON *json_object(struct arena *);

/* NULL when `text` is not JSON. */
cJSON *json_parse(struct arena *, struct str text);
void json_write(const cJSON *, struct buf *out);

/* For others to read: valid UTF-8 without control characters. The last goes to standard output. */
void json_export(const cJSON *, bool indented, struct buf *out);
const char *json_line(struct arena *, const cJSON *);
void json_print(const cJSON *);

/* Each adds to an object, or to an array when `name` is NULL. NULL text and time 0 give null. */
cJSON *json_add_object(cJSON *, const char *name);
cJSON *json_add_array(cJSON *, const char *name);
void json_add_copy(cJSON *, const char *name, const cJSON *);
void json_add_text(cJSON *, const char *name, const char *text);
void json_add_texts(cJSON *, const char *name, const text_list *);
void json_add_count(cJSON *, const char *name, uint64_t);
void json_add_number(cJSON *, const char *name, double);
void json_add_flag(cJSON *, const char *name, bool);
void json_add_time(cJSON *, const char *name, int64_t time);

/* Adds `error`, with its code, message and hint. */
void json_add_error(cJSON *, const struct err *);

/* Each gives NULL, 0 or false for what is missing. */
const cJSON *json_get(const cJSON *, const char *name);
const char *json_text(const cJSON *, const char *name);
const char *json_word(const cJSON *, const char *name); /* "" rather than NULL */
uint64_t json_count(const cJSON *, const char *name);
bool json_flag(const cJSON *, const char *name);
text_list json_texts(struct arena *, const cJSON *, const char *name); /* borrows the texts */

/* A layout says how a struct is stored, so that one table serves both directions. A member that a
 * stored document lacks reads as zero, which is how a format gains members. */
enum json_kind {
    JSON_END,
    JSON_TEXT,   /* const char * */
    JSON_TEXTS,  /* text_list */
    JSON_COUNT,  /* uint64_t or int64_t, from 0 to 2^53 */
    JSON_HASH,   /* uint64_t, whole */
    JSON_SMALL,  /* unsigned, or an enum */
    JSON_REAL,   /* double */
    JSON_FLAG,   /* bool */
    JSON_STRUCT, /* a struct of layout `inner` */
    JSON_LIST,   /* a LIST of them, each `size` bytes */
};

struct json_layout {
    const char *name;
    enum json_kind kind;
    size_t offset;
    const struct json_layout *inner;
    size_t size;
};

void json_pack(cJSON *object, const struct json_layout *, const void *from);

/* Text is copied into the arena, so `object` may go. */
void json_unpack(struct arena *, const cJSON *object, const struct json_layout *, void *to);
