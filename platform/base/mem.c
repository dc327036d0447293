#include "platform/base/mem.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "platform/base/buf.h"

enum { BLOCK_SIZE = 16 * 1024 };

struct arena_block {
    struct arena_block *next;
    size_t used, size;
    _Alignas(max_align_t) char bytes[];
};

struct arena_task {
    struct arena_task *next;
    void *thing;
    void (*release)(void *);
};

void *mem_check(void *block)
{
    if (!block) {
        (void)fputs("error: out of memory [memory.exhausted]\n"
                    "  Nothing is lost. Give Siphon more memory and try again.\n",
                    stderr);
        _exit(1);
    }
    return block;
}

void *mem_zeroed(size_t size)
{
    return mem_check(calloc(1, size));
}

void *arena_alloc(struct arena *arena, size_t size)
{
    size = (size + _Alignof(max_align_t) - 1) & ~(_Alignof(max_align_t) - 1);
    struct arena_block *block = arena->blocks;
    if (!block || block->size - block->used < size) {
        size_t room = size > BLOCK_SIZE ? size : BLOCK_SIZE;
        block = mem_zeroed(sizeof *block + room);
        block->next = arena->blocks;
        block->size = room;
        arena->blocks = block;
    }
    block->used += size;
    return block->bytes + block->used - size;
}

void *arena_copy(struct arena *arena, const void *from, size_t size)
{
    return memcpy(arena_alloc(arena, size), from, size);
}

char *arena_text(struct arena *arena, struct str text)
{
    char *copy = arena_alloc(arena, text.len + 1);
    return text.len ? memcpy(copy, text.at, text.len) : copy;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    SCOPED(buf_free) struct buf text = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    return arena_text(arena, buf_str(&text));
}

void *arena_own(struct arena *arena, void *thing, void (*release)(void *))
{
    struct arena_task *task = arena_alloc(arena, sizeof *task);
    *task = (struct arena_task){arena->tasks, thing, release};
    arena->tasks = task;
    return thing;
}

void arena_free(struct arena *arena)
{
    for (; arena->tasks; arena->tasks = arena->tasks->next)
        arena->tasks->release(arena->tasks->thing);
    while (arena->blocks) {
        struct arena_block *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
}

/* A list's capacity is its length rounded up to a power of two, so it need not be stored. */
void *arena_grow(struct arena *arena, void *items, size_t len, size_t size)
{
    if (len & (len - 1)) {
        memset((char *)items + len * size, 0, size);
        return items;
    }
    void *larger = arena_alloc(arena, (len ? len * 2 : 1) * size);
    return len ? memcpy(larger, items, len * size) : larger;
}

void texts_add(struct arena *arena, text_list *texts, const char *text)
{
    *list_add(arena, texts) = text;
}

void texts_append(struct arena *arena, text_list *list, text_list more)
{
    list_each (text, &more)
        texts_add(arena, list, *text);
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void texts_sort(text_list *list)
{
    if (list->len)
        qsort(list->at, list->len, sizeof *list->at, by_text);
}

bool texts_have(const text_list *texts, const char *text)
{
    list_each (each, texts)
        if (text_equal(*each, text))
            return true;
    return false;
}

const char *texts_join(struct arena *arena, const text_list *texts, const char *separator)
{
    SCOPED(buf_free) struct buf joined = {0};
    list_each (each, texts)
        buf_printf(&joined, "%s%s", each == texts->at ? "" : separator, *each);
    return arena_text(arena, buf_str(&joined));
}
