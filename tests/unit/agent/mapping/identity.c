#include "agent/mapping/identity.h"

#include "agent/mapping/mapping.h"
#include "tests/unit/export.h"

/* `key` is one field, or two. */
static const char *id_of(struct arena *arena, const char *const key[2], const char *steps,
                         struct limits limits, const char *json)
{
    text_list fields = {0};
    for (size_t i = 0; i < 2 && key[i]; i++)
        texts_add(arena, &fields, key[i]);
    const struct config_resource *resource =
        unit_resource(arena, arena_printf(arena, "transform: [%s]", steps));
    struct shape shape = unit_shape(arena, arena_printf(arena, "[%s]", json));
    struct mapping mapping =
        mapping_bind(arena, &(struct mapping_inputs){.resource = resource, .baseline = &shape});
    const char *id = identity_of(identity_open(arena, &fields, mapping.transform, &limits),
                                 unit_value(arena, json).bytes);
    return id ? id : "none";
}

TEST(an_id_is_the_key_as_it_was_written)
{
    static const struct {
        const char *key[2], *record, *id;
    } examples[] = {
        {{"id"}, "{'id':7}", "7"},
        {{"id"}, "{'id':'7'}", "7"},
        {{"id"}, "{'id':7.0}", "7.0"},
        {{"id"}, "{'id':' a '}", " a "},
        {{"a.b"}, "{'a':{'b':true}}", "true"},
        {{"id"}, "{'id':''}", "none"},
        {{"id"}, "{'id':null}", "none"},
        {{"id"}, "{'x':1}", "none"},
        {{"a", "b"}, "{'b':'x','a':1}", "[\"1\",\"x\"]"},
        {{"a", "b"}, "{'a':'','b':'x'}", "[null,\"x\"]"},
        {{"a", "b"}, "{'a':'','x':1}", "none"},
    };
    for (size_t i = 0; i < COUNT(examples); i++)
        assert_string_equal(
            id_of(arena, examples[i].key, "", (struct limits){0}, examples[i].record),
            examples[i].id);
}

static const char *digest_of(struct arena *arena, struct str text)
{
    return arena_printf(arena, "sha256:%s", crypto_sha256_hex(arena, text));
}

TEST(an_id_that_is_hidden_too_long_or_not_storable_is_digested)
{
    static const char *const key[2] = {"id"};
    const struct limits none = {0}, narrow = {.id_units = 4};
    assert_string_equal(id_of(arena, key, "{drop: [id]}", none, "{'id':1111}"),
                        digest_of(arena, STR("1111")));
    assert_string_equal(id_of(arena, key, "", none, "{'id':'a\\u0000'}"),
                        digest_of(arena, STR("a\0")));
    assert_string_equal(id_of(arena, key, "", narrow, "{'id':'😀😀'}"), "😀😀");
    assert_string_equal(id_of(arena, key, "", narrow, "{'id':'😀😀a'}"),
                        digest_of(arena, STR("😀😀a")));
    for (int len = IDENTITY_MOST; len <= IDENTITY_MOST + 1; len++) {
        const char *id = arena_printf(arena, "%0*d", len, 0);
        assert_string_equal(id_of(arena, key, "", none, arena_printf(arena, "{'id':'%s'}", id)),
                            len > IDENTITY_MOST ? digest_of(arena, str_of(id)) : id);
    }
}

/* These values rest in destinations and in states. A change here breaks every installation. */
TEST(stored_digests_never_change)
{
    SCOPED(buf_free) struct buf hex = {0};
    uint8_t stem[IDENTITY_STEM_SIZE];
    identity_stem(record_digest(unit_value(arena, "{'a':[1,'x',null],'b':{'c':true}}").bytes),
                  "f.csv", stem);
    buf_hex(&hex, stem, sizeof stem);
    assert_string_equal(buf_text(&hex), "07a5074a6649dd166644c69a8ee721e5");
    assert_string_equal(automatic_name(arena, "data", false), "data_7d5d1e");
}
