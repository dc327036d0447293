/* Private to the files of the Postgres destination. */
#pragma once

#include "agent/connect/database.h"
#include "agent/destination/destination.h"

struct postgres_options {
    struct database database;
    const char *schema, *raw_schema;
    bool raw, data;
    int64_t raw_retention;
};

struct db *postgres_destination_connect(struct arena *, const struct config_resource *,
                                        struct store *, struct err *);

/* postgres_test.c */
void postgres_destination_test(struct probe *, const struct config_resource *, struct store *);
