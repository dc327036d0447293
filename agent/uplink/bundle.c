#include "agent/uplink/uplink.h"

#include "agent/state/event.h"
#include "agent/state/resources.h"
#include "agent/status/status.h"
#include "platform/base/clock.h"
#include "platform/base/log.h"
#include "platform/base/text.h"
#include "platform/os/file.h"

/* The events are measured before they are indented. */
enum { BUNDLE_FORMAT = 1, EVENTS_MOST = BUNDLE_MOST / 4 };

#define CERTIFICATE "\n-----BEGIN CERTIFICATE-----"
#define SIGNATURE "Signature: "

/* In base64 once more, so that the JSON still ends at the first line of dashes. */
static void add_request(cJSON *content, const char *request)
{
    SCOPED(buf_free) struct buf encoded = {0};
    crypto_base64(str_of(request), &encoded);
    json_add_text(content, "renewalRequest", buf_text(&encoded));
}

static bool write_content(struct arena *arena, const struct config *config, struct store *store,
                          struct buf *out, uint64_t *count, uint64_t *last, struct err *err)
{
    struct site_status site;
    job_list jobs = resources_select(arena, config, store, NULL);
    list_each (job, &jobs)
        (void)orders_publish(job, &(struct err){0}); /* damage shows in the status */
    if (!status_of_site(arena, config, store, NULL, clock_now(), &site, err))
        return false;
    cJSON *content = json_object(arena);
    json_add_count(content, "siphonBundle", BUNDLE_FORMAT);
    json_add_copy(content, "status", status_json(arena, &site, STATUS_CODES));
    if (config->home.offline && !config->home.web.tls.cert)
        add_request(content, enroll_request(arena, store, site.cert.name, err));
    cJSON *events = json_add_array(content, "events");
    size_t bytes = 0;
    for (const cJSON *event; bytes < EVENTS_MOST && event_next(arena, store, last, &event, err);
         ++*count) {
        json_add_copy(events, NULL, event);
        bytes += strlen(json_line(arena, event));
    }
    if (bytes >= EVENTS_MOST)
        log_warning("the newest events do not fit. Lower `history`, and export again later");
    json_export(content, true, out);
    return err_none(err);
}

bool bundle_export(struct arena *arena, const struct config *config, struct store *store,
                   const char *path, uint64_t *events, struct err *err)
{
    SCOPED(buf_free) struct buf text = {0}, signature = {0};
    struct credentials credentials;
    struct x509_facts cert;
    struct channel channel;
    uint64_t last = *events = 0;
    if (!credentials_in_use(arena, config, store, true, &credentials, &cert, err) ||
        !channel_load(arena, store, CHANNEL_HOME, &channel, err) ||
        !write_content(arena, config, store, &text, events, &last, err))
        return false;
    if (!x509_is_pair(credentials.own)) {
        err_set(err, ERR_OPERATOR, "http.client_certificate", "the key is not the certificate's");
        return err_hint(err, "`tls.cert` and `tls.key` must be a matching pair of PEM files.");
    }
    const char *chain = x509_certificates(arena, credentials.own.cert);
    buf_printf(&text, "\n%s", chain);
    x509_sign(credentials.own.key, buf_str(&text), &signature);
    buf_add(&text, STR(SIGNATURE));
    crypto_base64(buf_str(&signature), &text);
    buf_char(&text, '\n');
    if (!file_replace(path, buf_str(&text), 0644))
        return err_system(err, "bundle.io", "write", path);
    if (!config->home.offline)
        return true;
    channel =
        (struct channel){.sent = channel.exported, .exported = last, .last_contact = clock_now()};
    return channel_save(store, CHANNEL_HOME, &channel, err);
}

/* Undoes what Windows does to a text file. JSON and PEM hold no bare carriage return. */
static char *normalise(struct arena *arena, struct str text)
{
    (void)str_skip(&text, STR(TEXT_BYTE_ORDER_MARK));
    text = str_trim(text);
    char *clean = arena_alloc(arena, text.len + 1), *out = clean;
    for (size_t i = 0; i < text.len; i++)
        if (text.at[i] != '\r' || text.at[i + 1] != '\n')
            *out++ = (char)(text.at[i] ? text.at[i] : '?');
    return clean;
}

static bool is_signed(const char *cert, struct str text, const char *encoded)
{
    SCOPED(buf_free) struct buf signature = {0}, again = {0};
    if (!crypto_unbase64(str_of(encoded), &signature))
        return false;
    crypto_base64(buf_str(&signature), &again);
    return text_equal(buf_text(&again), encoded) && x509_is_signed(cert, text, buf_str(&signature));
}

bool bundle_read(struct arena *arena, struct str given, struct bundle *bundle, struct err *err)
{
    const char *text = normalise(arena, given), *cert = strstr(text, CERTIFICATE);
    const char *line = cert ? strstr(cert, "\n" SIGNATURE) : NULL;
    if (!line) {
        err_set(err, ERR_DATA, "bundle.malformed", "it is not a bundle, or is cut off");
        return err_hint(err, "Copy the whole file that `siphon report export` wrote.");
    }
    line++;
    bundle->cert = arena_text(arena, (struct str){cert, (size_t)(line - cert)});
    if (!is_signed(bundle->cert, (struct str){text, (size_t)(line - text)},
                   line + strlen(SIGNATURE))) {
        err_set(err, ERR_DATA, "bundle.altered", "it has been altered since it was signed");
        return err_hint(err, "Export it again, and carry it over unchanged.");
    }
    const cJSON *content = json_parse(arena, (struct str){text, (size_t)(cert - text)});
    bundle->status = json_get(content, "status");
    SCOPED(buf_free) struct buf request = {0};
    (void)crypto_unbase64(str_of(json_word(content, "renewalRequest")), &request);
    bundle->request = request.len ? arena_text(arena, buf_str(&request)) : NULL;
    bundle->events = json_get(content, "events");
    if (json_count(content, "siphonBundle") == BUNDLE_FORMAT)
        return true;
    err_set(err, ERR_OPERATOR, "bundle.newer", "this Siphon does not know its format");
    return err_hint(err, "Install the site's version of Siphon at home.");
}
