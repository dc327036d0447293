#include "agent/mapping/bad_record.h"

#include <inttypes.h>

bool bad_record_refuse(const struct config_resource *resource, const char *cause, uint64_t line,
                       struct err *err)
{
    err_set(err, ERR_DATA, "read.bad_record", "line %" PRIu64 ": %s", line, cause);
    return err_hint(err,
                    "Nothing was loaded. Correct the record, or raise `maxBadRecords` (now %" PRIu64
                    ") to set such records aside.",
                    resource->max_bad_records);
}

const char *bad_record_lacks_key(struct arena *arena, const text_list *key)
{
    return arena_printf(arena, "the record lacks its key (%s)", texts_join(arena, key, ", "));
}
