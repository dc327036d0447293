/* Converters between UTF-8 and the encodings that people name. */
#pragma once

#include <iconv.h>

#include "platform/base/mem.h"

/* NULL if iconv does not know the encoding. The arena closes the converter. */
iconv_t encoding_decoder(struct arena *, const char *encoding);
iconv_t encoding_encoder(struct arena *, const char *encoding);

/* Most encodings take any bytes at all, so a wrong one shows only in what the text looks like.
 * Starts zeroed, and is given each run of bytes with what it was decoded to. */
struct encoding_signs {
    uint64_t bytes, decoded_bytes, decoded_characters;
    unsigned owed; /* bytes that the last UTF-8 character still needs */
    bool after_wide, not_utf8, likely_pair, triple, controls;
};

void encoding_watch(struct encoding_signs *, struct str bytes, struct str decoded);

/* Whether the bytes are UTF-8 beyond chance, and were decoded as something else. */
bool encoding_hides_utf8(const struct encoding_signs *);

/* Whether an ISO encoding gave control characters where Windows has marks such as the euro's. */
bool encoding_hides_windows(const struct encoding_signs *, const char *encoding);
