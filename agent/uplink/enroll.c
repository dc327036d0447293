#include "agent/uplink/uplink.h"

#include "agent/state/channel.h"

bool enroll_is_site_name(const char *name)
{
    size_t len = 0;
    while (char_is_word(name[len], len ? ".-_" : ""))
        len++;
    return len && len <= 64 && !name[len];
}

/* The key is stored before it is asked for, so asking again after a lost answer asks the same. */
const char *enroll_request(struct arena *arena, struct store *store, const char *site,
                           struct err *err)
{
    struct credentials credentials;
    if (!enroll_is_site_name(site)) {
        err_set(err, ERR_USAGE, "enroll.site", "`%s` cannot name a site at home", site);
        err_set_hint(err, "Set `site` to " SITE_NAME_RULE ".");
        return NULL;
    }
    if (!credentials_load(arena, store, &credentials, err))
        return NULL;
    if (!credentials.next_key) {
        credentials.next_key = x509_new_key(arena);
        if (!credentials_save(store, &credentials, err))
            return NULL;
    }
    return x509_request(arena, credentials.next_key, site);
}

/* `token` is NULL to leave it. Another home has none of the events, so all are sent again. */
static bool adopt(struct arena *arena, struct store *store, const char *cert, const char *ca,
                  const char *token, struct x509_facts *facts, struct err *err)
{
    struct credentials was;
    if (!credentials_load(arena, store, &was, err))
        return false;
    bool readable =
        x509_read(arena, cert, facts, &cert) && x509_read(arena, ca, &(struct x509_facts){0}, &ca);
    if (readable && text_equal(cert, was.own.cert))
        return true;
    if (!readable || !was.next_key || !x509_is_pair((struct x509_pair){cert, was.next_key})) {
        err_set(err, ERR_OPERATOR, "enroll.certificate", "that is %s",
                readable ? "not the answer to this site's request"
                         : "not a certificate and its CA");
        return err_hint(err, "Give `siphon home sign` the file from `siphon enroll --request`, "
                             "and bring back all that it prints.");
    }
    return (text_equal(ca, was.ca) ||
            channel_save(store, CHANNEL_HOME, &(struct channel){0}, err)) &&
           credentials_save(store,
                            &(struct credentials){.own = {cert, was.next_key},
                                                  .ca = ca,
                                                  .token = token ? token : was.token},
                            err);
}

bool enroll_accept(struct arena *arena, struct store *store, const char *text,
                   struct x509_facts *facts, struct err *err)
{
    const char *end = strstr(text, "-----END"), *ca = end ? strstr(end, "-----BEGIN") : NULL;
    return adopt(arena, store, text, ca ? ca : "", NULL, facts, err);
}

/* Orders name a site by its certificate, so home must not be able to give it another name. */
static bool check_name(struct arena *arena, const char *cert, const char *site, struct err *err)
{
    struct x509_facts facts;
    if (!x509_read(arena, cert, &facts, NULL) || text_equal(facts.name, site))
        return true;
    err_set(err, ERR_OPERATOR, "enroll.certificate",
            "home has sent a certificate for %s, and this is %s", facts.name, site);
    return err_hint(err, "Find out who runs that home. To change the site's name, enrol it again.");
}

bool enroll_take_renewal(struct arena *arena, struct store *store, const char *cert, bool *renewed,
                         struct err *err)
{
    struct credentials was;
    struct x509_facts own, next;
    if (!credentials_load(arena, store, &was, err))
        return false;
    *renewed = was.own.cert && was.next_key &&
               x509_is_pair((struct x509_pair){cert, was.next_key}) &&
               x509_read(arena, was.own.cert, &own, NULL);
    if (*renewed && x509_verify(cert, was.ca) != X509_TRUSTED) {
        err_set(
            err, ERR_OPERATOR, "enroll.certificate",
            "the certificate is not from this site's home, or not good by this machine's clock");
        return err_hint(err, "Check the clock, and export the file again at home.");
    }
    return !*renewed || (check_name(arena, cert, own.name, err) &&
                         adopt(arena, store, cert, was.ca, NULL, &next, err));
}

static bool ask(struct home_client *client, struct store *store, const char *site,
                const char *token, struct x509_facts *facts, struct err *err)
{
    struct arena *arena = client->arena;
    const char *request = enroll_request(arena, store, site, err);
    cJSON *body = json_object(arena);
    const cJSON *answer = NULL;
    json_add_text(body, "csr", request);
    if (token)
        json_add_text(body, "token", token);
    return request &&
           home_client_call(client, token ? "/v1/enroll" : "/v1/renew", body, &answer, err) &&
           check_name(arena, json_word(answer, "certificate"), site, err) &&
           adopt(arena, store, json_word(answer, "certificate"), json_word(answer, "ca"),
                 token ? crypto_sha256_hex(arena, str_of(token)) : NULL, facts, err);
}

/* Nothing is trusted or sent until the CA that home shows has the token's fingerprint. */
static bool trust_home(struct home_client *client, const char *fingerprint, struct err *err)
{
    struct http_tls *tls = &client->web.request.tls;
    struct x509_facts ca;
    const cJSON *answer;
    *tls = (struct http_tls){.unverified = true};
    if (!home_client_call(client, "/v1/enroll", NULL, &answer, err))
        return false;
    *tls = (struct http_tls){0};
    client->web.http = http_open(client->arena);
    if (x509_read(client->arena, json_word(answer, "ca"), &ca, &tls->ca) &&
        text_equal(ca.fingerprint, fingerprint))
        return true;
    err_set(err, ERR_OPERATOR, "enroll.wrong_home", "%s is not the home that made this token",
            client->web.url.origin);
    return err_hint(err, "Check `home.url`, and that the token was copied whole.");
}

bool enroll_by_token(struct arena *arena, const struct config *config, struct store *store,
                     const char *token, struct x509_facts *facts, struct err *err)
{
    char *rest = arena_text(arena, str_of(token));
    const char *version = strsep(&rest, ":"), *site = strsep(&rest, ":");
    const char *fingerprint = strsep(&rest, ":");
    struct home_client client;
    if (!rest || !text_equal(version, "siphon1")) {
        err_set(err, ERR_USAGE, "enroll.token", "standard input holds no token");
        return err_hint(err, "Give it the line that `siphon home token SITE` prints.");
    }
    if (!home_client_open(arena, config, store, false, &client, err))
        return false;
    *facts = client.cert;
    return text_equal(client.credentials.token, crypto_sha256_hex(arena, str_of(token))) ||
           ((config->home.web.tls.ca || trust_home(&client, fingerprint, err)) &&
            ask(&client, store, site, token, facts, err));
}

bool enroll_renew(struct home_client *client, struct store *store, int64_t now, struct err *err)
{
    if (client->cert.until - now > (client->cert.until - client->cert.from) / 3)
        return true;
    if (!ask(client, store, client->cert.name, NULL, &client->cert, err) ||
        !credentials_load(client->arena, store, &client->credentials, err))
        return false;
    client->web.request.tls.cert = client->credentials.own.cert;
    client->web.request.tls.key = client->credentials.own.key;
    client->web.http = http_open(client->arena);
    return true;
}
