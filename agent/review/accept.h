/* What an operator decides. This file lets a held run through; the caller then resumes the sync.
 *
 * `held` is the report, `findings` the value drift in it, `preview` its rows as they would load,
 * and `discard` the other way out. `repair` undoes a swap or a change of scale, `mapping_edit`
 * changes a column, and `schema_history` answers questions about earlier shapes. */
#pragma once

#include "agent/gate/gate.h"
#include "agent/load/forecast.h"

/* Writes in the transaction that carries a decision out, so that both happen or neither. */
struct witness {
    void (*note)(void *context, const struct job *);
    void *context;
};

/* What the operator has decided. Any of it may be left out. */
struct decision {
    const char *run_id; /* fails unless this is the held run */
    const char *stamp;  /* fails unless it is still a plan's */
    struct corrections corrections;
    bool repair;
    uint64_t deletes;  /* that have been shown, and which the brake need not hold the run for */
    text_list exposed; /* fields that may load although they seem to have a hidden field's values */
    saved_list edits;  /* for mapping_edit_apply, under the names that accepting leaves */
    struct witness witness;
};

/* What comes of it. Lives in the job's arena. */
struct acceptance {
    const char *stamp; /* of the run, shape, mapping and configuration that it started from */
    struct run run;    /* the head of the queue; `id` is NULL if there is none */
    struct examination *examination; /* NULL unless the gate holds it */
    struct shape shape;              /* the run's */
    struct model model;
    struct mapping mapping;
    rename_list followed;
    text_list null_columns;
    struct err obstacle; /* what the decision has not resolved, such as a lost key */

    const char *run_id; /* once it is accepted; NULL when nothing was held */
    uint64_t deletes;
    uint64_t acknowledged; /* findings that had been loaded, when nothing was held */
};

/* That a plan would have now. */
bool accept_stamp(const struct job *, const char **stamp, struct err *);

/* Changes nothing. */
bool accept_plan(const struct job *, const struct decision *, struct acceptance *, struct err *);

/* The run and the edits are accepted together or not at all. */
bool accept_held(const struct job *, const struct decision *, struct acceptance *, struct err *);

/* Changes nothing: tries the decision on a copy of the state, and asks the destination. */
bool accept_foresee(const struct job *, const struct decision *, struct row_forecast *,
                    struct err *);

/* For a dry run: gives a held outcome the counts that accepting would bring, if it succeeds. */
void accept_rehearse(const struct job *, struct outcome *held);
