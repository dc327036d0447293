#include "tests/unit/agent/values/story.h"

#include <stdlib.h>

#include "agent/values/finding_report.h"
#include "tests/unit/unit.h"

enum { DAY = 86400, START = 1767225600 /* 2026-01-01 */ };

static const char *const names[COLUMNS] = {"id",     "status", "city", "name",  "email", "zip",
                                           "amount", "price",  "qty",  "total", "due",   "updated"};

static struct order make_order(struct arena *arena, size_t number, size_t day)
{
    static const char *const states[] = {"open", "closed", "waiting"};
    static const char *const cities[] = {"Oslo", "Lyon", "Porto", "Graz", "Turku"};
    static const char *const people[] = {"Zoë", "René", "Ann", "Bartholomew", "Ingrid", "Jo"};
    size_t a = hash_mix(number, 1) % 100000, b = hash_mix(number, 2) % 100000;
    double move = 1 + (double)(hash_mix(number, day) % 100) / 4000 + (double)(day % 3) / 50;
    return (struct order){
        .number = number,
        .arena = arena,
        .at = {
            [ID] = arena_printf(arena, "WO-%zu", 1000 + number),
            [STATUS] = states[number % 3],
            [CITY] = cities[a % 5],
            [NAME] = arena_printf(arena, "%s %sson", people[a % 6], people[b % 6]),
            [EMAIL] = arena_printf(arena, "secret%zu@example.com", b),
            [ZIP] = arena_printf(arena, "%05zu", a / 7),
            [AMOUNT] = arena_printf(arena, "%zu.%02zu", 10 + b % 40, a % 99 + 1),
            [PRICE] = arena_printf(arena, "%.2f", (double)(200 + a % 300) * move),
            [QTY] = arena_printf(arena, "%zu", 1 + b % 9),
            [TOTAL] = arena_printf(arena, "%zu", 20000 + b + day * (100 + a % 200)),
            [DUE] = arena_printf(arena, "2025-%02zu-%02zuT08:00", 1 + a % 12, 1 + b % 12),
            [UPDATED] = arena_printf(arena, "2026-%02zu-%02zuT00:%02zu", 1 + day / 28, 1 + day % 28,
                                     a % 60),
        }};
}

void order_swap(struct order *order, int first, int second)
{
    const char *held = order->at[first];
    order->at[first] = order->at[second];
    order->at[second] = held;
}

void order_scale(struct order *order, int column, double factor)
{
    order->at[column] =
        arena_printf(order->arena, "%.10g", strtod(order->at[column], NULL) * factor);
}

static void release(void *story)
{
    buf_free(&((struct story *)story)->stored);
}

struct story *story_open(struct arena *arena, size_t rows)
{
    struct story story = {.arena = arena, .rows = rows};
    return arena_own(arena, arena_copy(arena, &story, sizeof story), release);
}

struct profile *story_profile(struct story *story)
{
    return profile_open(story->arena, buf_str(&story->stored));
}

static struct value_run make_run(struct arena *arena, struct story *story, order_change *change)
{
    static const struct cast integer = {.type = {.kind = COLUMN_INTEGER}};
    text_list key = {0};
    texts_add(arena, &key, names[ID]);
    struct value_sample *sample = value_sample_open(arena, &key);
    struct value_run run = {.sample = sample,
                            .records = story->rows,
                            .complete = !story->increments,
                            .time = START + (int64_t)story->day * DAY + 3600,
                            .seed = 99};
    for (unsigned i = 0; i < COLUMNS && story->rows; i++)
        *list_add(arena, &run.fields) = (struct value_field){
            .name = i == AMOUNT && story->amount_is ? story->amount_is : names[i],
            .was = names[i],
            .cast = i == QTY ? &integer : NULL,
            .key = i == ID,
            .hidden = story->hidden >> i & 1,
            .ignored = story->ignored >> i & 1,
        };
    SCOPED(buf_free) struct buf record = {0};
    for (size_t row = 0; row < story->rows; row++) {
        struct order order =
            make_order(arena, row + story->new_keys * story->day * 100, story->day);
        if (change)
            change(&order);
        record.len = 0;
        for (size_t i = 0; i < COLUMNS; i++)
            member_put(&record, (struct member){
                                    .name = str_of(run.fields.at[i].name),
                                    .value = {.kind = VALUE_CELL, .bytes = str_of(order.at[i])}});
        value_sample_offer(sample, buf_str(&record));
    }
    return run;
}

const char *story_run(struct story *story, order_change *change, bool accepted)
{
    SCOPED(arena_free) struct arena scratch = {0};
    struct value_run run = make_run(&scratch, story, change);
    struct profile *profile = profile_open(&scratch, buf_str(&story->stored));
    story->findings = values_judge(story->arena, profile, &run);
    profile_learn(profile, &run, &story->findings, accepted);
    story->stored.len = 0;
    profile_write(profile, &story->stored);
    story->day++;

    text_list lines = {0};
    list_each (finding, &story->findings)
        texts_add(&scratch, &lines,
                  arena_printf(&scratch, "%s%s%s%s", finding_kind_name(finding->kind),
                               finding->fields.len ? " " : "",
                               texts_join(&scratch, &finding->fields, ","),
                               finding->leaks ? " leaks" : ""));
    return texts_join(story->arena, &lines, "; ");
}

void story_calm(struct story *story, size_t runs)
{
    while (runs--)
        assert_string_equal(story_run(story, NULL, false), "");
}
