/* A locked file has the time of the last request, on the steady clock. */
#include "agent/connect/pace.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <unistd.h>

#include "platform/base/clock.h"
#include "platform/base/hash.h"
#include "platform/os/file.h"

struct pace {
    const char *path;
    int fd;
    int64_t gap;
};

struct pace *pace_open(struct arena *arena, const char *folder, const char *name, int64_t gap,
                       struct err *err)
{
    struct pace *pace = arena_alloc(arena, sizeof *pace);
    pace->path =
        arena_printf(arena, "%s/%016" PRIx64 ".rate.lock", folder, hash_bytes(str_of(name), 0));
    pace->fd = file_own(arena, open(pace->path, O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    pace->gap = gap;
    return pace->fd >= 0 || err_system(err, "state.io", "open", pace->path) ? pace : NULL;
}

/* A time that is yet to come is from before the machine was started. */
static bool take_turn(const struct pace *pace, struct http *http, int64_t deadline, struct err *err)
{
    const int64_t now = 1000 * clock_steady();
    int64_t turn;
    if (pread(pace->fd, &turn, sizeof turn, 0) != sizeof turn || turn > now + 1000 ||
        turn + pace->gap < now)
        turn = now;
    else
        turn += pace->gap;
    if (turn / 1000 >= deadline) {
        err_set(err, ERR_RETRY, "http.timeout",
                "at `rateLimit`, the requests take longer than `timeout`");
        return err_hint(err, "Raise `timeout`, or ask for less: larger pages, or a `cursor`.");
    }
    http_wait(http, (turn - now) / 1000);
    return pwrite(pace->fd, &turn, sizeof turn, 0) == sizeof turn ||
           err_system(err, "state.io", "write", pace->path);
}

bool pace_wait(struct pace *pace, struct http *http, int64_t deadline, struct err *err)
{
    if (flock(pace->fd, LOCK_EX) != 0)
        return err_system(err, "state.io", "lock", pace->path);
    const bool ok = take_turn(pace, http, deadline, err);
    (void)flock(pace->fd, LOCK_UN);
    return ok;
}
