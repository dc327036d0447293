#include "agent/format/stream.h"

#include <zlib.h>

enum { READ_SIZE = 64 * 1024, GZIP_ONLY = 16 + MAX_WBITS };

struct gunzip {
    struct stream from;
    enum { UNKNOWN, PLAIN, IN_MEMBER, AFTER_MEMBER, IN_PADDING } state;
    z_stream zlib;
    struct str ahead; /* in `bytes` */
    bool ended;
    uint64_t packed, unpacked;
    char bytes[READ_SIZE];
};

static bool refuse(const char *why, struct err *err)
{
    err_set(err, ERR_DATA, "read.gzip", "the gzip data is cut off or damaged (%s)", why);
    return err_hint(err, "Copy or export the file again.");
}

/* Reads until enough is ahead to tell whether a member starts there. */
static bool fill(struct gunzip *gunzip, struct err *err)
{
    while (gunzip->ahead.len < strlen(STREAM_GZIP_MAGIC) && !gunzip->ended) {
        size_t kept = gunzip->ahead.len, got = 0;
        memmove(gunzip->bytes, gunzip->ahead.at, kept);
        if (!gunzip->from.read(gunzip->from.context, gunzip->bytes + kept, READ_SIZE - kept, &got,
                               err))
            return false;
        gunzip->ahead = (struct str){gunzip->bytes, kept + got};
        gunzip->ended = got == 0;
    }
    return true;
}

static bool unpack(struct gunzip *gunzip, char *into, size_t room, size_t *got, struct err *err)
{
    z_stream *zlib = &gunzip->zlib;
    zlib->next_in = (Bytef *)gunzip->ahead.at;
    zlib->avail_in = (uInt)gunzip->ahead.len;
    zlib->next_out = (Bytef *)into;
    zlib->avail_out = (uInt)room;
    int status = inflate(zlib, Z_NO_FLUSH);
    mem_check(status == Z_MEM_ERROR ? NULL : zlib);
    *got = room - zlib->avail_out;
    gunzip->unpacked += *got;
    gunzip->packed += str_take(&gunzip->ahead, gunzip->ahead.len - zlib->avail_in).len;
    if (status == Z_STREAM_END)
        gunzip->state = AFTER_MEMBER;
    else if (status != Z_OK)
        return refuse(status == Z_BUF_ERROR ? "it ends too early" : zlib->msg, err);
    return stream_check_ratio("gzip data", gunzip->packed, gunzip->unpacked, err);
}

static bool pass_padding(struct gunzip *gunzip, struct err *err)
{
    gunzip->state = IN_PADDING;
    while (str_skip(&gunzip->ahead, STR("\0")))
        continue;
    return !gunzip->ahead.len || refuse("what follows a member is not gzip", err);
}

static bool read_unpacked(void *context, char *into, size_t room, size_t *got, struct err *err)
{
    struct gunzip *gunzip = context;
    if (gunzip->state == PLAIN && !gunzip->ahead.len && !gunzip->ended)
        return gunzip->from.read(gunzip->from.context, into, room, got, err);
    for (*got = 0; !*got;) {
        if (!fill(gunzip, err))
            return false;
        bool member = str_starts(gunzip->ahead, STR(STREAM_GZIP_MAGIC));
        if (member && gunzip->state == UNKNOWN) {
            mem_check(inflateInit2(&gunzip->zlib, GZIP_ONLY) == Z_OK ? gunzip : NULL);
            gunzip->state = IN_MEMBER;
        } else if (member && gunzip->state == AFTER_MEMBER) {
            (void)inflateReset(&gunzip->zlib);
            gunzip->state = IN_MEMBER;
        } else if (gunzip->state == IN_MEMBER) {
            if (!unpack(gunzip, into, room, got, err))
                return false;
        } else if (!gunzip->ahead.len) {
            break;
        } else if (gunzip->state == UNKNOWN || gunzip->state == PLAIN) {
            struct str some = str_take(&gunzip->ahead, room);
            memcpy(into, some.at, *got = some.len);
            gunzip->state = PLAIN;
        } else if (!pass_padding(gunzip, err)) {
            return false;
        }
    }
    return true;
}

static void close_gunzip(void *handle)
{
    struct gunzip *gunzip = handle;
    if (gunzip->state >= IN_MEMBER)
        (void)inflateEnd(&gunzip->zlib);
}

struct stream stream_gunzip(struct arena *arena, struct stream from)
{
    struct gunzip *gunzip = arena_own(arena, arena_alloc(arena, sizeof *gunzip), close_gunzip);
    gunzip->from = from;
    gunzip->ahead.at = gunzip->bytes;
    return (struct stream){.read = read_unpacked, .context = gunzip};
}
