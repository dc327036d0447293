/* Which of a table's columns are Siphon's. The table _siphon_columns has a claim for each column
 * that a resource writes, which also shows when someone has changed that column since. A table
 * may have none, from an earlier version or for lack of rights; the state then stands in. */
#pragma once

#include "agent/destination/table.h"

bool claims_create_table(struct table *, struct err *);

/* Loads the resource's claims, and sets `table->altered`. */
bool claims_check(struct table *, bool same_table, struct err *);

/* Whether Siphon may write a column that the table has. */
bool claims_allow(struct table *, const struct column *, bool *allowed, struct err *);

/* Fails if the rows were written under a repair that the state has lost. */
bool claims_check_repair(const struct table *, const struct mapping *, const struct column *,
                         struct err *);

/* NULL if the resource has no claim on the column. */
const struct claim *claims_find(const struct table *, const char *name);

/* Tell the resources that share the table what this one has done to it. A column of `old_type`
 * NULL has lost its values. */
bool claims_note_change(struct table *, const char *column, const char *old_type, const char *type,
                        struct err *);
bool claims_note_new_table(struct table *, struct err *);

/* Claims `table->kept`. The claim on the id has the ledger's `key` in place of a type. */
bool claims_save(struct table *, const char *key, struct err *);
const char *claims_key(const struct table *);

/* The names of the columns that a delivery of these typed ones writes, but for the key and the
 * run's. */
text_list claims_names(const struct table *, const column_list *);
