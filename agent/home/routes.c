#include "agent/home/home.h"

#include "platform/base/log.h"

struct exchange {
    struct fleet *fleet;
    const struct request *request;
    struct arena *arena;
    const cJSON *body;
    cJSON *result;
};

static bool admit(const struct exchange *exchange, struct err *err)
{
    const struct request *request = exchange->request;
    return registry_admit(exchange->fleet, exchange->arena, request->trust, &request->peer, err) &&
           receive_contact(exchange->fleet, exchange->arena, &request->peer, err);
}

static bool post_events(const struct exchange *exchange, struct err *err)
{
    uint64_t added = 0;
    bool ok = admit(exchange, err) &&
              receive_events(exchange->fleet, exchange->arena, exchange->request->peer.name,
                             json_get(exchange->body, "events"), &added, err);
    json_add_count(exchange->result, "added", added);
    return ok;
}

static bool post_heartbeat(const struct exchange *exchange, struct err *err)
{
    const struct request *request = exchange->request;
    const cJSON *home = json_get(exchange->body, "home");
    const cJSON *allowed = json_get(home, "orders"); /* NULL if it knows of no orders */
    text_list actions = json_texts(exchange->arena, home, "orders");
    return admit(exchange, err) &&
           receive_heartbeat(exchange->fleet, exchange->arena, request->peer.name, exchange->body,
                             request_header(request, "Siphon-Instance"), err) &&
           (!allowed || dispatch_waiting(exchange->fleet, request->peer.name,
                                         texts_have(&actions, order_action_names[ORDER_ACCEPT]),
                                         exchange->result, err));
}

static bool get_authority(const struct exchange *exchange, struct err *err)
{
    json_add_text(exchange->result, "ca", exchange->fleet->authority.pair.cert);
    return err_none(err);
}

static bool post_enroll(const struct exchange *exchange, struct err *err)
{
    return registry_enroll(exchange->fleet, exchange->arena, json_word(exchange->body, "token"),
                           json_word(exchange->body, "csr"), exchange->result, err);
}

static bool post_renew(const struct exchange *exchange, struct err *err)
{
    const struct request *request = exchange->request;
    return registry_renew(exchange->fleet, exchange->arena, request->trust, &request->peer,
                          json_word(exchange->body, "csr"), exchange->result, err);
}

static const struct route {
    const char *method, *path;
    bool (*run)(const struct exchange *, struct err *);
} routes[] = {
    {"POST", "/v1/events", post_events},  {"POST", "/v1/heartbeat", post_heartbeat},
    {"POST", "/v1/renew", post_renew},    {"POST", "/v1/enroll", post_enroll},
    {"GET", "/v1/enroll", get_authority},
};

static int run(const struct exchange *exchange, struct err *err)
{
    const struct request *request = exchange->request;
    struct fleet *fleet = exchange->fleet;
    for (const struct route *route = routes; route < routes + COUNT(routes); route++) {
        if (!text_equal(route->method, request->method) || !text_equal(route->path, request->path))
            continue;
        if (fleet_end(fleet, fleet_begin(fleet, err) && route->run(exchange, err), err))
            return 200;
        if (fleet_refused(err))
            return text_equal(err->code, "home.request") ? 400
                   : request->trust == X509_ABSENT       ? 401
                                                         : 403;
        log_error(err);
        err_set(err, ERR_RETRY, "home.unavailable", "home cannot use its database");
        err_set_hint(err, "Try again later, and see home's log.");
        return 503;
    }
    err_set(err, ERR_USAGE, "home.route", "home has no such route");
    err_set_hint(err, "Give `home.url` without a path.");
    return 404;
}

void routes_handle(void *fleet, const struct request *request, struct answer *answer)
{
    struct exchange exchange = {.fleet = fleet,
                                .request = request,
                                .arena = request->arena,
                                .body = json_parse(request->arena, request->body),
                                .result = json_object(request->arena)};
    struct err err = {0};
    answer->status = run(&exchange, &err);
    answer->type = "application/json";
    if (!err_none(&err))
        json_add_error(exchange.result = json_object(request->arena), &err);
    json_export(exchange.result, false, &answer->body);
    buf_char(&answer->body, '\n');
}
