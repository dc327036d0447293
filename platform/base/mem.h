/* What all of Siphon is written with: bytes (str.h, buf.h), errors (err.h), UTF-8 and its like
 * (text.h, encoding.h), output (json.h, grid.h, log.h, metrics.h), time (clock.h), and hash.h and
 * map.h.
 *
 * This is memory. Allocation does not fail: the process exits with status 1, which the state
 * survives as it survives a kill. An arena owns everything taken from it until arena_free. */
#pragma once

#include <stddef.h>

#include "platform/base/err.h"
#include "platform/base/str.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Calls `release(&variable)` when the variable leaves its scope. */
#define SCOPED(release) __attribute__((cleanup(release)))

/* Returns `block`, or exits if it is NULL. For what libraries allocate. */
__attribute__((returns_nonnull)) void *mem_check(void *block);
__attribute__((returns_nonnull)) void *mem_zeroed(size_t size);

/* Starts zeroed. */
struct arena {
    struct arena_block *blocks;
    struct arena_task *tasks;
};

/* Zeroed, and aligned for any type. */
__attribute__((returns_nonnull)) void *arena_alloc(struct arena *, size_t size);
__attribute__((returns_nonnull)) void *arena_copy(struct arena *, const void *, size_t size);
__attribute__((returns_nonnull)) char *arena_text(struct arena *, struct str);
__attribute__((returns_nonnull))
PRINTF(2, 3) char *arena_printf(struct arena *, const char *format, ...);

/* Has arena_free call `release(thing)`, the latest first. Returns `thing`. */
void *arena_own(struct arena *, void *thing, void (*release)(void *));
void arena_free(struct arena *);

/* An array that grows in an arena. list_add gives the new, zeroed item and may move the others. */
#define LIST(type)                                                                                 \
    struct {                                                                                       \
        __typeof__(type) *at;                                                                      \
        size_t len;                                                                                \
    }
#define list_add(arena, list)                                                                      \
    ((list)->at = arena_grow(arena, (list)->at, (list)->len, sizeof *(list)->at),                  \
     &(list)->at[(list)->len++])
#define list_each(item, list)                                                                      \
    for (__typeof__(*(list)->at) *(item) = (list)->at;                                             \
         (item) && (item) < (list)->at + (list)->len; (item)++)

__attribute__((returns_nonnull)) void *arena_grow(struct arena *, void *items, size_t len,
                                                  size_t size);

typedef LIST(const char *) text_list;

void texts_add(struct arena *, text_list *, const char *text);
void texts_append(struct arena *, text_list *, text_list more);
void texts_sort(text_list *);
bool texts_have(const text_list *, const char *text);
const char *texts_join(struct arena *, const text_list *, const char *separator);
