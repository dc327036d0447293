#include "agent/destination/sqlite_retype.h"

#include <stdlib.h>
#include <strings.h>

static const char *skip_blanks(const char *at)
{
    for (;;) {
        at += strspn(at, " \t\r\n\f");
        const char *closer = !strncmp(at, "--", 2) ? "\n" : !strncmp(at, "/*", 2) ? "*/" : NULL;
        if (!closer)
            return at;
        const char *end = strstr(at + 2, closer);
        at = end ? end + strlen(closer) : at + strlen(at);
    }
}

/* Passes over a quoted text or name, a word, or else one character. */
static const char *skip_token(const char *at)
{
    const char *start = at;
    while (*start && strchr("\"'`[", *start) && *at == *start) { /* a doubled quote goes on */
        const char *end = strchr(at + 1, *at == '[' ? ']' : *at);
        at = end ? end + 1 : at + strlen(at);
    }
    if (at > start)
        return at;
    while (char_is_word(*at, "_$") || *at & 0x80)
        at++;
    return at > start || !*at ? at : at + 1;
}

const char *sqlite_retyped_definition(struct arena *arena, const char *create, size_t place,
                                      const char *old_type, const char *type)
{
    const char *at = skip_blanks(create);
    while (*at && *at != '(')
        at = skip_blanks(skip_token(at));
    const char *body = at;
    for (size_t depth = 0, commas = 0; *at && (!depth || commas < place);
         at = skip_blanks(skip_token(at))) {
        commas += depth == 1 && *at == ',';
        depth += (size_t)(*at == '(') - (*at == ')' && depth);
    }
    const char *name_end = skip_token(at), *old = old_type[0] ? skip_blanks(name_end) : name_end;
    if (!*at || strncasecmp(old, old_type, strlen(old_type)) != 0)
        return NULL;
    return arena_printf(arena, "%.*s %s%s", (int)(name_end - body), body, type,
                        old + strlen(old_type));
}

/* With its rowids, which a full-text index may refer to. */
static bool copy_table(struct table *table, const char *name, const char *text, const char *type,
                       struct err *err)
{
    struct arena *arena = table->arena;
    const char *found[3], *definition = NULL;
    if (!table_ask(table, PARAMS(name), found, COUNT(found), err,
                   "SELECT sql, cid, c.type FROM sqlite_schema s, pragma_table_xinfo($5) c "
                   "WHERE s.type = 'table' AND s.name = $5 COLLATE NOCASE "
                   "AND c.name = $7 COLLATE NOCASE"))
        return false;
    if (found[0])
        definition =
            sqlite_retyped_definition(arena, found[0], strtoul(found[1], NULL, 10), found[2], type);
    if (!definition) {
        err_set(err, ERR_OPERATOR, "column.unconvertible",
                "the type of column %s cannot be found in the definition of %s",
                db_quote(arena, name), table->name);
        return err_hint(
            err, "Give the column its old type again, or drop it, and Siphon fills it anew.");
    }
    const char *converted = arena_printf(
        arena, "(SELECT _siphon_converted FROM _siphon_map WHERE _siphon_stored = %s)", text);
    text_list names = {0}, values = {0};
    if (!table_texts(table, NULL,
                     "SELECT name FROM pragma_table_info($5) "
                     "UNION ALL SELECT '_rowid_' FROM pragma_table_list($5) WHERE NOT wr",
                     &names, err))
        return false;
    list_each (each, &names) {
        bool is_it = text_equal(*each, table_column(table, name)->name);
        *each = db_quote(arena, *each);
        texts_add(arena, &values, is_it ? converted : *each);
    }
    return table_run(table, err, "CREATE TABLE _siphon_retyped %s", definition) &&
           table_run(table, err, "INSERT INTO _siphon_retyped (%s) SELECT %s FROM %s",
                     texts_join(arena, &names, ", "), texts_join(arena, &values, ", "),
                     table->name);
}

/* The legacy way of renaming leaves views alone, which for a moment have no table. */
bool sqlite_retype(struct table *table, const char *name, const char *text, const char *type,
                   struct err *err)
{
    text_list others = {0};
    bool ok = table_texts(table, NULL,
                          "SELECT sql FROM sqlite_schema WHERE tbl_name = $5 COLLATE NOCASE AND "
                          "type IN ('index', 'trigger') AND sql IS NOT NULL",
                          &others, err) &&
              copy_table(table, name, text, type, err) &&
              table_run(table, err, "DROP TABLE %s", table->name) &&
              table_run(table, err, "PRAGMA legacy_alter_table = ON") &&
              table_run(table, err, "ALTER TABLE _siphon_retyped RENAME TO %s", table->name);
    list_each (sql, &others)
        ok = ok && table_run(table, err, "%s", *sql);
    return ok;
}
