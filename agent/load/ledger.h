/* The rules for when the ledger in the destination and the state differ. */
#pragma once

#include "agent/state/delivery.h"

enum standing {
    STANDING_IN_STEP,
    STANDING_CONFIRMED, /* the pending run was committed, although its answer never came */
    STANDING_RELOAD,    /* the table is new or older, or this state is */
    STANDING_FOREIGN,   /* another site writes there */
    STANDING_AHEAD,     /* another copy of this site has written there */
};

enum standing ledger_standing(const struct delivery *, const struct ledger *, const char *site,
                              const char *state_id);

static inline bool ledger_is_anothers(enum standing standing)
{
    return standing == STANDING_FOREIGN || standing == STANDING_AHEAD;
}

/* For those. Returns false. */
bool ledger_refuse(const struct job *, enum standing, const struct ledger *, struct err *);
