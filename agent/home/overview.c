#include "agent/home/home.h"

#include <inttypes.h>

#include "platform/base/text.h"

enum { TROUBLES_SHOWN = 3 };

#define ISO(column) "to_char(" column ", 'YYYY-MM-DD\"T\"HH24:MI:SS.MS\"Z\"')"

#define LAST_CONTACT ISO("last_contact")
#define EXPIRY ISO("certificate_expires_at")

static const char sites_query[] =
    "SELECT json_build_object('site', site, 'state', shown, 'orgId', org_id, 'version', version, "
    "'lastContact', " LAST_CONTACT ", 'certificateExpiresAt', " EXPIRY ", "
    "'secondsSinceContact', floor(extract(epoch FROM now() - last_contact)), "
    "'certificateDaysLeft', floor(extract(epoch FROM certificate_expires_at - now()) / 86400), "
    "'duplicate', " FLEET_DUPLICATE ", 'trouble', trouble, "
    "'status', CASE WHEN site = $1 THEN status END) "
    "FROM (SELECT *, CASE WHEN revoked THEN 'revoked' "
    "WHEN last_contact < now() - " FLEET_PATIENCE " THEN 'silent' "
    "WHEN state IN ('failing', 'held', 'stale', 'queued', 'ok') THEN state "
    "ELSE 'new' END AS shown FROM sites WHERE $1 IS NULL OR site = $1) s "
    "ORDER BY array_position('{silent,failing,held,stale,queued,new,ok,revoked}', shown), "
    "json_array_length(trouble) = 0 AND shown = 'ok', site";

/* Drift counts for a week, and for as long as it holds a run. */
static const char drifts_query[] =
    "WITH held AS (SELECT e.drift, e.site FROM sites s, json_array_elements(s.trouble) t, events e "
    "WHERE e.site = s.site AND e.run_id = t->>'heldRunId' "
    "AND e.drift IS NOT NULL AND NOT s.revoked), "
    "found AS (SELECT drift, site, bool_or(held) AS held FROM (SELECT *, true AS held FROM held "
    "UNION ALL SELECT drift, site, false FROM events WHERE drift IS NOT NULL AND "
    "received_at > now() - interval '7 days') d WHERE $1 IS NULL OR site = $1 "
    "GROUP BY drift, site) "
    "SELECT json_build_object('drift', drift, 'sites', json_agg(site ORDER BY site), 'held', "
    "coalesce(json_agg(site ORDER BY site) FILTER (WHERE held), '[]')) FROM found GROUP BY drift "
    "ORDER BY count(*) FILTER (WHERE held) DESC, count(*) DESC, drift";

struct reader {
    void (*each)(void *context, const cJSON *);
    void *context;
};

static bool read_row(void *context, const struct str *cells, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct reader *reader = context;
    const cJSON *row = json_parse(&arena, cells[0]);
    if (row)
        reader->each(reader->context, row);
    return err_none(err);
}

static void collect(void *array, const cJSON *row)
{
    json_add_copy(array, NULL, row);
}

/* Warnings are stored among the troubles, as those that have no state. */
static void collect_site(void *array, const cJSON *row)
{
    collect(array, row);
    cJSON *site = ((cJSON *)array)->child->prev, *warnings = json_add_array(site, "warnings");
    cJSON *trouble = cJSON_GetObjectItemCaseSensitive(site, "trouble");
    for (cJSON *entry = trouble->child, *next; entry; entry = next) {
        next = entry->next;
        if (!json_text(entry, "state"))
            (void)cJSON_AddItemToArray(warnings, cJSON_DetachItemViaPointer(trouble, entry));
    }
}

bool overview_sites(struct fleet *fleet, const char *site, cJSON *result, struct err *err)
{
    return fleet_each(fleet, fleet_sql(sites_query, site), read_row,
                      &(struct reader){collect_site, json_add_array(result, "sites")}, err) &&
           fleet_each(fleet, fleet_sql(drifts_query, site), read_row,
                      &(struct reader){collect, json_add_array(result, "drifts")}, err);
}

bool overview_events(struct fleet *fleet, const char *site, uint64_t limit,
                     void (*each)(void *, const cJSON *), void *context, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    return fleet_each(
        fleet,
        fleet_sql("SELECT event FROM (SELECT number, event FROM events WHERE $1 IS NULL OR "
                  "site = $1 ORDER BY number DESC LIMIT $2::bigint) e ORDER BY number",
                  site, limit ? arena_printf(&arena, "%" PRIu64, limit) : NULL),
        read_row, &(struct reader){each, context}, err);
}

bool overview_is_warned(const cJSON *site)
{
    return json_get(site, "warnings")->child && !text_equal(json_text(site, "state"), "revoked");
}

/* A site's state is its gravest, which can hide that it also holds a run. */
static bool is_also_held(const cJSON *site)
{
    const cJSON *entry;
    cJSON_ArrayForEach (entry, json_get(site, "trouble"))
        if (json_text(entry, "heldRunId"))
            return !text_equal(json_text(site, "state"), "held") &&
                   !text_equal(json_text(site, "state"), "revoked");
    return false;
}

const char *overview_summary(struct arena *arena, const cJSON *sites)
{
    text_list parts = {0};
    uint64_t alike = 0, all = 0, warned = 0, held = 0;
    const cJSON *site;
    cJSON_ArrayForEach (site, sites) {
        const char *state = json_word(site, "state");
        alike++;
        all++;
        warned += overview_is_warned(site);
        held += is_also_held(site);
        if (text_equal(state, json_text(site->next, "state")))
            continue;
        texts_add(arena, &parts, arena_printf(arena, "%s %s", text_count(arena, alike), state));
        alike = 0;
    }
    return arena_printf(
        arena, "%s%s%s%s%s", text_plural(arena, all, "site"), all ? ": " : "",
        texts_join(arena, &parts, ", "),
        held ? arena_printf(arena, "; %s also held", text_count(arena, held)) : "",
        warned ? arena_printf(arena, "; %s with warnings", text_count(arena, warned)) : "");
}

const char *overview_contact(struct arena *arena, const cJSON *site)
{
    int64_t span = (int64_t)json_count(site, "secondsSinceContact") * CLOCK_SECOND;
    return json_text(site, "lastContact") ? arena_printf(arena, "%s ago", clock_span(arena, span))
                                          : "never";
}

const char *overview_expiry(struct arena *arena, const cJSON *site)
{
    const cJSON *days = json_get(site, "certificateDaysLeft");
    if (!cJSON_IsNumber(days) || days->valuedouble < 0)
        return cJSON_IsNumber(days) ? "expired" : "none yet";
    return arena_printf(arena, "%s left", text_plural(arena, (uint64_t)days->valuedouble, "day"));
}

static void add_notes(struct arena *arena, text_list *notes, const cJSON *list, const char *lead)
{
    const cJSON *entry;
    int shown = 0, count = cJSON_GetArraySize(list);
    cJSON_ArrayForEach (entry, list) {
        const char *resource = json_text(entry, "resourceKey");
        const char *word = json_word(entry, json_text(entry, "code") ? "code" : "state");
        if (json_text(entry, "code") && json_text(entry, "heldRunId"))
            word = arena_printf(arena, "%s and held", word);
        if (shown++ < TROUBLES_SHOWN)
            texts_add(arena, notes,
                      resource ? arena_printf(arena, "%s/%s %s%s", json_word(entry, "connectionId"),
                                              resource, lead, word)
                               : arena_printf(arena, "%s%s", lead, word));
    }
    if (count > TROUBLES_SHOWN)
        texts_add(arena, notes, arena_printf(arena, "%d more", count - TROUBLES_SHOWN));
}

const char *overview_note(struct arena *arena, const cJSON *site)
{
    text_list notes = {0};
    if (cJSON_IsTrue(json_get(site, "duplicate")))
        texts_add(arena, &notes, "two agents use this identity");
    add_notes(arena, &notes, json_get(site, "trouble"), "");
    add_notes(arena, &notes, json_get(site, "warnings"), "warning ");
    return texts_join(arena, &notes, "; ");
}
