/* Which of a connection's tables can be captured, and the publication that has them. */
#pragma once

#include "agent/state/resources.h"
#include "platform/db/db.h"

struct publication {
    uint64_t id;     /* 0 if there is none */
    bool ours;       /* Siphon made it for this slot, and keeps its list of tables */
    bool complete;   /* it has inserts, updates and deletes */
    bool may_create; /* the user may make one */
    const char *version, *user;
};

struct candidate {
    struct job job;
    const char *name;    /* as a statement has it. NULL if there is no such table */
    const char *problem; /* why it cannot be captured even if it is published, or NULL */
    bool published, owned;
    text_list key;
    text_list relations; /* the ids of the table and its partitions */
    uint64_t terms;      /* changes with all that could make a gap in its changes */
};

struct tables {
    struct publication publication;
    LIST(struct candidate) candidates;
    text_list strays; /* the names of tables that our publication has, and should not */
};

/* The job is the stream's, and its arena gets the result. Nothing is changed or locked. */
bool tables_survey(const struct job *, struct db *, const job_list *resources, struct tables *,
                   struct err *);

/* Makes the publication if there is none, and brings the list of our own up to date. A table that
 * cannot be added stays out. `changed` says that the survey is out of date. */
bool tables_publish(const struct job *, const struct tables *, bool *changed, struct err *);

/* Why it is polled, or NULL. */
const char *tables_reason(const struct tables *, const struct candidate *);

bool tables_may_create(const struct tables *);

/* What an administrator runs to make the publication, with all tables that can be in it. */
const char *tables_statement(const struct job *, const struct tables *);

/* Removes the publication if Siphon made it for that slot. */
bool tables_unpublish(const struct job *, struct db *, const char *publication, const char *slot,
                      bool *dropped, struct err *);
