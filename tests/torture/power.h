/* A power loss, as seen from one process: whatever it has changed on disk and not waited for may be
 * lost, in any order. All do nothing unless power_watch has been called. */
#pragma once

#include <dlfcn.h>
#include <stddef.h>
#include <sys/types.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

/* `spare` starts the names of the links that keep replaced files. */
void power_watch(const char *spare);

/* Before a write. `at` is -1 for the file's own position. */
void power_writes(int fd, off_t at, size_t len);
void power_synced(int fd);

/* Before a name is made, removed, or given to the file that is at `from`. */
void power_renames(const char *from, const char *to);

/* Undoes what the seed chooses. */
void power_fail(unsigned seed);
