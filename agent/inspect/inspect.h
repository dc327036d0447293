/* Looking at sources and destinations from outside a run. Nothing is stored. inspect.c finds them
 * by name for test.c and introspect.c, which are those commands, and which see a source through
 * first_records.c. survey.h is the look at a data file that `init` takes. */
#pragma once

#include "agent/connect/probe.h"
#include "agent/shape/shape.h"
#include "agent/state/resources.h"

/* A connection's source or a destination, with a job for each resource that uses it. One that
 * has none gets a made-up one, which for a source has no name. */
struct endpoint {
    const struct config_endpoint *config;
    const char *name;
    bool is_source, is_database;
    job_list jobs;
};

typedef LIST(struct endpoint) endpoint_list;

/* Those that `name` names, or with NULL all. CONNECTION/RESOURCE names that resource's two. */
endpoint_list inspect_endpoints(struct arena *, const struct config *, struct store *,
                                const char *name);

/* Of one that is a database. NULL on failure. */
struct db *inspect_connect(struct arena *, const struct endpoint *, struct err *);

void inspect_test(const struct endpoint *, struct probe *);

struct listed_column {
    const char *schema; /* NULL where there are none */
    const char *table, *name, *type;
    bool nullable, key;
};

struct listing {
    struct arena *arena;
    LIST(struct listed_column) columns;
    bool has_schemas;
};

/* The catalog of a database or a tap. For other sources, the fields of each resource's first
 * records. */
bool inspect_list(const struct endpoint *, struct listing *, struct err *);
bool inspect_starts_table(const struct listing *, const struct listed_column *);

/* They add `checks` and `tables`. */
void inspect_probe_json(cJSON *, const struct probe *);
void inspect_listing_json(cJSON *, const struct listing *);

/* Of the first records of the resource's newest unit, or of a database its catalog. Bad records are
 * for a run to report. Adds to `warnings` those that a run would raise. */
bool first_records_shape(const struct job *, struct shape *, warning_list *warnings, struct err *);

/* Fails if the configuration names a field that a run would not find. */
bool first_records_check_names(const struct job *, const struct shape *, struct err *);
