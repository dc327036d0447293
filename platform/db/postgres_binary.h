/* Cells in the form of a binary COPY, which spares the server a third to a half of its work. */
#pragma once

#include "platform/base/buf.h"

/* Takes the text of a value as Siphon's casts write it. It appends the value, or for a text only
 * what goes before that, and leaves in `text` what is to follow as it is. What is left of any other
 * value makes it too long, which the server refuses. */
typedef void postgres_encoder(struct str *text, struct buf *out);

/* For a type as it is declared, such as numeric(10,2). NULL if there is none. */
postgres_encoder *postgres_encoder_of(const char *type);
