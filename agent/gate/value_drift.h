/* Value drift and checks at the gate: it feeds the detectors from the outbox and the state. */
#pragma once

#include "agent/gate/examine.h"

/* Fills `examination->values`, once the shape has been compared. */
bool value_drift_examine(const struct job *, const struct run *, struct examination *,
                         struct err *);

/* Whether the finding holds the run. */
bool value_drift_pauses(const struct job *, const struct examination *,
                        const struct value_finding *);

bool value_drift_is_repaired(const struct mapping *, const struct value_finding *);

/* Inside the transaction that passes the run: it joins the profile. Sets the baseline's warning. */
void value_drift_learn(const struct job *, const struct run *, const struct examination *,
                       bool accepted, struct baseline *next);

/* The typed columns that the finding's fields feed. */
text_list value_drift_columns(struct arena *, const struct mapping *, const struct value_finding *);
