/* All that the state knows about how a resource maps to its table. */
#pragma once

#include "agent/rename/sample.h"
#include "agent/state/baseline.h"
#include "agent/state/delivery.h"

struct model {
    struct baseline baseline;
    struct delivery delivery;
    saved_list overrides;
    saved_list repairs; /* oldest first */
};

bool model_load(const struct job *, struct model *, struct err *);

/* Inside a transaction. */
void model_save_edits(const struct job *, const struct model *);

/* Bound to `run`, or with NULL to the baseline. */
struct mapping model_mapping(const struct job *, const struct model *, const struct shape *run);

/* The same for a run that may be of an old file, whose file order is then `old`. */
struct mapping model_run_mapping(const struct job *, const struct model *, const struct shape *run,
                                 uint64_t old);

/* Makes a transform ready to apply. */
bool model_fetch_hash_keys(const struct job *, struct transform *, struct err *);

/* A digest of those keys. 0 if there are none, or they cannot be had. */
uint64_t model_hash_keys_digest(const struct job *);

/* Changes with each mapping edit and repair. */
uint64_t model_overrides_digest(const struct model *);

/* What the table should be like, for these columns. */
struct expectation model_expectation(const struct model *, column_list *);

/* A digest of the settings that a read is made under. */
uint64_t model_read_settings(const struct job *, const struct model *);

/* What the last delivery left for finding renames. NULL on failure. It is saved inside a
 * transaction. */
struct sample *model_load_sample(const struct job *, struct err *);
void model_save_sample(const struct job *, const struct sample *);
