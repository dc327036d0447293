/* CSV and JSON give the same records however the bytes arrive. */
#include "tests/fuzz/reader.h"

static uint64_t read_in_chunks(struct str bytes, size_t chunk)
{
    static const char *const encodings[] = {NULL,           NULL,     NULL,
                                            "windows-1252", "utf-16", "shift_jis"};
    SCOPED(arena_free) struct arena arena = {0};
    struct reading reading = {.format = &formats[fuzz_choose(&bytes, 4)]};
    reading.encoding = encodings[fuzz_choose(&bytes, COUNT(encodings))];
    unsigned settings = fuzz_choose(&bytes, 256) ^ '0'; /* a seed's 0 sets none */
    reading.records = settings & 1 ? "a.b" : NULL;
    reading.delimiter = settings & 2 ? ';' : '\0';
    reading.header_row = settings & 4 ? 2 : 0;
    reading.quote.set = settings & 16;
    reading.escape = settings & 32 ? '\\' : '\0';
    if (settings & 64)
        reading.skip_rows = (struct rows_setting){true, 1};
    if (settings & 128)
        reading.footer_rows = (struct rows_setting){true, 2};
    struct stream stream = stream_of(&arena, bytes, chunk);
    stream.seek = NULL;
    return read_all(&arena, stream, reading, settings & 8);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct str bytes = {(const char *)data, size};
    fuzz_expect(read_in_chunks(bytes, SIZE_MAX) == read_in_chunks(bytes, size / 7 + 1));
    return 0;
}
