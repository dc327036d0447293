/* Bytes that are read in order. A file, a command's output and an HTTP body each give one. */
#pragma once

#include "platform/base/mem.h"

struct stream {
    /* Fills `into` with up to `room` bytes. `*got` is 0 at the end. */
    bool (*read)(void *context, char *into, size_t room, size_t *got, struct err *);
    void *context;

    /* NULL for one that can be read only once, and whose size is not known. */
    bool (*seek)(void *context, uint64_t offset, struct err *);
    uint64_t size;
};

/* As `read`, until `into` is full or the stream ends. */
bool stream_fill(struct stream, char *into, size_t room, size_t *got, struct err *);

/* Of one that can seek: up to `room` bytes from its start, where it is then left. */
bool stream_start(struct stream, char *into, size_t room, struct str *start, struct err *);

/* Unless it can seek, replaces it by a sealed copy in `folder` that can. Closes with the arena. */
bool stream_make_seekable(struct arena *, struct stream *, const char *folder, struct err *);

/* Fails if that much is more than `packed` bytes of an export can honestly unpack to. */
bool stream_check_ratio(const char *what, uint64_t packed, uint64_t unpacked, struct err *);

/* Passes one that can seek through. The second then reads whatever its reader has skipped, and
 * gives the SHA-256 of it all, or NULL on failure. */
struct stream stream_watch(struct arena *, struct stream);
const char *stream_digest(struct arena *, struct stream, struct err *);

#define STREAM_GZIP_MAGIC "\x1f\x8b"
#define STREAM_ZIP_MAGIC "PK\3\4"
#define STREAM_OLE_MAGIC "\xd0\xcf\x11\xe0"

/* Unpacks a stream that starts as gzip does, and passes any other through. Every byte must belong
 * to a whole member, or to zeros that pad the end. Closes with the arena. */
struct stream stream_gunzip(struct arena *, struct stream);
