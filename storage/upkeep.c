#include "storage/upkeep.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "platform/base/clock.h"
#include "platform/os/file.h"
#include "storage/store_private.h"

static const char *owner_of(struct arena *arena, struct key *key)
{
    key->bytes[key->len < sizeof key->bytes ? key->len : key->len - 1] = '\0';
    switch (key->bytes[0]) {
    case TABLE_SECRET:
        return arena_printf(arena, "secret %s", key_name(key));
    case TABLE_EVENT:
        return "events";
    case TABLE_CREDENTIALS:
        return "the certificate for home";
    case TABLE_GRANT:
        return "OAuth2 tokens";
    case TABLE_RECORDS:
    case TABLE_LINK:
        return arena_printf(arena, "queued records of %s", key_name(key));
    default:
        return arena_text(arena, str_of(key_name(key)));
    }
}

bool upkeep_verify(struct arena *arena, struct store *store, struct verdict *verdict,
                   struct err *err)
{
    STORE_GUARD_CHECK(store);
    SCOPED(buf_free) struct buf value = {0};
    *verdict = (struct verdict){0};
    for (struct key at = {1}; store_next(store, (struct key){0}, &at, NULL, err);) {
        struct err damage = {0};
        /* Either of the two may be what has gone missing. */
        bool audits = at.bytes[0] == TABLE_CHECKSUM || at.bytes[0] == TABLE_READING;
        verdict->entries++;
        if (at.bytes[0] == TABLE_KEYRING ||
            (store_get(store, at, &value, &damage) && value.len &&
             (!audits || store_audit(store, key_name(&at), &damage))))
            continue;
        const char *owner = owner_of(arena, &at);
        verdict->damaged++;
        if (!texts_have(&verdict->owners, owner))
            texts_add(arena, &verdict->owners, owner);
    }
    return err_none(err);
}

const char *upkeep_backup_path(struct arena *arena, const char *folder)
{
    return file_join(arena, folder, "siphon-state.backup");
}

struct draft {
    const char *path;
    int fd;
};

static bool begin_draft(struct arena *arena, const char *target, struct draft *draft,
                        struct err *err)
{
    char *path = arena_printf(arena, "%s.%s", target, crypto_random_hex(arena, 4));
    file_doom(arena, path);
    draft->path = path;
    draft->fd = file_own(arena, open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    return draft->fd >= 0 || err_system(err, "state.io", "write to", file_folder(arena, path));
}

static bool check_draft(const struct draft *draft, const char *key_file, const char *what,
                        struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct verdict verdict;
    if (fsync(draft->fd) != 0)
        return err_system(err, "state.io", "write", draft->path);
    struct store *copy = store_open_alone(&arena, draft->path, key_file, err);
    bool read = copy && upkeep_verify(&arena, copy, &verdict, err);
    if (read && verdict.entries && !verdict.damaged)
        return true;
    if (!read && err->kind != ERR_CORRUPT)
        return false;
    err_set(err, ERR_CORRUPT, "state.damaged", "%s is damaged, so nothing was changed", what);
    return err_hint(err, "See `siphon state verify`, or use an older backup.");
}

static bool place(const char *from, const char *to, struct err *err)
{
    return file_move(from, to) || err_system(err, "state.io", "replace", to);
}

static bool copy_over(struct store *store, const char *key_file, const char *target,
                      struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    STORE_GUARD_CHECK(store);
    struct draft draft;
    return begin_draft(&arena, target, &draft, err) &&
           store_check(&(struct store){.folder = file_folder(&arena, target)},
                       mdb_env_copyfd2(store->env, draft.fd, MDB_CP_COMPACT), err) &&
           check_draft(&draft, key_file, "the state", err) && place(draft.path, target, err);
}

bool upkeep_backup(struct store *store, const char *key_file, const char *folder, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    if (!file_make_folder(folder, 0700))
        return err_system(err, "state.io", "create", folder);
    return copy_over(store, key_file, upkeep_backup_path(&arena, folder), err);
}

bool upkeep_compact(const char *folder, const char *key_file, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const char *path = store_path(&arena, folder);
    struct store *store = store_lock(&arena, folder, true, err)
                              ? store_open_alone(&arena, path, key_file, err)
                              : NULL;
    return store && (!store_exists(store) || copy_over(store, key_file, path, err));
}

static const char *restored_path(struct arena *arena, const char *folder)
{
    return file_join(arena, folder, "restored");
}

bool upkeep_restore(struct arena *arena, int backup, const char *folder, const char *key_file,
                    const char **kept, struct err *err)
{
    SCOPED(arena_free) struct arena briefly = {0};
    const char *path = store_path(&briefly, folder);
    struct draft draft;
    if (!store_lock(&briefly, folder, true, err) || !begin_draft(&briefly, path, &draft, err))
        return false;
    for (ssize_t sent; (sent = sendfile(draft.fd, backup, NULL, INT32_MAX));)
        if (sent < 0)
            return err_system(err, "state.io", "copy the backup to", folder);
    if (!check_draft(&draft, key_file, "the backup", err))
        return false;
    *kept = file_exists(path) ? arena_printf(arena, "%s.until-%s-%s", path,
                                             clock_format(arena, clock_now(), "%Y%m%dT%H%M%SZ"),
                                             crypto_random_hex(arena, 2))
                              : NULL;
    if (*kept && link(path, *kept) != 0)
        return err_system(err, "state.io", "keep the present state as", *kept);
    if (!file_replace(restored_path(&briefly, folder),
                      str_of(arena_printf(&briefly, "%" PRId64 "\n", clock_now())), 0600))
        return err_system(err, "state.io", "write in", folder);
    return place(draft.path, path, err);
}

int64_t upkeep_restored_at(const char *folder)
{
    enum { LONGEST = 64 };
    SCOPED(arena_free) struct arena arena = {0};
    const char *text = file_text(&arena, restored_path(&arena, folder), LONGEST);
    return text ? strtoll(text, NULL, 10) : 0;
}
