#include "agent/destination/sqlite_retype.h"

#include "tests/unit/unit.h"

TEST(a_definition_changes_only_in_that_columns_type)
{
    static const struct {
        const char *create, *old_type, *expected;
    } examples[] = {
        {"CREATE TABLE r (a TEXT, \"b\" DATE, c)", "DATE", "(a TEXT, \"b\" TEXT, c)"},
        {"CREATE TABLE r (a, \"b\" , c)", "", "(a, \"b\" TEXT , c)"},
        {"CREATE TABLE \"r(\"\"\" (\"a,\" DEFAULT ',''(' CHECK (a IN (1, 2)), -- ,\n[b c]\tdate)",
         "DATE", "(\"a,\" DEFAULT ',''(' CHECK (a IN (1, 2)), -- ,\n[b c] TEXT)"},
        {"CREATE TABLE r (a /* , */, b NUMERIC(9, 2) NOT NULL) STRICT", "NUMERIC(9, 2)",
         "(a /* , */, b TEXT NOT NULL) STRICT"},
    };
    for (size_t i = 0; i < COUNT(examples); i++)
        assert_string_equal(
            sqlite_retyped_definition(arena, examples[i].create, 1, examples[i].old_type, "TEXT"),
            examples[i].expected);
    assert_null(sqlite_retyped_definition(arena, "CREATE TABLE r (a, b INT)", 1, "DATE", "TEXT"));
    assert_null(sqlite_retyped_definition(arena, "CREATE TABLE r (a, 'b", 2, "", "TEXT"));
}
