#include "agent/connect/connect.h"

#include <stdlib.h>

#include "platform/os/file.h"
#include "storage/secrets.h"

void secret_trim(struct buf *value)
{
    struct str text = buf_str(value);
    (void)(str_chop(&text, STR("\r\n")) || str_chop(&text, STR("\n")));
    value->len = text.len;
}

bool secret_fetch(struct store *store, const struct config_secret *secret, struct buf *value,
                  struct err *err)
{
    if (secret->place == SECRET_STORED)
        return secrets_get(store, secret->text, value, err);
    if (secret->place != SECRET_FILE)
        buf_add(value, str_of(secret->place == SECRET_ENV ? getenv(secret->text) : secret->text));
    else if (!file_read(secret->text, SECRET_MOST, value))
        return err_system(err, "secret.unreadable", "read the secret in", secret->text);
    secret_trim(value);
    if (value->len)
        return true;
    err_set(err, ERR_OPERATOR, "secret.missing", "the %s %s holds no secret",
            secret->place == SECRET_ENV ? "environment variable" : "file", secret->text);
    return err_hint(err, "Put the value there, or keep it with `siphon secret set`.");
}

const char *secret_text(struct arena *arena, struct store *store,
                        const struct config_secret *secret, struct err *err)
{
    struct buf *value = crypto_buffer(arena);
    return secret_fetch(store, secret, value, err) ? buf_text(value) : NULL;
}

bool secret_if_set(struct arena *arena, struct store *store, const struct config_secret *secret,
                   const char **text, struct err *err)
{
    return !secret->place || (*text = secret_text(arena, store, secret, err));
}

const char *secret_join(struct arena *arena, const char *name, const char *joint, const char *value)
{
    struct buf *joined = crypto_buffer(arena);
    (void)buf_room(joined, strlen(name) + strlen(joint) + strlen(value));
    buf_add(joined, str_of(name));
    buf_add(joined, str_of(joint));
    buf_add(joined, str_of(value));
    return buf_text(joined);
}
