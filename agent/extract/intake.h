/* The sink for one run: it observes each record's shape, seals it into the outbox, and keeps count
 * of the bad ones. */
#pragma once

#include "agent/format/format.h"
#include "agent/state/model.h"
#include "agent/state/queue.h"

/* Lives in the job's arena, and fills in the run's counts and digest as records arrive. NULL on
 * failure. */
struct intake *intake_open(const struct job *, const struct model *, struct run *, struct err *);
const struct sink *intake_sink(const struct intake *);

/* Those that cannot be parsed, and those without their key. */
uint64_t intake_bad_records(const struct intake *);

/* Whether it was the state that stopped the reading. */
bool intake_could_not_store(const struct intake *);

/* Applies the rules that need the whole run, and gives its shape. */
bool intake_check(struct intake *, struct shape *, struct err *);

/* Inside the transaction that queues the run. */
void intake_finish(struct intake *);

/* The error for a field that the configuration names, and the shape lacks. Returns false. */
bool intake_refuse_unknown(const struct use *, const struct shape *, struct err *);
