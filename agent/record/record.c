#include "agent/record/record.h"

/* A container's length is not known when it opens, so it gets a varint padded to this width. */
enum { LENGTH_WIDTH = 4 };

size_t value_open(struct buf *out, enum value_kind kind)
{
    buf_char(out, (char)kind);
    buf_add(out, (struct str){(char[LENGTH_WIDTH]){0}, LENGTH_WIDTH});
    return out->len;
}

void value_close(struct buf *out, size_t opened)
{
    size_t len = out->len - opened;
    for (size_t i = 0; i < LENGTH_WIDTH; i++, len >>= 7)
        out->at[opened - LENGTH_WIDTH + i] =
            (char)((len & 0x7f) | (i + 1 < LENGTH_WIDTH ? 0x80 : 0));
}

struct value record_find(struct str record, struct str path)
{
    struct value found = {0};
    while (record.len) {
        struct member member = member_take(&record);
        struct str rest = path;
        if (!str_skip(&rest, member.name))
            continue;
        if (!rest.len)
            found = member.value;
        else if (member.value.kind == VALUE_OBJECT && str_skip(&rest, STR(".")) && !found.kind)
            found = record_find(member.value.bytes, rest);
    }
    return found;
}

struct value value_with_nulls(struct value value, const text_list *nulls)
{
    list_each (null, nulls)
        if (value_is_text(value) && str_equal(str_trim(value.bytes), str_of(*null)))
            value.kind = VALUE_BLANK;
    return value;
}

struct str record_with_nulls(struct str record, const text_list *nulls, struct buf *out)
{
    if (!nulls->len)
        return record;
    for (out->len = 0; record.len;) {
        struct member member = member_take(&record);
        member.value = value_with_nulls(member.value, nulls);
        member_put(out, member);
    }
    return buf_str(out);
}

static struct hash128 digest_inside(struct value value);

static struct hash128 digest_of(struct value value, uint64_t seed)
{
    bool text = value.kind == VALUE_CELL || value.kind == VALUE_BLANK;
    seed += text ? VALUE_STRING : value.kind;
    if (value.kind < VALUE_OBJECT)
        return hash_wide(value.bytes, seed);
    const struct hash128 sum = digest_inside(value);
    uint64_t both[] = {htole64(sum.low), htole64(sum.high)};
    return hash_wide((struct str){(const char *)both, sizeof both}, seed);
}

static struct hash128 digest_inside(struct value value)
{
    struct hash128 sum = {0};
    for (uint64_t index = 0; value.bytes.len; index++) {
        uint64_t place =
            value.kind == VALUE_OBJECT ? hash_bytes(str_take_sized(&value.bytes), 0) : index << 8;
        struct hash128 part = digest_of(value_take(&value.bytes), place);
        sum.low += part.low;
        sum.high += part.high;
    }
    return sum;
}

struct hash128 record_digest(struct str record)
{
    return digest_of((struct value){VALUE_OBJECT, record}, 0);
}
