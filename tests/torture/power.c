#include "tests/torture/power.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SECTOR = 512, MOST = 1 << 16 };

/* A disk writes each sector whole. What it held is kept until the file is synced. */
static struct change {
    ino_t file; /* 0 once it is synced */
    int fd;     /* stays open, since closing any would drop the process's locks on the file */
    off_t at, size;
    size_t len;
    char *old;
} changes[MOST];

/* A folder keeps its changes in order, and loses the last ones. */
static struct naming {
    ino_t folder; /* 0 once it is synced */
    char *from, *to, *replaced;
} namings[MOST];

static size_t change_count, naming_count;
static const char *spare_start;

void power_watch(const char *spare)
{
    spare_start = spare;
}

static int own_descriptor(int fd, ino_t file)
{
    char path[64];
    for (size_t i = change_count; i--;)
        if (changes[i].file == file)
            return changes[i].fd;
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return REAL(open)(path, O_RDWR | O_CLOEXEC);
}

void power_writes(int fd, off_t at, size_t len)
{
    struct stat about;
    if (!spare_start || fd <= STDERR_FILENO || fstat(fd, &about) || !S_ISREG(about.st_mode) ||
        !about.st_nlink || fcntl(fd, F_GETFL) & O_DSYNC)
        return;
    at = at < 0 ? lseek(fd, 0, SEEK_CUR) : at;
    struct change change = {
        about.st_ino, own_descriptor(fd, about.st_ino), at, about.st_size, len, calloc(1, len + 1)};
    if (change_count == MOST || pread(change.fd, change.old, len, at) < 0)
        abort();
    changes[change_count++] = change;
}

/* Taking a sync out must make the test fail: POWER_SKIP has a part of a path whose syncs do
 * nothing. */
static int is_skipped(int fd)
{
    char link[64], path[PATH_MAX] = "";
    const char *skip = getenv("POWER_SKIP");
    (void)snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return skip && readlink(link, path, sizeof path - 1) > 0 && strstr(path, skip);
}

void power_synced(int fd)
{
    struct stat about;
    if (!spare_start || fstat(fd, &about) || is_skipped(fd))
        return;
    for (size_t i = 0; i < change_count; i++)
        changes[i].file = changes[i].file == about.st_ino ? 0 : changes[i].file;
    for (size_t i = 0; i < naming_count; i++)
        namings[i].folder = namings[i].folder == about.st_ino ? 0 : namings[i].folder;
}

void power_renames(const char *from, const char *to)
{
    char folder[PATH_MAX];
    struct stat about;
    (void)snprintf(folder, sizeof folder, "%s", to);
    if (!spare_start || stat(dirname(folder), &about) || naming_count == MOST)
        return;
    struct naming *naming = &namings[naming_count++];
    *naming = (struct naming){about.st_ino, from ? strdup(from) : NULL, strdup(to)};
    if (access(to, F_OK) == 0 &&
        (asprintf(&naming->replaced, "%s.%zu", spare_start, naming_count) < 0 ||
         REAL(link)(to, naming->replaced)))
        naming->folder = 0; /* of another file system, and so none of Siphon's lasting files */
}

/* Going back in time, each sector ends at some version of its own, as when writes are reordered. */
static void lose_writes(unsigned *seed)
{
    const int share = rand_r(seed) % 3 ? 50 : 100;
    for (const struct change *change = changes + change_count; change-- > changes;) {
        if (!change->file)
            continue;
        if (change->at + (off_t)change->len > change->size && rand_r(seed) % 100 < share)
            (void)!ftruncate(change->fd, change->size);
        for (size_t done = 0, len; done < change->len; done += len) {
            const off_t at = change->at + (off_t)done;
            len = SECTOR - (size_t)at % SECTOR;
            len = len < change->len - done ? len : change->len - done;
            if (rand_r(seed) % 100 < share && at < lseek(change->fd, 0, SEEK_END))
                (void)!REAL(pwrite)(change->fd, change->old + done, len, at);
        }
    }
}

static void undo(const struct naming *naming)
{
    if (naming->from)
        (void)REAL(rename)(naming->to, naming->from);
    else
        (void)remove(naming->to);
    if (naming->replaced)
        (void)REAL(rename)(naming->replaced, naming->to);
}

void power_fail(unsigned seed)
{
    spare_start = NULL;
    lose_writes(&seed);
    const size_t kept = rand_r(&seed) % 2 ? 0 : (size_t)rand_r(&seed) % (naming_count + 1);
    for (size_t i = naming_count; i--;) {
        if (i >= kept && namings[i].folder)
            undo(&namings[i]);
        if (namings[i].replaced)
            (void)REAL(unlink)(namings[i].replaced);
    }
}
