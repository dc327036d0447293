#include "storage/secrets.h"

bool secrets_set(struct store *store, const struct secret_info *info, struct str value,
                 struct err *err)
{
    SCOPED(buf_free) struct buf entry = {0};
    buf_varint(&entry, (uint64_t)info->set_at);
    buf_sized(&entry, str_of(info->about));
    crypto_seal(store_keyring(store)->secrets, str_of(info->name), value, &entry);
    store_begin(store);
    store_put(store, key_of(TABLE_SECRET, info->name), buf_str(&entry));
    return store_commit(store, err);
}

static bool find(struct store *store, const char *name, struct buf *entry, struct err *err)
{
    if (!store_get(store, key_of(TABLE_SECRET, name), entry, err))
        return false;
    if (entry->len)
        return true;
    err_set(err, ERR_OPERATOR, "secret.missing", "there is no secret named %s", name);
    return err_hint(err, "Store it with `siphon secret set %s`, or see `siphon secret list`.",
                    name);
}

bool secrets_get(struct store *store, const char *name, struct buf *value, struct err *err)
{
    SCOPED(buf_free) struct buf entry = {0};
    if (!find(store, name, &entry, err))
        return false;
    struct str sealed = buf_str(&entry);
    (void)str_take_varint(&sealed);
    (void)str_take_sized(&sealed);
    return crypto_unseal(store_keyring(store)->secrets, str_of(name), sealed, value) ||
           store_damaged(store, key_of(TABLE_SECRET, name), err);
}

bool secrets_remove(struct store *store, const char *name, struct err *err)
{
    SCOPED(buf_free) struct buf entry = {0};
    if (!find(store, name, &entry, err))
        return false;
    store_begin(store);
    store_delete(store, key_of(TABLE_SECRET, name));
    return store_commit(store, err);
}

bool secrets_list(struct arena *arena, struct store *store, secret_list *list, struct err *err)
{
    SCOPED(buf_free) struct buf entry = {0};
    for (struct key at = {0}; store_next(store, key_of(TABLE_SECRET, NULL), &at, &entry, err);) {
        struct str rest = buf_str(&entry);
        struct secret_info *info = list_add(arena, list);
        info->name = arena_text(arena, str_of(key_name(&at)));
        info->set_at = (int64_t)str_take_varint(&rest);
        info->about = arena_text(arena, str_take_sized(&rest));
    }
    return err_none(err);
}

bool secrets_get_grant(struct store *store, uint64_t name, struct buf *value, struct err *err)
{
    SCOPED(buf_free) struct buf sealed = {0};
    const struct key key = key_at(TABLE_GRANT, "", name);
    return store_get(store, key, &sealed, err) &&
           (!sealed.len ||
            crypto_unseal(store_keyring(store)->secrets, key_str(&key), buf_str(&sealed), value) ||
            store_damaged(store, key, err));
}

bool secrets_set_grant(struct store *store, uint64_t name, struct str value, struct err *err)
{
    SCOPED(buf_free) struct buf sealed = {0};
    const struct key key = key_at(TABLE_GRANT, "", name);
    crypto_seal(store_keyring(store)->secrets, key_str(&key), value, &sealed);
    store_begin(store);
    store_put(store, key, buf_str(&sealed));
    return store_commit(store, err);
}
