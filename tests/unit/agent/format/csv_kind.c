#include "agent/format/csv_kind.h"

#include "tests/unit/unit.h"

TEST(a_label_of_totals_is_a_whole_word)
{
    assert_int_equal(csv_label_of(STR(" GRAND  Total :")), CSV_TOTAL);
    assert_int_equal(csv_label_of(STR("Итого")), CSV_TOTAL);
    assert_int_equal(csv_label_of(STR("Total (3 rows)")), CSV_WITH_TOTAL);
    assert_int_equal(csv_label_of(STR("March total")), CSV_WITH_TOTAL);
    assert_int_equal(csv_label_of(STR("TotalEnergies")), CSV_NO_TOTAL);
}
