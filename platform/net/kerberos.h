/* Kerberos, for the database clients, which find their tickets by the environment. */
#pragma once

#include "platform/base/mem.h"

/* Gets a ticket for the keytab's first principal, unless this process has one in the first half of
 * its life. Tickets stay in memory, and are the process's identity until the arena is freed. */
bool kerberos_log_in(struct arena *, const char *keytab, struct err *);
