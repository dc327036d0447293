#include "agent/format/stream.h"

#include "platform/crypto/crypto.h"
#include "platform/os/helper.h"

enum { BATCH_SIZE = 512 * 1024 };

struct watched {
    struct stream bytes;
    struct crypto_digest *digest;
    uint64_t at, taken;       /* where the stream stands, and how much of it is for the digest */
    struct buf filling, full; /* a second thread digests one while the other fills */
    struct helper helper;
};

static void *digest_full(void *context)
{
    struct watched *watched = context;
    crypto_digest_add(watched->digest, buf_str(&watched->full));
    watched->full.len = 0;
    return NULL;
}

static void start_digesting(struct watched *watched)
{
    helper_await(&watched->helper);
    const struct buf empty = watched->full;
    watched->full = watched->filling;
    watched->filling = empty;
    helper_start(&watched->helper, digest_full, watched);
}

static bool read_watched(void *context, char *into, size_t room, size_t *got, struct err *err)
{
    struct watched *watched = context;
    if (!watched->bytes.read(watched->bytes.context, into, room, got, err))
        return false;
    if (watched->at <= watched->taken && watched->at + *got > watched->taken) {
        buf_add(&watched->filling,
                str_from((struct str){into, *got}, watched->taken - watched->at));
        watched->taken = watched->at + *got;
    }
    if (watched->filling.len >= BATCH_SIZE)
        start_digesting(watched);
    watched->at += *got;
    return true;
}

static bool seek_watched(void *context, uint64_t offset, struct err *err)
{
    struct watched *watched = context;
    return watched->bytes.seek(watched->bytes.context, watched->at = offset, err);
}

static void close_watched(void *handle)
{
    struct watched *watched = handle;
    helper_await(&watched->helper);
    buf_free(&watched->filling);
    buf_free(&watched->full);
}

struct stream stream_watch(struct arena *arena, struct stream bytes)
{
    struct watched *watched = arena_alloc(arena, sizeof *watched);
    *watched = (struct watched){bytes, crypto_digest_open(arena)};
    return (struct stream){read_watched, arena_own(arena, watched, close_watched), seek_watched,
                           bytes.size};
}

const char *stream_digest(struct arena *arena, struct stream stream, struct err *err)
{
    struct watched *watched = stream.context;
    char rest[32 * 1024];
    bool ok = watched->at == watched->taken || seek_watched(watched, watched->taken, err);
    for (size_t got = 1; ok && got && watched->taken < stream.size;)
        ok = read_watched(watched, rest, sizeof rest, &got, err);
    helper_await(&watched->helper);
    crypto_digest_add(watched->digest, buf_str(&watched->filling));
    return ok ? crypto_digest_hex(arena, watched->digest) : NULL;
}
