/* A long-lived process that leaves its work to copies of itself. */
#pragma once

#include <sys/types.h>

#include "platform/base/mem.h"

/* What has happened since the last look. A child's end only wakes the watcher. */
struct child_signals {
    bool stop, reload;
};

/* From now on SIGTERM, SIGINT, SIGHUP and SIGCHLD only make the returned descriptor readable. */
int child_watch(void);
struct child_signals child_signals(int watch);

/* As fork. The child keeps the standard streams and `keep`, which may be -1. It is ended by SIGTERM
 * and by its parent's death, and must end in exit. */
pid_t child_fork(int keep);

/* Tells systemd, if it listens, a state such as "READY=1". */
void child_notify(const char *state);

/* How often systemd wants "WATCHDOG=1", or 0. */
int64_t child_watchdog(void);
