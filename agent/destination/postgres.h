/* Private to the files of the Postgres destination. */
#pragma once

#include "agent/connect/database.h"
#include "agent/destination/table.h"

struct postgres_options {
    struct database database;
    const char *schema, *raw_schema;
    bool raw, data;
    int64_t raw_retention;
};

/* postgres_probe.c */
void postgres_destination_test(struct probe *, const struct config_resource *, struct store *);
