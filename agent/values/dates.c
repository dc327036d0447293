/* DATES: day and month have changed places, or times that had stood still have all moved by one
 * offset. New records show the first by dates that are only likely when turned back. */
#include "agent/record/date.h"
#include "agent/values/detector.h"
#include "platform/base/clock.h"

enum { MINUTE = 60, HOUR = 3600, DAY = 86400, MONTHS = 12, FEWEST_DISTINCT = 5, SETTLED_RUNS = 3 };

static const double AGREEING = 0.8, SOME = 0.1, MOST = 0.6;

static bool are_dates(const struct cell *before, const struct cell *now)
{
    return cell_is(before, CELL_DATE) && cell_is(now, CELL_DATE);
}

/* NAN if its day cannot be a month. */
static double turn(double seconds)
{
    struct date date;
    if (!date_of_seconds((int64_t)floor(seconds), &date) || date.day > MONTHS)
        return NAN;
    const int64_t turned = clock_days(date.year, date.day, date.month) * DAY;
    return (double)turned + (seconds - floor(seconds / DAY) * DAY);
}

static bool is_turned(const struct cell *before, const struct cell *now, const void *context)
{
    (void)context;
    return are_dates(before, now) && fabs(turn(now->number) - before->number) < 1;
}

static bool could_turn(const struct cell *before, const struct cell *now, const void *context)
{
    (void)context;
    return are_dates(before, now) && !isnan(turn(before->number));
}

static bool moved_by(const struct cell *before, const struct cell *now, const void *offset)
{
    return are_dates(before, now) &&
           fabs(now->number - before->number - *(const double *)offset) < 1;
}

static const char *describe_offset(struct arena *arena, double offset)
{
    double size = fabs(offset);
    int unit = fmod(size, DAY) < 1 ? DAY : size >= HOUR ? HOUR : MINUTE;
    return arena_printf(arena, "%.6g %s%s %s than it was", size / unit,
                        unit == DAY    ? "day"
                        : unit == HOUR ? "hour"
                                       : "minute",
                        size == unit ? "" : "s", offset > 0 ? "later" : "earlier");
}

static bool find_offset(struct compared_field *field, struct value_finding *finding)
{
    struct arena *arena = field->comparison->arena;
    const struct numbers *times = &field->values.numbers;
    struct numbers offsets = numbers_open(arena, field->pairs);
    for (size_t i = 0; i < field->rows; i++)
        if (are_dates(&field->before[i], &field->now[i]))
            offsets.at[offsets.len++] = field->now[i].number - field->before[i].number;
    numbers_sort(&offsets);
    /* Summer time makes two offsets of one change of zone, so the commoner need only be half. */
    double offset = numbers_repeats(&offsets).commonest;
    if (fabs(offset) < MINUTE || field->values.repeats.distinct < FEWEST_DISTINCT)
        return false;

    /* Times that advance lie close together, or close to now. */
    double width = numbers_quantile(times, 0.9) - numbers_quantile(times, 0.1);
    double age = (double)field->comparison->run->time - numbers_quantile(times, 0.5);
    bool settled = field->movement->runs >= SETTLED_RUNS;
    if (offset > 0 && (fabs(age) < fmax(2 * offset, HOUR) || (width < 4 * offset && !settled)))
        return false;
    size_t seasonal = 0;
    for (int side = -HOUR; side <= HOUR; side += 2 * HOUR)
        seasonal += offset + side != 0 ? numbers_count(&offsets, offset + side) : 0;
    size_t records = mark_changes(field, moved_by, &offset);
    records += seasonal <= records ? seasonal : 0;
    return many_moved(field, records, offsets.len, 0, AGREEING) &&
           (field->movement->most[MOVED_SHARE] < MOST ||
            (offset < 0 && !field->comparison->run->complete)) &&
           found_by_key(field, finding, records, describe_offset(arena, offset));
}

struct period {
    double from, to;
};

static bool fits_turned(const struct cell *before, const struct cell *now, const void *context)
{
    const struct period *likely = context;
    (void)before;
    return cell_is(now, CELL_DATE) && (now->number < likely->from || now->number > likely->to) &&
           turn(now->number) >= likely->from && turn(now->number) <= likely->to;
}

static size_t count_late_days(const struct numbers *times)
{
    size_t count = 0;
    list_each (time, times)
        count += isnan(turn(*time)) != 0;
    return count;
}

static bool find_by_history(struct compared_field *field, struct value_finding *finding)
{
    const struct numbers *earlier = &comparison_earlier(field)->numbers;
    const struct numbers *times = &field->values.numbers;
    if (field->earlier->kind != CELL_DATE || earlier->len < FEWEST_RECORDS)
        return false;
    struct period likely = {.from = numbers_quantile(earlier, 0.02) - DAY,
                            .to = numbers_quantile(earlier, 1) + 14 * DAY};
    size_t records = mark_rows(field, fits_turned, &likely);
    size_t turnable = times->len - count_late_days(times);
    size_t unlikely = 0;
    list_each (time, times)
        unlikely += *time < likely.from || *time > likely.to;
    /* The first of each month, month after month, is January's days when turned. */
    bool daily = count_late_days(earlier) || likely.to - likely.from < 30 * DAY;
    return daily && share_of(records, unlikely) >= AGREEING && share_of(records, turnable) > 0.3 &&
           beyond_chance(field->comparison, records, times->len, 0.02) &&
           found_by_history(field, finding, records, "day and month seem to have changed places");
}

bool dates_find(struct compared_field *field, struct value_finding *finding)
{
    if (field->values.kind != CELL_DATE)
        return false;
    if (has_pairs(field) && field->changed) {
        size_t turnable = mark_changes(field, could_turn, NULL);
        size_t records = mark_changes(field, is_turned, NULL);
        if (share_of(records, turnable) >= MOST && records >= 3 &&
            share_of(records, field->pairs) >= SOME &&
            beyond_chance(field->comparison, records, turnable, 0.01))
            return found_by_key(field, finding, records, "day and month have changed places");
        if (find_offset(field, finding))
            return true;
    }
    return goes_by_history(field) && find_by_history(field, finding);
}
