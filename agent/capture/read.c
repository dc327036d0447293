/* One read of a captured table. It sees the source at one moment, and takes only transactions that
 * this moment shows. So no later copy or fetch can fall behind what has been loaded. */
#include "agent/capture/capture.h"
#include "agent/capture/server.h"
#include "agent/capture/span.h"
#include "agent/shape/catalog.h"
#include "agent/state/queue.h"
#include "agent/state/resources.h"
#include "platform/base/hash.h"

enum { TRIES = 3 };

struct reader {
    const struct job *job;
    struct job stream;
    const struct source_call *call;
    struct journal journal;
    struct capture_taken *taken;
    bool overtaken; /* the table or its journal has changed under the read */
};

/* A rewrite, a TRUNCATE, a partition that comes or goes, and a change to a column or its type all
 * change rows without logging them. A rewrite that the moment does not show leaves the table
 * looking empty. The position is given only if the log is on disk up to its end. */
static const char moment_query[] =
    "WITH RECURSIVE tree AS (SELECT $1::regclass::oid AS oid, '' AS attached UNION ALL "
    " SELECT inhrelid, i.xmin::text FROM tree JOIN pg_inherits i ON inhparent = oid), "
    "types AS (SELECT reltype AS oid FROM pg_class WHERE oid = $1::regclass UNION "
    " SELECT unnest(ARRAY[typelem, typbasetype] || ARRAY(SELECT atttypid FROM pg_attribute "
    "  WHERE attrelid = typrelid AND attnum > 0)) FROM types JOIN pg_type USING (oid)) "
    "SELECT txid_current_snapshot(), CASE WHEN pg_current_wal_insert_lsn() <= "
    " pg_current_wal_flush_lsn() THEN pg_current_wal_flush_lsn() - '0/0' END, "
    "string_agg(relfilenode || '/' || attached, ' ' ORDER BY oid) || (SELECT string_agg(concat("
    "  ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = t.oid ORDER BY oid), "
    "  ARRAY(SELECT (attname, atttypid, atttypmod) FROM pg_attribute "
    "   WHERE attrelid = typrelid AND attnum > 0 ORDER BY attnum)), '' ORDER BY oid) "
    " FROM types JOIN pg_type t USING (oid)), "
    "bool_or(relfilenode <> pg_relation_filenode(oid)) OR NOT bool_or(oid = $1::regclass) "
    "FROM tree JOIN pg_class USING (oid)";

static bool overtake(struct reader *reader, struct err *err)
{
    reader->overtaken = true;
    err_set(err, ERR_RETRY, "capture.overtaken", "it was altered while it was being read");
    return err_hint(err, "Nothing is lost. Try again.");
}

static bool take_moment(struct reader *reader, const struct open_table *table, struct cut *now,
                        struct err *err)
{
    enum { SNAPSHOT, ON_DISK, LAYOUT, REWRITTEN, CELLS };
    const char *cells[CELLS];
    if (!db_ask(table->db, reader->job->arena, (struct db_query){moment_query, &table->from, 1},
                cells, CELLS, err))
        return false;
    *now = (struct cut){.epoch = reader->journal.epoch,
                        .layout = hash_bytes(str_of(cells[LAYOUT]), catalog_digest(table->catalog)),
                        .seen_before = server_number(cells[ON_DISK]),
                        .snapshot = cells[SNAPSHOT]};
    return (cells[LAYOUT] && !text_equal(cells[REWRITTEN], "t")) || overtake(reader, err);
}

/* With the moment's place in the log, which takes a second connection unless that was known. */
static bool copy(struct reader *reader, struct span *span, struct cut now, struct err *err)
{
    if (!now.seen_before && !server_ask_present(&reader->stream, &now.seen_before, err))
        return false;
    span->to = now;
    return span_pass_over(span, err);
}

/* A fetched row shows all transactions up to the moment, so the run must have them all. */
static bool widen(struct reader *reader, struct span *span, struct cut now, struct err *err)
{
    if (!capture_catch_up(&reader->stream, &now.seen_before, err) ||
        !journal_load(reader->job, &reader->journal, err))
        return false;
    now.before = span->from.before;
    span->to = now;
    span->seen = NULL;
    return reader->journal.epoch == now.epoch ? span_survey(reader->job->arena, span, err)
                                              : overtake(reader, err);
}

static bool choose(void *context, const struct open_table *table, struct unit *unit,
                   struct err *err)
{
    struct reader *reader = context;
    struct arena *arena = reader->job->arena;
    const struct cut was = cut_read(arena, reader->call->position);
    struct cut now;
    if (!take_moment(reader, table, &now, err))
        return false;
    const struct cut seen = {.seen_before = UINT64_MAX, .snapshot = now.snapshot};
    struct span span = {reader->job, &reader->journal, table, was, was, &seen};
    span.broken = was.epoch != now.epoch || was.layout != now.layout;
    if ((!span.broken && !span_survey(arena, &span, err)) ||
        (!span.broken && span.fetches && !widen(reader, &span, now, err)))
        return false;
    unit->resumed = !span.broken;
    if (!(unit->resumed ? span_emit(&span, reader->call->sink, err)
                        : copy(reader, &span, now, err)))
        return false;
    if (unit->resumed && span.broken) { /* it has given records, so it cannot start again */
        (void)overtake(reader, err);
        return reader->overtaken = false;
    }
    unit->position = cut_write(arena, &span.to);
    *reader->taken = (struct capture_taken){unit->resumed, span.spent};
    return true;
}

/* An empty journal says nothing while nobody fills it. */
static bool make_current(struct reader *reader, struct err *err)
{
    struct stream_state stream;
    uint64_t reached;
    return journal_load(reader->job, &reader->journal, err) &&
           stream_load(&reader->stream, &stream, err) &&
           (reader->journal.state != JOURNAL_OPEN || stream_is_fresh(&stream) ||
            (capture_catch_up(&reader->stream, &reached, err) &&
             journal_load(reader->job, &reader->journal, err)));
}

bool capture_read(const struct job *job, struct source_call *call, struct unit *unit,
                  struct capture_taken *taken, struct err *err)
{
    const struct source_driver *driver = source_of(job->resource);
    if (!job->resource->captured || job->rehearsal)
        return driver->read(call, unit, err);
    struct reader reader = {
        .job = job,
        .stream = resources_streams(job->arena, job->config, job->store, job->resource->name).at[0],
        .call = call,
        .taken = taken};
    call->context = &reader;
    for (int tried = 1; make_current(&reader, err); tried++) {
        call->instead = reader.journal.state == JOURNAL_OPEN ? choose : NULL;
        reader.overtaken = false;
        if (driver->read(call, unit, err) || !reader.overtaken || tried == TRIES)
            break;
        *err = (struct err){0};
    }
    call->context = NULL;
    return err_none(err);
}

/* Whoever cannot read these fails at the read itself. */
static bool look(const struct job *job, struct journal *journal, bool *queued)
{
    struct run head = {0};
    struct err err = {0};
    bool known = job->resource->captured && !job->rehearsal && journal_load(job, journal, &err) &&
                 queue_head(job, &head, &err);
    *queued = head.id;
    return known;
}

bool capture_puts_off(const struct job *job)
{
    struct journal journal;
    bool queued;
    if (!look(job, &journal, &queued))
        return false;
    if (journal.state == JOURNAL_OPEN || journal.state == JOURNAL_LEFT)
        return queued;
    return job->config->unattended && !journal.reason;
}

bool capture_is_behind(const struct job *job, bool put_off)
{
    struct journal journal;
    bool queued;
    return look(job, &journal, &queued) && !capture_puts_off(job) &&
           (put_off || journal.first < journal.end || journal.state == JOURNAL_LEFT);
}
