#include "storage/spool.h"

/* Records shrink some six times, which gives LMDB values of the size it handles best. */
enum { BLOCK_SIZE = 256 * 1024 };

static void await_sealer(struct spool_writer *writer)
{
    if (writer->sealing)
        (void)pthread_join(writer->sealer, NULL);
    writer->sealing = false;
}

static void close_writer(void *handle)
{
    struct spool_writer *writer = handle;
    await_sealer(writer);
    buf_free(&writer->block);
    buf_free(&writer->full);
    buf_free(&writer->batch);
}

struct spool_writer *spool_write(struct arena *arena, struct store *store, struct key prefix)
{
    struct spool_writer *writer = arena_alloc(arena, sizeof *writer);
    *writer = (struct spool_writer){.store = store, .prefix = prefix};
    return arena_own(arena, writer, close_writer);
}

static void seal_block(struct spool_writer *writer, struct buf *block)
{
    if (block->len)
        store_batch_add(writer->store, &writer->batch, key_and(writer->prefix, writer->blocks++),
                        buf_str(block));
    block->len = 0;
}

static void *seal_full(void *writer)
{
    seal_block(writer, &((struct spool_writer *)writer)->full);
    return NULL;
}

/* Compressing takes a quarter as long as reading, so another core does it meanwhile. */
static void start_sealer(struct spool_writer *writer)
{
    struct buf empty = writer->full;
    writer->full = writer->block;
    writer->block = empty;
    writer->sealing = pthread_create(&writer->sealer, NULL, seal_full, writer) == 0;
    if (!writer->sealing)
        (void)seal_full(writer);
}

void spool_finish(struct spool_writer *writer)
{
    await_sealer(writer);
    seal_block(writer, &writer->block);
    writer->bytes += writer->batch.len;
    if (writer->admit)
        writer->admit(writer->context, writer->batch.len);
    store_batch_put(writer->store, &writer->batch);
}

/* A block with a huge record ends its batch, so that two such are never in memory. */
bool spool_added(struct spool_writer *writer, struct err *err)
{
    if (writer->block.len < BLOCK_SIZE)
        return true;
    await_sealer(writer);
    if (writer->batch.len + writer->block.len < STORE_BATCH_SIZE) {
        start_sealer(writer);
        return true;
    }
    seal_block(writer, &writer->block);
    buf_free(&writer->block);
    store_begin(writer->store);
    spool_finish(writer);
    return store_commit(writer->store, err);
}

static void close_reader(void *reader)
{
    buf_free(&((struct spool_reader *)reader)->block);
}

struct spool_reader *spool_read(struct arena *arena, struct store *store, struct key prefix)
{
    struct spool_reader *reader = arena_alloc(arena, sizeof *reader);
    *reader = (struct spool_reader){.store = store, .prefix = prefix};
    return arena_own(arena, reader, close_reader);
}

bool spool_next(struct spool_reader *reader, struct err *err)
{
    if (reader->rest.len)
        return true;
    if (!store_get(reader->store, key_and(reader->prefix, reader->blocks++), &reader->block, err))
        return false;
    reader->rest = buf_str(&reader->block);
    return reader->rest.len > 0;
}
