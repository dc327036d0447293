#include "storage/owner.h"

#include <sys/stat.h>
#include <unistd.h>

#include "platform/os/file.h"
#include "storage/store.h"

static bool give(const char *path, const struct stat *to, struct err *err)
{
    return lchown(path, to->st_uid, to->st_gid) == 0 ||
           err_system(err, "state.owner", "set the owner of", path);
}

/* The owner may have no right to write in /etc or /var/lib. A folder that root has made could be
 * one such as /srv, so that is not given away. */
static bool provide(const char *folder, const char *key_file, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct stat state = {0}, key = {0};
    bool has_folder = stat(folder, &state) == 0, has_key = stat(key_file, &key) == 0;
    if (file_exists(store_path(&arena, folder)))
        return true;
    if (state.st_uid && !has_key && file_exists(file_folder(&arena, key_file)))
        return keyring_make_master(key_file, err) && give(key_file, &state, err);
    if (state.st_uid || !key.st_uid)
        return true;
    if (!has_folder)
        return (file_make_folder(folder, 0700) ||
                err_system(err, "state.io", "create the state folder", folder)) &&
               give(folder, &key, err);
    err_set(err, ERR_OPERATOR, "state.owner", "%s belongs to root, and the master key does not",
            folder);
    return err_hint(err, "Give the folder to the key's owner: chown --reference=%s %s", key_file,
                    folder);
}

bool owner_become(const char *folder, const char *key_file, bool create, bool for_good,
                  struct err *err)
{
    return (!create || geteuid() != 0 || provide(folder, key_file, err)) &&
           file_become_owner(folder, for_good, err);
}
