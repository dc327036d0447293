#include "platform/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "platform/base/clock.h"
#include "platform/base/hash.h"
#include "platform/crypto/crypto.h"

const char *file_join(struct arena *arena, const char *folder, const char *path)
{
    if (path[0] == '/' || text_equal(folder, "."))
        return path;
    if (text_equal(path, "."))
        return folder;
    return arena_printf(arena, "%s/%s", text_equal(folder, "/") ? "" : folder, path);
}

const char *file_folder(struct arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return ".";
    return slash == path ? "/" : arena_text(arena, (struct str){path, (size_t)(slash - path)});
}

const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0 || errno != ENOENT;
}

const char *file_glob_of(struct arena *arena, const char *path)
{
    SCOPED(buf_free) struct buf quoted = {0};
    for (; *path; path++)
        buf_printf(&quoted, "%s%c", strchr("*?[\\", *path) ? "\\" : "", *path);
    return arena_text(arena, buf_str(&quoted));
}

uint64_t file_fingerprint(const struct stat *about)
{
    const int64_t parts[] = {about->st_size,        (int64_t)about->st_ino,
                             about->st_mtim.tv_sec, about->st_mtim.tv_nsec,
                             about->st_ctim.tv_sec, about->st_ctim.tv_nsec};
    return hash_bytes((struct str){(const char *)parts, sizeof parts}, 0);
}

bool file_fail_changed(const char *path, struct err *err)
{
    err_set(err, ERR_RETRY, "source.changing", "%s changed while it was being read", path);
    return err_hint(
        err, "Sync again once it is written, or for an export set `settle` to wait for that.");
}

/* Passes `ok` on without disturbing the errno that explains it. */
static bool close_after(int fd, bool ok)
{
    int cause = errno;
    (void)close(fd);
    errno = cause;
    return ok;
}

bool file_read_fd(int fd, size_t limit, struct buf *out)
{
    out->len = 0;
    (void)buf_room(out, limit + 1);
    while (out->len <= limit) {
        ssize_t got = read(fd, out->at + out->len, limit + 1 - out->len);
        if (got <= 0)
            return got == 0;
        out->len += (size_t)got;
    }
    errno = EFBIG;
    return false;
}

bool file_read(const char *path, size_t limit, struct buf *out)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && close_after(fd, file_read_fd(fd, limit, out));
}

const char *file_text(struct arena *arena, const char *path, size_t limit)
{
    struct buf *text = crypto_buffer(arena);
    struct stat about;
    if (stat(path, &about) == 0 && S_ISREG(about.st_mode) && (size_t)about.st_size < limit)
        limit = (size_t)about.st_size;
    return file_read(path, limit, text) ? buf_text(text) : NULL;
}

bool file_write_all(int fd, struct str bytes)
{
    while (bytes.len) {
        ssize_t wrote = write(fd, bytes.at, bytes.len);
        if (wrote < 0)
            return false;
        bytes = str_from(bytes, (size_t)wrote);
    }
    return true;
}

static bool sync_folder(const char *path)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd >= 0 && close_after(fd, fsync(fd) == 0);
}

/* `place` is link or rename. */
static bool publish(const char *path, struct str content, mode_t mode,
                    int (*place)(const char *, const char *))
{
    SCOPED(arena_free) struct arena arena = {0};
    char *draft = arena_printf(&arena, "%s.XXXXXX", path);
    int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return false;
    bool ok = file_write_all(fd, content) && fchmod(fd, mode) == 0 && fsync(fd) == 0 &&
              place(draft, path) == 0;
    int cause = errno;
    (void)unlink(draft);
    errno = cause;
    return close_after(fd, ok) && sync_folder(file_folder(&arena, path));
}

bool file_create(const char *path, struct str content, mode_t mode)
{
    return publish(path, content, mode, link);
}

bool file_replace(const char *path, struct str content, mode_t mode)
{
    struct stat about;
    if (lstat(path, &about) != 0 || S_ISREG(about.st_mode))
        return publish(path, content, mode, rename);
    int fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    return fd >= 0 && close_after(fd, file_write_all(fd, content));
}

bool file_move(const char *from, const char *to)
{
    SCOPED(arena_free) struct arena arena = {0};
    return rename(from, to) == 0 && sync_folder(file_folder(&arena, to));
}

bool file_move_if_free(const char *from, const char *to)
{
    SCOPED(arena_free) struct arena arena = {0};
    return link(from, to) == 0 && unlink(from) == 0 && sync_folder(file_folder(&arena, to));
}

uint64_t file_free_space(const char *path)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct statvfs disk;
    while (!file_exists(path) && !text_equal(path, "."))
        path = file_folder(&arena, path);
    return statvfs(path, &disk) == 0 ? disk.f_bavail * disk.f_frsize : 0;
}

bool file_make_folder(const char *path, mode_t mode)
{
    if (file_exists(path))
        return true;
    SCOPED(arena_free) struct arena arena = {0};
    struct str name = str_of(path);
    while (str_chop(&name, STR("/")))
        continue;
    const char *parent = file_folder(&arena, arena_text(&arena, name));
    return file_make_folder(parent, 0755) &&
           (mkdir(path, mode) == 0 ? chmod(path, mode) == 0 : errno == EEXIST) &&
           sync_folder(parent);
}

int file_scratch(const char *folder)
{
    SCOPED(arena_free) struct arena arena = {0};
    char *path = arena_printf(&arena, "%s/scratch.XXXXXX", folder);
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        (void)unlink(path);
    return fd;
}

static void close_file(void *fd)
{
    (void)close(*(int *)fd);
}

int file_own(struct arena *arena, int fd)
{
    if (fd >= 0)
        *(int *)arena_own(arena, arena_alloc(arena, sizeof fd), close_file) = fd;
    return fd;
}

static void remove_file(void *path)
{
    (void)unlink(path);
}

void file_doom(struct arena *arena, char *path)
{
    arena_own(arena, path, remove_file);
}

static bool lock(struct arena *arena, int fd, int kind, int64_t patience)
{
    int64_t deadline = clock_steady() + patience;
    while (fd >= 0 && flock(fd, kind | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK || clock_steady() >= deadline)
            return close_after(fd, false);
        clock_sleep(20);
    }
    return file_own(arena, fd) >= 0;
}

bool file_lock(struct arena *arena, const char *path, int64_t patience)
{
    return lock(arena, open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600), LOCK_EX, patience);
}

bool file_lock_folder(struct arena *arena, const char *path, bool alone, int64_t patience)
{
    return lock(arena, open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), alone ? LOCK_EX : LOCK_SH,
                patience);
}

bool file_is_locked(const char *path)
{
    SCOPED(arena_free) struct arena arena = {0};
    return !lock(&arena, open(path, O_RDONLY | O_CLOEXEC), LOCK_SH, 0) && errno == EWOULDBLOCK;
}

bool file_become_owner(const char *path, bool for_good, struct err *err)
{
    struct stat about;
    if (geteuid() != 0 || stat(path, &about) != 0 || about.st_uid == 0)
        return true;
    const struct passwd *owner = getpwuid(about.st_uid);
    gid_t group = owner ? owner->pw_gid : about.st_gid;
    if (owner) /* libpq looks for certificates in $HOME, and drops TLS if it may not */
        mem_check(setenv("HOME", owner->pw_dir, 1) || setenv("USER", owner->pw_name, 1) ||
                          setenv("LOGNAME", owner->pw_name, 1)
                      ? NULL
                      : &about);
    bool ok = (owner ? initgroups(owner->pw_name, group) : setgroups(0, NULL)) == 0 &&
              (for_good ? setgid : setegid)(group) == 0 &&
              (for_good ? setuid : seteuid)(about.st_uid) == 0;
    return ok || err_system(err, "state.owner", "act as the owner of", path);
}

bool file_become_caller(struct err *err)
{
    return geteuid() == getuid() || (seteuid(getuid()) == 0 && setegid(getgid()) == 0) ||
           err_system(err, "state.owner", "act again as", "root");
}
