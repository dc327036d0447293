/* A folder of this machine. */
#include "agent/source/file.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

#include "platform/os/file.h"

/* A folder that is closed or a broken link is listed by add_matches, and stops nothing else. */
static int stop_listing(const char *path, int cause)
{
    (void)path;
    return cause != ENOENT && cause != ENOTDIR && cause != EACCES && cause != ELOOP;
}

/* Whether `folder` can be searched for the pattern `rest`. */
static bool may_search(const char *folder, const char *rest)
{
    bool wild = strcspn(rest, "*?[") < strcspn(rest, "/");
    return faccessat(AT_FDCWD, folder, X_OK | (wild ? R_OK : 0), AT_EACCESS) == 0;
}

/* With `rest`, the pattern is that of folders, and only those with a fault are added: glob would
 * pass over them in silence. */
static bool add_matches(struct arena *arena, const char *dir, const char *pattern, const char *rest,
                        match_list *matches, struct err *err)
{
    glob_t found = {0};
    int status = glob(file_join(arena, file_glob_of(arena, dir), pattern), 0, stop_listing, &found);
    bool ok = status == 0 || status == GLOB_NOMATCH ||
              err_system(err, "source.unreadable", "list", file_join(arena, dir, pattern));
    for (size_t i = 0; ok && i < found.gl_pathc; i++) {
        struct file_match match = {.path = arena_text(arena, str_of(found.gl_pathv[i]))};
        if (text_equal(file_name(match.path), "lost+found"))
            continue;
        if (stat(match.path, &match.about) != 0 ||
            (rest && S_ISDIR(match.about.st_mode) && !may_search(match.path, rest)))
            match.fault = errno;
        if (match.fault || (!rest && S_ISREG(match.about.st_mode)))
            *list_add(arena, matches) = match;
    }
    globfree(&found);
    return ok;
}

static bool find(struct folder *folder, struct arena *arena, const char *pattern,
                 match_list *matches, struct err *err)
{
    const char *dir = folder->dir;
    if (!may_search(dir, pattern))
        return err_system(err, "source.unreadable", "open the folder", dir);
    for (size_t i = 1; pattern[0] && pattern[i]; i++)
        if (pattern[i] == '/' &&
            !add_matches(arena, dir, arena_text(arena, (struct str){pattern, i}), pattern + i + 1,
                         matches, err))
            return false;
    return add_matches(arena, dir, pattern, NULL, matches, err);
}

static bool examine(struct folder *folder, struct file_match *match, struct err *err)
{
    (void)folder;
    if (!match->fault && stat(match->path, &match->about) == 0)
        return true;
    int cause = match->fault ? match->fault : errno;
    struct stat link;
    if (cause == ENOENT && lstat(match->path, &link) == 0 && S_ISLNK(link.st_mode)) {
        err_set(err, ERR_OPERATOR, "source.unreadable", "%s is a dangling link", match->path);
        return err_hint(err, "Restore what it points to, or remove the link.");
    }
    errno = cause;
    return err_system(err, "source.unreadable", "examine", match->path);
}

static bool read_some(void *fd, char *into, size_t room, size_t *got, struct err *err)
{
    ssize_t len = TEMP_FAILURE_RETRY(read(*(int *)fd, into, room));
    *got = len > 0 ? (size_t)len : 0;
    return len >= 0 || err_system(err, "source.unreadable", "read", "the file");
}

static bool seek_to(void *fd, uint64_t offset, struct err *err)
{
    return lseek(*(int *)fd, (off_t)offset, SEEK_SET) >= 0 ||
           err_system(err, "source.unreadable", "read", "the file");
}

static bool open_file(struct folder *folder, struct arena *arena, const char *path,
                      struct stream *bytes, struct err *err)
{
    (void)folder;
    struct stat about;
    const int fd = file_own(arena, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (fd < 0 || fstat(fd, &about) != 0)
        return err_system(err, "source.unreadable", "open", path);
    *bytes = (struct stream){read_some, arena_copy(arena, &fd, sizeof fd), seek_to,
                             (uint64_t)about.st_size};
    return true;
}

/* A newer export that is renamed over the open file takes its link, and leaves it whole. */
static bool has_changed(struct stream bytes, const struct stat *before)
{
    struct stat after;
    if (fstat(*(int *)bytes.context, &after) != 0)
        return true;
    if (after.st_nlink != before->st_nlink)
        after.st_ctim = before->st_ctim;
    return file_fingerprint(&after) != file_fingerprint(before);
}

struct folder *file_local_open(struct arena *arena, const char *dir)
{
    return arena_copy(arena, &(struct folder){dir, 0, find, examine, open_file, has_changed},
                      sizeof(struct folder));
}
