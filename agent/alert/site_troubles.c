#include "agent/alert/alert.h"

#include "agent/review/held.h"
#include "agent/status/status.h"
#include "platform/base/clock.h"
#include "platform/base/log.h"
#include "platform/os/file.h"

static void add_warnings(struct arena *arena, const char *owner, const warning_list *warnings,
                         trouble_list *troubles)
{
    list_each (warning, warnings) {
        const char *title = arena_printf(arena, "%s has the warning %s", owner, warning->code);
        *list_add(arena, troubles) =
            (struct trouble){title, TROUBLE_WARNING, title,
                             arena_printf(arena, "Siphon warns that %s. %s",
                                          warning_message(arena, warning), warning_hint(warning))};
    }
}

static void add_resource(struct arena *arena, const struct resource_status *status,
                         trouble_list *troubles)
{
    const char *name = status->job->resource->name, *word = shell_word(arena, name);
    const struct failure *failure = health_failure(&status->health);
    const struct run *head = &status->queued.head;
    text_list holds = {0};
    texts_add(arena, &holds, arena_printf(arena, "%s %d", head->id ? head->id : "", head->stage));
    if (run_is_held(head))
        *list_add(arena, troubles) =
            (struct trouble){arena_printf(arena, "held %s", name), TROUBLE_HELD,
                             arena_printf(arena, "%s is held", name),
                             arena_printf(arena,
                                          "Why: %s. Nothing new is loaded until someone decides. "
                                          "Run `siphon drift show %s` at the site.",
                                          run_reason(arena, head), word),
                             holds};
    if (failure)
        *list_add(arena, troubles) =
            (struct trouble){arena_printf(arena, "failing %s", name), TROUBLE_FAILING,
                             arena_printf(arena, "%s is failing", name),
                             arena_printf(arena,
                                          "The error is %s. What was read is safe. `siphon status "
                                          "%s` at the site gives the cause and the next step.",
                                          failure->code, word)};
    if (status->stale)
        *list_add(arena, troubles) = (struct trouble){
            arena_printf(arena, "stale %s", name), TROUBLE_STALE,
            arena_printf(arena, "%s is stale", name),
            arena_printf(
                arena,
                "Its source has had nothing new since %s UTC. Check whatever should fill it.",
                clock_format(arena, status->health.last_change, "%F %R"))};
    add_warnings(arena, name, &status->warnings, troubles);
}

static trouble_list troubles_of(struct arena *arena, const struct site_status *site)
{
    trouble_list troubles = {0};
    list_each (status, &site->resources)
        add_resource(arena, status, &troubles);
    add_warnings(arena, "the service", &site->warnings, &troubles);
    if (site->cert.until && site->cert.until - site->now < ALERT_CERTIFICATE_DAYS * CLOCK_DAY)
        *list_add(arena, &troubles) = (struct trouble){
            "certificate", TROUBLE_CERTIFICATE, "the certificate for home needs renewing",
            arena_printf(arena,
                         "Its last day is %s, after which home takes nothing from this site. See "
                         "`siphon status`.",
                         clock_format(arena, site->cert.until, "%F"))};
    return troubles;
}

static const cJSON *load(void *store, struct arena *arena, const struct config_alert *alert,
                         struct err *err)
{
    return channel_load_alert(arena, store, alert, err);
}

static bool save(void *store, const struct config_alert *alert, const char *memory, struct err *err)
{
    return channel_save_alert(store, alert, memory, err);
}

bool alert_site(const struct job *job, struct err *err)
{
    struct arena *arena = job->arena;
    struct alerter alerter = {job->config->site, job->store, load, save, job->store};
    struct site_status site;
    if (!file_lock(arena,
                   arena_printf(arena, "%s/%s.lock", store_folder(job->store),
                                channel_names[CHANNEL_ALERTS]),
                   0) ||
        !status_of_site(arena, job->config, job->store, NULL, clock_now(), &site, err))
        return err_none(err);
    const trouble_list troubles = troubles_of(arena, &site);
    struct channel *channel = &site.channels[CHANNEL_ALERTS];
    bool ok = alert_all(&alerter, &job->config->alerts, &troubles, err);
    bool news = !text_equal(ok ? NULL : err->code, channel->failure.code);
    if (news && !ok)
        log_failure(channel_names[CHANNEL_ALERTS], err->code, err->message, err->hint);
    channel->last_contact = alerter.sent ? clock_now() : channel->last_contact;
    channel->failure = failure_of(arena, err);
    return (!(news || alerter.sent) ||
            channel_save(job->store, CHANNEL_ALERTS, channel, ok ? err : &(struct err){0})) &&
           ok;
}
