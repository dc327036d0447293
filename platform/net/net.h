/* The network. http.h is the client, and url.h its addresses. server.h is the server, which reads a
 * request.h from a stream.h. x509.h has keys and certificates for both. sftp.h, smtp.h and
 * kerberos.h are the other clients.
 *
 * This is addresses to listen on, written HOST:PORT or [HOST]:PORT. */
#pragma once

#include "platform/base/mem.h"

struct net_address {
    const char *text; /* NULL for none */
    const char *host; /* a number; NULL for all of this machine's */
    const char *port;
    bool loopback;
};

bool net_parse(struct arena *, const char *text, struct net_address *);

/* A socket that does not block, and closes with the arena. Returns -1 on failure. */
int net_listen(struct arena *, const struct net_address *, struct err *);
