#include "agent/connect/web.h"

#include "agent/connect/connect.h"
#include "platform/base/clock.h"
#include "platform/base/log.h"
#include "platform/os/file.h"

enum { PEM_MOST = 512 * 1024, MOST_TRIES = 5, MOST_LASTING_TRIES = 10, FIRST_PAUSE = 250 };

/* A server that wants more rest than this is left until a later sync. */
#define LONGEST_PAUSE CLOCK_MINUTE

bool web_read_url(struct arena *arena, struct store *store, const char *key,
                  const struct config_secret *secret, struct url *url, struct err *err)
{
    const char *text = secret_text(arena, store, secret, err);
    if (!text || url_parse(arena, NULL, text, url))
        return text;
    err_set(err, ERR_OPERATOR, "http.url", "the secret in `%s` is not a URL", key);
    return err_hint(err, "Store one that starts with http:// or https://.");
}

static bool fetch_pem(struct arena *arena, const char *path, const char **pem, struct err *err)
{
    *pem = path ? file_text(arena, path, PEM_MOST) : NULL;
    return !path || *pem || err_system(err, "http.tls_file", "read", path);
}

bool web_read_tls(struct arena *arena, const struct config_tls *files, struct http_tls *tls,
                  struct err *err)
{
    return fetch_pem(arena, files->ca, &tls->ca, err) &&
           fetch_pem(arena, files->cert, &tls->cert, err) &&
           fetch_pem(arena, files->key, &tls->key, err);
}

static bool add_header(struct arena *arena, struct web *web, const char *name, const char *joint,
                       const char *value, struct err *err)
{
    if (!value)
        return false;
    texts_add(arena, &web->request.headers, secret_join(arena, name, joint, value));
    if (!strpbrk(value, "\r\n"))
        return true;
    err_set(err, ERR_OPERATOR, "http.header", "the value of the header %s has a line break", name);
    return err_hint(err, "Store it as one line.");
}

const char *web_basic_header(struct arena *arena, const char *user, const char *password)
{
    struct buf *encoded = crypto_buffer(arena);
    crypto_base64(str_of(secret_join(arena, user, ":", password)), encoded);
    return secret_join(arena, "Authorization", ": Basic ", buf_text(encoded));
}

static bool add_auth(struct arena *arena, struct store *store, const struct config_auth *auth,
                     struct web *web, struct err *err)
{
    if (auth->type != AUTH_BASIC)
        return auth->type != AUTH_BEARER ||
               add_header(arena, web, "Authorization", ": Bearer ",
                          secret_text(arena, store, &auth->token, err), err);
    const char *user = secret_text(arena, store, &auth->user, err);
    const char *password = user ? secret_text(arena, store, &auth->password, err) : NULL;
    if (password)
        texts_add(arena, &web->request.headers, web_basic_header(arena, user, password));
    return password;
}

bool web_open(struct arena *arena, const struct config_web *config, struct store *store,
              struct web *web, struct err *err)
{
    struct url proxy = {0};
    *web = (struct web){0};
    if (!web_read_url(arena, store, "url", &config->url, &web->url, err) ||
        (config->proxy.place &&
         !web_read_url(arena, store, "proxy", &config->proxy, &proxy, err)) ||
        !web_read_tls(arena, &config->tls, &web->request.tls, err) ||
        !add_auth(arena, store, &config->auth, web, err))
        return false;
    list_each (header, &config->headers)
        if (!add_header(arena, web, header->name, ": ",
                        secret_text(arena, store, &header->value, err), err))
            return false;
    web->request.url = web->url.whole;
    web->request.proxy = proxy.whole;
    web->http = http_open(arena);
    return true;
}

/* The answer's body is never quoted: it may echo a credential. */
bool web_refused(const struct web *web, long status, struct err *err)
{
    bool busy = status == 429 || status == 503, passing = busy || status == 408 || status >= 500;
    bool denied = status == 401 || status == 403 || status == 407;
    err_set(err, passing ? ERR_RETRY : ERR_OPERATOR,
            busy      ? "http.busy"
            : passing ? "http.unavailable"
            : denied  ? "http.denied"
                      : "http.refused",
            "the server answered with status %ld", status);
    err->retry_after = http_retry_after(web->http);
    if (passing && err->retry_after) {
        SCOPED(arena_free) struct arena arena = {0};
        return err_hint(err, "It asks to be left alone for %s.",
                        clock_span(&arena, err->retry_after));
    }
    return err_hint(err, "%s",
                    passing  ? "Try again later, and see the server's log."
                    : denied ? "Check the credentials, and what they allow."
                    : status == 413
                        ? "Raise the server's limit, or lower a destination's `batchSize`."
                    : status < 400 ? "Set `url` to where it redirects."
                                   : "Check the URL, and see the server's log.");
}

int64_t web_jitter(int64_t span)
{
    uint32_t random;
    crypto_random(&random, sizeof random);
    return span - random % (span / 2 + 1);
}

bool web_persist(struct patience *patience, struct err *err)
{
    int64_t span = FIRST_PAUSE << patience->tries, pause = err->retry_after;
    if (!pause)
        pause = web_jitter(span < LONGEST_PAUSE ? span : LONGEST_PAUSE);
    unsigned most = patience->lasting ? MOST_LASTING_TRIES : MOST_TRIES;
    if (err->kind != ERR_RETRY || ++patience->tries >= most || pause > LONGEST_PAUSE ||
        clock_steady() + pause >= patience->deadline)
        return false;
    if (pause > 2 * CLOCK_SECOND)
        log_note("%s. %s", err->message, err->retry_after ? err->hint : "It will be asked again.");
    clock_sleep(pause);
    *err = (struct err){0};
    return true;
}
