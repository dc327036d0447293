/* Bytes that are read once, in order. A file, a command's output and an HTTP body each give one. */
#pragma once

#include "platform/base/mem.h"

struct stream {
    /* Fills `into` with up to `room` bytes. `*got` is 0 at the end. */
    bool (*read)(void *context, char *into, size_t room, size_t *got, struct err *);
    void *context;
};

/* Unpacks a stream that starts as gzip does, and passes any other through. Every byte must belong
 * to a whole member, or to zeros that pad the end. Closes with the arena. */
struct stream stream_gunzip(struct arena *, struct stream);
