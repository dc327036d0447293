/* One file, packed with gzip or not, into a sink. */
#pragma once

#include <sys/stat.h>

#include "agent/format/format.h"

/* Fails if the file differs from `expected`, which may be NULL, or changes while it is read. */
bool file_read_records(const char *path, const struct stat *expected, struct reading *,
                       const struct sink *, struct err *);
