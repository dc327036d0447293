/* The last stage: from the outbox into the destination, in one transaction with its ledger.
 *
 * `changes` works out which rows a run writes and deletes, from its ids (`run_keys`) and the key
 * index (`key_merge`). `brake` holds it if it deletes too many. `ledger` says whether the table can
 * be trusted, and after a crash whether the commit happened, which sync's `deliver` then
 * acknowledges. `audit` counts what to warn of, and `forecast` tells beforehand what will happen to
 * the table. `rebuild` and `after` work on it between deliveries. */
#pragma once

#include "agent/load/forecast.h"
#include "agent/load/ledger.h"
#include "agent/state/model.h"
#include "agent/state/queue.h"

/* One transaction with the destination. Lives in the job's arena. */
struct attempt {
    const struct job *job;
    run_list runs; /* from the head of the queue; there may be none */

    /* From load_begin. */
    struct model model;
    struct mapping mapping; /* by the baseline */
    struct destination *destination;
    struct ledger ledger;
    enum standing standing;

    bool reload_due;   /* the source must be read anew */
    bool acknowledged; /* the next runs may go */
    outcome_list delivered;
};

bool load_begin(struct attempt *, bool read_only, struct err *);

/* Then one of these, as the standing demands. */
bool load_acknowledge(struct attempt *, struct err *);
bool load_nothing(struct attempt *, struct err *);
bool load_runs(struct attempt *, struct err *);

/* Before load_runs, or in its place, when the standing is STANDING_RELOAD. */
bool load_ask_for_reload(struct attempt *, struct err *);

/* In place of load_runs, in a rehearsal: only works out which rows would change. */
bool load_foresee(struct attempt *, struct row_forecast *, struct err *);
