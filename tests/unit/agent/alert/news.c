#include "agent/alert/alert.h"
#include "platform/base/clock.h"
#include "tests/unit/unit.h"

static const struct config_alert alert = {
    .when = ~0U, .after = 2 * CLOCK_MINUTE, .remind = 10 * CLOCK_MINUTE};

/* A character for each minute: # while there is trouble. Returns what was told in each: B for its
 * beginning, R for a reminder and O when it is over. Nothing can be sent before minute `up`. */
static const char *told(struct arena *arena, const char *minutes, size_t up)
{
    struct trouble trouble = {"key", TROUBLE_FAILING, "Broken", "Mend it."};
    char *result = arena_text(arena, str_of(minutes));
    const cJSON *memory = NULL;
    for (size_t i = 0; minutes[i]; i++) {
        const struct news news =
            news_of(arena, &alert, "s", memory, &(trouble_list){&trouble, minutes[i] == '#'},
                    CLOCK_DAY + (int64_t)i * CLOCK_MINUTE);
        bool sent = news.message.paragraphs.len && i >= up;
        result[i] = (sent ? news.message.paragraphs.at[0] : ".")[0];
        memory = json_parse(arena, str_of(sent ? news.sent : news.unsent));
    }
    return result;
}

TEST(what_is_told_and_when)
{
    static const struct {
        const char *trouble, *told;
        size_t up;
    } cases[] = {
        {"##.##.##...", "..........."},
        {"###.....", "..B..O.."},
        {"###.#.#.#....", "..B........O."},
        {"##############", "..B.........R."},
        {"######...", "....B...O", 4},
        {"###.......", "........O.", 8},
        {"###...###...###...###.................", "..B..O..B.........R..................O"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(told(arena, cases[i].trouble, cases[i].up), cases[i].told);
}

TEST(a_thousand_troubles_make_one_short_message)
{
    trouble_list troubles = {0};
    for (int i = 0; i < 1000; i++)
        *list_add(arena, &troubles) = (struct trouble){arena_printf(arena, "%d", i), TROUBLE_HELD,
                                                       "Held", arena_printf(arena, "%9000d", i)};
    const struct message message =
        news_of(arena, &(struct config_alert){.when = ~0U}, "s", NULL, &troubles, 1).message;
    assert_string_equal(message.subject, "Siphon s: Held, and 999 more");
    assert_in_range(strlen(texts_join(arena, &message.paragraphs, "")), 1, 15000);
}
