/* The fleet's health as metrics. Of a revoked site there is only its state. */
#include "agent/home/home.h"

#include <math.h>

#include "platform/base/metrics.h"

static const char *const states[] = {"new",   "ok",      "queued", "held",
                                     "stale", "failing", "silent", "revoked"};

static double number_of(const cJSON *site, const char *name)
{
    return cJSON_IsNumber(json_get(site, name)) ? json_get(site, name)->valuedouble : NAN;
}

enum { CONTACT, CERTIFICATE, HELD, WARNINGS, DUPLICATE, MEASURES };

static const char *const measures[MEASURES][2] = {
    {"site_contact_age_seconds", "How long ago home last heard from the site."},
    {"site_certificate_left_seconds", "Until its certificate expires, in whole days."},
    {"site_held_runs", "Its resources that hold a run."},
    {"site_warnings", "The warnings that stand there."},
    {"site_duplicate", "1 while two agents use its identity."},
};

static double measure(const cJSON *site, size_t which)
{
    double held = 0;
    const cJSON *entry;
    cJSON_ArrayForEach (entry, json_get(site, "trouble"))
        held += json_text(entry, "heldRunId") != NULL;
    const double values[MEASURES] = {[CONTACT] = number_of(site, "secondsSinceContact"),
                                     [CERTIFICATE] = number_of(site, "certificateDaysLeft") *
                                                     CLOCK_DAY / CLOCK_SECOND,
                                     [HELD] = held,
                                     [WARNINGS] = cJSON_GetArraySize(json_get(site, "warnings")),
                                     [DUPLICATE] = json_flag(site, "duplicate")};
    return values[which];
}

static void add_sites(struct metrics *page, const cJSON *sites)
{
    const cJSON *site;
    metrics_family(page, "fleet_sites", "The sites in each state.");
    for (size_t i = 0; i < COUNT(states); i++) {
        double count = 0;
        cJSON_ArrayForEach (site, sites)
            count += text_equal(json_text(site, "state"), states[i]);
        metrics_sample(page, metrics_label(page, "state", states[i]), NULL, count);
    }
    metrics_family(page, "site_state", "1 for the state that the site is in.");
    cJSON_ArrayForEach (site, sites)
        metrics_sample(page, metrics_label(page, "site", json_word(site, "site")),
                       metrics_label(page, "state", json_word(site, "state")), 1);
    for (size_t which = 0; which < MEASURES; which++) {
        metrics_family(page, measures[which][0], measures[which][1]);
        cJSON_ArrayForEach (site, sites)
            if (!text_equal(json_text(site, "state"), "revoked"))
                metrics_sample(page, metrics_label(page, "site", json_word(site, "site")), NULL,
                               measure(site, which));
    }
}

bool fleet_metrics(struct fleet *fleet, struct buf *out, struct err *err)
{
    struct metrics page = {.out = out};
    cJSON *overview = json_object(&page.arena);
    bool ok = overview_sites(fleet, NULL, overview, err);
    if (ok) {
        add_sites(&page, json_get(overview, "sites"));
        metrics_gauge(&page, "fleet_configurations",
                      "How many different configurations the sites have.",
                      cJSON_GetArraySize(json_get(overview, "configs")));
    }
    arena_free(&page.arena);
    return ok;
}
