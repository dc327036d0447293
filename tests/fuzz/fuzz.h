/* Each file here is one libFuzzer target. */
#pragma once

#include <stdlib.h>

#include "platform/base/str.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void fuzz_expect(bool holds)
{
    if (!holds)
        abort();
}

/* The next byte of the input, as a choice among so many. */
static inline unsigned fuzz_choose(struct str *input, unsigned count)
{
    return input->len ? (uint8_t)str_take(input, 1).at[0] % count : 0;
}
