#include "agent/source/template.h"

#include "tests/unit/unit.h"

static cJSON *fill_nothing(void *context, const struct node *node)
{
    (void)context, (void)node;
    return NULL;
}

TEST(a_value_is_set_in_the_type_that_its_place_has)
{
    static const struct {
        const char *yaml, *path, *text, *json;
        bool numeric;
    } examples[] = {
        {"{a: 007, b: 1.10, c: 'true', d: true}", "e", "5",
         "{\"a\":\"007\",\"b\":1.10,\"c\":\"true\",\"d\":true,\"e\":\"5\"}"},
        {"{a: null}", "a.b", "5", "{\"a\":{\"b\":5}}", true},
        {"{a: [{b: 0}]}", "a.0.b", "5", "{\"a\":[{\"b\":5}]}"},
        {"{a: 0}", "a", "1,\"b\":2", "{\"a\":\"1,\\\"b\\\":2\"}"},
        {"{a.b: x}", "a.b", "5", "{\"a.b\":\"5\"}", true},
    };
    for (size_t i = 0; i < COUNT(examples); i++) {
        cJSON *json =
            template_json(arena, node_parse(&(struct loader){arena}, str_of(examples[i].yaml)),
                          fill_nothing, NULL);
        template_set(json, examples[i].path, examples[i].text, examples[i].numeric);
        assert_string_equal(json_line(arena, json), examples[i].json);
    }
}
