/* An HTTP request as a server reads it, in bounded memory, and the answer as it writes it. */
#pragma once

#include "platform/net/x509.h"

struct request {
    struct arena *arena; /* lasts until the answer is on its way */
    const char *method, *path;
    struct str headers; /* names and values, each ended by a NUL */
    struct str body;    /* also ended by one */
    enum x509_trust trust;
    struct x509_facts peer;
};

struct answer {
    int status;
    const char *type;
    const char *headers; /* further lines, each with its CRLF; may be NULL */
    struct buf body;
};

/* NULL if there is none. */
const char *request_header(const struct request *, const char *name);

/* Closes with the arena. */
struct request_reader *request_reader_open(struct arena *);

enum { REQUEST_PARTIAL = 0, REQUEST_WHOLE = 200 };

/* Returns one of those two, or else the status to refuse the request with. */
int request_feed(struct request_reader *, struct str bytes, size_t body_most);

/* Of the request so far. */
size_t request_size(const struct request_reader *);

/* Hands over the whole request, which lives in its arena, and makes ready for the next. Returns
 * whether another may follow. */
bool request_take(struct request_reader *, struct request *);

void request_write_answer(const struct answer *, bool last, struct buf *out);
