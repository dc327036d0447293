/* Mapping edits. They are kept in the state, and override the configuration column by column. */
#pragma once

#include "agent/sync/model.h"

/* `from` or `type` may be NULL to leave it as it is. A new column's type defaults to its field's.
 */
bool override_set(const struct job *, const char *column, const char *from, const char *type,
                  struct err *);
bool override_unset(const struct job *, const char *column, struct err *);

/* Sets an override in `model` alone, or removes it if the edit has neither `from` nor `type`. */
bool override_apply(const struct job *, struct model *, const struct saved_column *edit,
                    struct err *);

void override_column_json(struct arena *, cJSON *entry, const struct column *);
