/* Preloaded into Siphon, makes one call go wrong. FAULT is a kind and a number, such as "write 7"
 * for the seventh write. When that call is reached, the file FAULT_MARK is made. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "tests/torture/power.h"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved

static char kind[16];
static long left;
static unsigned seed;
static bool struck;

__attribute__((constructor)) static void arm(void)
{
    const char *fault = getenv("FAULT"), *space = fault ? strchr(fault, ' ') : NULL;
    if (space) {
        memcpy(kind, fault, (size_t)(space - fault));
        left = strtol(space, NULL, 10);
        seed = (unsigned)left * 2654435761U;
    }
    if (strcmp(kind, "power") == 0)
        power_watch(getenv("FAULT_MARK"));
}

static bool strikes(const char *which)
{
    if (strcmp(kind, which) != 0 || --left != 0)
        return false;
    const char *mark = getenv("FAULT_MARK");
    return struck = mark && mknod(mark, S_IFREG | 0600, 0) == 0;
}

/* Before and after whatever makes a change last: a write, a sync, a rename or a request. */
static void boundary(void)
{
    const bool power = strikes("power");
    if (power)
        power_fail(seed);
    if (power || strikes("kill"))
        (void)raise(SIGKILL);
}

/* What it has said by now counts, so the power may as well go once it has ended. */
__attribute__((destructor)) static void end(void)
{
    if (strcmp(kind, "power") == 0)
        power_fail(seed);
}

/* "write" fails once, and "full" from then on. Pipes and sockets are left alone. */
static bool disk_fails(int fd)
{
    struct stat about;
    if (fstat(fd, &about) != 0 || !(S_ISREG(about.st_mode) || S_ISDIR(about.st_mode)))
        return false;
    boundary();
    bool full = strikes("full") || (struck && strcmp(kind, "full") == 0);
    bool fails = full || strikes("write");
    errno = full ? ENOSPC : fails ? EIO : errno;
    return fails;
}

#define ON_DISK(type, name, before, after, parameters, ...)                                        \
    type name parameters                                                                           \
    {                                                                                              \
        if (disk_fails(fd))                                                                        \
            return -1;                                                                             \
        before;                                                                                    \
        type result = REAL(name)(__VA_ARGS__);                                                     \
        after;                                                                                     \
        boundary();                                                                                \
        return result;                                                                             \
    }

static size_t total(const struct iovec *parts, int count)
{
    return count ? parts->iov_len + total(parts + 1, count - 1) : 0;
}

ON_DISK(ssize_t, write, power_writes(fd, -1, len), , (int fd, const void *bytes, size_t len), fd,
        bytes, len)
ON_DISK(ssize_t, writev, power_writes(fd, -1, total(parts, count)), ,
        (int fd, const struct iovec *parts, int count), fd, parts, count)
ON_DISK(ssize_t, pwrite, power_writes(fd, at, len), ,
        (int fd, const void *bytes, size_t len, off_t at), fd, bytes, len, at)
ON_DISK(ssize_t, pwrite64, power_writes(fd, at, len), ,
        (int fd, const void *bytes, size_t len, off_t at), fd, bytes, len, at)
ON_DISK(int, fsync, , power_synced(fd), (int fd), fd)
ON_DISK(int, fdatasync, , power_synced(fd), (int fd), fd)

int rename(const char *from, const char *to);
int rename(const char *from, const char *to)
{
    boundary();
    power_renames(from, to);
    return REAL(rename)(from, to);
}

int link(const char *from, const char *to)
{
    if (access(to, F_OK) != 0)
        power_renames(NULL, to);
    return REAL(link)(from, to);
}

int unlink(const char *path)
{
    if (access(path, F_OK) == 0)
        power_renames(NULL, path);
    return REAL(unlink)(path);
}

#define OPENS(name)                                                                                \
    int name(const char *path, int flags, ...)                                                     \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        const mode_t mode = va_arg(rest, mode_t);                                                  \
        va_end(rest);                                                                              \
        if (flags & O_CREAT && access(path, F_OK) != 0)                                            \
            power_renames(NULL, path);                                                             \
        return REAL(name)(path, flags, mode);                                                      \
    }

OPENS(open)
OPENS(open64)

ssize_t send(int fd, const void *bytes, size_t len, int flags)
{
    ssize_t sent = REAL(send)(fd, bytes, len, flags);
    boundary();
    return sent;
}

/* The time of day jumps 400 days, forwards if the number is even. */
int clock_gettime(clockid_t clock, struct timespec *now)
{
    static time_t jump;
    int result = REAL(clock_gettime)(clock, now);
    if (clock == CLOCK_REALTIME && strcmp(kind, "clock") == 0) {
        jump = jump ? jump : (left % 2 ? -400L : 400L) * 86400;
        now->tv_sec += strikes("clock") || struck ? jump : 0;
    }
    return result;
}

/* dlsym itself allocates, so these go by glibc's inner names. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static bool memory_fails(void)
{
    return strikes("alloc") && (errno = ENOMEM);
}

void *malloc(size_t size)
{
    return memory_fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return memory_fails() ? NULL : __libc_calloc(count, size);
}

void *realloc(void *block, size_t size)
{
    return memory_fails() ? NULL : __libc_realloc(block, size);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
