#include "agent/format/format.h"
#include "tests/unit/unit.h"

TEST(json_comes_back_as_it_was_read)
{
    const char *json =
        "{'big':9007199254740993,'n':[1.10,-0,1E+400],'\\u0000':'a\\u0000\\u001f\\n\\\\',"
        "'half':'\\ud800x\\udc00\\\\ud800','한':{'e':{},'a':[[],null,true]}}";
    assert_string_equal(unit_json(arena, unit_value(arena, json)), json);
    assert_string_equal(unit_json(arena, unit_value(arena, "'\\ud83d\\ud83d\\ude42'")),
                        "'\\ud83d🙂'");
}

TEST(only_the_last_of_a_repeated_name_is_kept)
{
    const char *json =
        "{'a':{'x':1,'x':2},'b':[{'c':1,'\\u0063':[],'d':{'c':3}}],'a':{'y':1},'':1,'':2}";
    assert_string_equal(unit_json(arena, unit_value(arena, json)),
                        "{'b':[{'c':[],'d':{'c':3}}],'a':{'y':1},'':2}");
    text_list members = {0};
    for (int i = 0; i < RECORD_MOST_FIELDS; i++)
        texts_add(arena, &members, arena_printf(arena, "'f%d':%d", i % 5000, i));
    text_list last = {members.at + 5000, 5000};
    json = arena_printf(arena, "{%s}", texts_join(arena, &members, ","));
    assert_string_equal(unit_json(arena, unit_value(arena, json)),
                        arena_printf(arena, "{%s}", texts_join(arena, &last, ",")));
}

static struct hash128 digest(struct arena *arena, const char *json)
{
    return record_digest(unit_value(arena, json).bytes);
}

TEST(a_digest_ignores_the_order_of_fields_and_nothing_else)
{
    static const char *const distinct[] = {"{'a':1,'b':[1,2],'c':{'d':1,'e':2}}",
                                           "{'a':'1','b':[1,2],'c':{'d':1,'e':2}}",
                                           "{'a':1,'b':[2,1],'c':{'d':1,'e':2}}",
                                           "{'a':1,'b':[1,2],'c':{'d':2,'e':1}}",
                                           "{'a':1.0,'b':[1,2],'c':{'d':1,'e':2}}",
                                           "{'a':1,'b':[1,2],'d':1,'c':{'e':2}}",
                                           "{'a':null}",
                                           "{'a':''}",
                                           "{'a':{}}",
                                           "{'a':[]}",
                                           "{}"};
    for (size_t i = 0; i < COUNT(distinct); i++)
        for (size_t j = 0; j < i; j++)
            assert_int_not_equal(digest(arena, distinct[i]).low, digest(arena, distinct[j]).low);
    assert_int_equal(digest(arena, distinct[0]).low,
                     digest(arena, "{'c':{'e':2,'d':1},'b':[1,2],'a':1}").low);
}

TEST(a_name_with_a_dot_is_found_before_a_nested_one)
{
    struct str record = unit_value(arena, "{'a':{'b':1,'c.d':2},'a.b':3}").bytes;
    assert_string_equal(unit_json(arena, record_find(record, STR("a.b"))), "3");
    assert_string_equal(unit_json(arena, record_find(record, STR("a.c.d"))), "2");
    assert_null(record_find(record, STR("a.x")).bytes.at);
}

/* Hands its text over a few bytes at a time, and writes down what the sink is given. */
struct trickle {
    struct arena *arena;
    struct str text;
    size_t step;
    text_list seen;
};

static bool drip(void *context, char *into, size_t room, size_t *got, struct err *err)
{
    struct trickle *trickle = context;
    struct str part = str_take(&trickle->text, trickle->step < room ? trickle->step : room);
    memcpy(into, part.at, *got = part.len);
    return err_none(err);
}

static bool on_header(void *context, const text_list *names, const text_list *numbered,
                      struct err *err)
{
    (void)numbered;
    return context && names->len && err_none(err);
}

static bool on_record(void *context, struct str record, uint64_t line, struct err *err)
{
    struct trickle *trickle = context;
    const char *json = unit_json(trickle->arena, (struct value){VALUE_OBJECT, record});
    texts_add(trickle->arena, &trickle->seen,
              arena_printf(trickle->arena, "%d:%s", (int)line, json));
    return err_none(err);
}

static bool on_bad(void *context, const char *cause, struct str text, uint64_t line,
                   struct err *err)
{
    struct trickle *trickle = context;
    texts_add(trickle->arena, &trickle->seen, arena_printf(trickle->arena, "%d:bad", (int)line));
    return cause && text.len && err_none(err);
}

static const char *read_all(struct arena *arena, const char *format, struct str text, size_t step)
{
    struct trickle trickle = {arena, text, step};
    struct sink sink = {&trickle, .header = on_header, .record = on_record, .bad = on_bad};
    struct err err = {0};
    if (!format_read((struct stream){.read = drip, .context = &trickle},
                     &(struct reading){.format = format_named(format)}, &sink, &err))
        texts_add(arena, &trickle.seen, arena_text(arena, str_of(err.code)));
    return texts_join(arena, &trickle.seen, " ");
}

static const struct {
    const char *format;
    const char *text, *expected;
} samples[] = {
    {"csv",
     "\xef\xbb\xbf"
     "a,b\r\n🙂,\"x\r\n\"\"y\"\r\n1\r\n\"p\"q,r\r\n2,3",
     "2:{'a':'🙂','b':'x\\r\\n\\'y'} 4:bad 5:bad 6:{'a':'2','b':'3'}"},
    {"csv", "a,b\nx,1\ny,2\nA,B\nz,4\nTotal,7",
     "2:{'a':'x','b':'1'} 3:{'a':'y','b':'2'} 5:{'a':'z','b':'4'}"},
    {"jsonl", "{\"a\":\"é\"}\r\n\n{\"a\":\n{\"a\":1} 2\n{}", "1:{'a':'é'} 3:bad 4:bad 5:{}"},
    {"json", "[{\"a\":\"]\\\",\"},\n\n {\"b\":[1,{}]},\n7]",
     "1:{'a':']\\','} 3:{'b':[1,{}]} 4:bad"},
};

TEST(readers_do_not_care_how_the_bytes_arrive)
{
    for (size_t i = 0; i < COUNT(samples); i++)
        for (size_t step = 1; step < 9; step++)
            assert_string_equal(read_all(arena, samples[i].format, str_of(samples[i].text), step),
                                samples[i].expected);
}

TEST(gzip_is_unpacked_however_the_bytes_arrive)
{
#define MEMBER                                                                                     \
    "\x1f\x8b\x08\0\0\0\0\0\x02\x03\xab\xae\xe5\x02\0\x06\xb0\xa1\xdd\x03\0\0\0" /* {} and LF */
    for (size_t step = 1; step < 60; step++) {
        assert_string_equal(read_all(arena, "jsonl", STR(MEMBER MEMBER "\0\0\0"), step),
                            "1:{} 2:{}");
        assert_string_equal(read_all(arena, "jsonl", STR(MEMBER "\0" MEMBER), step), "read.gzip");
        assert_string_equal(read_all(arena, "jsonl", STR(MEMBER "\x1f"), step), "read.gzip");
    }
}

TEST(damaged_input_reads_the_same_in_pieces_as_whole)
{
    uint64_t seed = 1;
    for (size_t round = 0; round < 600; round++) {
        SCOPED(arena_free) struct arena briefly = {0};
        size_t i = round % COUNT(samples), len = strlen(samples[i].text);
        char *text = arena_text(&briefly, str_of(samples[i].text));
        for (int edits = 0; edits < 3; edits++)
            text[unit_random(&seed, len)] = "\"\\,;\n\r{}[]:\0a"[unit_random(&seed, 13)];
        assert_string_equal(read_all(&briefly, samples[i].format, (struct str){text, len}, 3),
                            read_all(&briefly, samples[i].format, (struct str){text, len}, len));
    }
}
