#include "agent/console/session.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

#include "platform/base/clock.h"
#include "platform/crypto/crypto.h"
#include "platform/os/file.h"

#define LINK_LIFE (15 * CLOCK_MINUTE)
#define SESSION_LIFE (12 * CLOCK_HOUR)

static const char *path_of(struct arena *arena, const char *folder, enum session_token kind,
                           const char *token)
{
    return arena_printf(arena, "%s/%d-%s", folder, kind, crypto_sha256_hex(arena, str_of(token)));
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

const char *session_issue(struct arena *arena, const char *folder, enum session_token kind,
                          struct err *err)
{
    const char *token = crypto_random_hex(arena, 16);
    forget_old(arena, folder);
    if (file_create(path_of(arena, folder, kind, token), STR(""), 0600))
        return token;
    (void)err_system(err, "console.io", "write in", folder);
    return NULL;
}

bool session_is_good(const char *folder, enum session_token kind, const char *token)
{
    SCOPED(arena_free) struct arena arena = {0};
    return token && is_younger(path_of(&arena, folder, kind, token),
                               kind == SESSION_LINK ? LINK_LIFE : SESSION_LIFE);
}

bool session_spend(const char *folder, enum session_token kind, const char *token)
{
    SCOPED(arena_free) struct arena arena = {0};
    return session_is_good(folder, kind, token) &&
           unlink(path_of(&arena, folder, kind, token)) == 0;
}
