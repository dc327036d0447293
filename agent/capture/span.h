/* The changes in a table's journal, as records. Of several to one row only the last counts. A row
 * that the log does not have whole is fetched by its key. Memory stays flat. */
#pragma once

#include "agent/capture/cut.h"
#include "agent/source/database_query.h"
#include "agent/state/journal.h"

/* The transactions of a journal that `to` has and `from` has not. */
struct span {
    const struct job *job;
    const struct journal *journal;
    const struct open_table *table;
    struct cut from, to;

    /* If set, `to` is moved on through the journal for as long as this has its transactions. */
    const struct cut *seen;

    /* What span_survey finds. */
    uint64_t spent; /* `to` has all of the blocks before this one */
    bool broken;    /* only a copy can tell what has happened */
    bool fetches;   /* which is right only if `to` is the moment that `table` shows */
    struct sorter *superseded;
};

/* What it finds lives in the arena. */
bool span_survey(struct arena *, struct span *, struct err *);
bool span_emit(struct span *, const struct sink *, struct err *);

/* For a copy, which makes `to`: only finds what is spent. */
bool span_pass_over(struct span *, struct err *);
