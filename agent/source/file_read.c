#include "agent/source/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "platform/os/file.h"

static bool read_some(void *fd, char *into, size_t room, size_t *got, struct err *err)
{
    ssize_t len = TEMP_FAILURE_RETRY(read(*(int *)fd, into, room));
    *got = len > 0 ? (size_t)len : 0;
    return len >= 0 || err_system(err, "source.unreadable", "read", "the file");
}

/* A newer export that is renamed over the open file takes its link, and leaves it whole. */
static bool has_changed(int fd, const struct stat *before)
{
    struct stat after;
    if (fstat(fd, &after) != 0)
        return true;
    if (after.st_nlink != before->st_nlink)
        after.st_ctim = before->st_ctim;
    return file_fingerprint(&after) != file_fingerprint(before);
}

bool file_read_records(const char *path, const struct stat *expected, struct reading *reading,
                       const struct sink *sink, struct err *err)
{
    struct stat before;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return err_system(err, "source.unreadable", "open", path);
    const struct stream bytes = {.read = read_some, .context = &fd};
    bool examined =
        fstat(fd, &before) == 0 || err_system(err, "source.unreadable", "examine", path);
    bool ok =
        examined && sink->part(sink->context, path, err) && format_read(bytes, reading, sink, err);

    /* A half-written file also fails to parse, and the change is then the cause to name. */
    if (examined && has_changed(fd, expected ? expected : &before))
        ok = file_fail_changed(path, err);
    else if (examined && !ok)
        err_locate(err, "%s", path);
    (void)close(fd);
    return ok;
}
