/* A site's console, and /metrics. */
#pragma once

#include "agent/console/console.h"
#include "agent/state/job.h"

/* Opens the state for the one request, so it belongs in a process of its own. Calls `wake` after a
 * decision, which may have made events. */
void site_handle(const struct config *, void (*wake)(const struct config *), const struct request *,
                 struct answer *);

/* A call about the job's resource. */
typedef bool site_call_fn(const struct job *, const struct console_call *, struct err *);

/* editor.c */
site_call_fn editor_show, editor_save, editor_discard;
