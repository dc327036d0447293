/* The operating system: process.h runs another program, child.h forks this one, workers.h shares
 * jobs among such copies, and helper.h gives work to a second thread.
 *
 * This is files, folders and locks. Functions without a `struct err` leave their cause in errno. */
#pragma once

#include <sys/stat.h>

#include "platform/base/buf.h"

/* `path` if it is absolute, else `path` under `folder`. */
const char *file_join(struct arena *, const char *folder, const char *path);
const char *file_folder(struct arena *, const char *path);
const char *file_name(const char *path);
bool file_exists(const char *path);

/* The glob that matches only `path`. */
const char *file_glob_of(struct arena *, const char *path);

/* Of what changes when a file's content does, and the error for when it has. */
uint64_t file_fingerprint(const struct stat *);
bool file_fail_changed(const char *path, struct err *);

/* In milliseconds since 1970. */
static inline int64_t file_changed_at(const struct stat *about)
{
    return about->st_mtim.tv_sec * 1000 + about->st_mtim.tv_nsec / 1000000;
}

/* Reads to the end, failing with EFBIG past `limit`. `out` is never moved, so it can be wiped. */
bool file_read_fd(int fd, size_t limit, struct buf *out);
bool file_read(const char *path, size_t limit, struct buf *out);
bool file_write_all(int fd, struct str);

/* Makes a new file whole and durably, or not at all. Fails with EEXIST rather than replace one. */
bool file_create(const char *path, struct str content, mode_t mode);

/* The same, in place of any that is there. A link or a device is only written to. */
bool file_replace(const char *path, struct str content, mode_t mode);

/* As rename, and durably. */
bool file_move(const char *from, const char *to);
bool file_move_if_free(const char *from, const char *to); /* otherwise EEXIST */

/* The file's text, which is wiped with the arena. NULL on failure. */
const char *file_text(struct arena *, const char *path, size_t limit);

/* Returns `fd`, and closes it with the arena unless it is -1. */
int file_own(struct arena *, int fd);

/* Has arena_free remove the file, if there is one by then. */
void file_doom(struct arena *, char *path);

/* On the disk that holds `path`, or would. */
uint64_t file_free_space(const char *path);

/* Makes the folder and its parents. Only the folder itself gets `mode`. */
bool file_make_folder(const char *path, mode_t mode);

/* A file in `folder` that has no name and vanishes when closed. Returns its descriptor or -1. */
int file_scratch(const char *folder);

/* Takes an exclusive lock that lasts until the arena is freed or the process ends. Fails with
 * EWOULDBLOCK after `patience` milliseconds. */
bool file_lock(struct arena *, const char *path, int64_t patience);

/* Locks a folder for as long: beside others that share it, or alone. */
bool file_lock_folder(struct arena *, const char *path, bool alone, int64_t patience);

/* Whether another process holds the lock on the file. */
bool file_is_locked(const char *path);

/* When root runs this and `path` belongs to another user, becomes that user: for good, or until
 * file_become_caller. */
bool file_become_owner(const char *path, bool for_good, struct err *);
bool file_become_caller(struct err *);
