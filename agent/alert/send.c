#include "agent/alert/alert.h"

#include "agent/connect/connect.h"
#include "agent/connect/web.h"
#include "platform/base/clock.h"
#include "platform/base/text.h"
#include "platform/net/smtp.h"

#define CHAT_PATIENCE (20 * CLOCK_SECOND)
#define LONGEST_INTERVAL (30 * CLOCK_SECOND)

enum { SLACK_SECTION_MOST = 3000 };

static bool send_email(struct arena *arena, const struct config_alert *alert, struct store *store,
                       const struct message *message, bool trial, struct err *err)
{
    struct mail mail = {
        .server = alert->smtp,
        .starttls = alert->starttls,
        .to_all = trial,
        .from = alert->from,
        .to = alert->to,
        .subject = message->subject,
        .text = arena_printf(arena, "%s\n", texts_join(arena, &message->paragraphs, "\n\n"))};
    if (alert->user.place && (!(mail.user = secret_text(arena, store, &alert->user, err)) ||
                              !(mail.password = secret_text(arena, store, &alert->password, err))))
        return false;
    return web_read_tls(arena, &alert->web.tls, &mail.tls, err) && smtp_send(&mail, err);
}

/* Slack reads these three as mentions and links, such as <!channel>. */
static const char *slack_escape(struct arena *arena, const char *text)
{
    SCOPED(buf_free) struct buf out = {0};
    for (const char *c = text; *c && out.len + strlen("&amp;") <= SLACK_SECTION_MOST; c++)
        buf_add(&out, *c == '&'   ? STR("&amp;")
                      : *c == '<' ? STR("&lt;")
                      : *c == '>' ? STR("&gt;")
                                  : (struct str){c, 1});
    return arena_text(arena, (struct str){buf_text(&out), text_valid_len(buf_str(&out))});
}

static cJSON *add_typed(cJSON *to, const char *name, const char *type)
{
    cJSON *object = json_add_object(to, name);
    json_add_text(object, "type", type);
    return object;
}

/* With blocks, `text` is only for the notification. */
static const cJSON *slack_body(struct arena *arena, const text_list *parts)
{
    cJSON *body = json_object(arena);
    json_add_text(body, "text", slack_escape(arena, parts->at[0]));
    json_add_flag(body, "mrkdwn", false);
    json_add_flag(body, "unfurl_links", false);
    json_add_flag(body, "unfurl_media", false);
    cJSON *blocks = json_add_array(body, "blocks");
    list_each (part, parts) {
        cJSON *text = add_typed(add_typed(blocks, NULL, "section"), "text", "plain_text");
        json_add_text(text, "text", slack_escape(arena, *part));
        json_add_flag(text, "emoji", false);
    }
    return body;
}

/* A TextRun takes no Markdown, and a card without entities mentions nobody. */
static const cJSON *teams_body(struct arena *arena, const text_list *parts)
{
    cJSON *body = json_object(arena);
    json_add_text(body, "type", "message");
    cJSON *attachment = json_add_object(json_add_array(body, "attachments"), NULL);
    json_add_text(attachment, "contentType", "application/vnd.microsoft.card.adaptive");
    json_add_text(attachment, "contentUrl", NULL);
    cJSON *card = add_typed(attachment, "content", "AdaptiveCard");
    json_add_text(card, "$schema", "http://adaptivecards.io/schemas/adaptive-card.json");
    json_add_text(card, "version", "1.2");
    cJSON *blocks = json_add_array(card, "body");
    list_each (part, parts) {
        char *rest = arena_text(arena, str_of(*part));
        for (bool first = true; rest; first = false) {
            cJSON *run =
                add_typed(json_add_array(add_typed(blocks, NULL, "RichTextBlock"), "inlines"), NULL,
                          "TextRun");
            json_add_text(run, "text", strsep(&rest, "\n"));
            json_add_text(run, "weight", first ? "Bolder" : "Default");
        }
    }
    return body;
}

static bool send_chat(struct arena *arena, const struct config_alert *alert, struct store *store,
                      const struct message *message, struct err *err)
{
    struct web web;
    text_list parts = {0};
    if (!web_open(arena, &alert->web, store, &web, err))
        return false;
    texts_add(arena, &parts, message->subject);
    texts_append(arena, &parts, message->paragraphs);
    web.request.body = str_of(
        json_line(arena, (alert->type == ALERT_SLACK ? slack_body : teams_body)(arena, &parts)));
    web.request.timeout = CHAT_PATIENCE;
    texts_add(arena, &web.request.headers, "Content-Type: application/json");
    long status = http_send(web.http, &web.request, err);
    return status / 100 == 2 || (status && web_refused(&web, status, err));
}

static bool send(const struct config_alert *alert, struct store *store,
                 const struct message *message, bool trial, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    if (alert->type == ALERT_EMAIL ? send_email(&arena, alert, store, message, trial, err)
                                   : send_chat(&arena, alert, store, message, err))
        return true;
    err_locate(err, "%s", alert_type_names[alert->type]);
    return false;
}

/* What is due is kept before it is sent, so a kill can repeat a message but not lose it. */
static bool alert_one(struct alerter *alerter, const struct config_alert *alert,
                      const trouble_list *troubles, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const cJSON *memory = alerter->load(alerter->context, &arena, alert, err);
    if (!err_none(err))
        return false;
    const struct news news = news_of(&arena, alert, alerter->name, memory, troubles, clock_now());
    if (!(memory && text_equal(json_line(&arena, memory), news.unsent)) &&
        !alerter->save(alerter->context, alert, news.unsent, err))
        return false;
    if (!news.message.paragraphs.len)
        return true;
    if (!send(alert, alerter->store, &news.message, false, err))
        return false;
    alerter->sent = true;
    return alerter->save(alerter->context, alert, news.sent, err);
}

bool alert_all(struct alerter *alerter, const alert_list *alerts, const trouble_list *troubles,
               struct err *err)
{
    list_each (alert, alerts)
        (void)alert_one(alerter, alert, troubles, err_none(err) ? err : &(struct err){0});
    return err_none(err);
}

int64_t alert_interval(const alert_list *alerts)
{
    int64_t interval = LONGEST_INTERVAL;
    list_each (alert, alerts)
        interval = alert->after / 4 < interval ? alert->after / 4 : interval;
    return interval > CLOCK_SECOND ? interval : CLOCK_SECOND;
}

void alert_test(struct probe *probe, const struct alerter *alerter, const alert_list *alerts)
{
    struct message trial = {arena_printf(probe->arena, "Siphon %s: a trial",
                                         text_excerpt(probe->arena, str_of(alerter->name)))};
    texts_add(probe->arena, &trial.paragraphs, "Alerts reach you.\nNothing is wrong.");
    list_each (alert, alerts)
        (void)probe_note(probe,
                         arena_printf(probe->arena, "send a trial by alert %td (%s)",
                                      alert - alerts->at + 1, alert_type_names[alert->type]),
                         send(alert, alerter->store, &trial, true, &probe->err));
}
