#include "agent/state/inbox.h"

#include <stdlib.h>

#include "agent/state/resources.h"
#include "platform/base/hash.h"

static const struct json_layout entry_layout[] = {
    {"id", JSON_TEXT, offsetof(struct inbox_entry, id)},
    {"text", JSON_TEXT, offsetof(struct inbox_entry, text)},
    {"signature", JSON_TEXT, offsetof(struct inbox_entry, signature)},
    {"issuedAt", JSON_COUNT, offsetof(struct inbox_entry, issued_at)},
    {"keepUntil", JSON_COUNT, offsetof(struct inbox_entry, keep_until)},
    {0},
};

static struct key entry_key(const char *id)
{
    return key_at(TABLE_ORDER, "", hash_bytes(str_of(id), 0));
}

static struct key settled_key(const struct job *job, const char *id)
{
    return key_and(job_key(job, TABLE_SETTLED), hash_bytes(str_of(id), 0));
}

bool inbox_get(const struct job *job, const char *id, struct inbox_entry *entry, struct err *err)
{
    return document_get(job->arena, job->store, entry_key(id), entry_layout, entry, err);
}

static int by_age(const void *a, const void *b)
{
    const struct inbox_entry *one = a, *other = b;
    return (one->issued_at > other->issued_at) - (one->issued_at < other->issued_at);
}

bool inbox_all(const struct job *job, inbox_list *entries, struct err *err)
{
    struct key at = {0};
    for (struct inbox_entry entry; document_next(job->arena, job->store, key_of(TABLE_ORDER, ""),
                                                 &at, entry_layout, &entry, err);)
        *list_add(job->arena, entries) = entry;
    if (entries->len)
        qsort(entries->at, entries->len, sizeof *entries->at, by_age);
    return err_none(err);
}

void inbox_put(const struct job *job, const struct inbox_entry *entry)
{
    document_put(job->store, entry_key(entry->id), entry_layout, entry);
}

void inbox_remove(const struct job *job, const char *id)
{
    job_list jobs = resources_select(job->arena, job->config, job->store, NULL);
    store_delete(job->store, entry_key(id));
    list_each (each, &jobs)
        store_delete(job->store, settled_key(each, id));
}

bool inbox_is_settled(const struct job *job, const char *id, struct err *err)
{
    SCOPED(buf_free) struct buf value = {0};
    return !store_get(job->store, settled_key(job, id), &value, err) || value.len;
}

void inbox_settle(const struct job *job, const char *id)
{
    store_put(job->store, settled_key(job, id), str_of(id));
}
