#include "storage/owner.h"

#include <sys/stat.h>
#include <unistd.h>

#include "platform/file.h"
#include "storage/keyring.h"
#include "storage/store.h"

static bool give(const char *path, const struct stat *to, struct err *err)
{
    return lchown(path, to->st_uid, to->st_gid) == 0 ||
           err_system(err, "state.owner", "set the owner of", path);
}

/* The owner may have no right to write in /etc or /var/lib. */
static bool provide(const char *folder, const char *key_file, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct stat other;
    if (!file_exists(folder) && stat(key_file, &other) == 0 && other.st_uid)
        return (file_make_folder(folder, 0700) ||
                err_system(err, "state.io", "create the state folder", folder)) &&
               give(folder, &other, err);
    if (!file_exists(key_file) && stat(folder, &other) == 0 && other.st_uid &&
        !file_exists(store_path(&arena, folder)) && file_exists(file_folder(&arena, key_file)))
        return keyring_make_master(key_file, err) && give(key_file, &other, err);
    return true;
}

bool owner_become(const char *folder, const char *key_file, bool create, bool for_good,
                  struct err *err)
{
    return (!create || geteuid() != 0 || provide(folder, key_file, err)) &&
           file_become_owner(folder, for_good, err);
}
