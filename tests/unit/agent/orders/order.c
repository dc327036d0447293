#include "agent/orders/order.h"

#include "agent/orders/change.h"
#include "platform/net/x509.h"
#include "tests/unit/unit.h"

TEST(an_order_has_one_spelling)
{
    struct order order = {"ord_1", ORDER_REJECT, 1, 2, "graz", "c/r", "run_1", "chg_1"}, read;
    const char *text = order_text(arena, &order);
    assert_true(order_parse(arena, text, &read));
    assert_int_equal(read.action, ORDER_REJECT);
    assert_false(order_parse(arena, arena_printf(arena, "%s ", text), &read));
    assert_false(order_parse(arena, arena_printf(arena, "{\"site\":\"x\",%s", text + 1), &read));
    order.site = NULL;
    assert_false(order_parse(arena, order_text(arena, &order), &read));
    order.action = ORDER_ACCEPT; /* a standing approval names no run */
    assert_false(order_parse(arena, order_text(arena, &order), &read));
}

TEST(a_signature_is_of_one_text_by_one_key)
{
    const char *key = x509_new_key(arena), *signature = order_sign(arena, key, "text");
    assert_true(order_is_signed(x509_public_key(arena, key), "text", signature));
    assert_false(order_is_signed(x509_public_key(arena, key), "texts", signature));
    assert_false(order_is_signed(x509_public_key(arena, x509_new_key(arena)), "text", signature));
}

static const char *id_of(struct arena *arena, const char *resource, const char *entries)
{
    char *text = arena_printf(arena, "{'resource': '%s', 'changes': [%s]}", resource, entries);
    return change_id(arena, json_parse(arena, str_of(unit_replace(text, '\'', '"'))));
}

#define GONE "{'kind': 'REMOVED', 'name': 'a'}"
#define SCALED(rest) "{'kind': 'SCALED', 'fields': ['n'], " rest "}"

TEST(a_change_has_one_id_wherever_it_is_met)
{
    static const char *const others[] = {GONE, SCALED("'factor': 100"),
                                         GONE "," SCALED("'factor': 1000"),
                                         GONE "," GONE "," SCALED("'factor': 100")};
    const char *id = id_of(arena, "r", GONE "," SCALED("'factor': 100, 'count': 3, 'of': 4"));
    assert_string_equal(id, id_of(arena, "r", SCALED("'factor': 100.01, 'count': 9") "," GONE));
    assert_string_not_equal(id, id_of(arena, "s", GONE "," SCALED("'factor': 100")));
    for (size_t i = 0; i < COUNT(others); i++)
        assert_string_not_equal(id, id_of(arena, "r", others[i]));
}
