/* UTF-8 text: checking it, comparing spellings, and making it fit to show to a person. */
#pragma once

#include "platform/base/buf.h"

#define TEXT_INVALID UINT32_MAX
#define TEXT_BYTE_ORDER_MARK "\xef\xbb\xbf"
#define TEXT_REPLACEMENT "\xef\xbf\xbd"

/* Takes one character from a non-empty string, or one byte and returns TEXT_INVALID. */
uint32_t text_take(struct str *);
void text_put(struct buf *, uint32_t character);

/* The length of the longest prefix that is whole, valid characters. */
size_t text_valid_len(struct str);
size_t text_characters(struct str);

/* NULL stays NULL. */
const char *text_copy(struct arena *, const char *);

/* Lower case for the Latin, Greek and Cyrillic alphabets, the same in every locale. */
uint32_t text_lower(uint32_t character);

/* Without outer spaces, including no-break and ideographic ones. */
struct str text_trim(struct str);

/* Trimmed, in lower case, and with one space for each run of them: the form in which header names
 * are compared. */
char *text_fold(struct arena *, struct str);

/* If it has full-width forms such as ２, and is short: the same with ASCII for them, in `out`.
 * Otherwise empty. */
enum { TEXT_NARROW_MOST = 128 };
struct str text_narrow(struct str, char out[static TEXT_NARROW_MOST]);

/* "Due Date" and "dueDate" give "due_date". May be empty. */
char *text_snake_case(struct arena *, const char *);

/* Edits between the first 64 bytes of two names. Swapping neighbours is one edit; case is none. */
size_t text_distance(const char *a, const char *b);

/* The candidate spelled most like `word`, or NULL when none is near. */
const char *text_nearest(const char *word, const text_list *candidates);

/* A sentence that offers that one, or else lists the first few. */
const char *text_suggest(struct arena *, const char *word, const text_list *candidates);

/* With control characters and invalid bytes spelled out, so that a terminal only shows them. */
char *text_safe(struct arena *, struct str);

/* The same, of at most its first 200 bytes. */
char *text_excerpt(struct arena *, struct str);

/* The cells that valid text takes on a terminal. */
size_t text_width(const char *);

/* "1,204", "1,204 records", "1.5 MiB" */
char *text_count(struct arena *, uint64_t);
char *text_plural(struct arena *, uint64_t, const char *noun);
char *text_size(struct arena *, uint64_t bytes);
