#include "agent/connect/webhook.h"

#include <inttypes.h>

#include "agent/connect/connect.h"
#include "platform/base/clock.h"

bool webhook_open(struct arena *arena, const struct config_webhook *config, struct store *store,
                  struct webhook *hook, struct err *err)
{
    SCOPED(crypto_wipe) struct buf secret = {0}, key = {0};
    hook->signer = NULL;
    if (!web_open(arena, &config->web, store, &hook->web, err))
        return false;
    hook->web.request.timeout = config->timeout;
    if (!config->signing_secret.place)
        return true;
    if (!secret_fetch(store, &config->signing_secret, &secret, err))
        return false;
    struct str encoded = buf_str(&secret);
    (void)str_skip(&encoded, STR("whsec_"));
    if (crypto_unbase64(encoded, &key) && key.len)
        return (hook->signer = crypto_hmac_open(arena, buf_str(&key)));
    err_set(err, ERR_OPERATOR, "webhook.secret",
            "`signingSecret` is not base64, with or without whsec_ before it");
    return err_hint(
        err, "Make one with `echo whsec_$(openssl rand -base64 32)`, and give it to both sides.");
}

static const char *sign(struct arena *arena, struct crypto_hmac *signer, const char *id,
                        const char *time, struct str body)
{
    SCOPED(buf_free) struct buf signature = {0};
    uint8_t digest[CRYPTO_DIGEST_SIZE];
    crypto_hmac_add(signer, str_of(arena_printf(arena, "%s.%s.", id, time)));
    crypto_hmac(signer, body, digest);
    crypto_base64((struct str){(const char *)digest, sizeof digest}, &signature);
    return arena_printf(arena, "webhook-signature: v1,%s", buf_text(&signature));
}

bool webhook_post(struct webhook *hook, const char *id, struct str body, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const char *time = arena_printf(&arena, "%" PRId64, clock_now() / CLOCK_SECOND);
    struct http_request request = hook->web.request;
    request.body = body;
    request.headers = (text_list){0};
    texts_append(&arena, &request.headers, hook->web.request.headers);
    texts_add(&arena, &request.headers, "Content-Type: application/json");
    texts_add(&arena, &request.headers, arena_printf(&arena, "webhook-id: %s", id));
    texts_add(&arena, &request.headers, arena_printf(&arena, "webhook-timestamp: %s", time));
    if (hook->signer)
        texts_add(&arena, &request.headers, sign(&arena, hook->signer, id, time, body));
    long status = http_send(hook->web.http, &request, err);
    if (status / 100 == 2)
        return true;
    if (status)
        (void)web_refused(&hook->web, status, err);
    err_locate(err, "%s", hook->web.url.origin);
    return false;
}

bool webhook_reach(struct webhook *hook, struct err *err)
{
    if (http_reach(hook->web.http, &hook->web.request, err))
        return true;
    err_locate(err, "%s", hook->web.url.origin);
    return false;
}
