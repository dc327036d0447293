/* Cells in the form of a binary COPY, which spares the server a third to a half of its work. */
#pragma once

#include "platform/db/db.h"

/* Takes a cell, which must be spelled as a cast spells it. It appends the value, or for a text only
 * what goes before that, and leaves in `text` what is to follow as it is. */
typedef void postgres_encoder(struct str *text, struct buf *out);

/* For cells of that kind in a column whose type has that OID. NULL if only the server can say what
 * becomes of them there. */
postgres_encoder *postgres_encoder_of(enum db_kind, unsigned type);
