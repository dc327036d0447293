#include "tests/unit/agent/values/story.h"
#include "tests/unit/unit.h"

#define CHANGE(name, ...)                                                                          \
    static void name(struct order *o)                                                              \
    {                                                                                              \
        __VA_ARGS__;                                                                               \
    }

CHANGE(swap_codes, order_swap(o, STATUS, CITY))
CHANGE(swap_moving, order_swap(o, PRICE, TOTAL))
CHANGE(swap_half, if (o->number % 2) order_swap(o, AMOUNT, PRICE))
CHANGE(shift, order_swap(o, NAME, CITY), order_swap(o, CITY, STATUS), o->at[STATUS] = "")
CHANGE(cents, order_scale(o, AMOUNT, 100))
CHANGE(cents_in_half, order_scale(o, AMOUNT, o->number % 2 ? 100 : 1))
CHANGE(thousands, order_scale(o, PRICE, 0.001))
CHANGE(inches, order_scale(o, AMOUNT, 2.54))
CHANGE(negate, order_scale(o, AMOUNT, -1))
CHANGE(raise_prices, order_scale(o, AMOUNT, 1.2))
CHANGE(fall, order_scale(o, TOTAL, 0.4 + (double)(o->number % 5) / 10))
CHANGE(turn,
       o->at[DUE] = arena_printf(o->arena, "2025-%.2s-%.2sT08:00", o->at[DUE] + 8, o->at[DUE] + 5))
CHANGE(rezone, o->at[DUE] = arena_printf(o->arena, "%.11s13:00", o->at[DUE]))
CHANGE(zero, o->at[AMOUNT] = "0")
CHANGE(blank, o->at[CITY] = "")
CHANGE(unfit, o->at[QTY] = o->number % 2 ? "n/a" : o->at[QTY])
CHANGE(recode, o->at[STATUS] = arena_printf(o->arena, "%c", o->at[STATUS][0] & ~0x20))
CHANGE(recode_key, o->at[ID] = arena_printf(o->arena, "wo%s", o->at[ID] + 3))
CHANGE(misread, o->at[NAME] = o->number % 4 ? o->at[NAME] : "RenÃ© Annson")
CHANGE(cut, o->at[EMAIL] = arena_printf(o->arena, "%.14s", o->at[EMAIL]))
CHANGE(unpad, order_scale(o, ZIP, 1))
CHANGE(round_down, o->at[AMOUNT] = arena_printf(o->arena, "%.2s", o->at[AMOUNT]))
CHANGE(repeat, o->at[ID] = o->number % 4 ? o->at[ID] : "WO-1")
CHANGE(swap_email, order_swap(o, EMAIL, NAME))
CHANGE(copy_email, o->at[CITY] = o->at[EMAIL])
CHANGE(shift_email, o->at[ZIP] = o->at[EMAIL], o->at[EMAIL] = o->at[NAME], o->at[NAME] = "")
CHANGE(reset, o->at[TOTAL] = arena_printf(o->arena, "%zu", o->number % 7))
CHANGE(say_a, o->at[STATUS] = "a", o->at[QTY] = "1")
CHANGE(say_b, o->at[STATUS] = "b", o->at[QTY] = "0")

TEST(each_change_of_meaning_gets_its_one_finding)
{
    static const struct {
        order_change *change;
        const char *finding;
        size_t rows, runs; /* that are enough by key */
        bool without_keys;
    } cases[] = {
        {swap_codes, "SWAPPED status,city", 12, 1, true},
        {swap_moving, "SWAPPED price,total", 12, 1, true},
        {swap_half, "SWAPPED amount,price", 40, 1, false},
        {shift, "SWAPPED city,name; BLANKED status", 12, 1, true},
        {cents, "SCALED amount", 12, 1, true},
        {thousands, "SCALED price", 12, 1, true},
        {inches, "SCALED amount", 12, 1, true},
        {negate, "SCALED amount", 12, 1, true},
        {fall, "JUMPED total", 12, 7, false},
        {turn, "DATES due", 12, 1, false},
        {rezone, "DATES due", 12, 1, false},
        {zero, "FLATTENED amount", 12, 1, true},
        {blank, "BLANKED city", 12, 1, true},
        {unfit, "UNFIT qty", 30, 1, true},
        {recode, "RECODED status", 12, 1, true},
        {recode_key, "RECODED id", 12, 1, true},
        {misread, "GARBLED name", 20, 1, true},
        {cut, "GARBLED email", 12, 1, false},
        {unpad, "GARBLED zip", 12, 1, true},
        {round_down, "GARBLED amount", 12, 1, true},
        {repeat, "REPEATED id", 40, 1, true},
        {raise_prices, "", 12, 1, false},
        {zero, "", 9, 3, false},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        for (int by_key = !cases[i].without_keys; by_key <= 1; by_key++) {
            struct story *story = story_open(arena, by_key ? cases[i].rows : 60);
            story->increments = story->new_keys = !by_key;
            story_calm(story, by_key ? cases[i].runs : 8);
            assert_string_equal(story_run(story, cases[i].change, false), cases[i].finding);

            /* It stays open without being repeated, and its undoing is no news. */
            assert_string_equal(story_run(story, cases[i].change, false), "");
            assert_int_equal(!profile_open_findings(arena, story_profile(story)).len,
                             !*cases[i].finding);
            story_calm(story, 2);
            assert_int_equal(profile_open_findings(arena, story_profile(story)).len, 0);
        }
    }
}

TEST(a_finding_says_whether_it_can_be_repaired)
{
    static const struct {
        order_change *change;
        double factor;
        uint64_t kept;
        const char *holds;
    } cases[] = {
        {cents, 100, 0, ""},
        {thousands, 0.001, 0, ""},
        {negate, -1, 0, ""},
        {cents_in_half, 100, 20, ""},
        {swap_moving, 0, 0, "total,price"},
        {swap_half, 0, 20, "price,amount"},
        {shift, 0, 0, "status,city"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct story *story = story_open(arena, 40);
        story_calm(story, 2);
        story_run(story, cases[i].change, false);
        const struct value_finding *finding = story->findings.at;
        assert_true(finding && finding->by_key && finding->factor == cases[i].factor);
        assert_int_equal(finding->kept, cases[i].kept);
        assert_string_equal(texts_join(arena, &finding->holds, ","), cases[i].holds);
        assert_true(finding->examples.len && finding->examples.at[0].key);
    }
}

TEST(what_was_accepted_is_the_new_meaning)
{
    struct story *story = story_open(arena, 20);
    story_calm(story, 1);
    story->amount_is = "cost";
    assert_string_equal(story_run(story, cents, true), "SCALED cost");
    assert_string_equal(story_run(story, cents, false), "");
    assert_string_equal(story_run(story, NULL, false), "SCALED cost");

    struct profile *profile = story_profile(story);
    assert_int_equal(profile_history(arena, profile, "cost").len, 4);
    profile_acknowledge(profile);
    story->stored.len = 0;
    profile_write(profile, &story->stored);
    story_calm(story, 2);
    assert_int_equal(profile_open_findings(arena, story_profile(story)).len, 0);
}

TEST(a_reset_is_news_only_until_it_is_accepted)
{
    struct story *story = story_open(arena, 20);
    story_calm(story, 8);
    assert_string_not_equal(story_run(story, reset, true), "");
    for (int month = 0; month < 2; month++) {
        story_run(story, NULL, true);
        story_calm(story, 20);
        assert_string_equal(story_run(story, reset, false), "");
    }
}

TEST(one_value_in_place_of_another_is_no_news)
{
    struct story *story = story_open(arena, 30);
    for (int run = 0; run < 12; run++)
        assert_string_equal(story_run(story, run == 1 || run > 8 ? say_b : say_a, false), "");
}

TEST(volume_goes_by_the_size_that_a_table_has_had)
{
    static const struct {
        size_t usual, runs, now;
        bool increments;
        const char *finding;
    } cases[] = {
        {21, 1, 0, false, "VOLUME"},  {100, 1, 10, false, "VOLUME"}, {100, 5, 250, false, "VOLUME"},
        {5, 3, 0, false, ""},         {30, 1, 20, false, ""},        {12, 1, 90, false, ""},
        {100, 8, 10, true, "VOLUME"}, {100, 8, 30, true, ""},        {100, 2, 0, true, ""},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct story *story = story_open(arena, cases[i].usual);
        story->increments = story->new_keys = cases[i].increments;
        story_calm(story, cases[i].runs);
        story->rows = cases[i].now;
        assert_string_equal(story_run(story, NULL, false), cases[i].finding);
        assert_string_equal(story_run(story, NULL, false), "");
        story->rows = cases[i].usual;
        story_calm(story, 1);
        assert_int_equal(profile_open_findings(arena, story_profile(story)).len, 0);
    }
}

static bool keeps(const struct story *story, const char *text)
{
    return memmem(story->stored.at, story->stored.len, text, strlen(text));
}

TEST(a_leak_is_found_in_any_run_and_is_neither_shown_nor_kept)
{
    static order_change *const changes[] = {swap_email, copy_email, shift_email};
    static const size_t sizes[] = {1, 3, 40};
    for (size_t i = 0; i < COUNT(changes) * COUNT(sizes) * 2; i++) {
        struct story *story = story_open(arena, sizes[i / 3 % 3]);
        story->increments = story->new_keys = i >= 9;
        story->hidden = 1 << EMAIL;
        story->ignored = 1 << NAME | 1 << CITY;
        story_calm(story, 2);
        assert_non_null(strstr(story_run(story, changes[i % 3], true), "leaks"));
        list_each (finding, &story->findings)
            assert_int_equal(finding->examples.len, 0);
        story_run(story, changes[i % 3], true);
        assert_false(keeps(story, "secret"));
    }
}

TEST(hidden_fields_raise_no_alarm_in_calm_runs)
{
    for (unsigned i = 0; i < 4 * COLUMNS; i++) {
        struct story *story = story_open(arena, i / COLUMNS % 2 ? 2 : 15);
        story->increments = story->new_keys = i >= 2 * COLUMNS;
        story->hidden = 1U << i % COLUMNS;
        story_calm(story, 12);
    }
}

TEST(a_field_that_comes_to_be_hidden_is_forgotten)
{
    struct story *story = story_open(arena, 20);
    story_calm(story, 2);
    assert_true(keeps(story, "secret"));
    struct profile *profile = story_profile(story);
    assert_true(profile_hide(profile, "email", 99) && profile_hide(profile, "amount", 99));
    assert_false(profile_hide(profile, "email", 99) || profile_hide(profile, "other", 99));
    assert_false(profile_history(arena, profile, "amount").at[0].high > 0);
    story->stored.len = 0;
    profile_write(profile, &story->stored);
    assert_false(keeps(story, "secret"));
    story->hidden = 1 << EMAIL | 1 << AMOUNT;
    assert_string_equal(story_run(story, swap_email, false), "SWAPPED name,email leaks");
}

TEST(a_profile_is_bounded_whatever_its_age)
{
    struct story *story = story_open(arena, 100);
    story->increments = story->new_keys = true;
    for (int run = 0; run < 80; run++) {
        story_calm(story, 1);
        assert_in_range(story->stored.len, 1, 100000);
    }
}
