/* Another program as a source: its environment, its output, and its last words. */
#pragma once

#include "agent/source/source.h"
#include "platform/os/process.h"

/* Starts zeroed but for the first two, and lives in that arena. */
struct program {
    struct arena *arena;
    const struct source_call *call;
    text_list arguments;
    text_list variables; /* NAME=VALUE */
    text_list files;
    text_list secrets; /* that it is given */
    struct process *process;
};

void program_check_command(struct loader *, const struct node *, const text_list *command);

/* Adds those of `env`, and Siphon's own but for the ones that hold its secrets. */
bool program_set_environment(struct program *, const named_secret_list *env, struct err *);

/* Adds the option, and the path of a file that has `content` and is on no disk. */
void program_add_file(struct program *, const char *option, const char *content);

bool program_start(struct program *, struct stream *output, struct err *);

/* Overwrites the secrets that it was given. */
void program_blot(const struct program *, struct buf *text);

/* Adds to the error what the program has said, and `origin`. Returns false. */
bool program_fail(const struct program *, const char *origin, struct err *);
