#include "storage/keyring.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "platform/os/file.h"

#define KEY_PREFIX "siphon-key-1:"

struct data_keys {
    char entries[CRYPTO_KEY_SIZE], secrets[CRYPTO_KEY_SIZE], digests[CRYPTO_KEY_SIZE];
    char state_id[16];
};

bool keyring_make_master(const char *key_file, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    SCOPED(crypto_wipe) struct buf key = {0}, text = {0};
    crypto_random(buf_room(&key, CRYPTO_KEY_SIZE), CRYPTO_KEY_SIZE);
    (void)buf_room(&text, 128);
    buf_add(&text, STR(KEY_PREFIX));
    buf_hex(&text, key.at, CRYPTO_KEY_SIZE);
    buf_char(&text, '\n');
    return (file_make_folder(file_folder(&arena, key_file), 0700) &&
            file_create(key_file, buf_str(&text), 0600)) ||
           err_system(err, "key.create", "create the master key", key_file);
}

static bool read_master(struct arena *arena, const char *path, struct crypto_seal **master,
                        struct err *err)
{
    SCOPED(crypto_wipe) struct buf text = {0}, key = {0};
    if (!file_read(path, 4096, &text) && errno != EFBIG) {
        if (errno != ENOENT)
            return err_system(err, "key.unreadable", "read the master key", path);
        err_set(err, ERR_OPERATOR, "key.missing", "the master key %s is missing", path);
        return err_hint(err, "Put it back: the state cannot be opened without it. To start anew "
                             "and lose what is queued, move state.mdb out of the state folder.");
    }
    struct str hex = str_trim((struct str){buf_text(&text), text.len});
    if (!str_skip(&hex, STR(KEY_PREFIX)) || hex.len != 2 * (size_t)CRYPTO_KEY_SIZE ||
        strspn(hex.at, "0123456789abcdef") != hex.len) {
        err_set(err, ERR_OPERATOR, "key.malformed", "%s is not a Siphon master key", path);
        return err_hint(err, "Restore the key from its backup, or correct `keyFile`.");
    }
    for (size_t i = 0; i < hex.len; i += 2)
        buf_char(&key, (char)strtoul((char[]){hex.at[i], hex.at[i + 1], '\0'}, NULL, 16));
    *master = crypto_seal_open(arena, key.at);
    return true;
}

bool keyring_create(const char *key_file, struct buf *wrapped, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    SCOPED(crypto_wipe) struct buf keys = {0};
    struct crypto_seal *master = NULL;
    if (!(file_exists(key_file) || keyring_make_master(key_file, err)) ||
        !read_master(&arena, key_file, &master, err))
        return false;
    crypto_random(buf_room(&keys, sizeof(struct data_keys)), sizeof(struct data_keys));
    keys.len = sizeof(struct data_keys);
    crypto_seal(master, STR("keyring"), buf_str(&keys), wrapped);
    return true;
}

static bool unwrap_with(const char *path, struct str wrapped, struct buf *plain, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct crypto_seal *master = NULL;
    if (!read_master(&arena, path, &master, err))
        return false;
    if (crypto_unseal(master, STR("keyring"), wrapped, plain) &&
        plain->len >= sizeof(struct data_keys))
        return true;
    err_set(err, ERR_OPERATOR, "key.wrong", "the master key %s does not open this state", path);
    return err_hint(err, "Put back the key that was made with it, or correct `keyFile`. If this is "
                         "that key, the state is damaged: restore it.");
}

/* Where a link points, so that replacing the key keeps the link. */
static const char *real_path(struct arena *arena, const char *key_file)
{
    const char *real = arena_own(arena, realpath(key_file, NULL), free);
    return real ? real : key_file;
}

static const char *successor(struct arena *arena, const char *key_file)
{
    return arena_printf(arena, "%s.new", real_path(arena, key_file));
}

bool keyring_settle(const char *key_file, struct str wrapped, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    SCOPED(crypto_wipe) struct buf plain = {0};
    const char *next = successor(&arena, key_file);
    return !unwrap_with(next, wrapped, &plain, &(struct err){0}) ||
           file_move(next, real_path(&arena, key_file)) ||
           err_system(err, "key.create", "replace the master key", key_file);
}

bool keyring_rewrap(const char *key_file, struct str wrapped, struct buf *rewrapped,
                    struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    SCOPED(crypto_wipe) struct buf plain = {0};
    const char *next = successor(&arena, key_file);
    struct crypto_seal *master = NULL;
    struct stat old;
    if (!keyring_settle(key_file, wrapped, err) || !unwrap_with(key_file, wrapped, &plain, err))
        return false;
    (void)unlink(next);
    if (!keyring_make_master(next, err) || !read_master(&arena, next, &master, err))
        return false;
    crypto_seal(master, STR("keyring"), buf_str(&plain), rewrapped);
    if (stat(key_file, &old) == 0 && (geteuid() || chown(next, old.st_uid, old.st_gid) == 0) &&
        chmod(next, old.st_mode) == 0)
        return true;
    return err_system(err, "key.create", "set the owner of", next);
}

bool keyring_open(struct arena *arena, const char *key_file, struct str wrapped,
                  struct keyring *keyring, struct err *err)
{
    SCOPED(crypto_wipe) struct buf plain = {0}, id = {0};
    if (!unwrap_with(successor(arena, key_file), wrapped, &plain, &(struct err){0}) &&
        !unwrap_with(key_file, wrapped, &plain, err))
        return false;
    const struct data_keys *keys = (const struct data_keys *)plain.at;
    buf_hex(&id, keys->state_id, sizeof keys->state_id);
    *keyring = (struct keyring){
        .entries = crypto_seal_open(arena, keys->entries),
        .secrets = crypto_seal_open(arena, keys->secrets),
        .digests = crypto_hmac_open(arena, (struct str){keys->digests, sizeof keys->digests}),
        .state_id = arena_text(arena, buf_str(&id)),
    };
    return true;
}

struct keyring keyring_throwaway(struct arena *arena)
{
    return (struct keyring){
        .entries = crypto_seal_throwaway(arena),
        .secrets = crypto_seal_throwaway(arena),
        .digests = crypto_hmac_open(arena, str_of(crypto_random_hex(arena, CRYPTO_KEY_SIZE))),
        .state_id = ""};
}

uint64_t keyring_digest(const struct keyring *keyring, struct str name)
{
    uint8_t digest[CRYPTO_DIGEST_SIZE];
    crypto_hmac(keyring->digests, name, digest);
    return str_take_u64(&(struct str){(const char *)digest, sizeof digest});
}
