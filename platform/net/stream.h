/* The server's end of a connection that never blocks, plain or under TLS. */
#pragma once

#include <sys/types.h>

#include "platform/net/x509.h"

/* A server's identity, and whom it trusts. It asks every client for a certificate but admits those
 * without a good one too, so that it can tell them what is wrong. NULL if a text is unusable. */
struct stream_tls *stream_tls_open(struct arena *, struct x509_pair, const char *authorities);

/* Takes the socket, and closes it with the arena. `tls` may be NULL. */
struct stream *stream_open(struct arena *, int socket, struct stream_tls *tls);

/* Each returns the bytes moved, 0 when the connection is over, or minus the poll event to wait for.
 * A client that never stops sending is made to wait now and then, so that others get a turn. */
ssize_t stream_read(struct stream *, char *into, size_t room);
ssize_t stream_write(struct stream *, struct str);

/* Once something has been read. `facts` are set if there is a certificate, unless NULL. */
enum x509_trust stream_peer(struct arena *, const struct stream *, struct x509_facts *facts);
