/* Sets a queued run against the baseline and the configuration. Nothing here writes. */
#pragma once

#include "agent/state/model.h"
#include "agent/state/queue.h"
#include "agent/values/values.h"

struct field_order {
    const char *field; /* as the run names it */
    enum date_order order;
};

typedef LIST(struct field_order) field_order_list;

/* What the operator says of the guessed renames, and of how dates are to be read from now on. */
struct corrections {
    rename_list renames;
    text_list denied;
    field_order_list orders;
};

struct value_examination {
    struct mapping mapping;  /* that accepting would leave, but for a repair */
    struct profile *profile; /* NULL if values are not watched */
    struct value_run run;
    finding_list findings;
    bool leaks; /* one of them does */
};

/* A run as the gate sees it, under the configuration as it is now. */
struct examination {
    struct model model;
    struct shape stored, shape; /* the second has one field where the run has two names of it */
    bool enlarged;              /* by keys of maps, so that `stored` is to be stored again */
    struct comparison comparison;
    struct drift drift;
    text_list denied;
    struct value_examination values;
    bool pauses; /* for its shape or its values */
};

/* `corrections` may be NULL. The result lives in the job's arena. */
struct examination *examine(const struct job *, struct run *, const struct corrections *,
                            struct err *);

/* Whether a run has the key and the protected fields that are configured today, drift aside. */
bool examine_old(const struct job *, const struct run *, bool *served, struct err *);

/* Fails if the configuration has since come to name a key or a protected field that a run which has
 * passed lacks. With `strict`, even a field that might only be rare. */
bool examine_again(const struct job *, const struct run *, bool strict, struct err *);

/* Has a baseline learn the orders as it would from the values, so that a later turn is held again.
 * Returns whether there were any. */
bool examine_settle_orders(struct shape *, const field_order_list *);
