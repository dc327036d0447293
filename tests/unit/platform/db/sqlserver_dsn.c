#include "platform/db/sqlserver_dsn.h"

#include "tests/unit/unit.h"

TEST(sqlserver_connection_strings)
{
    static const char *const same[] = {
        "Server=db\\ERP,1444;Database=plant;User Id=AD\\me;Password='p;a''s@'",
        " data source = tcp:db\\ERP , 1444 ; Initial Catalog=plant; UID=AD\\me; PWD={p;a's@}; ",
        "sqlserver://AD%5Cme:p%3Ba's%40@db:1444/ERP?database=plant",
        "jdbc:sqlserver://db\\ERP:1444;databaseName=plant;user=AD\\me;password={p;a's@};",
    };
    struct sqlserver_dsn dsn;
    for (size_t i = 0; i < COUNT(same); i++) {
        assert_true(sqlserver_dsn_parse(arena, same[i], &dsn) && dsn.encrypt && !dsn.trust);
        assert_string_equal(arena_printf(arena, "%s %s %s %s %s %s", dsn.host, dsn.instance,
                                         dsn.port, dsn.database, dsn.user, dsn.password),
                            "db ERP 1444 plant AD\\me p;a's@");
    }
    static const char *const wrong[] = {
        "Server=db",
        "Server=db;User Id=me Password=x",
        "Server=db;User Id=me;Password=a;b",
        "Server=db;User Id=me;Password={a",
        "Server=db;User Id=me;Encrypt=maybe",
        "Server=db\nport = 1;User Id=me",
        "Server=db;User Id=me;Integrated Security=true",
        "sqlserver://me:pass/word@db",
    };
    for (size_t i = 0; i < COUNT(wrong); i++)
        assert_false(sqlserver_dsn_parse(arena, wrong[i], &dsn));
}

TEST(sqlserver_strict_encryption_trusts_no_certificate_unseen)
{
    struct sqlserver_dsn dsn;
    assert_true(sqlserver_dsn_parse(arena,
                                    "Server=a.example;UID=me;Encrypt=Strict;TrustServerCertificate="
                                    "yes;HostNameInCertificate=*.example",
                                    &dsn));
    assert_true(dsn.strict && dsn.encrypt && !dsn.trust);
}
