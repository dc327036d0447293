/* What the next delivery of a resource will do to its table. It asks the destination, and changes
 * nothing. The lists live in the job's arena. */
#pragma once

#include "agent/state/model.h"

/* Under today's configuration and baseline. */
bool forecast_next(const struct job *, forecast_list *, struct err *);

/* Under a model that accepting would leave. A destination that does not answer is only mentioned.
 */
forecast_list forecast_acceptance(const struct job *, const struct model *, const struct mapping *);

/* Adds `forecast`: a list of `text`, with `error` where the run would have to wait. */
void forecast_json(cJSON *object, const forecast_list *);
