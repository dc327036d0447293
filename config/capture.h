/* `capture`, and the settings of a connection that go with it. */
#pragma once

#include "config/option.h"

/* The key of a resource that stands for the stream itself, and has its health and warnings. */
#define CAPTURE_STREAM "*log"

struct config_capture {
    enum { CAPTURE_POLL, CAPTURE_LOG } mode;
    const char *slot, *publication;
    bool names_slot; /* it is not the default, and so may be an administrator's */
    uint64_t wal_warning;
};

option_fn option_slot; /* const char * */

/* Fills in the names that were not given. */
void capture_name(struct arena *, struct config_capture *, const char *site,
                  const char *connection);
