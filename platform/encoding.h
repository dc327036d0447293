/* Converters between UTF-8 and the encodings that people name. */
#pragma once

#include <iconv.h>

#include "platform/mem.h"

/* NULL if iconv does not know the encoding. The arena closes the converter. */
iconv_t encoding_decoder(struct arena *, const char *encoding);
iconv_t encoding_encoder(struct arena *, const char *encoding);
