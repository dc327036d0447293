/* The raw records of each queued run, and the cap on their size. A run is written under the next
 * sequence number of its resource, and counts once the caller has queued that number. */
#pragma once

#include "storage/store.h"

struct outbox_limits {
    uint64_t total, per_resource;
};

struct outbox_record {
    struct str record;
    const char *origin; /* the file, for messages; compared by address when written */
    uint64_t line;
};

struct outbox_writer *outbox_write(struct arena *, struct store *, const char *resource,
                                   uint64_t sequence, struct outbox_limits);

/* Before the first record, outside a transaction. If the run `previous` is still in the outbox, the
 * new one is stored as a difference. Reading gives the same records either way. */
bool outbox_follow(struct outbox_writer *, uint64_t previous, struct err *);
bool outbox_add(struct outbox_writer *, const struct outbox_record *, struct err *);

/* Inside the transaction that queues the run. Returns the run's size in the outbox. */
uint64_t outbox_finish(struct outbox_writer *);

/* Fails as damage unless exactly `count` records come back. Each lasts until the next. */
struct outbox_reader *outbox_read(struct arena *, struct store *, const char *resource,
                                  uint64_t sequence, uint64_t count);
bool outbox_next(struct outbox_reader *, struct outbox_record *, struct err *);

/* Inside a transaction. Also clears a run that was left half-written. Records that a later run
 * shares stay, and count as in use, until that one goes too. */
void outbox_remove(struct store *, const char *resource, uint64_t sequence);

/* The bytes in use by one resource, or by all when it is NULL. */
bool outbox_usage(struct store *, const char *resource, uint64_t *bytes, struct err *);

/* Inside a transaction. Puts that figure right, after damage or a version that did not keep it. */
void outbox_recount(struct store *, const char *resource);

/* Inside a transaction. Has so many bytes that are in no run count as the resource's. */
void outbox_count_journal(struct store *, const char *resource, uint64_t bytes);
