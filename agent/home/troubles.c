/* The fleet's troubles, for alerts. What many sites share is one trouble. */
#include "agent/home/home.h"

#include <inttypes.h>

#include "agent/alert/alert.h"
#include "platform/base/map.h"
#include "platform/base/text.h"

enum { SITES_NAMED = 8 };

/* A site is silent by home's watcher, which does not count the time for which home was down. */
static const char troubled_query[] =
    "SELECT json_build_object('site', site, 'silent', silent, 'duplicate', " FLEET_DUPLICATE ", "
    "'expiring', certificate_expires_at < now() + $1::interval, 'trouble', trouble) FROM sites "
    "WHERE NOT revoked AND (silent OR json_array_length(trouble) > 0 OR " FLEET_DUPLICATE " OR "
    "certificate_expires_at < now() + $1::interval) ORDER BY site";

struct gathering {
    struct arena *arena;
    trouble_list troubles;
    LIST(text_list) sites; /* of each trouble */
    struct map by_key;
};

static void add(struct gathering *all, const char *site, struct trouble trouble)
{
    size_t index = map_get(&all->by_key, 0, str_of(trouble.key));
    if (index == MAP_NONE) {
        map_put(all->arena, &all->by_key, 0, str_of(trouble.key), index = all->troubles.len);
        *list_add(all->arena, &all->troubles) = trouble;
        (void)list_add(all->arena, &all->sites);
    }
    text_list *sites = &all->sites.at[index];
    if (!sites->len || sites->at[sites->len - 1] != site)
        texts_add(all->arena, sites, site);
}

/* A connection's id may have the site's name in it, so troubles are alike by their resource. */
static void add_entry(struct gathering *all, const char *site, const cJSON *entry)
{
    struct arena *arena = all->arena;
    const char *resource =
        json_text(entry, "resourceKey") ? json_text(entry, "resourceKey") : "the service";
    const char *state = json_text(entry, "state"), *code = json_word(entry, "code"),
               *id = json_text(entry, "changeId");
    if (json_text(entry, "heldRunId"))
        add(all, site,
            (struct trouble){
                arena_printf(arena, "held %s", id ? id : resource), TROUBLE_HELD,
                arena_printf(arena, "%s is held", resource),
                !id ? "Nothing new is loaded until someone decides. See `siphon home sites`."
                    : arena_printf(
                          arena,
                          "Nothing new is loaded until someone decides. To see it and accept it, "
                          "run `siphon home accept --drift %s --key FILE`. Why: %s.",
                          id, json_word(entry, "reason"))});
    if (text_equal(state, "failing"))
        add(all, site,
            (struct trouble){arena_printf(arena, "failing %s", resource), TROUBLE_FAILING,
                             arena_printf(arena, "%s is failing", resource),
                             arena_printf(arena,
                                          "The error at %s is %s. `siphon status` at a site gives "
                                          "the cause and the next step.",
                                          site, code)});
    if (text_equal(state, "stale"))
        add(all, site,
            (struct trouble){arena_printf(arena, "stale %s", resource), TROUBLE_STALE,
                             arena_printf(arena, "%s is stale", resource),
                             "Its source has had nothing new for longer than `staleAfter`. Check "
                             "whatever should fill it."});
    if (!state) {
        const char *title = arena_printf(arena, "%s has the warning %s", resource, code);
        add(all, site,
            (struct trouble){title, TROUBLE_WARNING, title,
                             warning_hint(&(struct warning){.code = code})});
    }
}

static void add_site(void *context, const cJSON *row)
{
    struct gathering *all = context;
    struct arena *arena = all->arena;
    const char *site = arena_text(arena, str_of(json_word(row, "site")));
    const cJSON *entry;
    if (json_flag(row, "silent"))
        add(all, site,
            (struct trouble){
                arena_printf(arena, "silent %s", site), TROUBLE_SILENT, "heartbeats have stopped",
                "Check that the server is up, that its service runs, and that it can reach home."});
    if (json_flag(row, "duplicate"))
        add(all, site,
            (struct trouble){arena_printf(arena, "duplicate %s", site), TROUBLE_WARNING,
                             "two agents use one identity",
                             "Stop the clone, or enrol it under its own name."});
    if (json_flag(row, "expiring"))
        add(all, site,
            (struct trouble){
                arena_printf(arena, "certificate %s", site), TROUBLE_CERTIFICATE,
                "the certificate needs renewing",
                "`siphon home sites` gives the days that are left. A site renews it once it "
                "reaches home, or across an air gap by `siphon home export`."});
    cJSON_ArrayForEach (entry, json_get(row, "trouble"))
        add_entry(all, site, entry);
}

static void name_sites(struct arena *arena, struct trouble *trouble, text_list sites)
{
    size_t count = sites.len;
    if (!strstr(trouble->key, "held chg_")) /* one decision serves all who meet a change */
        trouble->cases = sites;
    sites.len = count < SITES_NAMED ? count : SITES_NAMED;
    trouble->title = arena_printf(arena, "%s at %s", trouble->title,
                                  count > 1 ? text_plural(arena, count, "site") : sites.at[0]);
    if (count > 1)
        trouble->detail =
            arena_printf(arena, "%s Sites: %s%s.", trouble->detail, texts_join(arena, &sites, ", "),
                         count > sites.len ? " and others" : "");
}

static const char *digest_of(struct arena *arena, const struct config_alert *alert)
{
    return arena_printf(arena, "%016" PRIx64, alert->digest);
}

static const cJSON *load(void *fleet, struct arena *arena, const struct config_alert *alert,
                         struct err *err)
{
    const char *text = NULL;
    (void)fleet_ask(
        fleet, arena,
        fleet_sql("SELECT memory FROM alerts WHERE digest = $1", digest_of(arena, alert)), &text, 1,
        err);
    return text ? json_parse(arena, str_of(text)) : NULL;
}

static bool save(void *fleet, const struct config_alert *alert, const char *memory, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    return fleet_run(
        fleet,
        fleet_sql(
            "INSERT INTO alerts VALUES ($1, $2) ON CONFLICT (digest) DO UPDATE SET memory = $2",
            digest_of(&arena, alert), memory),
        err);
}

/* The lock lasts as long as the connection. */
bool troubles_alert(struct fleet *fleet, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct gathering all = {.arena = &arena};
    const char *ours;
    if (!fleet_ask(fleet, &arena, (struct db_query){"SELECT 1 WHERE pg_try_advisory_lock(8470, 3)"},
                   &ours, 1, err) ||
        !ours)
        return err_none(err);
    if (!fleet_each_json(
            fleet,
            fleet_sql(troubled_query, arena_printf(&arena, "%d days", ALERT_CERTIFICATE_DAYS)),
            add_site, &all, err))
        return false;
    for (size_t i = 0; i < all.troubles.len; i++)
        name_sites(&arena, &all.troubles.at[i], all.sites.at[i]);
    return alert_all(&(struct alerter){"home", NULL, load, save, fleet}, &fleet->config->alerts,
                     &all.troubles, err);
}
