/* The size of each run, and for each resource their sum, which spares a new run from adding up all
 * those before it. The sum is only a memo: without it, the runs are counted. */
#include "storage/outbox_private.h"

static uint64_t number_at(struct store *store, struct key key, struct err *err)
{
    SCOPED(buf_free) struct buf value = {0};
    (void)store_get(store, key, &value, err);
    return str_take_varint(&(struct str){value.at, value.len});
}

static void put_number(struct store *store, struct key key, uint64_t number)
{
    SCOPED(buf_free) struct buf value = {0};
    buf_varint(&value, number);
    if (number)
        store_put(store, key, buf_str(&value));
    else
        store_delete(store, key);
}

static uint64_t count_runs(struct store *store, const char *resource, struct err *err)
{
    SCOPED(buf_free) struct buf value = {0};
    uint64_t bytes = 0;
    for (struct key at = {0}; store_next(store, key_of(TABLE_USAGE, resource), &at, &value, err);)
        bytes += str_take_varint(&(struct str){value.at, value.len});
    return bytes;
}

static uint64_t sum_of(struct store *store, const char *resource, struct err *err)
{
    uint64_t sum = number_at(store, key_of(TABLE_USAGE_SUM, resource), err);
    return sum ? sum : count_runs(store, resource, err);
}

bool outbox_usage(struct store *store, const char *resource, uint64_t *bytes, struct err *err)
{
    *bytes = 0;
    struct key prefix = key_of(TABLE_USAGE, resource);
    for (struct key at = {0}; err_none(err) && store_next(store, prefix, &at, NULL, err);) {
        if (strnlen(key_name(&at), KEY_NAME_MOST) == KEY_NAME_MOST)
            return store_damaged(store, prefix, err);
        *bytes += sum_of(store, key_name(&at), err);
        key_pass_name(&at);
    }
    return err_none(err);
}

void outbox_recount(struct store *store, const char *resource)
{
    struct key key = key_of(TABLE_USAGE_SUM, resource);
    uint64_t bytes = count_runs(store, resource, store_failure(store));
    if (!bytes || bytes != number_at(store, key, store_failure(store)))
        put_number(store, key, bytes);
}

void usage_set(struct store *store, const char *resource, uint64_t sequence, uint64_t bytes)
{
    struct err *err = store_failure(store);
    struct key key = key_at(TABLE_USAGE, resource, sequence);
    uint64_t was = number_at(store, key, err);
    if (was != bytes) {
        uint64_t sum = sum_of(store, resource, err) + bytes;
        put_number(store, key_of(TABLE_USAGE_SUM, resource), sum > was ? sum - was : 0);
    }
    put_number(store, key, bytes);
}

/* No run has that sequence number. */
void outbox_count_journal(struct store *store, const char *resource, uint64_t bytes)
{
    usage_set(store, resource, 0, bytes);
}
