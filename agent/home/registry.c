#include "agent/home/home.h"

#include <stdlib.h>

#include "platform/base/log.h"

#define USE_TOKEN "UPDATE tokens SET used_by = $2 WHERE "
#define USABLE "expires_at > now() AND coalesce(used_by, $2) = $2"

static bool check_site(const char *site, struct err *err)
{
    if (enroll_is_site_name(site))
        return true;
    err_set(err, ERR_USAGE, "home.request", "`%s` cannot name a site", site);
    return err_hint(err, "A site's name is " SITE_NAME_RULE ".");
}

static bool read_request(struct arena *arena, const char *request, struct x509_facts *facts,
                         struct err *err)
{
    if (x509_read_request(arena, request, facts))
        return true;
    err_set(err, ERR_DATA, "home.request", "that is not a sound request for a certificate");
    return err_hint(err, "Make one with `siphon enroll --request FILE`, and carry it unchanged.");
}

/* Every change to a site's standing starts with this, so that they come one after another. */
static bool lock_site(struct fleet *fleet, const char *site, struct err *err)
{
    return fleet_run(fleet,
                     fleet_sql("INSERT INTO sites (site) VALUES ($1) ON CONFLICT (site) "
                               "DO UPDATE SET site = $1 WHERE false",
                               site),
                     err);
}

static bool certify(struct fleet *fleet, struct arena *arena, const char *site, const char *request,
                    int64_t life, cJSON *answer, struct err *err)
{
    struct x509_facts facts;
    const char *cert = authority_certify(arena, &fleet->authority, request, site, life);
    json_add_text(answer, "certificate", cert);
    json_add_text(answer, "ca", fleet->authority.pair.cert);
    return x509_read(arena, cert, &facts, NULL) &&
           fleet_run(
               fleet,
               fleet_sql("WITH issued AS (INSERT INTO certificates VALUES ($2, $1, "
                         "clock_timestamp(), $3::timestamptz)) UPDATE sites SET revoked = false, "
                         "heartbeat_seconds = CASE WHEN NOT revoked THEN heartbeat_seconds END, "
                         "certificate_expires_at = $3::timestamptz WHERE site = $1",
                         site, facts.fingerprint, clock_iso(arena, facts.until)),
               err);
}

bool registry_token(struct fleet *fleet, struct arena *arena, const char *site, int64_t life,
                    const char **token, struct err *err)
{
    *token = arena_printf(arena, "siphon1:%s:%s:%s", site, fleet->authority.fingerprint,
                          crypto_random_hex(arena, 16));
    return check_site(site, err) && lock_site(fleet, site, err) &&
           fleet_run(fleet,
                     fleet_sql("INSERT INTO tokens VALUES ($1, $2, $3::timestamptz)",
                               crypto_sha256_hex(arena, str_of(*token)), site,
                               clock_iso(arena, clock_now() + life)),
                     err);
}

/* The key that has used a token may use it again, in case the answer was lost. */
bool registry_enroll(struct fleet *fleet, struct arena *arena, const char *token,
                     const char *request, cJSON *answer, struct err *err)
{
    const char *digest = crypto_sha256_hex(arena, str_trim(str_of(token))), *site;
    struct x509_facts facts;
    if (!fleet_ask(fleet, arena, fleet_sql("SELECT site FROM tokens WHERE digest = $1", digest),
                   &site, 1, err))
        return false;
    if (site && !(read_request(arena, request, &facts, err) && lock_site(fleet, site, err) &&
                  fleet_ask(fleet, arena,
                            fleet_sql(USE_TOKEN "digest = $1 AND " USABLE " RETURNING site", digest,
                                      facts.key_digest),
                            &site, 1, err)))
        return false;
    if (site)
        return certify(fleet, arena, site, request, REGISTRY_CERTIFICATE_LIFE, answer, err);
    err_set(err, ERR_OPERATOR, "home.token", "the token is unknown, used or expired");
    return err_hint(err, "Make a new one with `siphon home token SITE`.");
}

bool registry_sign(struct fleet *fleet, struct arena *arena, const char *request, int64_t life,
                   cJSON *answer, struct err *err)
{
    struct x509_facts facts;
    const char *taken;
    if (!read_request(arena, request, &facts, err) || !check_site(facts.name, err) ||
        !lock_site(fleet, facts.name, err) ||
        !fleet_ask(fleet, arena,
                   fleet_sql("SELECT 1 FROM sites WHERE site = $1 AND NOT revoked AND "
                             "certificate_expires_at > now()",
                             facts.name),
                   &taken, 1, err))
        return false;
    if (taken)
        log_warning("site %s already has a certificate. If this request is not from that server, "
                    "hand nothing back: whoever made it could write as %s",
                    facts.name, facts.name);
    json_add_text(answer, "site", facts.name);
    return certify(fleet, arena, facts.name, request, life, answer, err);
}

static bool refuse_expired(const char *site, struct err *err)
{
    err_set(err, ERR_OPERATOR, "home.expired", "the certificate of site %s has expired", site);
    return err_hint(err,
                    "Run `siphon home token %s` at home; the site then renews by itself. An "
                    "air-gapped one enrols again.",
                    site);
}

/* A certificate that this home has not issued counts from its own start. */
bool registry_admit(struct fleet *fleet, struct arena *arena, enum x509_trust trust,
                    const struct x509_facts *peer, struct err *err)
{
    const char *revoked;
    if (trust <= X509_UNTRUSTED || !peer->name[0]) {
        err_set(err, ERR_OPERATOR, "home.certificate", "%s",
                trust == X509_ABSENT      ? "a client certificate is required"
                : trust == X509_UNTRUSTED ? "the certificate is not from this home's authority"
                                          : "the certificate has no common name");
        return err_hint(err, "Enrol the site with this home.");
    }
    if (trust == X509_EXPIRED)
        return refuse_expired(peer->name, err);
    if (!lock_site(fleet, peer->name, err) ||
        !fleet_ask(
            fleet, arena,
            fleet_sql("SELECT 1 FROM sites WHERE site = $1 AND revoked_at >= coalesce((SELECT "
                      "issued_at FROM certificates WHERE fingerprint = $2), $3::timestamptz)",
                      peer->name, peer->fingerprint, clock_iso(arena, peer->from)),
            &revoked, 1, err))
        return false;
    if (!revoked)
        return true;
    err_set(err, ERR_OPERATOR, "home.revoked", "the certificate of site %s is revoked", peer->name);
    return err_hint(err, "To come back, the site must enrol again.");
}

/* Or else a certificate from `tls.ca` would escape the expiry that its own authority set. */
static bool check_own(struct fleet *fleet, struct arena *arena, const struct x509_facts *peer,
                      struct err *err)
{
    const char *own = "";
    const struct db_query issued =
        fleet_sql("SELECT 1 FROM certificates WHERE fingerprint = $1", peer->fingerprint);
    if (fleet->config->tls.ca && !fleet_ask(fleet, arena, issued, &own, 1, err))
        return false;
    if (own)
        return true;
    err_set(err, ERR_OPERATOR, "home.certificate", "this home did not issue the certificate");
    return err_hint(err, "Renew it where it was issued, or enrol the site.");
}

bool registry_renew(struct fleet *fleet, struct arena *arena, enum x509_trust trust,
                    const struct x509_facts *peer, const char *request, cJSON *answer,
                    struct err *err)
{
    struct x509_facts facts;
    const char *allowed = "";
    if (trust == X509_EXPIRED && !x509_read_request(arena, request, &facts))
        return refuse_expired(peer->name, err);
    if (!registry_admit(fleet, arena, trust == X509_EXPIRED ? X509_TRUSTED : trust, peer, err) ||
        !check_own(fleet, arena, peer, err) || !read_request(arena, request, &facts, err) ||
        !check_site(peer->name, err))
        return false;
    if (trust == X509_EXPIRED &&
        !fleet_ask(fleet, arena,
                   fleet_sql(USE_TOKEN "site = $1 AND " USABLE " RETURNING site", peer->name,
                             facts.key_digest),
                   &allowed, 1, err))
        return false;
    return allowed
               ? certify(fleet, arena, peer->name, request, REGISTRY_CERTIFICATE_LIFE, answer, err)
               : refuse_expired(peer->name, err);
}

bool registry_knows(struct fleet *fleet, struct arena *arena, const char *site, struct err *err)
{
    const char *known;
    if (!fleet_ask(fleet, arena, fleet_sql("SELECT 1 FROM sites WHERE site = $1 FOR UPDATE", site),
                   &known, 1, err) ||
        known)
        return err_none(err);
    err_set(err, ERR_USAGE, "home.site", "home knows no site `%s`", site);
    return err_hint(err, "See `siphon home sites`.");
}

bool registry_revoke(struct fleet *fleet, struct arena *arena, const char *site, struct err *err)
{
    return registry_knows(fleet, arena, site, err) &&
           fleet_run(fleet,
                     fleet_sql("WITH ended AS (DELETE FROM tokens WHERE site = $1) UPDATE sites "
                               "SET revoked = true, revoked_at = clock_timestamp(), renewal = "
                               "NULL, renewal_request = NULL WHERE site = $1",
                               site),
                     err);
}

/* It is kept until the site shows that it has it, in case a file is lost on the way. */
bool registry_renew_offline(struct fleet *fleet, struct arena *arena, const char *site,
                            cJSON *answer, struct err *err)
{
    enum { RENEWAL, REQUEST, SECONDS, CELLS };
    const char *cells[CELLS];
    if (!fleet_ask(fleet, arena,
                   fleet_sql("SELECT renewal, CASE WHEN expires_at - now() < (expires_at - "
                             "issued_at) / 3 THEN renewal_request END, "
                             "round(extract(epoch FROM expires_at - issued_at)) FROM sites JOIN "
                             "certificates USING (site) "
                             "WHERE site = $1 AND NOT revoked "
                             "ORDER BY issued_at DESC LIMIT 1 FOR UPDATE OF sites",
                             site),
                   cells, CELLS, err))
        return false;
    if (cells[RENEWAL] || !cells[REQUEST]) {
        json_add_text(answer, "certificate", cells[RENEWAL]);
        return true;
    }
    return certify(fleet, arena, site, cells[REQUEST],
                   strtoll(cells[SECONDS], NULL, 10) * CLOCK_SECOND, answer, err) &&
           fleet_run(fleet,
                     fleet_sql("UPDATE sites SET renewal = $2 WHERE site = $1", site,
                               json_text(answer, "certificate")),
                     err);
}
