/* What is said of a record that cannot be loaded, whether reading or loading finds it. */
#pragma once

#include "config/config.h"

/* The error for one bad record more than `maxBadRecords`. Returns false. */
bool bad_record_refuse(const struct config_resource *, const char *cause, uint64_t line,
                       struct err *);
const char *bad_record_lacks_key(struct arena *, const text_list *key);
