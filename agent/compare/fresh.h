/* The rows that the source would give today, each id once. */
#pragma once

#include "agent/compare/verdicts.h"

/* Reads the whole source into a copy of the state, and makes `*copy` the job on that. The result
 * lives in the job's arena, and is NULL on failure. */
struct fresh *fresh_read(const struct job *, struct job *copy, struct verdicts *, struct tally *,
                         struct err *);

/* The rows take their columns' names and types from these, which must be of the copy's mapping. */
struct load fresh_load(struct fresh *, struct destination *, const struct ledger *, column_list *);
