/* Logical replication from Postgres. A position in the server's log is a number of bytes. */
#pragma once

#include "platform/db/db.h"

/* A connection that also takes replication commands. Values are spelled as for `begin_reading`,
 * and instants in UTC. Returns NULL on failure. */
struct db *postgres_stream_open(struct arena *, const char *dsn, int64_t timeout, struct err *);

/* The cluster's id and its timeline, which a failover changes. */
bool postgres_stream_identify(struct db *, struct arena *, const char **system, struct err *);

/* From the position that the slot was last told of. */
bool postgres_stream_start(struct db *, const char *slot, const char *publication, struct err *);

struct postgres_news {
    struct str message; /* of pgoutput, until the next call; or empty */
    uint64_t sent;      /* or else this: all that was committed before it has been sent */
};

/* Both are empty if nothing comes within `wait` milliseconds. */
bool postgres_stream_next(struct db *, int wait, struct postgres_news *, struct err *);

/* Lets the server forget what lies before `position`, and asks it how far it has sent. */
bool postgres_stream_confirm(struct db *, uint64_t position, struct err *);

/* Gives the server a moment to take that in. */
void postgres_stream_end(struct db *);
