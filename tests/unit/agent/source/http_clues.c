#include "agent/source/http_clues.h"

#include "agent/format/format.h"
#include "agent/source/http_paging.h"
#include "platform/crypto/crypto.h"
#include "platform/net/url.h"
#include "tests/unit/export.h"

static bool pass(void *context, struct str record, uint64_t line, struct err *err)
{
    (void)context, (void)record, (void)line;
    return err_none(err);
}

/* `fields` stand before the records, which are at `data.orders.nodes`. */
static struct clues clues_of(struct arena *arena, const char *fields)
{
    struct clues clues = {"data.orders.nodes", "more.href", "v7", crypto_buffer(arena)};
    struct reading reading = {.format = format_named("json"),
                              .records = clues.records_path,
                              .envelope = &(struct envelope){&clues, http_clues_take_value}};
    char *json =
        arena_printf(arena, "{%s, 'data': {'orders': {'nodes': [{'next': 'a'}]}}}", fields);
    struct str text = str_of(unit_replace(json, '\'', '"'));
    const struct sink sink = format_sink(NULL, pass);
    assert_true(format_read(unit_stream(&text), &reading, &sink, &(struct err){0}));
    return clues;
}

TEST(clues_are_told_from_common_names)
{
    static const struct {
        const char *fields;
        enum clue_kind kind; /* CLUE_KINDS for none */
    } cases[] = {
        {"'nextPageToken': 'a'", CLUE_NEXT},
        {"'_links': {'next': {'href': '/2'}}", CLUE_NEXT},
        {"'link': [{'relation': 'self'}, {'relation': 'next'}]", CLUE_NEXT},
        {"'response_metadata': {'next_cursor': 'a'}", CLUE_NEXT},
        {"'next_page': 2", CLUE_TOKEN},
        {"'offset': 'itr/rec'", CLUE_TOKEN},
        {"'data': {'orders': {'pageInfo': {'hasNextPage': true}}}", CLUE_MORE},
        {"'done': false", CLUE_MORE},
        {"'has_more': false", CLUE_LAST},
        {"'meta': {'totalCount': '12'}", CLUE_TOTAL},
        {"'@odata.count': 12", CLUE_COUNT},
        {"'last_page': 3", CLUE_PAGES},
        {"'error': {'message': 'quota'}", CLUE_ERROR},
        {"'ok': false", CLUE_ERROR},
        {"'status': 'error'", CLUE_ERROR},
        {"'next': '', 'next_cursor': 0, 'nextLink': null, 'offset': 20", CLUE_KINDS},
        {"'nextSyncToken': 'a', 'next_run': 'monday', 'after': 'v7'", CLUE_KINDS},
        {"'total': 12.5, 'invoice': {'total': 12}, 'parts': [{'total': 12}]", CLUE_KINDS},
        {"'data': {'users': {'pageInfo': {'hasNextPage': true}}}", CLUE_KINDS},
        {"'errors': [], 'error': false, 'ok': true, 'truncated': false", CLUE_KINDS},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct clues clues = clues_of(arena, cases[i].fields);
        for (enum clue_kind kind = CLUE_NEXT; kind < CLUE_KINDS; kind++)
            if (!http_clues_find(&clues, kind) == (kind == cases[i].kind))
                fail_msg("%s, kind %d", cases[i].fields, kind);
    }
}

TEST(an_absent_next_is_not_an_empty_one)
{
    assert_int_equal(clues_of(arena, "'more': {}").next, NEXT_ABSENT);
    assert_int_equal(clues_of(arena, "'more': null").next, NEXT_EMPTY);
    assert_int_equal(clues_of(arena, "'more': {'href': false}").next, NEXT_EMPTY);
    assert_int_equal(clues_of(arena, "'more': {'href': []}").next, NEXT_UNUSABLE);
    assert_string_equal(buf_text(clues_of(arena, "'more': {'href': 7}").token), "7");
}

TEST(links_are_mended_and_known_to_count)
{
    assert_string_equal(url_mended(arena, " /a b?c=%20+é\t|\n"), "/a%20b?c=%20+%C3%A9%09|");
    assert_true(http_paging_asks_by_place("http://a/?per_page=9&page=2"));
    assert_true(http_paging_asks_by_place("http://a/?%24skip=20#top"));
    assert_false(http_paging_asks_by_place("http://a/page=2?per_page=9&after=2&offset=2a&skip"));
}
