/* Home's certificate authority: the two files in `dir`. */
#include "agent/home/fleet.h"

#include <errno.h>

#include "agent/connect/web.h"
#include "platform/base/clock.h"
#include "platform/crypto/crypto.h"
#include "platform/net/stream.h"
#include "platform/os/file.h"

enum { FILE_MOST = 64 * 1024 };

#define CERT_FILE "ca.pem"
#define KEY_FILE "ca.key"
#define LONG_LIFE (CLOCK_DAY * 365 * 40)

/* So that a site whose clock is behind accepts home, and another home what this one signs. */
#define HOME_BACKDATING (CLOCK_DAY * 365)
#define SITE_BACKDATING CLOCK_HOUR

static const char *issue_own(struct arena *arena, struct x509_pair issuer, const char *key,
                             struct x509_order order)
{
    order.request = x509_request(arena, key, order.name);
    order.from = clock_now() - HOME_BACKDATING;
    order.until = clock_now() + LONG_LIFE;
    return mem_check((void *)x509_issue(arena, issuer, &order));
}

bool authority_exists(const struct home_config *config)
{
    SCOPED(arena_free) struct arena arena = {0};
    return file_exists(file_join(&arena, config->dir, CERT_FILE));
}

/* The certificate is written last, and says that the authority is whole. */
static bool create(const struct home_config *config, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const char *key = x509_new_key(&arena);
    const char *name = arena_printf(&arena, "Siphon home CA %s", crypto_random_hex(&arena, 4));
    const char *cert = issue_own(&arena, (struct x509_pair){.key = key}, key,
                                 (struct x509_order){.role = X509_AUTHORITY, .name = name});
    return (file_make_folder(config->dir, 0700) &&
            file_replace(file_join(&arena, config->dir, KEY_FILE), str_of(key), 0600) &&
            file_create(file_join(&arena, config->dir, CERT_FILE), str_of(cert), 0644)) ||
           err_system(err, "home.authority", "make the certificate authority in", config->dir);
}

bool authority_open(struct arena *arena, struct fleet *fleet, struct err *err)
{
    const struct home_config *config = fleet->config;
    struct authority *authority = &fleet->authority;
    struct x509_pair *pair = &authority->pair;
    struct x509_facts facts;
    struct http_tls files;
    if (!authority_exists(config) && !create(config, err))
        return false;
    if (!(pair->cert = file_text(arena, file_join(arena, config->dir, CERT_FILE), FILE_MOST)) ||
        !(pair->key = file_text(arena, file_join(arena, config->dir, KEY_FILE), FILE_MOST))) {
        bool missing = errno == ENOENT;
        (void)err_system(err, "home.authority", "read the certificate authority in", config->dir);
        return missing && err_hint(err, "Run `siphon home init`, or correct `dir`.");
    }
    if (!x509_is_pair(*pair) || !x509_read(arena, pair->cert, &facts, &pair->cert)) {
        err_set(err, ERR_OPERATOR, "home.authority", "ca.pem and ca.key in %s are not a pair",
                config->dir);
        return err_hint(err, "Restore the folder from its backup.");
    }
    if (!web_read_tls(arena, &config->tls, &files, err))
        return false;
    const bool of_sites = x509_has_critical_constraints(files.ca);
    if (of_sites || x509_has_critical_constraints(files.cert)) {
        err_set(err, ERR_OPERATOR, "home.name_constraints",
                "an authority in `tls.%s` has critical name constraints, which home cannot enforce",
                of_sites ? "ca" : "cert");
        return err_hint(
            err,
            of_sites
                ? "Enrol the sites with home's own authority, or use one without such constraints."
                : "Put only home's own certificate there, and give sites that authority in "
                  "`home.tls.ca`.");
    }
    authority->fingerprint = facts.fingerprint;
    authority->trusted = arena_printf(arena, "%s%s", pair->cert, files.ca ? files.ca : "");
    return true;
}

const char *authority_certify(struct arena *arena, const struct authority *authority,
                              const char *request, const char *site, int64_t life)
{
    const struct x509_order order = {.role = X509_CLIENT,
                                     .request = request,
                                     .name = site,
                                     .from = clock_now() - SITE_BACKDATING,
                                     .until = clock_now() + life};
    return mem_check((void *)x509_issue(arena, authority->pair, &order));
}

struct stream_tls *authority_tls(struct arena *arena, const struct fleet *fleet, struct err *err)
{
    const struct authority *authority = &fleet->authority;
    struct http_tls files;
    if (!web_read_tls(arena, &fleet->config->tls, &files, err))
        return NULL;
    if (!files.cert) {
        const struct x509_order order = {
            .role = X509_SERVER, .name = "Siphon home", .hosts = fleet->config->hostnames};
        files.key = x509_new_key(arena);
        files.cert = issue_own(arena, authority->pair, files.key, order);
    }
    struct stream_tls *tls =
        stream_tls_open(arena, (struct x509_pair){files.cert, files.key}, authority->trusted);
    if (!tls) {
        err_set(err, ERR_OPERATOR, "home.tls", "the files under `tls` cannot be used");
        err_set_hint(err, "All must be PEM, and `cert` and `key` a pair without a passphrase.");
    }
    return tls;
}
