#include "agent/format/stream.h"

#include "platform/crypto/crypto.h"

struct watched {
    struct stream bytes;
    struct crypto_digest *digest;
    uint64_t at, taken; /* where the stream stands, and how much of it is in the digest */
};

static bool read_watched(void *context, char *into, size_t room, size_t *got, struct err *err)
{
    struct watched *watched = context;
    if (!watched->bytes.read(watched->bytes.context, into, room, got, err))
        return false;
    if (watched->at <= watched->taken && watched->at + *got > watched->taken) {
        crypto_digest_add(watched->digest,
                          str_from((struct str){into, *got}, watched->taken - watched->at));
        watched->taken = watched->at + *got;
    }
    watched->at += *got;
    return true;
}

static bool seek_watched(void *context, uint64_t offset, struct err *err)
{
    struct watched *watched = context;
    return watched->bytes.seek(watched->bytes.context, watched->at = offset, err);
}

struct stream stream_watch(struct arena *arena, struct stream bytes)
{
    const struct watched watched = {bytes, crypto_digest_open(arena)};
    return (struct stream){read_watched, arena_copy(arena, &watched, sizeof watched), seek_watched,
                           bytes.size};
}

const char *stream_digest(struct arena *arena, struct stream stream, struct err *err)
{
    struct watched *watched = stream.context;
    char rest[32 * 1024];
    bool ok = watched->at == watched->taken || seek_watched(watched, watched->taken, err);
    for (size_t got = 1; ok && got && watched->taken < stream.size;)
        ok = read_watched(watched, rest, sizeof rest, &got, err);
    return ok ? crypto_digest_hex(arena, watched->digest) : NULL;
}
