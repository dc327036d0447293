#include "agent/mapping/repair.h"

repair_list repairs_bind(struct arena *arena, const struct names *names, const saved_list *saved)
{
    repair_list repairs = {0};
    list_each (each, saved) {
        struct repair *repair = list_add(arena, &repairs);
        *repair = (struct repair){.field = names_resolve(arena, names, each->name, each->since),
                                  .source = names_resolve(arena, names, each->from, each->since),
                                  .run_id = each->run_id};
        if (each->factor)
            (void)factor_parse(each->factor, &repair->factor);
    }
    return repairs;
}

struct saved_column repair_save(struct arena *arena, struct repair repair, size_t since)
{
    return (struct saved_column){.name = repair.field,
                                 .from = repair.source,
                                 .since = since,
                                 .factor = factor_text(arena, repair.factor),
                                 .run_id = repair.run_id};
}

struct repair repair_of_field(const repair_list *repairs, const char *field)
{
    for (size_t i = repairs->len; i--;)
        if (text_equal(repairs->at[i].field, field))
            return repairs->at[i];
    return (struct repair){.field = field, .source = field};
}

struct repair repair_of_source(const repair_list *repairs, const char *source)
{
    list_each (each, repairs) {
        struct repair newest = repair_of_field(repairs, each->field);
        if (text_equal(newest.source, source))
            return newest;
    }
    return (struct repair){.field = source, .source = source};
}

repair_list repairs_active(struct arena *arena, const repair_list *repairs)
{
    repair_list active = {0};
    list_each (each, repairs)
        if (repair_changes(each) && repair_of_field(repairs, each->field).run_id == each->run_id)
            *list_add(arena, &active) = *each;
    return active;
}
