/* Root works on a state as its owner, so that it leaves no file that the service cannot open. */
#pragma once

#include "platform/base/err.h"

/* Does nothing unless it is root. If a new state may follow (`create`) and either its folder or its
 * master key is missing, that is first made for whoever owns the other. See file_become_owner. */
bool owner_become(const char *folder, const char *key_file, bool create, bool for_good,
                  struct err *);
