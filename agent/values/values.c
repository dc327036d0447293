#include "agent/values/values.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
struct profile *profile_open(struct arena *arena, struct str stored)
{
    return arena_alloc(arena, 1);
}
void profile_write(const struct profile *profile, struct buf *out)
{
    buf_char(out, 0);
}
finding_list values_judge(struct arena *arena, const struct profile *profile,
                          const struct value_run *run)
{
    return (finding_list){0};
}
void profile_learn(struct profile *profile, const struct value_run *run,
                   const finding_list *findings, bool accepted)
{
}
finding_list profile_open_findings(struct arena *arena, const struct profile *profile)
{
    return (finding_list){0};
}
void profile_acknowledge(struct profile *profile)
{
}
bool profile_hide(struct profile *profile, const char *field, uint64_t seed)
{
    return false;
}
text_list profile_fields(struct arena *arena, const struct profile *profile)
{
    return (text_list){0};
}
profile_series profile_history(struct arena *arena, const struct profile *profile,
                               const char *field)
{
    return (profile_series){0};
}
