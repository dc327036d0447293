/* Any number of bytes that can be read from anywhere, in constant memory. What does not fit is
 * sealed under a throwaway key into a file without a name. */
#pragma once

#include "platform/base/buf.h"

/* Closes with the arena. */
struct paged *paged_open(struct arena *, const char *folder, size_t memory);

/* After the first read nothing may be added. */
bool paged_add(struct paged *, struct str, struct err *);
uint64_t paged_size(const struct paged *);

/* Of bytes that it has. */
bool paged_read(struct paged *, uint64_t offset, char *into, size_t len, struct err *);
