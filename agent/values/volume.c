/* VOLUME: a snapshot has shrunk or grown by a far larger step than it ever has, or an increment's
 * size lies far outside that of all the others, given the time that has passed. */
#include "agent/values/detector.h"

enum {
    SMALL = 12,    /* a table of fewer records may be emptied */
    FEW_MORE = 20, /* records, which are no news whatever their share */
    BUSY = 40,     /* an increment of fewer may well be followed by none */
    SETTLED_SNAPSHOTS = 4,
    SETTLED_INCREMENTS = 7,
};

/* Factors. A quiet weekend stays within the last. */
static const double SETTLED_STEP = 1.8, FIRST_STEP = 4, TENTH = 8;
static const double BURST = 6; /* of an increment, once a week of them is known */

static const double SAME_SIZE = 0.2; /* a log */

static bool is_odd_snapshot(const struct comparison *comparison, const struct usual_volume *usual)
{
    double now = (double)comparison->run->records, last = (double)usual->last;
    double step = log((now + 1) / (last + 1));
    bool settled = usual->runs >= SETTLED_SNAPSHOTS;
    /* A file that has each day's records is no table, and has its quiet days. */
    size_t comparable = comparison->rows.len < comparison->profile->row_count
                            ? comparison->rows.len
                            : comparison->profile->row_count;
    bool same_records = 2 * comparison->known >= comparable || comparison->repeats;
    double least = !same_records ? TENTH : settled ? SETTLED_STEP : FIRST_STEP;
    if (now > last)
        return settled && last >= SMALL && now - last >= FEW_MORE &&
               step > fmax(log(least), 2 * fmaxf(usual->rise, usual->fall));
    bool is_back =
        -step < usual->rise + SAME_SIZE && fabs(log(now + 1) - usual->records.low) < SAME_SIZE;
    if (last < SMALL || usual->records.low < log(SMALL) || is_back)
        return false;
    if (now * TENTH <= last)
        return -step > usual->fall + M_LN2 &&
               (now == 0 || log(now + 1) < usual->records.low || same_records);
    return last - now >= FEW_MORE && -step > fmax(log(least), 2 * usual->fall);
}

static bool is_odd_increment(const struct value_run *run, const struct usual_volume *usual)
{
    double size = log((double)run->records + 1);
    double low = usual->records.low, high = usual->records.high, middle = (low + high) / 2;
    /* A run by hand soon after the last brings few records, and one after an outage many. */
    double wait = log((fmax((double)run->time - (double)usual->time, 0) + 60) / (usual->gap + 60));
    if (usual->runs < SETTLED_INCREMENTS)
        return false;
    if (size > high)
        return low >= log(SMALL) && size - fmax(wait, 0) > high + fmax(log(BURST), high - low);
    size -= fmin(wait, 0);
    return low >= log(run->records ? SMALL : BUSY) && wait > -M_LN2 && size < middle - log(BURST) &&
           size < low - fmax(M_LN2, (high - low) * 0.75);
}

bool volume_find(const struct comparison *comparison, struct value_finding *finding)
{
    const struct value_run *run = comparison->run;
    const struct usual_volume *usual = &comparison->profile->volume[run->complete];
    if (!usual->runs ||
        !(run->complete ? is_odd_snapshot(comparison, usual) : is_odd_increment(run, usual)))
        return false;
    finding->records = run->records;
    finding->of = run->complete
                      ? usual->last
                      : (uint64_t)llround(expm1((usual->records.low + usual->records.high) / 2.0));
    finding->text = !run->records                ? "no records"
                    : run->records < finding->of ? "far fewer records than usual"
                                                 : "far more records than usual";
    return true;
}
