#include "tests/unit/export.h"

TEST(a_joined_export_with_other_columns_is_refused)
{
    static const char *const texts[] = {
        STOCK "id,price,qty\nC,1.5,9\n",
        STOCK "ID,Qty,Cost\nC,9,1\n",
        STOCK "id,menge,preis\nC,9,1\n",
        STOCK "nr,menge,preis\nC,9,1\n",
        STOCK "id,qty\nC,9\n",
        "id,qty,price\nid,price,qty\nC,1.5,9\n",
        "id,town,state\nA,Salem,OR\nId,State,Town\nB,OR,Bend\n",
        "id,2025,2026\nA,5,6\nB,7,8\nid,2026,2027\nC,7,8\n",
    };
    for (size_t i = 0; i < COUNT(texts); i++) {
        struct csv_example example = {
            texts[i], .says = {"[read.header]", "the header of another export", "`files: all`"}};
        csv_check(arena, &example, 1);
    }
}

TEST(a_record_with_text_among_numbers_is_no_header)
{
    static const struct csv_example examples[] = {
        {"id,lead,zinc\nA,1.2,3\nB,1.3,4\nC,<0.1,<0.5\nD,1.1,2\n",
         "A,1.2,3|B,1.3,4|C,<0.1,<0.5|D,1.1,2"},
        {"id,lead,zinc\nC,<0.1,<0.5\nA,1.2,3\nB,1.3,4\nD,1.1,2\n",
         "C,<0.1,<0.5|A,1.2,3|B,1.3,4|D,1.1,2"},
        {"id,status,days\nann,open,3\nbob,open,4\nstatus,new,pending\ndi,open,2\n",
         "ann,open,3|bob,open,4|status,new,pending|di,open,2"},
    };
    csv_check(arena, examples, COUNT(examples));
}

TEST(a_record_that_holds_names_loads_once_the_header_is_named)
{
    static const struct csv_example examples[] = {
        {"id,type,note\nA,x,y\ntype,note,z\n", .says = {"[read.header]", "`headerRow: 1`"}},
        {"id,type,note\nA,x,y\ntype,note,z\n", "A,x,y|type,note,z", .reading.header_row = 1},
    };
    csv_check(arena, examples, COUNT(examples));
}
