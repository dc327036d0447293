/* UNFIT: far more values than usual do not fit the field's typed column. */
#include "agent/values/detector.h"

static const double MORE = 0.1;

uint32_t unfit_type(const struct compared_field *field)
{
    const struct cast *cast = field->is->cast;
    if (!cast)
        return 0;
    uint64_t type = hash_mix(hash_mix(cast->type.kind, cast->type.size), cast->type.scale);
    return (uint32_t)type | 1;
}

static bool is_unfit(const struct cell *before, const struct cell *now, const void *context)
{
    (void)before, (void)context;
    return now->traits & TRAIT_UNFIT;
}

bool unfit_find(struct compared_field *field, struct value_finding *finding)
{
    static const char text[] = "does not fit its column far more often than usual";
    if (field->column->type != unfit_type(field))
        return false;
    if (share_leapt(field, MEASURE_UNFIT, field->rows, MORE))
        return found_by_history(field, finding, mark_trait(field, TRAIT_UNFIT), text);

    /* The first increments have no history of their own, but may have that of a snapshot. */
    double usual = field->column->values[true].of[MEASURE_UNFIT].high;
    size_t records = mark_changes(field, is_unfit, NULL);
    return !field->usual->runs && many_moved(field, records, field->pairs, usual, MORE) &&
           found_by_key(field, finding, records, text);
}
