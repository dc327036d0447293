#include "storage/spool.h"

/* Records shrink some six times, which gives LMDB values of the size it handles best. */
enum { BLOCK_SIZE = 256 * 1024 };

static void close_writer(void *handle)
{
    struct spool_writer *writer = handle;
    helper_await(&writer->sealer);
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
    helper_start(&writer->sealer, seal_full, writer);
}

void spool_finish(struct spool_writer *writer)
{
    helper_await(&writer->sealer);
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
    helper_await(&writer->sealer);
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

static void close_reader(void *handle)
{
    struct spool_reader *reader = handle;
    helper_await(&reader->ahead.helper);
    buf_free(&reader->block);
    buf_free(&reader->ahead.sealed);
    buf_free(&reader->ahead.plain);
}

struct spool_reader *spool_read(struct arena *arena, struct store *store, struct key prefix)
{
    struct spool_reader *reader = arena_alloc(arena, sizeof *reader);
    *reader = (struct spool_reader){.store = store, .prefix = prefix};
    return arena_own(arena, reader, close_reader);
}

static void *unseal_ahead(void *handle)
{
    struct spool_reader *reader = handle;
    struct unsealing *ahead = &reader->ahead;
    ahead->whole = store_unseal(reader->store, key_and(reader->prefix, reader->blocks),
                                buf_str(&ahead->sealed), &ahead->plain);
    return NULL;
}

/* Only behind a block of the usual size: a short one is the last, and a long one has a huge record.
 * Whatever goes wrong here shows when that block is read in the ordinary way. */
static void read_ahead(struct spool_reader *reader)
{
    struct unsealing *ahead = &reader->ahead;
    ahead->whole = false;
    if (reader->block.len / BLOCK_SIZE == 1 &&
        store_get_sealed(reader->store, key_and(reader->prefix, reader->blocks), BLOCK_SIZE,
                         &ahead->sealed))
        helper_start(&ahead->helper, unseal_ahead, reader);
}

bool spool_next(struct spool_reader *reader, struct err *err)
{
    if (reader->rest.len)
        return true;
    helper_await(&reader->ahead.helper);
    const struct key key = key_and(reader->prefix, reader->blocks++);
    if (reader->ahead.whole) {
        const struct buf spent = reader->block;
        reader->block = reader->ahead.plain;
        reader->ahead.plain = spent;
    } else if (!store_get(reader->store, key, &reader->block, err)) {
        return false;
    }
    read_ahead(reader);
    reader->rest = buf_str(&reader->block);
    return reader->rest.len > 0;
}
