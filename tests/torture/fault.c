/* Preloaded into Siphon, makes one call go wrong. FAULT is a kind and a number, such as "write 7"
 * for the seventh write. When that call is reached, the file FAULT_MARK is made. */
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static char kind[16];
static long left;
static bool struck;

__attribute__((constructor)) static void arm(void)
{
    const char *fault = getenv("FAULT"), *space = fault ? strchr(fault, ' ') : NULL;
    if (space) {
        memcpy(kind, fault, (size_t)(space - fault));
        left = strtol(space, NULL, 10);
    }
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
    if (strikes("kill"))
        (void)raise(SIGKILL);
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

#define ON_DISK(type, name, parameters, ...)                                                       \
    type name parameters                                                                           \
    {                                                                                              \
        if (disk_fails(fd))                                                                        \
            return -1;                                                                             \
        type result = REAL(name)(__VA_ARGS__);                                                     \
        boundary();                                                                                \
        return result;                                                                             \
    }

ON_DISK(ssize_t, write, (int fd, const void *bytes, size_t len), fd, bytes, len)
ON_DISK(ssize_t, writev, (int fd, const struct iovec *parts, int count), fd, parts, count)
ON_DISK(ssize_t, pwrite, (int fd, const void *bytes, size_t len, off_t at), fd, bytes, len, at)
ON_DISK(ssize_t, pwrite64, (int fd, const void *bytes, size_t len, off_t at), fd, bytes, len, at)
ON_DISK(int, fsync, (int fd), fd)
ON_DISK(int, fdatasync, (int fd), fd)

int rename(const char *from, const char *to);
int rename(const char *from, const char *to)
{
    boundary();
    return REAL(rename)(from, to);
}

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
