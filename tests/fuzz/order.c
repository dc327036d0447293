/* An order has one spelling, and a change from anywhere can be described. */
#include "agent/orders/order.h"

#include "agent/orders/change.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED(arena_free) struct arena arena = {0};
    const char *text = arena_text(&arena, (struct str){(const char *)data, size});
    struct order order, again;
    if (order_parse(&arena, text, &order))
        fuzz_expect(order.id && order_parse(&arena, order_text(&arena, &order), &again) &&
                    again.action == order.action && again.expires_at == order.expires_at &&
                    text_equal(again.site, order.site) && text_equal(again.change, order.change));
    fuzz_expect(!order_is_signed(text, text, text));

    const cJSON *change = json_parse(&arena, str_of(text));
    fuzz_expect(change_id(&arena, change)[0] && change_summary(&arena, change)[0] &&
                change_effect(&arena, change)[0]);
    (void)change_lines(&arena, change, true);
    return 0;
}
