/* Any text is a configuration, or has problems that each name a line. */
#include "agent/mapping/mapping.h"
#include "agent/sync/drivers.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct loader loader = {&arena, "."};
    struct config config = {0};
    const struct shape nothing = {0};
    config_parse(&loader, (struct str){(const char *)data, size}, &drivers, &config);
    list_each (problem, &loader.problems)
        fuzz_expect(problem->line && problem->text[0]);
    list_each (resource, &config.resources)
        if (!loader.problems.len)
            (void)mapping_bind(&arena, &(struct mapping_inputs){resource, &nothing});
    return 0;
}
