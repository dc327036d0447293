#include "agent/source/file_read.h"

#include <fcntl.h>
#include <unistd.h>

#include <zlib.h>

#include "platform/file.h"

/* zlib passes a file that is not packed straight through. */
static bool read_some(void *file, char *into, size_t room, size_t *got, struct err *err)
{
    int len = gzread(file, into, (unsigned)room), status = Z_OK;
    const char *why = gzerror(file, &status);
    *got = len > 0 ? (size_t)len : 0;
    if (status == Z_OK)
        return true;
    mem_check(status == Z_MEM_ERROR ? NULL : file);
    if (status == Z_ERRNO)
        return err_system(err, "source.unreadable", "read", "the file");
    err_set(err, ERR_DATA, "read.gzip", "the gzip data is cut off or damaged (%s)",
            strchr(why, ' ') ? strchr(why, ' ') + 1 : why);
    return err_hint(err, "Copy or export the file again.");
}

static void close_file(void *file)
{
    (void)gzclose(file);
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

bool file_read_records(const char *path, const struct stat *expected, const char *encoding,
                       struct reading *reading, const struct sink *sink, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct stat before;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return err_system(err, "source.unreadable", "open", path);
    gzFile file = arena_own(&arena, mem_check(gzdopen(fd, "rb")), close_file);
    if (fstat(fd, &before) != 0)
        return err_system(err, "source.unreadable", "examine", path);

    bool ok =
        sink->part(sink->context, path, err) &&
        reader_read(&arena, input_open(&arena, read_some, file, encoding), reading, sink, err);

    /* A half-written file also fails to parse, and the change is then the cause to name. */
    if (has_changed(fd, expected ? expected : &before))
        return file_fail_changed(path, err);
    if (!ok)
        err_locate(err, "%s", path);
    return ok;
}
