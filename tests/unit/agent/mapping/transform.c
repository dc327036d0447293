#include "agent/mapping/transform.h"

#include "tests/unit/export.h"

#define HASH(field) "{hash: {fields: [" field "], key: {env: KEY}}}"

static struct transform *bound(struct arena *arena, const char *steps, const char *json)
{
    const struct config_resource *resource =
        unit_resource(arena, arena_printf(arena, "transform: [%s]", steps));
    struct shape *shape = arena_alloc(arena, sizeof *shape);
    *shape = unit_shape(arena, arena_printf(arena, "[%s]", json));
    struct transform *transform = transform_open(arena, &resource->transform,
                                                 &(struct names){.shape = shape}, &(use_list){0});
    list_each (edit, &transform->edits)
        edit->hmac = crypto_hmac_open(arena, STR("Jefe"));
    return transform;
}

TEST(steps_apply_in_their_order)
{
    static const struct {
        const char *steps, *record, *expected;
    } examples[] = {
        {"{rename: {a: b}}", "{'a':1,'c':2}", "{'b':1,'c':2}"},
        {"{rename: {a: b}}", "{'c':2}", "{'c':2}"},
        {"{rename: {a: b}}", "{'a':1,'b':2}", "transform.collision"},
        {"{drop: [b]}, {rename: {a: b}}", "{'a':1,'b':2}", "{'b':1}"},
        {"{rename: {a.x: x}}", "{'a':{'x':1,'y':2}}", "{'a':{'y':2},'x':1}"},
        {"{rename: {'a[].x': 'a[].y'}}", "{'a':[{'x':1},{'x':2}]}", "{'a':[{'y':1},{'y':2}]}"},
        {"{drop: [b, 'a[].x']}", "{'a':[{'x':1,'y':2}],'b':3}", "{'a':[{'y':2}]}"},
        {"{set: {n: 7, s: '7', t: true}}", "{'a':1}", "{'a':1,'n':7,'s':'7','t':true}"},
        {"{filter: {field: a, in: [x]}}", "{'a':'x'}", "{'a':'x'}"},
        {"{filter: {field: a, in: [x]}}", "{'a':'y'}", "filtered"},
        {"{filter: {field: a, notIn: [x, null]}}", "{'b':1}", "filtered"},
        {"{rename: {a: b}}, {filter: {field: b, notIn: [x]}}", "{'a':'x'}", "filtered"},
        /* The second test case of RFC 4231. */
        {HASH("a"), "{'a':'what do ya want for nothing?'}",
         "{'a':'5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843'}"},
    };
    for (size_t i = 0; i < COUNT(examples); i++) {
        struct value record = unit_value(arena, examples[i].record);
        struct err err = {0};
        bool kept;
        bool ok = transform_apply(bound(arena, examples[i].steps, examples[i].record),
                                  &record.bytes, &kept, &err);
        const char *result = kept ? unit_json(arena, record) : "filtered";
        assert_string_equal(ok ? result : err.code, examples[i].expected);
    }
}

TEST(a_field_is_traced_through_the_steps)
{
    static const struct {
        const char *source, *name;
        bool hidden;
    } examples[] = {
        {"a", "z"}, {"b", NULL, true}, {"c", "c", true}, {"c.x", "c.x", true}, {"c.y", "c.y"}};
    const struct transform *transform = bound(arena, "{rename: {a: z}}, {drop: [b]}, " HASH("c.x"),
                                              "{'a':1,'b':1,'c':{'x':1,'y':1}}");
    for (size_t i = 0; i < COUNT(examples); i++) {
        struct trace trace = transform_trace(transform, examples[i].source);
        assert_string_equal(trace.name ? trace.name : "", examples[i].name ? examples[i].name : "");
        assert_int_equal(trace.hidden != NULL, examples[i].hidden);
    }
    assert_string_equal(transform_source(transform, "z", 0), "a");
    assert_null(transform_source(transform, "b", 0));
}
