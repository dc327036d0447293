#include "agent/home/decide.h"

#include "agent/home/home.h"
#include "agent/orders/change.h"
#include "platform/base/text.h"
#include "platform/os/file.h"

enum { KEY_MOST = 16 * 1024, SITES_SHOWN = 10 };

bool operator_key_read(struct arena *arena, const char *path, struct operator_key *signer,
                       struct err *err)
{
    *signer = (struct operator_key){text_safe(arena, str_of(order_operator(arena, path))),
                                    file_text(arena, path, KEY_MOST)};
    if (!signer->key)
        return err_system(err, "order.key", "read", path);
    if (x509_public_key(arena, signer->key))
        return true;
    err_set(err, ERR_USAGE, "order.key", "%s is not a private key", path);
    return err_hint(err, "Give the .key file from `siphon home keygen NAME`.");
}

/* Home's pages show a connection by its id, and the site knows it by its name. Returns the target
 * as the site would spell it, or NULL if it does not name this resource. */
static const char *match_target(struct arena *arena, const char *target, const cJSON *resource)
{
    const char *name = json_word(resource, "connection"), *key = json_word(resource, "resourceKey");
    const char *const spellings[] = {name, json_word(resource, "connectionId")};
    for (size_t i = 0; i < COUNT(spellings); i++) {
        if (text_equal(target, spellings[i]))
            return arena_text(arena, str_of(name));
        if (text_equal(target, arena_printf(arena, "%s/%s", spellings[i], key)))
            return arena_printf(arena, "%s/%s", name, key);
    }
    return NULL;
}

static const cJSON *kept(struct arena *arena, const cJSON *json)
{
    return json_parse(arena, str_of(json_line(arena, json)));
}

static void search_site(void *context, const cJSON *row)
{
    struct proposal *proposal = context;
    struct arena *arena = proposal->arena;
    const cJSON *status = json_get(row, "status"), *resource;
    text_list allowed = json_texts(arena, json_get(status, "home"), "orders");
    struct addressee found = {.site = arena_text(arena, str_of(json_word(row, "site"))),
                              .allows =
                                  texts_have(&allowed, order_action_names[proposal->order.action])};
    if (proposal->order.action == ORDER_SYNC) {
        cJSON_ArrayForEach (resource, json_get(status, "resources"))
            found.target =
                found.target ? found.target : match_target(arena, proposal->target, resource);
        if (found.target || !proposal->target)
            *list_add(arena, &proposal->addressees) = found;
        return;
    }
    cJSON_ArrayForEach (resource, json_get(status, "resources")) {
        const cJSON *held = json_get(resource, "held"), *change = json_get(held, "change");
        if (!change ||
            !(proposal->change_id ? text_equal(change_id(arena, change), proposal->change_id)
                                  : match_target(arena, proposal->target, resource) != NULL))
            continue;
        found.target = arena_printf(arena, "%s/%s", json_word(change, "connection"),
                                    json_word(change, "resource"));
        found.run_id = arena_text(arena, str_of(json_word(held, "runId")));
        found.change = kept(arena, change);
        *list_add(arena, &proposal->addressees) = found;
    }
}

static bool find_change(struct fleet *fleet, struct proposal *proposal, struct err *err)
{
    const char *text;
    if (!fleet_ask(fleet, proposal->arena,
                   fleet_sql("SELECT change FROM changes WHERE id = $1", proposal->change_id),
                   &text, 1, err))
        return false;
    proposal->change = json_parse(proposal->arena, str_of(text ? text : ""));
    if (!proposal->change ||
        !text_equal(change_id(proposal->arena, proposal->change), proposal->change_id)) {
        err_set(err, ERR_USAGE, "home.change", "home knows no change with the id %s",
                proposal->change_id);
        return err_hint(err, "`siphon home sites` gives the ids.");
    }
    return true;
}

static bool check_standing(const struct proposal *proposal, struct err *err)
{
    const char *kind = proposal->change ? change_unfit_to_stand(proposal->change) : NULL;
    if (proposal->change && !kind && !order_corrects(&proposal->order))
        return true;
    err_set(err, ERR_USAGE, "home.standing", "a standing approval %s",
            kind               ? arena_printf(proposal->arena, "never covers %s", kind)
            : proposal->change ? "takes a change as it is, without a correction or a repair"
                               : "needs the id of a change");
    return err_hint(err, "Accept the runs that are held now, without a standing approval.");
}

#define SITE_ROWS                                                                                  \
    "SELECT json_build_object('site', site, 'status', status) FROM sites WHERE NOT revoked AND "

bool decide_find(struct fleet *fleet, struct proposal *proposal, struct err *err)
{
    const struct db_query query =
        proposal->change_id ? fleet_sql(SITE_ROWS "strpos(trouble::text, $1) > 0 ORDER BY site",
                                        proposal->change_id)
                            : fleet_sql(SITE_ROWS "site = $1", proposal->site);
    if (!(proposal->change_id ? find_change(fleet, proposal, err)
                              : registry_knows(fleet, proposal->arena, proposal->site, err)) ||
        (proposal->standing && !check_standing(proposal, err)) ||
        !fleet_each_json(fleet, query, search_site, proposal, err))
        return false;
    if (proposal->addressees.len || proposal->standing)
        return true;
    if (proposal->change_id)
        err_set(err, ERR_OPERATOR, "home.not_held", "no site is held by %s", proposal->change_id);
    else
        err_set(err, ERR_OPERATOR, "home.not_held", "site %s has reported no %s `%s`",
                proposal->site,
                proposal->order.action == ORDER_SYNC ? "connection or resource" : "held run of",
                proposal->target ? proposal->target : "");
    return err_hint(err, "See `siphon home sites`. A site describes a held run in its next "
                         "heartbeat or bundle, unless its Siphon is from before orders.");
}

static void add_change_lines(struct arena *arena, text_list *lines, const cJSON *change,
                             bool counts)
{
    text_list entries = change_lines(arena, change, counts);
    texts_add(arena, lines,
              arena_printf(arena, "Change %s of %s/%s:", change_id(arena, change),
                           json_word(change, "connection"), json_word(change, "resource")));
    list_each (entry, &entries)
        texts_add(arena, lines, arena_printf(arena, "  %s", *entry));
}

static uint64_t harm_of(const cJSON *change)
{
    return change_deletes(change) + json_count(json_get(change, "rows"), "deleted") +
           json_count(json_get(change, "misfits"), "values");
}

static const char *order_words(const struct proposal *proposal)
{
    struct arena *arena = proposal->arena;
    const struct order *order = &proposal->order;
    text_list parts = {0};
    texts_add(arena, &parts, order_action_names[order->action]);
    list_each (rename, &order->renames)
        texts_add(arena, &parts, arena_printf(arena, "follow %s → %s", rename->from, rename->to));
    list_each (name, &order->denied)
        texts_add(arena, &parts,
                  arena_printf(arena, "take %s as gone, so that its columns turn NULL", *name));
    if (order->repair)
        texts_add(arena, &parts, "repair the columns");
    if (order->action == ORDER_REJECT)
        texts_add(arena, &parts,
                  order->skip ? "the run's records are not read again"
                              : "the source is read again");
    return arena_printf(arena, "The order: %s.", texts_join(arena, &parts, "; "));
}

/* Of many sites it lists the first few, and every one at which something would be lost. A site has
 * foretold only what comes of accepting the change as it is. */
text_list decide_lines(const struct proposal *proposal)
{
    struct arena *arena = proposal->arena;
    text_list lines = {0};
    const struct order *order = &proposal->order;
    bool plain = order->action == ORDER_ACCEPT && !order_corrects(order);
    uint64_t unlisted = 0, closed = 0;
    if (proposal->change && !proposal->addressees.len)
        add_change_lines(arena, &lines, proposal->change, false);
    list_each (each, &proposal->addressees) {
        bool first = each == proposal->addressees.at;
        closed += !each->allows;
        if (!each->change)
            continue;
        if (first || !proposal->change)
            add_change_lines(arena, &lines, each->change, true);
        if (each - proposal->addressees.at >= SITES_SHOWN && !harm_of(each->change))
            unlisted++;
        else
            texts_add(arena, &lines,
                      arena_printf(arena, "At %s, %s: %s", each->site, each->run_id,
                                   plain ? change_effect(arena, each->change)
                                         : text_plural(arena, json_count(each->change, "records"),
                                                       "record")));
    }
    if (unlisted)
        texts_add(arena, &lines,
                  arena_printf(arena, "And at %s, which report no deletes and no misfits.",
                               text_plural(arena, unlisted, "more site")));
    if (closed)
        texts_add(arena, &lines,
                  arena_printf(arena,
                               "Of these sites, %s had not allowed `%s` by their last report.",
                               text_count(arena, closed), order_action_names[order->action]));
    if (!plain && order->action != ORDER_SYNC)
        texts_add(arena, &lines, order_words(proposal));
    return lines;
}

static void add_signed(struct arena *arena, struct order order, const struct operator_key *signer,
                       cJSON *rows, cJSON *list)
{
    order.id = arena_printf(arena, "ord_%s", crypto_random_hex(arena, 8));
    const char *text = order_text(arena, &order);
    cJSON *row = json_add_object(rows, NULL), *entry = json_add_object(list, NULL);
    cJSON *both[] = {row, entry};
    for (size_t i = 0; i < COUNT(both); i++) {
        json_add_text(both[i], "id", order.id);
        json_add_text(both[i], "site", order.site);
        json_add_text(both[i], "action", order_action_names[order.action]);
        json_add_text(both[i], "target", order.cancels ? order.cancels : order.target);
        json_add_text(both[i], "change", order.change);
    }
    json_add_time(entry, "expiresAt", order.expires_at);
    json_add_text(row, "operator", signer->name);
    json_add_time(row, "issued_at", order.issued_at);
    json_add_time(row, "expires_at", order.expires_at);
    json_add_text(row, "body", text);
    json_add_text(row, "signature", order_sign(arena, signer->key, text));
}

#define COLUMNS "id, site, action, target, change, operator, issued_at, expires_at, body, signature"

static bool insert(struct fleet *fleet, struct arena *arena, const cJSON *rows, struct err *err)
{
    return fleet_run(fleet,
                     fleet_sql("INSERT INTO orders (" COLUMNS ") SELECT " COLUMNS
                               " FROM json_populate_recordset(NULL::orders, $1::json)",
                               json_line(arena, rows)),
                     err);
}

bool decide_sign(struct fleet *fleet, const struct proposal *proposal,
                 const struct operator_key *signer, cJSON *result, struct err *err)
{
    struct arena *arena = proposal->arena;
    cJSON *rows = json_add_array(json_object(arena), "rows"),
          *list = json_add_array(result, "orders");
    struct order order = proposal->order;
    order.issued_at = clock_now();
    order.expires_at = order.issued_at + proposal->life;
    list_each (each, &proposal->addressees) {
        struct order own = order;
        own.site = each->site;
        own.target = each->target;
        own.run_id = each->run_id;
        own.change = each->change ? change_id(arena, each->change) : NULL;
        own.deletes = change_deletes(each->change);
        add_signed(arena, own, signer, rows, list);
    }
    order.change = proposal->change_id;
    if (proposal->standing)
        add_signed(arena, order, signer, rows, list);
    return insert(fleet, arena, rows, err);
}

bool decide_cancel(struct fleet *fleet, struct arena *arena, const char *id,
                   const struct operator_key *signer, cJSON *result, struct err *err)
{
    const char *text;
    struct order doomed;
    cJSON *rows = json_add_array(json_object(arena), "rows");
    if (!fleet_ask(fleet, arena,
                   fleet_sql("UPDATE orders SET fate = 'cancelled', code = NULL, refused_by = '{}' "
                             "WHERE id = $1 AND fate IN "
                             "('waiting', 'cancelled') AND action <> 'cancel' RETURNING body",
                             id),
                   &text, 1, err))
        return false;
    if (!text || !order_parse(arena, text, &doomed)) {
        err_set(err, ERR_OPERATOR, "home.order", "no order %s is waiting", id);
        return err_hint(err, "See `siphon home orders`.");
    }
    const struct order order = {.action = ORDER_CANCEL,
                                .issued_at = clock_now(),
                                .expires_at = doomed.expires_at,
                                .site = doomed.site,
                                .cancels = id};
    add_signed(arena, order, signer, rows, json_add_array(result, "orders"));
    return insert(fleet, arena, rows, err);
}
