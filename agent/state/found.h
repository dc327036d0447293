/* The tables that a connection's listings have found. Each function takes the listing's job. */
#pragma once

#include "agent/state/job.h"

struct found {
    found_list tables;
    const char *naming; /* that their keys were made by */
    uint64_t patterns;  /* a digest of those that the last listing went by */
};

extern const struct json_layout found_layout[];

/* Empty once `tables.name` has changed, since all keys are others then. */
bool found_load(const struct job *, struct found *, struct err *);

/* Inside a transaction. */
void found_save(const struct job *, const struct found *);
