/* An HTTP client on libcurl. It keeps its connections until its arena is freed, follows no
 * redirect, and takes no proxy from the environment. */
#pragma once

#include "platform/base/buf.h"

/* PEM text. Without `ca`, the machine's own authorities are trusted. */
struct http_tls {
    const char *ca, *cert, *key;
    bool unverified; /* only to fetch what is then checked in another way */
};

/* Only `url` and `timeout` are needed. All of it must last until the answer has been read. */
struct http_request {
    const char *url;
    text_list headers; /* "Name: value" */
    struct str body;   /* POSTed, unless `at` is NULL */
    struct http_tls tls;
    const char *proxy;
    int64_t timeout; /* up to the end of the answer */
};

struct http *http_open(struct arena *);

/* One that shares the connections of `other`, which must outlast it. The requests of both go on
 * whenever either waits. */
struct http *http_open_beside(struct arena *, const struct http *other);

/* Returns once the answer's headers are in, with its status, or 0 on failure. What is left of the
 * answer before is dropped. */
long http_send(struct http *, const struct http_request *, struct err *);

/* The same in two steps. */
void http_start(struct http *, const struct http_request *);
long http_await(struct http *, struct err *);

/* Sleeps, while requests that have been started go on. */
void http_wait(struct http *, int64_t span);

/* Only connects, and shakes hands if the URL is https. */
bool http_reach(struct http *, const struct http_request *, struct err *);

/* Reads the answer's body. `*got` is 0 at the end. */
bool http_read(void *http, char *into, size_t room, size_t *got, struct err *);

/* The answer's header, or NULL. `index` counts repeats. It lasts until the next call. */
const char *http_header(struct http *, const char *name, size_t index);

/* Calls `take` with each of the answer's headers. */
void http_each_header(struct http *, void (*take)(void *, const char *name, const char *value),
                      void *context);

/* What the answer's Retry-After asks for, in milliseconds, or 0. */
int64_t http_retry_after(struct http *);

/* The time in the answer's Date header, or 0. */
int64_t http_date(struct http *);
