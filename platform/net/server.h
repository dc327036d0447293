/* An HTTP server in one thread. Every size and wait is bounded, and a client that is slow costs
 * the others nothing but its place, which it loses first when places run out. */
#pragma once

#include "platform/net/request.h"
#include "platform/net/stream.h"

struct server_setup {
    int listener;
    struct stream_tls *tls; /* may be NULL */
    size_t body_most;       /* under TLS, only for a client with a trusted certificate */

    /* Each request is answered by a child process, which the caller reaps. Not under TLS. */
    bool forks;

    void (*handle)(void *context, const struct request *, struct answer *);
    void *context;
};

/* Closes with the arena. */
struct server *server_open(struct arena *, const struct server_setup *);

/* Serves what is ready, after waiting up to `patience` for that or for the descriptor `wake`, which
 * may be -1. A NULL server only waits. */
void server_step(struct server *, int wake, int64_t patience);
