#include "agent/load/ledger.h"

static bool names(const struct ledger *ledger, const struct receipt *receipt, const char *state_id)
{
    return receipt->run_id && text_equal(ledger->run_id, receipt->run_id) &&
           ledger->serial == receipt->serial && text_equal(ledger->state_id, state_id);
}

/* Every delivery takes a serial above both sides' last, so a lower one means an older table. */
enum standing ledger_standing(const struct delivery *delivery, const struct ledger *ledger,
                              const char *site, const char *state_id)
{
    const struct receipt *done = &delivery->done;
    if (done->rehearsed)
        return STANDING_IN_STEP;
    if (names(ledger, &delivery->pending, state_id))
        return STANDING_CONFIRMED;
    if (!ledger->run_id || text_equal(ledger->run_id, delivery->taken_over))
        return STANDING_RELOAD;
    if (!text_equal(ledger->site, site))
        return STANDING_FOREIGN;
    if (names(ledger, done, state_id))
        return ledger->intact ? STANDING_IN_STEP : STANDING_RELOAD;
    bool new_state = !done->run_id && !text_equal(ledger->state_id, state_id);
    return new_state || ledger->serial < done->serial ? STANDING_RELOAD : STANDING_AHEAD;
}

bool ledger_refuse(const struct job *job, enum standing standing, const struct ledger *ledger,
                   struct err *err)
{
    const char *name = job->resource->name, *table = job->resource->output.table;
    if (standing == STANDING_FOREIGN) {
        err_set(err, ERR_OPERATOR, "ledger.foreign",
                "these rows of table %s belong to site %s, and this is site %s", table,
                ledger->site, job->config->site);
        return err_hint(
            err,
            "To share the table, put ${site} in `connectionId`. To replace that site, run "
            "`siphon sync %s --take-over`.",
            name);
    }
    err_set(
        err, ERR_OPERATOR, "ledger.ahead",
        "table %s has %s, which this agent did not deliver: its state is a copy or was restored",
        table, ledger->run_id);
    return err_hint(
        err, "Make sure that no other copy is running, then run `siphon sync %s --take-over`.",
        name);
}
