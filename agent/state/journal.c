#include "agent/state/journal.h"

#include <stdlib.h>

#include "platform/base/clock.h"
#include "storage/outbox.h"

#define AT(member) offsetof(struct journal, member)

static const struct json_layout journal_layout[] = {
    {"resource", JSON_TEXT, AT(resource)},
    {"state", JSON_SMALL, AT(state)},
    {"reason", JSON_TEXT, AT(reason)},
    {"epoch", JSON_HASH, AT(epoch)},
    {"terms", JSON_HASH, AT(terms)},
    {"key", JSON_TEXTS, AT(key)},
    {"first", JSON_COUNT, AT(first)},
    {"end", JSON_COUNT, AT(end)},
    {"next", JSON_COUNT, AT(next)},
    {"bytes", JSON_COUNT, AT(bytes)},
    {0},
};

#undef AT
#define AT(member) offsetof(struct stream_state, member)

static const struct json_layout stream_layout[] = {
    {"system", JSON_TEXT, AT(system)},
    {"slot", JSON_TEXT, AT(slot)},
    {"publication", JSON_TEXT, AT(publication)},
    {"publicationId", JSON_COUNT, AT(publication_id)},
    {"madeSlot", JSON_FLAG, AT(made_slot)},
    {"position", JSON_HASH, AT(position)},
    {"lastCommit", JSON_HASH, AT(last_commit)},
    {"lastXid", JSON_COUNT, AT(last_xid)},
    {"heardAt", JSON_COUNT, AT(heard_at)},
    {"walBytes", JSON_COUNT, AT(wal_bytes)},
    {0},
};

static struct key block_key(const struct job *job, uint64_t number)
{
    return key_and(job_key(job, TABLE_LOGGED), number);
}

bool journal_load(const struct job *job, struct journal *journal, struct err *err)
{
    return document_get(job->arena, job->store, job_key(job, TABLE_JOURNAL), journal_layout,
                        journal, err);
}

bool journal_list_all(const struct job *job, journal_list *journals, struct err *err)
{
    const struct str prefix = str_of(arena_printf(job->arena, "%s/", job->resource->connection));
    struct journal journal;
    for (struct key at = {0}; document_next(job->arena, job->store, key_of(TABLE_JOURNAL, NULL),
                                            &at, journal_layout, &journal, err);)
        if (str_starts(str_of(journal.resource), prefix))
            *list_add(job->arena, journals) = journal;
    return err_none(err);
}

const char *journal_why_polled(const struct job *job, const struct journal *journal)
{
    return job->resource->captured ? journal->reason : "it is a query";
}

const char *journal_mode(const struct job *job, const struct journal *journal)
{
    return journal_why_polled(job, journal) ? "poll" : journal->state ? "log" : "new";
}

void journal_json(cJSON *object, const struct job *job, const struct journal *journal)
{
    json_add_text(object, "mode", journal_mode(job, journal));
    json_add_text(object, "reason", journal_why_polled(job, journal));
    json_add_count(object, "waitingBytes", journal->bytes);
}

bool journal_read(const struct job *job, uint64_t number, struct buf *block, struct err *err)
{
    return store_get(job->store, block_key(job, number), block, err);
}

static struct journal current(const struct job *job)
{
    struct journal journal = {0};
    (void)journal_load(job, &journal, store_failure(job->store));
    return journal;
}

static void save(const struct job *job, struct journal *journal)
{
    journal->resource = job->resource->name;
    document_put(job->store, job_key(job, TABLE_JOURNAL), journal_layout, journal);
    outbox_count_journal(job->store, job->resource->name, journal->bytes);
}

static void remove_blocks(const struct job *job, struct journal *journal, uint64_t from,
                          uint64_t to)
{
    for (uint64_t number = from; number < to; number++) {
        uint64_t size = store_size(job->store, block_key(job, number));
        journal->bytes -= size < journal->bytes ? size : journal->bytes;
        store_delete(job->store, block_key(job, number));
    }
}

/* The numbers go on, so that a reader who is under way misses its block and meets no other. */
void journal_restart(const struct job *job, struct journal journal)
{
    journal.first = journal.end = journal.next = current(job).next;
    journal.bytes = 0;
    crypto_random(&journal.epoch, sizeof journal.epoch);
    store_delete(job->store, job_key(job, TABLE_LOGGED));
    save(job, &journal);
}

void journal_restart_all(const struct job *job)
{
    journal_list journals = {0};
    (void)journal_list_all(job, &journals, store_failure(job->store));
    list_each (journal, &journals) {
        const struct job table = job_named(job, journal->resource);
        journal_restart(&table, (struct journal){0});
    }
}

void journal_set_state(const struct job *job, enum journal_state state, const char *reason)
{
    struct journal journal = current(job);
    journal.state = state;
    journal.reason = reason;
    save(job, &journal);
}

/* It leaves half of the resource's share to the run that will take it. */
bool journal_add(const struct job *job, struct str block)
{
    struct journal journal = current(job);
    uint64_t own = 0, all = 0;
    store_put(job->store, block_key(job, journal.next), block);
    journal.bytes += store_size(job->store, block_key(job, journal.next++));
    save(job, &journal);
    (void)outbox_usage(job->store, job->resource->name, &own, store_failure(job->store));
    (void)outbox_usage(job->store, NULL, &all, store_failure(job->store));
    return own + journal.bytes <= job->config->outbox_per_resource &&
           all <= job->config->outbox_size;
}

void journal_settle(const struct job *job, bool whole)
{
    struct journal journal = current(job);
    if (journal.end == journal.next)
        return;
    if (!whole)
        remove_blocks(job, &journal, journal.end, journal.next);
    journal.end = journal.next = whole ? journal.next : journal.end;
    save(job, &journal);
}

void journal_release(const struct job *job, uint64_t number)
{
    struct journal journal = current(job);
    if (number <= journal.first || number > journal.end)
        return;
    remove_blocks(job, &journal, journal.first, number);
    journal.first = number;
    journal.bytes = number == journal.next ? 0 : journal.bytes;
    save(job, &journal);
}

bool stream_load(const struct job *job, struct stream_state *stream, struct err *err)
{
    return document_get(job->arena, job->store, job_key(job, TABLE_STREAM), stream_layout, stream,
                        err);
}

bool stream_is_fresh(const struct stream_state *stream)
{
    return stream->position && llabs(clock_now() - stream->heard_at) < CLOCK_MINUTE;
}

void stream_save(const struct job *job, const struct stream_state *stream)
{
    document_put(job->store, job_key(job, TABLE_STREAM), stream_layout, stream);
}

void stream_forget(const struct job *job)
{
    journal_restart_all(job);
    store_delete(job->store, job_key(job, TABLE_STREAM));
    store_delete(job->store, job_key(job, TABLE_HEALTH));
    store_delete(job->store, job_key(job, TABLE_WARNINGS));
}

bool stream_warn_of_abandoned(const struct job *site, warning_list *warnings, struct err *err)
{
    for (struct key at = {0};
         store_next(site->store, key_of(TABLE_STREAM, NULL), &at, NULL, err);) {
        const char *name = key_name(&at);
        struct stream_state state;
        if (!document_get(site->arena, site->store, at, stream_layout, &state, err))
            return false;
        bool captured = false;
        list_each (stream, &site->config->streams)
            captured |= stream->captured && text_equal(stream->name, name);
        if (captured)
            continue;
        warning_add(site->arena, warnings, WARNING_CAPTURE_ABANDONED, 1,
                    arena_text(site->arena, (struct str){name, strcspn(name, "/")}));
        warning_find(warnings, WARNING_CAPTURE_ABANDONED)->since = state.heard_at;
    }
    return err_none(err);
}
