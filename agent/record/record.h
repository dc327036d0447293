/* A record is parsed once into this form, and stays in it from the reader, through the outbox, to
 * the row. Numbers are kept as the text that was read.
 *
 *     record, object = (sized name, value)*
 *     array          = value*
 *     value          = kind byte, sized bytes
 *
 * Text is UTF-8, with two extensions for what JSON can say and UTF-8 cannot: half a surrogate pair
 * is encoded as if it were a character, and in a name NUL is C0 80, so names are C strings.
 *
 * In this folder json_parse makes the form from JSON, and render turns it back. date, number and
 * placeholder read what people write in a text value. */
#pragma once

#include "platform/base/buf.h"
#include "platform/base/hash.h"
#include "platform/base/mem.h"

enum { RECORD_MOST_BYTES = 16 << 20, RECORD_MOST_DEPTH = 64, RECORD_MOST_FIELDS = 10000 };

#define RECORD_TOO_LARGE "the record is larger than the limit of 16 MiB"
#define RECORD_TOO_WIDE "the record has more than the limit of 10,000 fields"

/* Stored in the outbox: never renumber. */
enum value_kind {
    VALUE_NULL,
    VALUE_BLANK, /* a cell that counts as null but stays in `data` as typed */
    VALUE_BOOLEAN,
    VALUE_NUMBER,
    VALUE_STRING,
    VALUE_CELL, /* text whose type must be told from its looks */
    VALUE_OBJECT,
    VALUE_ARRAY,
};

struct value {
    enum value_kind kind;
    struct str bytes;
};

struct member {
    struct str name;
    struct value value;
};

static inline bool value_is_null(struct value value)
{
    return value.kind <= VALUE_BLANK;
}

static inline bool value_is_text(struct value value)
{
    return value.kind == VALUE_STRING || value.kind == VALUE_CELL;
}

static inline struct value value_take(struct str *bytes)
{
    enum value_kind kind = (enum value_kind)str_take_varint(bytes);
    return (struct value){kind, str_take_sized(bytes)};
}

static inline struct member member_take(struct str *object)
{
    struct str name = str_take_sized(object);
    return (struct member){name, value_take(object)};
}

static inline void value_put(struct buf *out, struct value value)
{
    buf_char(out, (char)value.kind);
    buf_sized(out, value.bytes);
}

static inline void member_put(struct buf *out, struct member member)
{
    buf_sized(out, member.name);
    value_put(out, member.value);
}

/* Write an object or array between these, passing on what value_open returns. */
size_t value_open(struct buf *, enum value_kind);
void value_close(struct buf *, size_t opened);

/* The value at a name such as `address.city`, or null. Of repeated names the last counts. */
struct value record_find(struct str record, struct str path);

/* Blank if it is a text that `nulls` lists. */
struct value value_with_nulls(struct value, const text_list *nulls);

/* The same for each top-level value. The result may be built in `out`. */
struct str record_with_nulls(struct str record, const text_list *nulls, struct buf *out);

/* The same for records that differ only in the order of their fields. It ends up in the key index
 * and in the ids of records without a key, so it can never change. */
struct hash128 record_digest(struct str record);
