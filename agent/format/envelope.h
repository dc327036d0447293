/* What a JSON document holds around its records, for a caller that wants to see it. */
#pragma once

#include "agent/record/record.h"

struct envelope {
    void *context;

    /* Gets each value with its dotted path. An object or an array comes without its content, which
     * follows. `listed` says that the value is inside an array. All of it lasts for the call. */
    void (*value)(void *context, const char *path, struct value, bool listed);
};
