/* A SQL_ASCII database keeps the bytes it is given and cannot convert them, so Siphon does. */
#include "platform/base/encoding.h"
#include "platform/db/postgres.h"

enum { JSON_OID = 114, JSONB_OID = 3802 };

/* NULL if it has bytes or characters that the other side lacks. */
static const char *convert(struct arena *arena, iconv_t converter, struct str text)
{
    SCOPED(buf_free) struct buf out = {0};
    size_t room = text.len * 12; /* a byte may stand for several characters */
    char *from = (char *)text.at, *to = buf_room(&out, room);
    (void)iconv(converter, NULL, NULL, NULL, NULL);
    if (iconv(converter, &from, &text.len, &to, &room) || iconv(converter, NULL, NULL, &to, &room))
        return NULL;
    return arena_text(arena, (struct str){out.at, (size_t)(to - out.at)});
}

bool db_postgres_can_decode(const char *encoding)
{
    SCOPED(arena_free) struct arena arena = {0};
    const char *marks = "SELECT 1 + \"a\" '\\[]{}~$";
    iconv_t decoder = encoding_decoder(&arena, encoding);
    return encoding[0] && decoder && text_equal(convert(&arena, decoder, str_of(marks)), marks);
}

bool db_postgres_decode(struct arena *arena, struct db *db, const char *encoding, struct err *err)
{
    struct postgres *pg = (struct postgres *)db;
    if (!text_equal(PQparameterStatus(pg->conn, "server_encoding"), "SQL_ASCII"))
        return true;
    db->lacks_encoding = true;
    if (encoding) {
        pg->encoding = encoding;
        pg->decoder = mem_check(encoding_decoder(arena, encoding));
        pg->encoder = mem_check(encoding_encoder(arena, encoding));
    }
    return db_run(db, "SET client_encoding = 'SQL_ASCII'", err);
}

static size_t count_backslashes(struct str text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.len; i++)
        count += text.at[i] == '\\';
    return count;
}

static bool is_ascii(struct str text)
{
    while (text.len && !(text.at[0] & 0x80))
        text = str_from(text, 1);
    return !text.len;
}

/* In Shift-JIS or Big5 a character can end in the byte of a backslash, which the server takes for
 * one and escapes in JSON. */
struct str postgres_decoded(struct arena *arena, const struct postgres *pg, struct str text,
                            Oid type)
{
    if (!pg->decoder || is_ascii(text))
        return text;
    struct str decoded = str_of(convert(arena, pg->decoder, text));
    bool garbled = (type == JSON_OID || type == JSONB_OID) &&
                   count_backslashes(decoded) != count_backslashes(text);
    /* Clients with different encodings may have written to one table. */
    struct encoding_signs signs = {0};
    encoding_watch(&signs, text, decoded);
    garbled |= encoding_hides_utf8(&signs) || encoding_hides_windows(&signs, pg->encoding);
    return decoded.at && !garbled ? decoded : STR("\xff");
}

bool postgres_encode(struct arena *arena, const struct postgres *pg, const char **text,
                     struct err *err)
{
    if (!pg->encoder || !*text || (*text = convert(arena, pg->encoder, str_of(*text))))
        return true;
    err_set(err, ERR_OPERATOR, "postgres.encoding",
            "a name or the query has a character that `encoding` lacks");
    return err_hint(err, "Correct it, or set `encoding` to what the database's text is in.");
}
