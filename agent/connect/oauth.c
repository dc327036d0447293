#include "agent/connect/oauth.h"

#include <inttypes.h>
#include <stdlib.h>

#include "agent/connect/connect.h"
#include "platform/base/clock.h"
#include "platform/base/hash.h"
#include "platform/base/json.h"
#include "platform/os/file.h"
#include "platform/os/process.h"
#include "storage/secrets.h"

enum { ANSWER_MOST = 1 << 20 };

#define PATIENCE CLOCK_MINUTE
#define MARGIN (30 * CLOCK_SECOND)

/* What is stored. */
struct grant {
    const char *access, *refresh; /* each may be NULL */
    uint64_t terms;               /* a digest of the settings that `access` was given under */
    int64_t renew_at;             /* 0 if the provider has not said */
    bool in_body;                 /* it wants the client's secret there, and not in the header */
    bool spending;                /* `refresh` was sent, and the answer never stored */
};

static const struct json_layout grant_layout[] = {
    {"access", JSON_TEXT, offsetof(struct grant, access)},
    {"refresh", JSON_TEXT, offsetof(struct grant, refresh)},
    {"terms", JSON_HASH, offsetof(struct grant, terms)},
    {"renewAt", JSON_COUNT, offsetof(struct grant, renew_at)},
    {"inBody", JSON_FLAG, offsetof(struct grant, in_body)},
    {"spending", JSON_FLAG, offsetof(struct grant, spending)},
    {0},
};

struct oauth {
    struct store *store;
    struct web provider;
    const char *client, *secret, *refresh; /* as configured. The last two may be NULL */
    struct buf *fields;                    /* `scope` and `params`, as a form has them */
    uint64_t name, terms;

    struct buf *access;
    int64_t renew_at;
    uint64_t refused;
};

static void add_field(struct buf *form, const char *name, const char *value)
{
    SCOPED(arena_free) struct arena arena = {0};
    if (value)
        buf_printf(form, "&%s=%s", url_escape(&arena, name), url_escape(&arena, value));
}

/* A chain of refresh tokens goes by its first, so that a newly configured one starts another. */
struct oauth *oauth_open(struct arena *arena, const struct config_auth *auth, const struct web *web,
                         struct store *store, struct err *err)
{
    struct oauth *oauth = arena_alloc(arena, sizeof *oauth);
    struct buf *terms = crypto_buffer(arena);
    *oauth =
        (struct oauth){.store = store_original(store),
                       .provider = {http_open(arena), .request = {.tls = web->request.tls,
                                                                  .proxy = web->request.proxy}},
                       .fields = crypto_buffer(arena),
                       .access = crypto_buffer(arena)};
    if (!web_read_url(arena, store, "tokenUrl", &auth->token_url, &oauth->provider.url, err) ||
        !secret_if_set(arena, store, &auth->client_id, &oauth->client, err) ||
        !secret_if_set(arena, store, &auth->client_secret, &oauth->secret, err) ||
        !secret_if_set(arena, store, &auth->refresh_token, &oauth->refresh, err))
        return NULL;
    add_field(oauth->fields, "scope",
              auth->scope.len ? texts_join(arena, &auth->scope, " ") : NULL);
    list_each (param, &auth->params) {
        const char *value = secret_text(arena, store, &param->value, err);
        if (!value)
            return NULL;
        add_field(oauth->fields, param->name, value);
    }
    buf_printf(terms, "%s %s%s", oauth->provider.url.whole, oauth->client, buf_text(oauth->fields));
    oauth->name = keyring_digest(store_keyring(oauth->store),
                                 oauth->refresh ? str_of(oauth->refresh) : buf_str(terms));
    add_field(terms, "", oauth->secret);
    oauth->terms = keyring_digest(store_keyring(oauth->store), buf_str(terms));
    return oauth;
}

static bool load(struct arena *arena, const struct oauth *oauth, struct grant *grant,
                 struct err *err)
{
    struct buf *text = crypto_buffer(arena);
    *grant = (struct grant){.refresh = oauth->refresh};
    if (secrets_get_grant(oauth->store, oauth->name, text, err) && text->len)
        json_unpack(arena, json_parse(arena, buf_str(text)), grant_layout, grant);
    return err_none(err);
}

static bool save(struct arena *arena, const struct oauth *oauth, const struct grant *grant,
                 struct err *err)
{
    struct buf *text = crypto_buffer(arena);
    cJSON *document = json_object(arena);
    json_pack(document, grant_layout, grant);
    json_write(document, text);
    return secrets_set_grant(oauth->store, oauth->name, buf_str(text), err);
}

struct answer {
    long status; /* 0 if none came whole */
    const cJSON *body;
};

static struct answer ask(struct arena *arena, const struct oauth *oauth, const struct grant *grant,
                         struct err *err)
{
    struct buf *form = crypto_buffer(arena), *body = crypto_buffer(arena);
    struct http_request request = oauth->provider.request;
    buf_printf(form, "grant_type=%s%s", grant->refresh ? "refresh_token" : "client_credentials",
               buf_text(oauth->fields));
    add_field(form, "refresh_token", grant->refresh);
    texts_add(arena, &request.headers, "Accept: application/json");
    if (grant->in_body || !oauth->secret) {
        add_field(form, "client_id", oauth->client);
        add_field(form, "client_secret", oauth->secret);
    } else {
        texts_add(arena, &request.headers,
                  web_basic_header(arena, url_escape(arena, oauth->client),
                                   url_escape(arena, oauth->secret)));
    }
    request.url = oauth->provider.url.whole;
    request.body = buf_str(form);
    request.timeout = PATIENCE;
    const long status = http_send(oauth->provider.http, &request, err);
    for (size_t got = 1; status && got && body->len < ANSWER_MOST; body->len += got)
        if (!http_read(oauth->provider.http, buf_room(body, 4096), 4096, &got, err))
            return (struct answer){0};
    return (struct answer){status, json_parse(arena, buf_str(body))};
}

/* Only standard words are quoted: others may echo a secret. Some providers refuse with 200. */
static bool refuse(const struct oauth *oauth, struct answer answer, bool was_spending,
                   struct err *err)
{
    static const char *const words[] = {
        "invalid_request", "invalid_client", "unauthorized_client", "unsupported_grant_type",
        "invalid_scope",   "access_denied",  "invalid_grant"};
    const char *word = "";
    for (size_t i = 0; i < COUNT(words); i++)
        word = text_equal(json_text(answer.body, "error"), words[i]) ? words[i] : word;
    if (answer.status >= 500 || answer.status == 429 || answer.status == 408)
        return web_refused(&oauth->provider, answer.status, err);
    if (oauth->refresh && text_equal(word, "invalid_grant")) {
        err_set(err, ERR_OPERATOR, "oauth.revoked", "%s",
                was_spending
                    ? "the refresh token is spent, and its successor was lost when a renewal was "
                      "cut off"
                    : "the refresh token has expired, or has been revoked or used elsewhere");
        return err_hint(err, "Authorise Siphon again at the provider, and put the new token in "
                             "the secret that `refreshToken` names. No record is lost.");
    }
    err_set(err, ERR_OPERATOR, "oauth.denied", "it gave no token, and answered with status %ld%s%s",
            answer.status, word[0] ? " and " : "", word);
    return err_hint(
        err,
        "Check `tokenUrl`, `clientId`, `clientSecret` and `scope`%s, and see the provider's log.",
        oauth->refresh ? ", renew `refreshToken`" : "");
}

/* Some providers quote the number. */
static void take_answer(const struct oauth *oauth, const cJSON *body, struct grant *grant)
{
    const char *quoted = json_text(body, "expires_in");
    const uint64_t seconds = quoted ? strtoull(quoted, NULL, 10) : json_count(body, "expires_in");
    const int64_t life = seconds < UINT32_MAX ? (int64_t)seconds * CLOCK_SECOND : 0;
    grant->access = json_text(body, "access_token");
    grant->terms = oauth->terms;
    grant->renew_at = life ? clock_now() + life - (life / 10 < MARGIN ? life / 10 : MARGIN) : 0;
    if (grant->refresh && json_word(body, "refresh_token")[0])
        grant->refresh = json_text(body, "refresh_token");
}

/* A client's secret is tried in both places. A refusal spends no refresh token, but after any other
 * failure there is no telling. */
static bool exchange(struct arena *arena, const struct oauth *oauth, struct grant *grant,
                     struct err *err)
{
    SCOPED(arena_free) struct arena undisturbed = {0};
    const struct grant before = *grant;
    process_defer_ending(&undisturbed);
    if ((grant->spending = grant->refresh) && !save(arena, oauth, grant, err))
        return false;
    struct answer answer = ask(arena, oauth, grant, err);
    if (oauth->secret && answer.status && answer.status < 429 &&
        !json_text(answer.body, "access_token") &&
        !text_equal(json_text(answer.body, "error"), "invalid_grant")) {
        grant->in_body = !grant->in_body;
        answer = ask(arena, oauth, grant, err);
    }
    const char *access = json_word(answer.body, "access_token");
    if (answer.status / 100 == 2 && access[0] && !strpbrk(access, "\r\n")) {
        take_answer(oauth, answer.body, grant);
        grant->spending = false;
        return save(arena, oauth, grant, err);
    }
    *grant = before;
    if (answer.status
            ? answer.status < 500 || answer.status == 503
            : !text_equal(err->code, "http.disconnected") && !text_equal(err->code, "http.timeout"))
        (void)(before.refresh && save(arena, oauth, grant, &(struct err){0}));
    return answer.status && refuse(oauth, answer, before.spending, err);
}

static bool is_usable(const struct oauth *oauth, struct str access, int64_t renew_at)
{
    return access.len && hash_bytes(access, 0) != oauth->refused &&
           (!renew_at || clock_now() < renew_at);
}

/* Whoever gets the lock second finds the first one's token. */
static bool renew(struct oauth *oauth, int64_t deadline, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct patience patience = {.deadline = deadline};
    struct grant grant;
    const char *lock = arena_printf(&arena, "%s/%016" PRIx64 ".token.lock",
                                    store_folder(oauth->store), oauth->name);
    if (!file_lock(&arena, lock, deadline - clock_steady()))
        return err_system(err, "state.io", "lock", lock);
    if (!load(&arena, oauth, &grant, err))
        return false;
    if (grant.terms != oauth->terms || !is_usable(oauth, str_of(grant.access), grant.renew_at))
        while (!exchange(&arena, oauth, &grant, err))
            if (!text_equal(err->code, "http.busy") || !web_persist(&patience, err)) {
                err_locate(err, "`tokenUrl`");
                return false;
            }
    oauth->access->len = oauth->refused = 0;
    buf_add(oauth->access, str_of(grant.access));
    oauth->renew_at = grant.renew_at;
    return true;
}

const char *oauth_token(struct oauth *oauth, int64_t deadline, struct err *err)
{
    return is_usable(oauth, buf_str(oauth->access), oauth->renew_at) || renew(oauth, deadline, err)
               ? buf_text(oauth->access)
               : NULL;
}

const char *oauth_last_token(const struct oauth *oauth)
{
    return buf_text(oauth->access);
}

void oauth_refused(struct oauth *oauth, uint64_t digest)
{
    oauth->refused = digest;
}
