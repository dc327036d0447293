/* SQLite cannot change a column's type. The table is made anew from its own definition, so that
 * its columns keep their order and what others have added to it stays. */
#pragma once

#include "agent/destination/table.h"

bool sqlite_retype(struct table *, const char *name, const char *text, const char *type,
                   struct err *);

/* What follows the name in a CREATE TABLE statement, with `type` in place of the `old_type` of the
 * column at `place`. NULL if it is not written so. */
const char *sqlite_retyped_definition(struct arena *, const char *create, size_t place,
                                      const char *old_type, const char *type);
