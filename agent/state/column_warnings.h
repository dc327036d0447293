/* The warnings that follow from a resource's columns and the shape that feeds them. */
#pragma once

#include "agent/state/model.h"
#include "agent/warning/warning.h"

void column_warnings(const struct job *, const struct model *, warning_list *);
