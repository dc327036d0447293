#include "agent/capture/receive.h"

#include "agent/capture/server.h"
#include "agent/capture/slot.h"
#include "agent/record/record.h"
#include "agent/state/event.h"
#include "platform/base/log.h"
#include "platform/base/map.h"
#include "platform/db/pgoutput.h"
#include "platform/db/postgres_stream.h"

enum { MOST_WAITING = 1 << 20 };                       /* bytes in memory, of all tables */
enum { SEAL_SPAN = 300, PING_SPAN = 1000, WAIT = 50 }; /* milliseconds */

struct recipient {
    const struct job *job;
    struct buf block;
    uint64_t commit;             /* of the BEGIN that the block has last */
    const struct relation *told; /* and of its RELATION */
    bool grew, left;
};

struct relation {
    struct buf message;
    LIST(struct recipient *) recipients;
};

struct receiver {
    const struct job *job;
    struct db *db;
    struct stream_state *stream;
    void (*ring)(const char *resource);
    LIST(struct recipient) recipients;
    LIST(struct relation) relations;
    struct map places; /* of the relations, by their ids */

    struct buf begin; /* of the transaction under way, or empty */
    struct pgoutput transaction;
    size_t waiting;
    bool repeating;  /* the server has yet to come to the position that the state has */
    bool lacks_last; /* and to the last transaction before that */
    uint64_t sealed; /* the position that the state has */
    int64_t sealed_at, pinged_at, heard_at;
};

static void close_receiver(void *handle)
{
    struct receiver *receiver = handle;
    list_each (recipient, &receiver->recipients)
        buf_free(&recipient->block);
    list_each (relation, &receiver->relations)
        buf_free(&relation->message);
    buf_free(&receiver->begin);
}

static struct relation *relation_of(const struct receiver *receiver, uint64_t id)
{
    size_t place = map_get(&receiver->places, id, STR(""));
    return place == MAP_NONE ? NULL : &receiver->relations.at[place];
}

/* What a killed receiver has left of a transaction goes first. */
struct receiver *receiver_open(const struct job *job, struct db *db, const struct tables *tables,
                               struct stream_state *stream, uint64_t start,
                               void (*ring)(const char *resource), struct err *err)
{
    struct arena *arena = job->arena;
    struct receiver *receiver =
        arena_own(arena, arena_alloc(arena, sizeof *receiver), close_receiver);
    *receiver = (struct receiver){.job = job,
                                  .db = db,
                                  .stream = stream,
                                  .ring = ring,
                                  .repeating = start < stream->position,
                                  .lacks_last = start <= stream->last_commit,
                                  .sealed = stream->position,
                                  .heard_at = clock_steady()};
    receiver->recipients.at = arena_alloc(arena, tables->candidates.len * sizeof(struct recipient));
    store_begin(job->store);
    list_each (candidate, &tables->candidates) {
        struct journal journal;
        if (!journal_load(&candidate->job, &journal, store_failure(job->store)) ||
            (journal.state != JOURNAL_JOINING && journal.state != JOURNAL_OPEN))
            continue;
        journal_settle(&candidate->job, false);
        struct recipient *recipient = &receiver->recipients.at[receiver->recipients.len++];
        recipient->job = &candidate->job;
        list_each (id, &candidate->relations) {
            if (!relation_of(receiver, server_number(*id))) {
                map_put(arena, &receiver->places, server_number(*id), STR(""),
                        receiver->relations.len);
                (void)list_add(arena, &receiver->relations);
            }
            struct relation *relation = relation_of(receiver, server_number(*id));
            *list_add(arena, &relation->recipients) = recipient;
        }
    }
    return store_commit(job->store, err) ? receiver : NULL;
}

static void leave(const struct job *job)
{
    static const char cause[] = "its share of the outbox was full";
    struct event event = event_new(job, "capture.gap", NULL);
    json_add_text(event.data, "cause", cause);
    event_put(job, event);
    journal_restart(job, (struct journal){.state = JOURNAL_LEFT, .reason = cause});
    log_warning("%s: %s, so it leaves the stream and is copied again later", job->resource->name,
                cause);
}

/* With `whole`, no transaction is under way, so the journals and the position move on together. */
static bool store(struct receiver *receiver, bool whole, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct job *stream = receiver->job;
    store_begin(stream->store);
    list_each (recipient, &receiver->recipients) {
        const struct job job = job_within(recipient->job, &arena);
        recipient->grew |= recipient->block.len > 0;
        if (recipient->block.len &&
            (recipient->left = !journal_add(&job, buf_str(&recipient->block))))
            leave(&job);
        if (whole && recipient->grew)
            journal_settle(&job, true);
        buf_free(&recipient->block);
        *recipient = (struct recipient){
            .job = recipient->job, .grew = recipient->grew, .left = recipient->left};
    }
    receiver->waiting = 0;
    if (whole) {
        receiver->stream->heard_at = clock_now();
        stream_save(stream, receiver->stream);
    }
    return store_commit(stream->store, err);
}

/* The server is told of no position while its history is in doubt. */
static bool ping(struct receiver *receiver, struct err *err)
{
    receiver->pinged_at = clock_steady();
    return postgres_stream_confirm(receiver->db, receiver->repeating ? 0 : receiver->sealed, err);
}

static bool seal(struct receiver *receiver, struct err *err)
{
    if (!store(receiver, true, err))
        return false;
    receiver->sealed = receiver->stream->position;
    receiver->sealed_at = clock_steady();
    list_each (recipient, &receiver->recipients) {
        if (recipient->grew && !recipient->left && receiver->ring)
            receiver->ring(recipient->job->resource->name);
        recipient->grew = false;
    }
    return ping(receiver, err);
}

static void add(struct receiver *receiver, struct relation *relation, struct str message)
{
    static const char truncate[] = {PGOUTPUT_TRUNCATE, 0, 0, 0, 0, 0};
    if (!relation || receiver->transaction.commit < receiver->stream->position)
        return;
    if (message.len > RECORD_MOST_BYTES || message.at[0] == PGOUTPUT_TRUNCATE)
        message = (struct str){truncate, sizeof truncate};
    list_each (each, &relation->recipients) {
        struct recipient *recipient = *each;
        const size_t before = recipient->block.len;
        if (recipient->left)
            continue;
        if (recipient->commit != receiver->transaction.commit)
            buf_sized(&recipient->block, buf_str(&receiver->begin));
        if (recipient->told != relation && relation->message.len)
            buf_sized(&recipient->block, buf_str(&relation->message));
        buf_sized(&recipient->block, message);
        recipient->commit = receiver->transaction.commit;
        recipient->told = relation;
        receiver->waiting += recipient->block.len - before;
    }
}

/* A server that is put back to an earlier copy of its files writes other transactions in the place
 * of those that were read. So what it repeats must end in the one that was read last. `begin` is
 * the transaction at that position, or NULL. */
static bool check_history(struct receiver *receiver, uint64_t position,
                          const struct pgoutput *begin, struct err *err)
{
    struct stream_state *stream = receiver->stream;
    const bool last = begin && position == stream->last_commit && begin->xid == stream->last_xid;
    const bool skipped = receiver->lacks_last && position > stream->last_commit;
    const bool foreign = begin && position >= stream->last_commit && position < stream->position;
    if (!receiver->repeating)
        return true;
    if (!last && (skipped || foreign)) {
        (void)slot_declare_gap(receiver->job, stream, "the server has gone back to an earlier time",
                               err);
        return false;
    }
    receiver->lacks_last &= !last;
    receiver->repeating = position < stream->position;
    return true;
}

static bool take(struct receiver *receiver, struct str bytes, struct err *err)
{
    struct stream_state *stream = receiver->stream;
    struct pgoutput message;
    if (!pgoutput_parse(bytes, &message)) {
        err_set(err, ERR_OPERATOR, "capture.protocol",
                "the server has sent a message that is not pgoutput's");
        return err_hint(err, "Set `capture: poll`, and run `siphon capture drop`.");
    }
    struct relation *relation = relation_of(receiver, message.relation);
    switch (message.kind) {
    case PGOUTPUT_BEGIN:
        buf_add(&receiver->begin, bytes);
        receiver->transaction = message;
        return check_history(receiver, message.commit, &message, err);
    case PGOUTPUT_COMMIT:
        receiver->begin.len = 0;
        if (message.commit >= stream->position) {
            stream->position = message.end;
            stream->last_commit = message.commit;
            stream->last_xid = receiver->transaction.xid;
        }
        break;
    case PGOUTPUT_RELATION:
        if (!relation)
            break;
        relation->message.len = 0;
        buf_add(&relation->message, bytes);
        list_each (recipient, &relation->recipients)
            (*recipient)->told = NULL;
        break;
    case PGOUTPUT_TRUNCATE:
        for (size_t i = 0; i < message.relations.count; i++)
            add(receiver, relation_of(receiver, pgoutput_take_relation(&message.relations)), bytes);
        break;
    default:
        add(receiver, relation, bytes);
    }
    return receiver->waiting < MOST_WAITING || store(receiver, false, err);
}

/* The server's own position counts too, or quiet tables would keep the log of busy ones. */
static bool step(struct receiver *receiver, int64_t now, struct err *err)
{
    struct stream_state *stream = receiver->stream;
    struct postgres_news news;
    if ((now - receiver->pinged_at >= PING_SPAN && !ping(receiver, err)) ||
        !postgres_stream_next(receiver->db, WAIT, &news, err))
        return false;
    if (news.message.len || news.sent)
        receiver->heard_at = now;
    if (now - receiver->heard_at > receiver->job->resource->timeout) {
        err_set(err, ERR_RETRY, "postgres.timeout", "the stream of Postgres's log has gone silent");
        return err_hint(err, "Check the server and the network.");
    }
    if (news.message.len)
        return take(receiver, news.message, err);
    if (!news.sent || receiver->begin.len)
        return true;
    if (!check_history(receiver, news.sent, NULL, err))
        return false;
    stream->position = news.sent > stream->position ? news.sent : stream->position;
    return true;
}

bool receiver_run(struct receiver *receiver, uint64_t position, int64_t time, struct err *err)
{
    const struct stream_state *stream = receiver->stream;
    for (;;) {
        const int64_t now = clock_steady();
        const bool between = !receiver->begin.len && !receiver->repeating;
        if (between && stream->position >= position && now >= time)
            return seal(receiver, err);
        if ((between && stream->position > receiver->sealed &&
             now - receiver->sealed_at >= SEAL_SPAN && !seal(receiver, err)) ||
            !step(receiver, now, err))
            return false;
    }
}
