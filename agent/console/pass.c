#include "agent/console/pass.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

#include "platform/base/clock.h"
#include "platform/crypto/crypto.h"
#include "platform/os/file.h"

#define LINK_LIFE (15 * CLOCK_MINUTE)
#define SESSION_LIFE (12 * CLOCK_HOUR)

static const char *path_of(struct arena *arena, const char *folder, enum pass_kind kind,
                           const char *pass)
{
    return arena_printf(arena, "%s/%d-%s", folder, kind, crypto_sha256_hex(arena, str_of(pass)));
}

static bool is_younger(const char *path, int64_t life)
{
    struct stat about;
    return stat(path, &about) == 0 && llabs(clock_now() - about.st_mtime * CLOCK_SECOND) < life;
}

static void forget_old(struct arena *arena, const char *folder)
{
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        const char *path = file_join(arena, folder, entry->d_name);
        if (!is_younger(path, SESSION_LIFE))
            (void)unlink(path);
    }
    if (listing)
        (void)closedir(listing);
}

const char *pass_issue(struct arena *arena, const char *folder, enum pass_kind kind,
                       struct err *err)
{
    const char *pass = crypto_random_hex(arena, 16);
    forget_old(arena, folder);
    return file_create(path_of(arena, folder, kind, pass), STR(""), 0600) ||
                   err_system(err, "console.io", "write in", folder)
               ? pass
               : NULL;
}

bool pass_is_good(const char *folder, enum pass_kind kind, const char *pass)
{
    SCOPED(arena_free) struct arena arena = {0};
    return pass && is_younger(path_of(&arena, folder, kind, pass),
                              kind == PASS_LINK ? LINK_LIFE : SESSION_LIFE);
}

bool pass_spend(const char *folder, enum pass_kind kind, const char *pass)
{
    SCOPED(arena_free) struct arena arena = {0};
    return pass_is_good(folder, kind, pass) && unlink(path_of(&arena, folder, kind, pass)) == 0;
}
