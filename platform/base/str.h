/* A borrowed run of bytes. It may hold NUL and is not terminated. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

struct str {
    const char *at;
    size_t len;
};

#define STR(literal) ((struct str){"" literal, sizeof(literal) - 1})

static inline struct str str_of(const char *text)
{
    return (struct str){text, text ? strlen(text) : 0};
}

static inline struct str str_from(struct str s, size_t offset)
{
    return (struct str){s.at + offset, s.len - offset};
}

/* Most comparisons fail at the first byte, which spares them the call. */
static inline bool str_equal(struct str a, struct str b)
{
    return a.len == b.len && (a.len == 0 || (a.at[0] == b.at[0] && memcmp(a.at, b.at, a.len) == 0));
}

/* Whatever the case of its ASCII letters. */
static inline bool str_equal_folded(struct str a, const char *b)
{
    return a.len == strlen(b) && strncasecmp(a.at, b, a.len) == 0;
}

/* NULL equals only NULL. */
static inline bool text_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static inline bool str_starts(struct str s, struct str prefix)
{
    if (!s.len)
        return !prefix.len;
    return s.len >= prefix.len && str_equal((struct str){s.at, prefix.len}, prefix);
}

/* Removes `prefix` or `suffix` if it is there, and says whether it was. */
static inline bool str_skip(struct str *s, struct str prefix)
{
    if (!str_starts(*s, prefix))
        return false;
    *s = str_from(*s, prefix.len);
    return true;
}

static inline bool str_chop(struct str *s, struct str suffix)
{
    if (s->len < suffix.len || !str_equal(str_from(*s, s->len - suffix.len), suffix))
        return false;
    s->len -= suffix.len;
    return true;
}

static inline bool char_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool char_is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

/* A letter, a digit or one of `marks`. */
static inline bool char_is_word(char c, const char *marks)
{
    return char_is_letter(c) || char_is_digit(c) || (c && strchr(marks, c));
}

static inline bool char_is_space(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static inline struct str str_trim(struct str s)
{
    while (s.len && char_is_space(s.at[0]))
        s = str_from(s, 1);
    while (s.len && char_is_space(s.at[s.len - 1]))
        s.len--;
    return s;
}

/* The str_take functions remove from the front what buf_varint, buf_sized and buf_u64 wrote. */
static inline struct str str_take(struct str *s, size_t len)
{
    struct str front = {s->at, len < s->len ? len : s->len};
    *s = str_from(*s, front.len);
    return front;
}

static inline uint64_t str_take_varint(struct str *s)
{
    if (s->len && (uint8_t)s->at[0] < 0x80) /* nearly all are this short */
        return (uint8_t)str_take(s, 1).at[0];
    uint64_t value = 0;
    for (unsigned shift = 0; s->len && shift < 64; shift += 7) {
        uint8_t byte = (uint8_t)*s->at++;
        s->len--;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            break;
    }
    return value;
}

static inline struct str str_take_sized(struct str *s)
{
    return str_take(s, str_take_varint(s));
}

static inline uint64_t str_take_u64(struct str *s)
{
    struct str bytes = str_take(s, 8);
    uint64_t value = 0;
    for (size_t i = 0; i < bytes.len; i++)
        value = value << 8 | (uint8_t)bytes.at[i];
    return value;
}
