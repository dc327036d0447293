/* A report that is carried out of an air-gapped site: indented JSON with its health and events, the
 * site's certificate, and a last line that signs all before it. */
#pragma once

#include "agent/state/credentials.h"

enum { BUNDLE_MOST = 64 << 20 };

/* Has all the events that the site still keeps, so that it makes good a lost bundle. */
bool bundle_export(struct arena *, const struct config *, struct store *, const char *path,
                   uint64_t *events, struct err *);

struct bundle {
    const cJSON *status, *events;
    const char *cert; /* that signed it, and is still to be verified */
};

bool bundle_read(struct arena *, struct str text, struct bundle *, struct err *);
