/* A member that is read to its end has the size that was listed. */
#include "agent/format/zip.h"

#include "tests/fuzz/reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct stream archive =
        stream_of(&arena, (struct str){(const char *)data, size}, SIZE_MAX);
    zip_list members = {0};
    struct zip *zip = zip_open(&arena, archive, &members, &(struct err){0});
    for (size_t i = 0; zip && i < members.len; i++) {
        char room[4096];
        struct err err = {0};
        struct stream bytes;
        uint64_t total = 0;
        bool ok = zip_read(zip, &members.at[i], &bytes, &err) &&
                  stream_start(bytes, room, 2, &(struct str){0}, &err);
        for (size_t got = 1; ok && got; total += got)
            ok = bytes.read(bytes.context, room, sizeof room, &got, &err);
        fuzz_expect(ok ? total == members.at[i].size : err.hint[0]);
    }
    return 0;
}
