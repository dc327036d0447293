/* The columns that are proposed for a text are in order, and any text can be cut at any. */
#include "tests/fuzz/reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct str bytes = {(const char *)data, size};
    struct fixed_column usual[] = {{"id", 2, 4}, {"v", 5, 5}, {"n", 8, 12}};
    struct reading reading = {.format = format_named("fixed"), .arena = &arena};
    size_t last = 0;
    (void)fixed_propose(stream_of(&arena, bytes, SIZE_MAX), &reading, &(struct err){0});
    list_each (column, &reading.columns) {
        fuzz_expect(column->first > last && column->last >= column->first && column->name[0]);
        last = column->last;
    }
    if (!reading.columns.len)
        reading.columns = (fixed_list){usual, COUNT(usual)};
    (void)read_all(&arena, stream_of(&arena, bytes, size / 3 + 1), reading, size % 2);
    return 0;
}
