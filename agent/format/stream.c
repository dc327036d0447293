#include "agent/format/stream.h"

#include "storage/paged.h"

/* Exports pack to a tenth or so. Only the same few bytes over and over come near the ratio. */
enum { ANY_RATIO_UP_TO = 512 << 20, MOST_RATIO = 500 };

enum { COPY_MEMORY = 8 << 20 };

bool stream_fill(struct stream stream, char *into, size_t room, size_t *got, struct err *err)
{
    *got = 0;
    for (size_t some = 1; some && *got < room; *got += some)
        if (!stream.read(stream.context, into + *got, room - *got, &some, err))
            return false;
    return true;
}

bool stream_start(struct stream stream, char *into, size_t room, struct str *start, struct err *err)
{
    start->at = into;
    return stream.seek(stream.context, 0, err) &&
           stream_fill(stream, into, room, &start->len, err) && stream.seek(stream.context, 0, err);
}

bool stream_check_ratio(const char *what, uint64_t packed, uint64_t unpacked, struct err *err)
{
    if (unpacked <= ANY_RATIO_UP_TO || unpacked / MOST_RATIO <= packed)
        return true;
    err_set(err, ERR_DATA, "read.limit",
            "the %s unpacks to over 512 MiB, and past the limit of 500 times its size", what);
    return err_hint(
        err, "See what the export holds. If it is right, unpack it first, or save it as CSV.");
}

struct copy {
    struct paged *bytes;
    uint64_t at;
};

static bool read_copy(void *context, char *into, size_t room, size_t *got, struct err *err)
{
    struct copy *copy = context;
    const uint64_t size = paged_size(copy->bytes), left = copy->at < size ? size - copy->at : 0;
    *got = left < room ? left : room;
    copy->at += *got;
    return paged_read(copy->bytes, copy->at - *got, into, *got, err);
}

static bool seek_copy(void *copy, uint64_t offset, struct err *err)
{
    ((struct copy *)copy)->at = offset;
    return err_none(err);
}

bool stream_make_seekable(struct arena *arena, struct stream *stream, const char *folder,
                          struct err *err)
{
    if (stream->seek)
        return true;
    struct copy *copy = arena_alloc(arena, sizeof *copy);
    char bytes[16 * 1024];
    copy->bytes = paged_open(arena, folder, COPY_MEMORY);
    for (size_t got = 1; got;)
        if (!stream->read(stream->context, bytes, sizeof bytes, &got, err) ||
            !paged_add(copy->bytes, (struct str){bytes, got}, err))
            return false;
    *stream = (struct stream){read_copy, copy, seek_copy, paged_size(copy->bytes)};
    return true;
}
