/* URLs, of http and https unless it says otherwise. Results live in the arena. */
#pragma once

#include "platform/base/mem.h"

struct url {
    const char *whole;
    const char *origin; /* scheme, host and port */
    const char *shown;  /* the origin and the path: no user, password or query */
    bool secure, has_password;
};

/* `text` may be relative to `base`, which may be NULL. False if the result is no such URL. */
bool url_parse(struct arena *, const char *base, const char *text, struct url *);

struct url_pair {
    const char *name, *value;
};

/* Decoded, and "" where missing. The path lacks its first slash, and the host any brackets. */
struct url_parts {
    const char *scheme, *user, *password, *host, *port, *path;
    LIST(struct url_pair) query;
};

/* Of any scheme. */
bool url_split(struct arena *, const char *text, struct url_parts *);

/* With the spaces, control characters and bytes beyond ASCII escaped that a server left raw. */
const char *url_mended(struct arena *, const char *text);

/* `path` below the path of `url`. The queries of both are kept. */
const char *url_below(struct arena *, const char *url, const char *path);

/* As one part of a path or a query. */
const char *url_escape(struct arena *, const char *text);

/* With `name=value` in its query, in place of any that was there. */
const char *url_with(struct arena *, const char *url, const char *name, const char *value);

/* Without that parameter. If it was there, sets `*value`. */
const char *url_without(struct arena *, const char *url, const char *name, const char **value);
