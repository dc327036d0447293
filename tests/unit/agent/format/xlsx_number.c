#include "agent/format/xlsx.h"
#include "tests/unit/unit.h"

TEST(a_stored_number_reads_as_its_format_means_it)
{
    static const struct {
        const char *code, *stored, *text;
        bool from_1904;
    } cases[] = {
        {"General", "0.30000000000000004", "0.3"},
        {"General", "1.1000000000000001E-2", "0.011"},
        {"General", "1.234567890123456E+15", "1234567890123456"},
        {"General", "12345678901234567890", "12345678901234567890"},
        {"General", "-5.0", "-5"},
        {"General", "1E+21", "1000000000000000000000"},
        {"#,##0.00\\ [$€-407];[Red]-#,##0.00", "1234.5", "1234.5"},
        {"0.00E+00", "12", "12"},
        {"0\\ \"days\"", "3", "3"},
        {"_(* #,##0_);_(* \\(#,##0\\)", "3", "3"},
        {"00000", "42", "00042"},
        {"00000", "1234567", "1234567"},
        {"00000", "1.5", "1.5"},
        {"\"PN-\"0000", "7", "PN-0007"},
        {"dd.mm.yyyy", "46106", "2026-03-25"},
        {"dd.mm.yyyy", "44644", "2026-03-25", true},
        {"[$-F800]dddd\\,\\ mmmm\\ dd\\,\\ yyyy", "1", "1900-01-01"},
        {"mmm", "60", "1900-02-29"},
        {"yyyy-mm-dd", "0", "1900-01-00"},
        {"yyyy-mm-dd", "20260325", "20260325"},
        {"yyyy-mm-dd hh:mm:ss.000", "46106.354169560185", "2026-03-25T08:30:00.250"},
        {"m/d/yy h:mm", "46106", "2026-03-25T00:00:00"},
        {"h:mm AM/PM", "0.35416666666666669", "08:30:00"},
        {"hh:mm", "46106.5", "2026-03-25T12:00:00"},
        {"mm:ss.0", "0.00069444444444444447", "00:01:00"},
        {"[hh]:mm", "-1.25", "-30:00:00"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        SCOPED(buf_free) struct buf text = {0};
        (void)xlsx_number_write(str_of(cases[i].stored), xlsx_style_of(arena, 164, cases[i].code),
                                cases[i].from_1904, &text);
        assert_string_equal(buf_text(&text), cases[i].text);
    }
}
