/* Writing a run, within the cap. */
#include "platform/base/text.h"
#include "storage/outbox_private.h"

struct outbox_writer {
    struct arena *arena;
    struct spool_writer *spool;
    const char *resource, *origin;
    uint64_t sequence;
    struct outbox_limits limits;

    struct matcher *matcher; /* NULL for a run that is stored whole */
    uint64_t copied, shift;  /* of the copy that has yet to be ended */
    bool shares;
};

static void refuse(struct err *err, const char *setting, uint64_t limit, bool alone)
{
    SCOPED(arena_free) struct arena arena = {0};
    err_set(err, ERR_OPERATOR, "outbox.full", "the outbox is full: %s is %s, so reading stopped",
            setting, text_size(&arena, limit));
    err_set_hint(err, alone ? "This run alone is larger than that. Raise the limit."
                            : "Nothing was dropped. Deliver or review what is queued (`siphon "
                              "status` shows it), or raise the limit.");
}

static void admit(void *context, uint64_t bytes)
{
    const struct outbox_writer *writer = context;
    struct store *store = writer->spool->store;
    struct err *err = store_failure(store);
    uint64_t own = 0, all = 0;
    if (!outbox_usage(store, writer->resource, &own, err) || !outbox_usage(store, NULL, &all, err))
        return;
    uint64_t run = writer->spool->bytes;
    if (all + bytes > writer->limits.total)
        refuse(err, "outbox.maxSize", writer->limits.total, run > writer->limits.total);
    else if (own + bytes > writer->limits.per_resource)
        refuse(err, "outbox.maxPerResource (half of maxSize unless set)",
               writer->limits.per_resource, run > writer->limits.per_resource);
    usage_set(store, writer->resource, writer->sequence, run);
}

struct outbox_writer *outbox_write(struct arena *arena, struct store *store, const char *resource,
                                   uint64_t sequence, struct outbox_limits limits)
{
    struct outbox_writer *writer = arena_alloc(arena, sizeof *writer);
    *writer = (struct outbox_writer){
        .arena = arena, .resource = resource, .sequence = sequence, .limits = limits};
    writer->spool = spool_write(arena, store, outbox_blocks_key(resource, sequence, false));
    writer->spool->admit = admit;
    writer->spool->context = writer;
    return writer;
}

bool outbox_follow(struct outbox_writer *writer, uint64_t previous, struct err *err)
{
    struct store *store = writer->spool->store;
    if (!previous)
        return true;
    store_begin(store);
    uint64_t base = link_after(store, writer->resource, writer->sequence, previous);
    if (!store_commit(store, err))
        return false;
    if (base) {
        writer->matcher = matcher_open(writer->arena, store, writer->resource, base);
        writer->spool->prefix = outbox_blocks_key(writer->resource, writer->sequence, true);
    }
    return true;
}

static void begin_entry(struct outbox_writer *writer, const struct outbox_record *item)
{
    struct buf *block = &writer->spool->block;
    buf_sized(block, item->origin == writer->origin ? STR("") : str_of(item->origin));
    buf_varint(block, item->line);
    writer->origin = item->origin;
}

static void end_copy(struct outbox_writer *writer)
{
    if (writer->copied)
        buf_varint(&writer->spool->block, writer->copied);
    writer->copied = 0;
}

static bool add_copy(struct outbox_writer *writer, const struct outbox_record *item,
                     struct match match, struct err *err)
{
    uint64_t shift = item->line - match.line;
    if (!writer->copied || match.skipped || shift != writer->shift ||
        item->origin != writer->origin) {
        end_copy(writer);
        if (!spool_added(writer->spool, err))
            return false;
        begin_entry(writer, item);
        buf_varint(&writer->spool->block, 1 + match.skipped);
        writer->shift = shift;
        writer->shares = true;
    }
    writer->copied++;
    return true;
}

bool outbox_add(struct outbox_writer *writer, const struct outbox_record *item, struct err *err)
{
    struct match match;
    if (writer->matcher && matcher_find(writer->matcher, item->record, &match))
        return add_copy(writer, item, match, err);
    end_copy(writer);
    begin_entry(writer, item);
    if (writer->matcher)
        buf_varint(&writer->spool->block, 0);
    buf_sized(&writer->spool->block, item->record);
    return spool_added(writer->spool, err);
}

/* A run that shares nothing, as after a rename, is a better base for later ones than its own. */
uint64_t outbox_finish(struct outbox_writer *writer)
{
    end_copy(writer);
    if (writer->matcher && !writer->shares)
        link_cut(writer->spool->store, writer->resource, writer->sequence);
    spool_finish(writer->spool);
    return writer->spool->bytes;
}
