#include "agent/home/home.h"

#include <inttypes.h>
#include <stdlib.h>

#include "agent/orders/change.h"
#include "agent/state/event.h"
#include "agent/state/event_words.h"
#include "platform/base/text.h"

enum { NAME_MOST = 200 };

static bool refuse(const char *what, struct err *err)
{
    err_set(err, ERR_DATA, "home.request", "%s", what);
    return err_hint(err, "See the protocol in Siphon's manual.");
}

/* Some readers of JSON take the last of two keys, or ignore case. */
static void stamp_site(cJSON *document, const char *site)
{
    for (cJSON *item = document->child, *next; item; item = next) {
        next = item->next;
        if (strcasecmp(item->string, "site") == 0)
            cJSON_Delete(cJSON_DetachItemViaPointer(document, item));
    }
    json_add_text(document, "site", site);
}

static bool is_name(const char *text)
{
    return text && text[0] && strlen(text) <= NAME_MOST;
}

static bool add_row(struct arena *arena, cJSON *rows, const char *site, const cJSON *event)
{
    const char *type = json_text(event, "type"), *run = json_text(event, "runId");
    const cJSON *data = json_get(event, "data");
    if (!is_name(json_text(event, "id")) || !is_name(type))
        return false;
    cJSON *row = json_add_object(rows, NULL);
    json_add_text(row, "site", site);
    json_add_text(row, "id", json_text(event, "id"));
    json_add_text(row, "type", type);
    json_add_text(row, "run_id", is_name(run) ? run : NULL);
    if (text_equal(type, "schema.drift") || text_equal(type, "values.drift"))
        json_add_text(row, "drift",
                      arena_printf(arena, "%s: %s", json_word(data, "resourceKey"),
                                   event_changes(arena, data)));
    json_add_copy(row, "event", event);
    stamp_site(row->child->prev, site);
    return true;
}

static bool insert_rows(struct fleet *fleet, struct arena *arena, const cJSON *rows,
                        uint64_t *added, struct err *err)
{
    const char *count = NULL;
    bool ok =
        !rows->child ||
        fleet_ask(
            fleet, arena,
            fleet_sql(
                "WITH added AS (INSERT INTO events (site, id, type, run_id, event, drift, unsent) "
                "SELECT site, id, type, run_id, event, drift, $2::boolean "
                "FROM json_populate_recordset(NULL::events, $1::json) "
                "ON CONFLICT DO NOTHING RETURNING 1) SELECT count(*) FROM added",
                json_line(arena, rows), fleet->config->webhook.web.url.place ? "t" : "f"),
            &count, 1, err);
    *added = count ? strtoull(count, NULL, 10) : 0;
    return ok;
}

bool receive_events(struct fleet *fleet, struct arena *arena, const char *site, const cJSON *events,
                    uint64_t *added, struct err *err)
{
    cJSON *rows = json_add_array(json_object(arena), "rows");
    const cJSON *event;
    if (!cJSON_IsArray(events))
        return refuse("`events` must be an array", err);
    cJSON_ArrayForEach (event, events)
        if (!add_row(arena, rows, site, event))
            return refuse("each event needs an `id` and a `type` of up to 200 bytes", err);
    cJSON_ArrayForEach (event, events)
        if (!dispatch_note_fate(fleet, arena, site, event, err))
            return false;
    return insert_rows(fleet, arena, rows, added, err);
}

/* `owner` is the status of a resource, or of the site. */
static void add_warnings(cJSON *trouble, const cJSON *owner)
{
    const cJSON *warning;
    cJSON_ArrayForEach (warning, json_get(owner, "warnings")) {
        cJSON *entry = json_add_object(trouble, NULL);
        json_add_text(entry, "connectionId", json_text(owner, "connectionId"));
        json_add_text(entry, "resourceKey", json_text(owner, "resourceKey"));
        json_add_text(entry, "code", json_word(warning, "code"));
        json_add_text(entry, "since", json_text(warning, "since"));
        json_add_count(entry, "count", json_count(warning, "count"));
        cJSON *fields = json_add_array(entry, "fields"), *field;
        cJSON_ArrayForEach (field, json_get(warning, "fields"))
            json_add_text(fields, NULL, cJSON_GetStringValue(field));
    }
}

/* Returns its id, which is never taken on a site's word, or NULL if there is no change. */
static const char *add_change(struct arena *arena, cJSON *changes, const cJSON *change)
{
    if (!cJSON_IsObject(change))
        return NULL;
    cJSON *row = json_add_object(changes, NULL);
    json_add_text(row, "id", change_id(arena, change));
    json_add_text(row, "drift", change_summary(arena, change));
    json_add_copy(row, "change", change);
    return json_text(row, "id");
}

/* They are kept, so that one can be approved after its runs have gone. */
static bool keep_changes(struct fleet *fleet, struct arena *arena, const cJSON *changes,
                         struct err *err)
{
    return !changes->child ||
           fleet_run(
               fleet,
               fleet_sql("INSERT INTO changes SELECT * FROM json_populate_recordset(NULL::changes, "
                         "$1::json) ORDER BY id ON CONFLICT DO NOTHING",
                         json_line(arena, changes)),
               err);
}

/* What `home sites` needs, so that it does not have to read every site's whole status. */
static const char *digest_status(struct arena *arena, const char *site, const cJSON *status,
                                 cJSON *changes)
{
    cJSON *row = json_object(arena), *trouble = json_add_array(row, "trouble");
    const cJSON *resource;
    json_add_text(row, "org_id", json_text(status, "orgId"));
    json_add_text(row, "version", json_text(status, "version"));
    json_add_text(row, "state", json_text(status, "state"));
    json_add_text(row, "config_hash", json_text(status, "configHash"));
    json_add_copy(row, "status", status);
    stamp_site(row->child->prev, site);
    add_warnings(trouble, status);
    cJSON_ArrayForEach (resource, json_get(status, "resources")) {
        const char *state = json_word(resource, "state");
        const cJSON *held = json_get(resource, "held");
        add_warnings(trouble, resource);
        if (text_equal(state, "ok") || text_equal(state, "new"))
            continue;
        cJSON *entry = json_add_object(trouble, NULL);
        json_add_text(entry, "connectionId", json_word(resource, "connectionId"));
        json_add_text(entry, "resourceKey", json_word(resource, "resourceKey"));
        json_add_text(entry, "state", state);
        json_add_text(entry, "code", json_text(json_get(resource, "error"), "code"));
        json_add_text(entry, "heldRunId", json_text(held, "runId"));
        json_add_text(entry, "reason", json_text(held, "reason"));
        json_add_text(entry, "changeId", add_change(arena, changes, json_get(held, "change")));
    }
    return json_line(arena, row);
}

#define STATUS_COLUMNS "org_id, version, state, trouble, status, config_hash"
#define SET_STATUS                                                                                 \
    "UPDATE sites SET (" STATUS_COLUMNS ") = (SELECT " STATUS_COLUMNS                              \
    " FROM json_populate_record(NULL::sites, $2::json)), "

/* A restarted service never comes back. An instance that does has been running beside another. */
static bool note_instance(struct fleet *fleet, struct arena *arena, const char *site,
                          const char *org_id, const char *instance, struct err *err)
{
    const char *digest = crypto_sha256_hex(arena, str_of(instance)), *news;
    if (!fleet_ask(
            fleet, arena,
            fleet_sql("WITH was AS (SELECT $2 = ANY (instances[2:]) AS back, " FLEET_DUPLICATE
                      " AS known FROM sites WHERE site = $1) UPDATE sites SET instances = "
                      "($2 || array_remove(instances, $2))[:8], duplicate_at = CASE WHEN back "
                      "THEN now() ELSE duplicate_at END FROM was WHERE site = $1 AND "
                      "instances[1] IS DISTINCT FROM $2 RETURNING back AND NOT known",
                      site, digest),
            &news, 1, err))
        return false;
    cJSON *rows = json_add_array(json_object(arena), "rows");
    if (text_equal(news, "t"))
        (void)add_row(arena, rows, site,
                      event_about(arena, "site.duplicate", org_id, site, NULL, NULL).envelope);
    return insert_rows(fleet, arena, rows, &(uint64_t){0}, err);
}

bool receive_heartbeat(struct fleet *fleet, struct arena *arena, const char *site,
                       const cJSON *status, const char *instance, struct err *err)
{
    if (!cJSON_IsObject(status))
        return refuse("a heartbeat must be a JSON object", err);
    cJSON *changes = json_add_array(json_object(arena), "rows");
    uint64_t seconds = json_count(json_get(status, "home"), "heartbeatSeconds");
    return fleet_run(fleet,
                     fleet_sql(SET_STATUS
                               "reported_at = now(), silent = false, heartbeat_seconds = "
                               "least($3::float8, 86400) WHERE site = $1",
                               site, digest_status(arena, site, status, changes),
                               arena_printf(arena, "%" PRIu64, seconds ? seconds : 60)),
                     err) &&
           keep_changes(fleet, arena, changes, err) &&
           (!instance ||
            note_instance(fleet, arena, site, json_text(status, "orgId"), instance, err));
}

bool receive_contact(struct fleet *fleet, struct arena *arena, const struct x509_facts *peer,
                     struct err *err)
{
    return fleet_run(fleet,
                     fleet_sql("UPDATE sites SET last_contact = now(), revoked = false, "
                               "certificate_expires_at = $2::timestamptz WHERE site = $1",
                               peer->name, clock_iso(arena, peer->until)),
                     err);
}

/* Bundles can arrive in any order, so an older one leaves the site's health alone. */
bool receive_bundle(struct fleet *fleet, struct arena *arena, const struct bundle *bundle,
                    const char **site, uint64_t *added, struct err *err)
{
    struct x509_facts signer = {.name = ""};
    (void)x509_read(arena, bundle->cert, &signer, NULL);
    *site = signer.name;
    if (!registry_admit(fleet, arena, x509_verify(bundle->cert, fleet->authority.trusted), &signer,
                        err))
        return false;
    if (!json_text(bundle->status, "timestamp"))
        return refuse("the bundle has no status", err);
    cJSON *changes = json_add_array(json_object(arena), "rows");
    struct x509_facts asked;
    const char *request =
        bundle->request && text_valid_len(str_of(bundle->request)) == strlen(bundle->request) &&
                x509_read_request(arena, bundle->request, &asked)
            ? bundle->request
            : NULL;
    bool offline = json_flag(json_get(bundle->status, "home"), "offline");
    return receive_events(fleet, arena, *site, bundle->events, added, err) &&
           fleet_run(
               fleet,
               fleet_sql(SET_STATUS
                         "reported_at = $3::timestamptz, revoked = false, last_contact = "
                         "greatest(last_contact, least($3::timestamptz, now())), "
                         "certificate_expires_at = $4::timestamptz, heartbeat_seconds = "
                         "CASE WHEN NOT $5::boolean THEN heartbeat_seconds END, "
                         "renewal = CASE WHEN renewal_key = $8 THEN renewal END, renewal_key = $8, "
                         "renewal_request = (SELECT $6 FROM certificates WHERE fingerprint = $7) "
                         "WHERE site = $1 AND "
                         "coalesce(reported_at NOT BETWEEN $3::timestamptz AND now(), true) "
                         "AND reported_at IS DISTINCT FROM $3::timestamptz",
                         *site, digest_status(arena, *site, bundle->status, changes),
                         json_text(bundle->status, "timestamp"), clock_iso(arena, signer.until),
                         offline ? "t" : "f", request, signer.fingerprint,
                         request ? asked.key_digest : NULL),
               err) &&
           keep_changes(fleet, arena, changes, err);
}

static bool note_silent(void *rows, const struct str *cells, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct event event = event_about(&arena, "site.silent", cells[1].at, cells[0].at, NULL, NULL);
    json_add_time(event.data, "lastContact", strtoll(cells[2].at, NULL, 10));
    return add_row(&arena, rows, cells[0].at, event.envelope) && err_none(err);
}

bool receive_note_silence(struct fleet *fleet, int64_t watched, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    cJSON *rows = json_add_array(json_object(&arena), "rows");
    const struct db_query query =
        fleet_sql("UPDATE sites SET silent = true WHERE site IN (SELECT site FROM sites "
                  "WHERE NOT silent AND NOT revoked AND "
                  "greatest(last_contact, now() - $1::interval) < now() - " FLEET_PATIENCE
                  " FOR UPDATE SKIP LOCKED) "
                  "RETURNING site, org_id, (1000 * extract(epoch FROM last_contact))::bigint",
                  arena_printf(&arena, "%" PRId64 " seconds", watched / CLOCK_SECOND));
    return fleet_each(fleet, query, note_silent, rows, err) &&
           insert_rows(fleet, &arena, rows, &(uint64_t){0}, err);
}

/* A few at a time, so that no transaction is long. */
bool receive_prune(struct fleet *fleet, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    return !fleet->config->history ||
           fleet_run(
               fleet,
               fleet_sql(
                   "DELETE FROM events WHERE number IN (SELECT number FROM events WHERE NOT unsent "
                   "ORDER BY number LIMIT 1000) AND received_at < now() - $1::interval",
                   arena_printf(&arena, "%" PRId64 " seconds",
                                fleet->config->history / CLOCK_SECOND)),
               err);
}
