/* A child process whose output is read. When its arena is freed, whatever is left of it and of its
 * process group is killed. */
#pragma once

#include "platform/base/buf.h"

struct process_setup {
    const char *const *arguments, *const *environment; /* each ends with NULL */
    const char *folder;
    int64_t timeout; /* from its start to its end */
    text_list files; /* the contents of files in memory, which it gets under process_file_path */
};

const char *process_file_path(struct arena *, size_t index);

/* No shell is involved, and the child has no standard input. Returns NULL on failure. */
struct process *process_start(struct arena *, const struct process_setup *, struct err *);

/* Reads its standard output. The end, where `*got` is 0, comes only if it has exited with 0. */
bool process_read(void *process, char *into, size_t room, size_t *got, struct err *);

/* The last of what it has written to standard error. */
struct buf *process_complaints(struct process *);

/* Until the arena is freed, a request to end this process waits. One arena at a time. */
void process_defer_ending(struct arena *);
