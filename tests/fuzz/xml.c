/* XML gives the same records however the bytes arrive. */
#include "tests/fuzz/reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct str bytes = {(const char *)data, size};
    const struct reading reading = {.format = format_named("xml"), .records = "a.b"};
    struct stream pieces = stream_of(&arena, bytes, size / 7 + 1);
    pieces.seek = NULL;
    fuzz_expect(read_all(&arena, stream_of(&arena, bytes, SIZE_MAX), reading, false) ==
                read_all(&arena, pieces, reading, false));
    return 0;
}
