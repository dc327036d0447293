#include "agent/capture/join.h"

#include "agent/state/journal.h"
#include "platform/base/log.h"
#include "platform/base/map.h"
#include "storage/outbox.h"

#define WRITER_PATIENCE (2 * CLOCK_SECOND)

static void tell(const struct joining *joining, const struct candidate *candidate,
                 const char *reason)
{
    if (reason && candidate->name)
        log_note("%s is polled, because %s", candidate->job.resource->name, reason);
    if (joining->ring)
        joining->ring(candidate->job.resource->name);
}

/* One that has left comes back once its runs have gone. */
static bool is_settled(const struct joining *joining, const struct candidate *candidate,
                       const struct journal *journal, struct err *err)
{
    const struct job *job = &candidate->job;
    const char *reason = tables_reason(joining->tables, candidate);
    uint64_t bytes = 0;
    if (reason)
        return journal->state == JOURNAL_POLLED && text_equal(journal->reason, reason);
    if (journal->state == JOURNAL_LEFT)
        return outbox_usage(job->store, job->resource->name, &bytes, err) && bytes;
    return journal->state == JOURNAL_OPEN && journal->terms == candidate->terms;
}

static void settle(const struct joining *joining, const struct candidate *candidate,
                   const struct journal *was)
{
    const char *reason = tables_reason(joining->tables, candidate);
    if (!reason && was->state == JOURNAL_JOINING && was->terms == candidate->terms)
        return;
    journal_restart(&candidate->job,
                    (struct journal){.state = reason ? JOURNAL_POLLED : JOURNAL_JOINING,
                                     .reason = reason,
                                     .terms = candidate->terms,
                                     .key = candidate->key});
}

bool join_begin(const struct joining *joining, bool apply, size_t *count, struct err *err)
{
    const struct job *job = joining->job;
    struct map configured = {0};
    journal_list journals = {0};
    LIST(const struct candidate *) polled = {0};
    struct err *failure = apply ? store_failure(job->store) : err;
    if (apply)
        store_begin(job->store);
    list_each (candidate, &joining->tables->candidates) {
        struct journal journal;
        map_put(job->arena, &configured, 0, str_of(candidate->job.resource->name), 0);
        if (!journal_load(&candidate->job, &journal, failure) ||
            is_settled(joining, candidate, &journal, failure))
            continue;
        ++*count;
        if (apply)
            settle(joining, candidate, &journal);
        if (apply && tables_reason(joining->tables, candidate))
            *list_add(job->arena, &polled) = candidate;
    }
    (void)journal_list_all(job, &journals, failure);
    list_each (journal, &journals) {
        if (!journal->state || map_get(&configured, 0, str_of(journal->resource)) != MAP_NONE)
            continue;
        const struct job dropped = job_named(job, journal->resource);
        ++*count;
        if (apply)
            journal_restart(&dropped, (struct journal){0});
    }
    if (apply && !store_commit(job->store, err))
        return false;
    list_each (each, &polled)
        tell(joining, *each, tables_reason(joining->tables, *each));
    return err_none(err);
}

static bool is_joining(const struct candidate *candidate, struct journal *journal, struct err *err)
{
    return journal_load(&candidate->job, journal, err) && journal->state == JOURNAL_JOINING;
}

/* One that has no id yet has not written. */
bool join_await(struct joining *joining, struct db *db, struct err *err)
{
    struct arena *arena = joining->job->arena;
    text_list relations = {0};
    struct journal journal;
    list_each (candidate, &joining->tables->candidates)
        if (is_joining(candidate, &journal, err))
            texts_append(arena, &relations, candidate->relations);
    const char *params[] = {texts_join(arena, &relations, ","), NULL};
    const struct db_query query = {
        "WITH locks AS MATERIALIZED (SELECT * FROM pg_locks) SELECT writer FROM locks r "
        "JOIN locks x USING (virtualtransaction), "
        "concat(r.relation, '/', x.transactionid) AS writer "
        "WHERE r.relation = ANY (string_to_array($1, ',')::oid[]) AND r.mode = 'RowExclusiveLock' "
        "AND r.database = (SELECT oid FROM pg_database WHERE datname = current_database()) "
        "AND x.locktype = 'transactionid' AND x.mode = 'ExclusiveLock' "
        "AND coalesce(writer = ANY (string_to_array($2, ',')), true)",
        params, COUNT(params)};
    const int64_t end = clock_steady() + WRITER_PATIENCE;
    while (relations.len && err_none(err)) {
        joining->writers = (text_list){0};
        if (!db_texts(db, arena, query, &joining->writers, err) || !joining->writers.len ||
            clock_steady() > end)
            break;
        params[1] = texts_join(arena, &joining->writers, ",");
        clock_sleep(20);
    }
    return err_none(err);
}

static bool is_written(const struct joining *joining, const struct candidate *candidate)
{
    list_each (writer, &joining->writers)
        list_each (relation, &candidate->relations)
            if (str_equal((struct str){*writer, strcspn(*writer, "/")}, str_of(*relation)))
                return true;
    return false;
}

bool join_end(const struct joining *joining, size_t *count, struct err *err)
{
    static const char waits[] =
        "a transaction that may have written to it unpublished is still open";
    const struct job *job = joining->job;
    LIST(const struct candidate *) changed = {0};
    store_begin(job->store);
    list_each (candidate, &joining->tables->candidates) {
        struct journal journal;
        const bool written = is_written(joining, candidate);
        if (!is_joining(candidate, &journal, store_failure(job->store)) ||
            (written && journal.reason))
            continue;
        journal_set_state(&candidate->job, written ? JOURNAL_JOINING : JOURNAL_OPEN,
                          written ? waits : NULL);
        *list_add(job->arena, &changed) = candidate;
        *count += !written;
    }
    if (!store_commit(job->store, err))
        return false;
    list_each (each, &changed)
        tell(joining, *each, is_written(joining, *each) ? waits : NULL);
    return true;
}
