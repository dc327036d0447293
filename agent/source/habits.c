#include "agent/source/habits.h"

#include <inttypes.h>
#include <stdlib.h>

static uint64_t take_number(const char **at)
{
    char *end;
    uint64_t number = strtoull(*at, &end, 10);
    *at = end;
    return number;
}

struct habits habits_read(const char *memo, uint64_t terms)
{
    struct habits habits = {terms};
    if (!memo || take_number(&memo) != terms)
        return habits;
    habits.page_size = take_number(&memo);
    habits.names = take_number(&memo);
    habits.most_records = take_number(&memo);
    habits.states_end = take_number(&memo);
    habits.unfiltered_total = take_number(&memo);
    habits.counts_as_set = take_number(&memo);
    return habits;
}

const char *habits_write(struct arena *arena, const struct habits *habits)
{
    return arena_printf(arena, "%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %d %d %d",
                        habits->terms, habits->page_size, habits->names, habits->most_records,
                        habits->states_end, habits->unfiltered_total, habits->counts_as_set);
}
