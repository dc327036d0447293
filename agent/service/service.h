/* `siphon serve`: runs each resource on its schedule, and sends events as they come. service.c is
 * the loop, plan.c has the tasks, and timetable.c and bell.c say which are due. task.c forks a
 * child for each, and work.c is what the child does for a resource. */
#pragma once

#include "config/config.h"

/* Returns at SIGTERM or SIGINT, and fails only if it cannot start. */
bool service_run(const char *config_path, struct err *);

/* Becomes the state's owner for good, and makes the state if need be. It is not left open, so that
 * the caller may fork. */
bool service_make_state(const struct config *, struct err *);

/* After a command that may have made events or queued a run: wakes the service or, if none runs,
 * gives the events a moment to leave. */
void service_stand_in(const struct config *);
