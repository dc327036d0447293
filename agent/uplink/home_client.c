#include "agent/uplink/uplink.h"

#include "platform/base/clock.h"

enum { ANSWER_MOST = 1 << 20 };

bool home_client_open(struct arena *arena, const struct config *config, struct store *store,
                      bool as_site, struct home_client *client, struct err *err)
{
    struct http_request *request = &client->web.request;
    const struct credentials *credentials = &client->credentials;
    client->arena = arena;
    if (!credentials_in_use(arena, config, store, as_site, &client->credentials, &client->cert,
                            err) ||
        !web_open(arena, &config->home.web, store, &client->web, err))
        return false;
    request->tls = (struct http_tls){.ca = credentials->ca,
                                     .cert = as_site ? credentials->own.cert : NULL,
                                     .key = as_site ? credentials->own.key : NULL};
    request->timeout = 30 * CLOCK_SECOND;
    texts_add(arena, &request->headers, "Content-Type: application/json");
    if (client->web.url.secure)
        return true;
    err_set(err, ERR_OPERATOR, "http.url", "home's `url` does not start with https://");
    return err_hint(err, "Home speaks only HTTPS.");
}

static const cJSON *read_answer(struct home_client *client, struct err *err)
{
    SCOPED(buf_free) struct buf text = {0};
    char *into = buf_room(&text, ANSWER_MOST);
    for (size_t got = 1; got && text.len < ANSWER_MOST; text.len += got)
        if (!http_read(client->web.http, into + text.len, ANSWER_MOST - text.len, &got, err))
            return NULL;
    return json_parse(client->arena, buf_str(&text));
}

/* Home's own errors are passed on, even those of a newer home. A proxy's are not. */
static void explain(const struct home_client *client, long status, const cJSON *answer,
                    struct err *err)
{
    const cJSON *error = json_get(answer, "error");
    (void)web_refused(&client->web, status, err);
    if (!str_starts(str_of(json_text(error, "code")), STR("home.")))
        return;
    err_set(err, err->kind, json_word(error, "code"), "%s", json_word(error, "message"));
    err_set_hint(err, "%s", json_word(error, "hint"));
}

bool home_client_call(struct home_client *client, const char *path, const cJSON *body,
                      const cJSON **answer, struct err *err)
{
    struct http_request request = client->web.request;
    request.url = url_below(client->arena, request.url, path);
    request.body = str_of(body ? json_line(client->arena, body) : NULL);
    long status = http_send(client->web.http, &request, err);
    const cJSON *said = status ? read_answer(client, err) : NULL;
    if (answer)
        *answer = said;
    if (err_none(err) && status / 100 == 2)
        return true;
    if (err_none(err))
        explain(client, status, said, err);
    else if (text_equal(err->code, "http.certificate"))
        err_set_hint(err, "`home.url` must name this site's own home, by one of its `hostnames`. "
                          "Check this machine's clock too.");
    err_locate(err, "%s", client->web.url.origin);
    return false;
}
