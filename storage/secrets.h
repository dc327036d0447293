/* Named secrets, sealed under a data key of their own. */
#pragma once

#include "storage/store.h"

enum { SECRET_MOST = 64 * 1024 };

struct secret_info {
    const char *name;
    const char *about; /* what may be shown, such as a DSN's host; may be empty */
    int64_t set_at;
};

typedef LIST(struct secret_info) secret_list;

bool secrets_set(struct store *, const struct secret_info *, struct str value, struct err *);

/* The caller wipes `value` with crypto_wipe. */
bool secrets_get(struct store *, const char *name, struct buf *value, struct err *);
bool secrets_remove(struct store *, const char *name, struct err *);
bool secrets_list(struct arena *, struct store *, secret_list *, struct err *);

/* OAuth2's tokens, which no command lists, under a keyed digest. None leaves `value` empty. */
bool secrets_get_grant(struct store *, uint64_t name, struct buf *value, struct err *);
bool secrets_set_grant(struct store *, uint64_t name, struct str value, struct err *);
