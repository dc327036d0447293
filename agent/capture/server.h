/* The source's server, as the stream needs it. The job is the stream's. */
#pragma once

#include "agent/state/journal.h"
#include "platform/db/db.h"

/* Lives in the arena. Returns NULL on failure. */
struct db *server_connect(const struct job *, struct arena *, struct err *);
struct db *server_connect_stream(const struct job *, struct arena *, struct err *);

/* Fails unless the server can have a slot and a publication for Siphon. */
bool server_check(const struct job *, struct db *, struct err *);

/* Runs a statement on a connection of its own, since one that has failed is good for nothing. */
bool server_run(const struct job *, const char *sql, int64_t lock_patience, struct err *);

/* A position that the log has on disk, behind every transaction that anyone has seen so far. */
bool server_present(const struct job *, struct db *, uint64_t *, struct err *);
bool server_ask_present(const struct job *, uint64_t *, struct err *); /* on a new connection */

/* 0 for NULL. */
uint64_t server_number(const char *cell);
