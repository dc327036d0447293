#include "agent/format/filler.h"

#include <inttypes.h>

enum { MOST_BYTES = 256 << 20, MOST_LINES = 4000000 };

bool filler_add(struct filler *filler, size_t bytes, size_t lines, uint64_t line, struct err *err)
{
    filler->bytes += bytes;
    filler->lines += lines;
    if (filler->bytes <= MOST_BYTES && filler->lines <= MOST_LINES)
        return true;
    err_set(err, ERR_DATA, "read.limit", "line %" PRIu64 ": no record came within the limit of %s",
            line, filler->bytes > MOST_BYTES ? "256 MiB" : "4,000,000 lines");
    return err_hint(err, "Nothing was loaded. Export the file again without what fills it there.");
}
