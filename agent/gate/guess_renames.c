#include "agent/gate/guess_renames.h"

#include "agent/rename/rename.h"
#include "agent/state/model.h"
#include "agent/state/records.h"

struct scanning {
    const struct job *job;
    const struct run *run;
};

static bool scan_outbox(void *context, void (*visit)(void *, struct str), void *visitor,
                        struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct scanning *scanning = context;
    struct records *records =
        records_open(&arena, scanning->job, scanning->run, 1, "looking for renames in");
    for (struct run_record found; records_next(records, &found, err);)
        visit(visitor, found.record);
    return err_none(err);
}

bool guess_renames(const struct job *job, struct run *run, const struct comparison *given,
                   struct err *err)
{
    if (run->gate.guessed || !drift_brings_field(given, NULL))
        return true;
    struct comparison comparison = *given;
    struct drift drift;
    struct rename_case search = {.comparison = &comparison,
                                 .drift = &drift,
                                 .ignore = &job->resource->drift.ignore,
                                 .sample = model_load_sample(job, err),
                                 .scan = {scan_outbox, &(struct scanning){job, run}}};
    comparison.pairings = (pairing_list){0};
    list_each (pairing, &given->pairings)
        *list_add(job->arena, &comparison.pairings) = *pairing;

    /* A pair of objects can bring renames inside them to light. */
    for (bool again = true; again;) {
        size_t settled = comparison.pairings.len;
        drift = drift_compare(job->arena, &comparison);
        drift_judge(job->arena, &drift, &comparison, &job->resource->drift);
        if (!search.sample || !rename_guess(job->arena, &search, &comparison.pairings, err))
            return false;
        again = false;
        for (const struct pairing *pairing = comparison.pairings.at + settled;
             settled++ < comparison.pairings.len; pairing++) {
            *list_add(job->arena, &run->gate.guesses) = *pairing;
            again |= shape_find(given->run, pairing->to)->in_run.holds > 0;
        }
    }
    run->gate.guessed = true;
    return true;
}
