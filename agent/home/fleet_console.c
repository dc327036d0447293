#include "agent/home/home.h"

#include "agent/home/decide.h"
#include "agent/orders/change.h"
#include "agent/state/event_words.h"
#include "platform/base/log.h"
#include "platform/base/metrics.h"

enum { EVENTS_SHOWN = 100 };

static void add_event(void *list, const cJSON *event)
{
    SCOPED(arena_free) struct arena arena = {0};
    cJSON *entry = json_add_object(list, NULL);
    json_add_text(entry, "time", json_word(event, "timestamp"));
    json_add_text(entry, "type", json_word(event, "type"));
    json_add_text(entry, "subject", event_subject(&arena, event));
    json_add_text(entry, "summary", event_summary(&arena, event));
}

/* All sites, or the one named with its events. */
static bool show_sites(struct fleet *fleet, const struct console_call *call, struct err *err)
{
    const char *site = json_text(call->body, "site");
    cJSON *found = json_add_object(call->result, "fleet"), *each;
    if (!overview_sites(fleet, site, found, err))
        return false;
    if (site && !json_get(found, "sites")->child)
        return console_unknown("site", site, err);
    cJSON_ArrayForEach (each, json_get(found, "sites"))
        json_add_text(each, "note", overview_note(call->arena, each));
    json_add_text(call->result, "operator", fleet->signer ? fleet->signer->name : NULL);
    return !site || (overview_events(fleet, site, EVENTS_SHOWN, add_event,
                                     json_add_array(call->result, "events"), err) &&
                     dispatch_list(fleet, site, call->result, err));
}

static bool propose(struct fleet *fleet, const struct console_call *call, struct proposal *proposal,
                    struct err *err)
{
    *proposal = (struct proposal){.arena = call->arena,
                                  .order.repair = json_flag(call->body, "repair"),
                                  .life = DECISION_LIFE,
                                  .standing = json_flag(call->body, "standing"),
                                  .change_id = json_text(call->body, "change"),
                                  .site = json_word(call->body, "site"),
                                  .target = json_text(call->body, "target")};
    while (proposal->order.action < ORDER_SYNC &&
           !text_equal(order_action_names[proposal->order.action], json_text(call->body, "action")))
        proposal->order.action++;
    return decide_find(fleet, proposal, err);
}

/* What the page shows before an order. It may be looked at without a key. */
static bool show_proposal(struct fleet *fleet, const struct console_call *call, struct err *err)
{
    struct proposal proposal;
    if (!propose(fleet, call, &proposal, err))
        return false;
    const text_list lines = decide_lines(&proposal);
    bool repairable = proposal.addressees.len;
    list_each (each, &proposal.addressees)
        repairable &= json_flag(each->change, "repairable");
    json_add_texts(call->result, "lines", &lines);
    json_add_count(call->result, "runs", proposal.addressees.len);
    json_add_flag(call->result, "repairable", repairable);
    json_add_flag(call->result, "canStand",
                  proposal.change && !change_unfit_to_stand(proposal.change));
    return true;
}

/* The page sends back the lines that it has shown. */
static bool give_orders(struct fleet *fleet, const struct console_call *call, struct err *err)
{
    struct proposal proposal;
    if (!fleet->signer)
        return console_unknown("call", call->name, err);
    if (!propose(fleet, call, &proposal, err))
        return false;
    struct proposal as_shown = proposal; /* the repair is chosen beside them */
    as_shown.order.repair = false;
    const text_list lines = decide_lines(&as_shown),
                    shown = json_texts(call->arena, call->body, "lines");
    if (text_equal(texts_join(call->arena, &lines, "\n"), texts_join(call->arena, &shown, "\n")))
        return decide_sign(fleet, &proposal, fleet->signer, call->result, err);
    err_set(err, ERR_OPERATOR, "accept.stale",
            "the sites have reported something new, so nothing was signed");
    return err_hint(err, "Look at it again.");
}

static bool answer_call(const void *context, const struct console_call *call, struct err *err)
{
    static const struct {
        const char *name;
        bool (*run)(struct fleet *, const struct console_call *, struct err *);
    } calls[] = {{"sites", show_sites}, {"proposal", show_proposal}, {"order", give_orders}};
    struct fleet *fleet = (struct fleet *)context;
    for (size_t i = 0; i < COUNT(calls); i++)
        if (text_equal(calls[i].name, call->name))
            return fleet_end(fleet, fleet_begin(fleet, err) && calls[i].run(fleet, call, err), err);
    return console_unknown("call", call->name, err);
}

static void send_metrics(struct fleet *fleet, struct answer *answer)
{
    struct err err = {0};
    bool ok = fleet_end(
        fleet, fleet_begin(fleet, &err) && fleet_metrics(fleet, &answer->body, &err), &err);
    answer->status = ok ? 200 : 500;
    answer->type = METRICS_TYPE;
    if (!ok)
        log_error(&err);
}

void fleet_console_handle(void *context, const struct request *request, struct answer *answer)
{
    const struct fleet *fleet = context;
    if (text_equal(request->path, "/metrics") && console_is_ours(request))
        send_metrics(context, answer);
    else
        console_handle(&(struct console){.dir = fleet->config->dir,
                                         .command = "siphon home console",
                                         .script = "/static/fleet.js",
                                         .answer = answer_call,
                                         .context = fleet},
                       request, answer);
}
