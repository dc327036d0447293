/* A long run of entries, kept in the store as numbered blocks under one prefix. Both ends work in
 * constant memory, which they give back with their arena. */
#pragma once

#include "platform/os/helper.h"
#include "storage/store.h"

struct spool_writer {
    struct store *store;
    struct key prefix;
    uint64_t blocks, bytes;

    /* May be NULL. Called in the transaction that writes `bytes` more, and may fail it. */
    void (*admit)(void *context, uint64_t bytes);
    void *context;

    struct buf block, batch;
    struct buf full; /* the block before, which a thread seals into `batch` while the next fills */
    struct helper sealer;
};

struct spool_writer *spool_write(struct arena *, struct store *, struct key prefix);

/* Append an entry to `writer->block`, then call this. Outside a transaction. */
bool spool_added(struct spool_writer *, struct err *);

/* Writes what is left, inside the caller's transaction. */
void spool_finish(struct spool_writer *);

struct spool_reader {
    struct store *store;
    struct key prefix;
    uint64_t blocks;
    struct str rest; /* take one entry from here after each spool_next */
    struct buf block;

    struct unsealing { /* the block after, which a thread opens meanwhile */
        struct helper helper;
        struct buf sealed, plain;
        bool whole;
    } ahead;
};

struct spool_reader *spool_read(struct arena *, struct store *, struct key prefix);
bool spool_next(struct spool_reader *, struct err *);
