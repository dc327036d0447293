#include "agent/home/home.h"

#include <inttypes.h>

#include "platform/base/text.h"

enum { TROUBLES_SHOWN = 3 };

#define LAST_CONTACT FLEET_ISO("last_contact")
#define EXPIRY FLEET_ISO("certificate_expires_at")

static const char sites_query[] =
    "SELECT json_build_object('site', site, 'state', shown, 'orgId', org_id, 'version', version, "
    "'lastContact', " LAST_CONTACT ", 'certificateExpiresAt', " EXPIRY ", "
    "'secondsSinceContact', floor(extract(epoch FROM now() - last_contact)), "
    "'certificateDaysLeft', floor(extract(epoch FROM certificate_expires_at - now()) / 86400), "
    "'configHash', config_hash, 'duplicate', " FLEET_DUPLICATE ", 'trouble', trouble, "
    "'status', CASE WHEN site = $1 THEN status END) "
    "FROM (SELECT *, CASE WHEN revoked THEN 'revoked' "
    "WHEN last_contact < now() - " FLEET_PATIENCE " THEN 'silent' "
    "WHEN state IN ('failing', 'held', 'stale', 'queued', 'ok') THEN state "
    "ELSE 'new' END AS shown FROM sites WHERE $1 IS NULL OR site = $1) s "
    "ORDER BY array_position('{silent,failing,held,stale,queued,new,ok,revoked}', shown), "
    "json_array_length(trouble) = 0 AND shown = 'ok', site";

/* Drift counts for a week, and for as long as it holds a run. A run that its site has described
 * goes by the change's id. Of the others there are only events, which go by their words; once such
 * a run has passed, it is listed with the one change that has those words. */
static const char drifts_query[] =
    "WITH holds AS (SELECT site, t->>'heldRunId' AS run_id, t->>'changeId' AS id FROM sites, "
    "json_array_elements(trouble) t WHERE t->>'heldRunId' IS NOT NULL AND NOT revoked), "
    "named AS (SELECT drift, min(id) AS id FROM changes GROUP BY drift HAVING count(*) = 1), "
    "found AS (SELECT drift, id, site, bool_or(held) AS held FROM ("
    "SELECT drift, id, site, true AS held FROM holds JOIN changes USING (id) "
    "UNION ALL SELECT drift, NULL, site, true FROM holds JOIN events USING (site, run_id) "
    "WHERE holds.id IS NULL AND drift IS NOT NULL "
    "UNION ALL SELECT drift, named.id, site, false FROM events e LEFT JOIN named USING (drift) "
    "WHERE drift IS NOT NULL AND received_at > now() - interval '7 days' AND NOT EXISTS "
    "(SELECT FROM holds WHERE holds.site = e.site AND holds.run_id = e.run_id)"
    ") d WHERE $1 IS NULL OR site = $1 GROUP BY drift, id, site) "
    "SELECT json_build_object('drift', drift, 'id', id, 'sites', json_agg(site ORDER BY site), "
    "'held', coalesce(json_agg(site ORDER BY site) FILTER (WHERE held), '[]')) "
    "FROM found GROUP BY drift, id "
    "ORDER BY count(*) FILTER (WHERE held) DESC, count(*) DESC, drift, id";

static const char configs_query[] =
    "SELECT json_build_object('configHash', config_hash, 'sites', json_agg(site ORDER BY site)) "
    "FROM sites WHERE config_hash IS NOT NULL AND NOT revoked AND ($1 IS NULL OR site = $1) "
    "GROUP BY config_hash ORDER BY count(*) DESC, config_hash";

/* Warnings are stored among the troubles, as those that have no state. */
static void collect_site(void *array, const cJSON *row)
{
    json_add_copy(array, NULL, row);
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
    return fleet_each_json(fleet, fleet_sql(sites_query, site), collect_site,
                           json_add_array(result, "sites"), err) &&
           fleet_collect(fleet, fleet_sql(drifts_query, site), json_add_array(result, "drifts"),
                         err) &&
           fleet_collect(fleet, fleet_sql(configs_query, site), json_add_array(result, "configs"),
                         err);
}

bool overview_events(struct fleet *fleet, const char *site, uint64_t limit,
                     void (*each)(void *, const cJSON *), void *context, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    return fleet_each_json(
        fleet,
        fleet_sql("SELECT event FROM (SELECT number, event FROM events WHERE $1 IS NULL OR "
                  "site = $1 ORDER BY number DESC LIMIT $2::bigint) e ORDER BY number",
                  site, limit ? arena_printf(&arena, "%" PRIu64, limit) : NULL),
        each, context, err);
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
    if (json_flag(site, "duplicate"))
        texts_add(arena, &notes, "two agents use this identity");
    add_notes(arena, &notes, json_get(site, "trouble"), "");
    add_notes(arena, &notes, json_get(site, "warnings"), "warning ");
    return texts_join(arena, &notes, "; ");
}
