#include "agent/state/credentials.h"

#include "agent/connect/web.h"

static const struct json_layout credentials_layout[] = {
    {"cert", JSON_TEXT, offsetof(struct credentials, own.cert)},
    {"key", JSON_TEXT, offsetof(struct credentials, own.key)},
    {"ca", JSON_TEXT, offsetof(struct credentials, ca)},
    {"nextKey", JSON_TEXT, offsetof(struct credentials, next_key)},
    {"token", JSON_TEXT, offsetof(struct credentials, token)},
    {0},
};

bool credentials_load(struct arena *arena, struct store *store, struct credentials *credentials,
                      struct err *err)
{
    return document_get(arena, store, key_of(TABLE_CREDENTIALS, ""), credentials_layout,
                        credentials, err);
}

bool credentials_save(struct store *store, const struct credentials *credentials, struct err *err)
{
    store_begin(store);
    document_put(store, key_of(TABLE_CREDENTIALS, ""), credentials_layout, credentials);
    return store_commit(store, err);
}

bool credentials_in_use(struct arena *arena, const struct config *config, struct store *store,
                        bool needed, struct credentials *credentials, struct x509_facts *facts,
                        struct err *err)
{
    struct http_tls files;
    *facts = (struct x509_facts){0};
    if (!credentials_load(arena, store, credentials, err) ||
        !web_read_tls(arena, &config->home.web.tls, &files, err))
        return false;
    credentials->ca = files.ca ? files.ca : credentials->ca;
    if (files.cert)
        *credentials = (struct credentials){.own = {files.cert, files.key}, .ca = files.ca};
    if (credentials->own.cert ? x509_read(arena, credentials->own.cert, facts, NULL) : !needed)
        return true;
    if (files.cert) {
        err_set(err, ERR_OPERATOR, "http.client_certificate", "%s holds no certificate",
                config->home.web.tls.cert);
        return err_hint(err, "`home.tls.cert` must be a PEM file.");
    }
    err_set(err, ERR_OPERATOR, "home.unenrolled", "this site has no certificate for home");
    return err_hint(err, config->home.offline
                             ? "Start with `siphon enroll --request FILE`."
                             : "Run `siphon home token SITE` at home, and `siphon enroll` here.");
}
