#include "agent/load/ledger.h"

#include "tests/unit/unit.h"

TEST(the_ledger_rules)
{
    const struct delivery fresh = {0}, used = {{"run_5", 5}},
                          taking = {{"run_5", 5}, .taken_over = "run_9"};
    const struct {
        const struct delivery *delivery;
        struct ledger ledger;
        enum standing expected;
    } cases[] = {
        {&used, {"here", "us", "run_5", 5, true}, STANDING_IN_STEP},
        {&used, {"here", "us", "run_5", 5, false}, STANDING_RELOAD},
        {&used, {0}, STANDING_RELOAD},
        {&used, {"here", "us", "run_4", 4, true}, STANDING_RELOAD},
        {&used, {"here", "earlier", "run_2", 2, true}, STANDING_RELOAD},
        {&fresh, {"here", "earlier", "run_9", 9, true}, STANDING_RELOAD},
        {&fresh, {"here", "us", "run_1", 1, true}, STANDING_AHEAD},
        {&used, {"here", "us", "run_x", 5, true}, STANDING_AHEAD},
        {&used, {"here", "later", "run_6", 6, true}, STANDING_AHEAD},
        {&fresh, {"there", "them", "run_9", 9, true}, STANDING_FOREIGN},
        {&taking, {"there", "them", "run_9", 9, true}, STANDING_RELOAD},
        {&taking, {"there", "them", "run_10", 10, true}, STANDING_FOREIGN},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_int_equal(ledger_standing(cases[i].delivery, &cases[i].ledger, "here", "us"),
                         cases[i].expected);
}
