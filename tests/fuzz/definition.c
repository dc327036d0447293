/* Any text may be what SQLite keeps as a table's definition. */
#include "agent/destination/sqlite_retype.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct str text = {(const char *)data, size};
    size_t place = fuzz_choose(&text, 4);
    const char *old_type = fuzz_choose(&text, 2) ? "DATE" : "";
    const char *changed =
        sqlite_retyped_definition(&arena, arena_text(&arena, text), place, old_type, "TEXT");
    fuzz_expect(!changed || (changed[0] == '(' && strstr(changed, " TEXT")));
    return 0;
}
