#include "agent/home/home.h"

#include "platform/base/text.h"

/* What cancels comes first, so that a site has it before what it cancels. */
static const char waiting_query[] =
    "SELECT json_build_object('id', id, 'order', body, 'signature', signature) FROM orders "
    "WHERE fate = 'waiting' AND expires_at > now() AND (site = $1 OR site IS NULL AND $2::boolean) "
    "ORDER BY action <> 'cancel', site IS NULL, issued_at LIMIT 1000";

/* One site cannot end an order for all, or speak for another's. */
static const char note_done[] =
    "UPDATE orders SET fate = CASE WHEN site = $1 THEN 'done' ELSE fate END, "
    "code = CASE WHEN site IS NULL THEN code END, used_by = array_remove(used_by, $1) || $1 "
    "WHERE id = $2 AND coalesce(site = $1, true)";

/* An order whose cancelling is refused still stands at that site, and so shows the refusal too. */
static const char note_refused[] =
    "UPDATE orders SET fate = CASE WHEN site = $1 AND id = $2 THEN 'refused' ELSE fate END, "
    "code = $3, refused_by = array_remove(refused_by, $1) || $1 WHERE coalesce(site = $1, true) "
    "AND (id = $2 AND fate = 'waiting' OR fate = 'cancelled' AND "
    "id = (SELECT target FROM orders WHERE id = $2 AND action = 'cancel'))";

#define ISSUED FLEET_ISO("issued_at")
#define EXPIRES FLEET_ISO("expires_at")

static const char list_query[] =
    "SELECT json_build_object('id', id, 'site', site, 'action', action, "
    "'standing', site IS NULL AND action = 'accept', 'target', target, 'change', change, "
    "'operator', operator, 'issuedAt', " ISSUED ", 'expiresAt', " EXPIRES ", "
    "'state', CASE WHEN fate = 'waiting' AND expires_at <= now() THEN 'expired' ELSE fate END, "
    "'code', code, 'doneAt', used_by, 'refusedAt', refused_by) FROM orders "
    "WHERE $1 IS NULL OR site = $1 OR site IS NULL ORDER BY issued_at, site";

bool dispatch_waiting(struct fleet *fleet, const char *site, bool standing, cJSON *answer,
                      struct err *err)
{
    return fleet_collect(fleet, fleet_sql(waiting_query, site, standing ? "t" : "f"),
                         json_add_array(answer, "orders"), err);
}

bool dispatch_note_fate(struct fleet *fleet, struct arena *arena, const char *site,
                        const cJSON *event, struct err *err)
{
    const cJSON *data = json_get(event, "data");
    const char *id = text_excerpt(arena, str_of(json_word(data, "orderId")));
    if (text_equal(json_text(event, "type"), "order.done"))
        return fleet_run(fleet, fleet_sql(note_done, site, id), err);
    return !text_equal(json_text(event, "type"), "order.refused") ||
           fleet_run(fleet,
                     fleet_sql(note_refused, site, id,
                               text_excerpt(arena, str_of(json_word(data, "code")))),
                     err);
}

bool dispatch_list(struct fleet *fleet, const char *site, cJSON *result, struct err *err)
{
    return fleet_collect(fleet, fleet_sql(list_query, site), json_add_array(result, "orders"), err);
}
