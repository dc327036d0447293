#include "agent/capture/cut.h"

#include "tests/unit/unit.h"

TEST(a_cut_has_what_its_snapshot_saw_also_where_ids_wrap)
{
    static const struct {
        const char *snapshot;
        uint64_t commit;
        uint32_t xid;
        bool has;
    } cases[] = {
        {NULL, 99, 7, true},
        {NULL, 100, 7, false},
        {"5:9:5,7", 150, 6, true},
        {"5:9:5,7", 150, 5, false},
        {"5:9:5,7", 150, 7, false},
        {"9:9:", 150, 9, false},
        {"9:9:", 200, 6, false},
        {"5:9:5,7", 99, 7, true},
        {"4294967290:4294967301:4294967299", 150, 4294967295, true},
        {"4294967290:4294967301:4294967299", 150, 3, false},
        {"4294967290:4294967301:4294967299", 150, 4, true},
        {"4294967290:4294967295:", 150, 3, false},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct cut cut =
            cut_read(arena, cut_write(arena, &(struct cut){1, 1, 100, 200, cases[i].snapshot}));
        assert_int_equal(cut_has(&cut, cases[i].commit, cases[i].xid), cases[i].has);
    }
    assert_int_equal(cut_read(arena, "0123456789abcdef 620").epoch, 0);
}
