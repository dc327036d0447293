/* A zip archive, read in place through minizip. All of it lives in the arena. */
#pragma once

#include "agent/format/stream.h"

struct zip_member {
    const char *name; /* with / between its folders */
    uint64_t size;
    uint64_t place, number; /* in the directory */
};

typedef LIST(struct zip_member) zip_list;

/* Of a stream that can seek. Lists its files, without folders and what an operating system adds.
 * NULL on failure. */
struct zip *zip_open(struct arena *, struct stream, zip_list *, struct err *);

/* It can seek, and lasts until the next call. Its checksum is verified at its end. */
bool zip_read(struct zip *, const struct zip_member *, struct stream *, struct err *);
