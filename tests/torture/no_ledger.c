/* Linked in place of ledger_standing, to show that the torture notices. */
#include "agent/load/ledger.h"

__typeof__(ledger_standing) no_ledger;

enum standing no_ledger(const struct delivery *delivery, const struct ledger *ledger,
                        const char *site, const char *state_id)
{
    (void)delivery, (void)ledger, (void)site, (void)state_id;
    return STANDING_IN_STEP;
}
