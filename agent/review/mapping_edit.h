/* Mapping edits. They are kept in the state, and override the configuration column by column. */
#pragma once

#include "agent/state/model.h"

/* What is NULL stays as it is. A new column's type defaults to its field's. */
bool mapping_edit_set(const struct job *, struct saved_column edit, struct err *);

/* Removes the column's override, or if it has none ends the repair of its field. */
bool mapping_edit_unset(const struct job *, const char *column, struct err *);

/* Sets an override in `model` alone, or removes it if the edit has nothing but a name. */
bool mapping_edit_apply(const struct job *, struct model *, const struct saved_column *edit,
                        struct err *);

void mapping_edit_column_json(struct arena *, cJSON *entry, const struct column *);
