/* Reading a run back, through its bases if it has any. */
#include "storage/outbox_private.h"

struct outbox_reader *outbox_read(struct arena *arena, struct store *store, const char *resource,
                                  uint64_t sequence, uint64_t count)
{
    struct outbox_reader *reader = arena_alloc(arena, sizeof *reader);
    *reader = (struct outbox_reader){.arena = arena,
                                     .store = store,
                                     .resource = resource,
                                     .origin = "",
                                     .sequence = sequence,
                                     .left = count};
    return reader;
}

static bool start(struct outbox_reader *reader, struct err *err)
{
    struct link link;
    bool difference = link_get(reader->store, reader->resource, reader->sequence, &link, err);
    if (!err_none(err))
        return false;
    if (difference)
        reader->base = outbox_read(reader->arena, reader->store, reader->resource, link.base, 0);
    struct key blocks = outbox_blocks_key(reader->resource, reader->sequence, difference);
    reader->spool = spool_read(reader->arena, reader->store, blocks);
    return true;
}

static bool take_from_base(struct outbox_reader *reader, uint64_t count, struct outbox_record *item,
                           struct err *err)
{
    while (count--)
        if (!outbox_step(reader->base, item, err))
            return err_none(err) && store_damaged(reader->store, reader->spool->prefix, err);
    item->origin = reader->origin;
    item->line += reader->shift;
    reader->copies--;
    return true;
}

bool outbox_step(struct outbox_reader *reader, struct outbox_record *item, struct err *err)
{
    if (reader->copies)
        return take_from_base(reader, 1, item, err);
    if ((!reader->spool && !start(reader, err)) || !spool_next(reader->spool, err))
        return false;
    struct str *rest = &reader->spool->rest, origin = str_take_sized(rest);
    if (origin.len)
        reader->origin = arena_text(reader->arena, origin);
    uint64_t line = str_take_varint(rest), ahead = reader->base ? str_take_varint(rest) : 0;
    if (!ahead) {
        *item = (struct outbox_record){str_take_sized(rest), reader->origin, line};
        return true;
    }
    reader->copies = str_take_varint(rest);
    reader->shift = 0;
    if (!take_from_base(reader, ahead, item, err))
        return false;
    reader->shift = line - item->line;
    item->line = line;
    return true;
}

bool outbox_next(struct outbox_reader *reader, struct outbox_record *item, struct err *err)
{
    bool more = outbox_step(reader, item, err);
    if (err_none(err) && more != (reader->left > 0))
        return store_damaged(reader->store, key_of(TABLE_RECORDS, reader->resource), err);
    reader->left -= more;
    return more;
}
