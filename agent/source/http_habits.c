#include "agent/source/http_habits.h"

#include "platform/base/json.h"

#define AT(member) offsetof(struct habits, member)

static const struct json_layout layout[] = {
    {"terms", JSON_HASH, AT(terms)},
    {"pageSize", JSON_COUNT, AT(page_size)},
    {"names", JSON_HASH, AT(names)},
    {"endings", JSON_SMALL, AT(endings)},
    {"statesEnd", JSON_FLAG, AT(states_end)},
    {"unfilteredTotal", JSON_FLAG, AT(unfiltered_total)},
    {"countsAsSet", JSON_FLAG, AT(counts_as_set)},
    {0},
};

struct habits habits_read(const char *memo, uint64_t terms)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct habits habits = {0};
    if (memo)
        json_unpack(&arena, json_parse(&arena, str_of(memo)), layout, &habits);
    return habits.terms == terms ? habits : (struct habits){.terms = terms};
}

const char *habits_write(struct arena *arena, const struct habits *habits)
{
    cJSON *object = json_object(arena);
    json_pack(object, layout, habits);
    return json_line(arena, object);
}
