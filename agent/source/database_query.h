/* Reads a table or a query, whole or from a cursor. The database sources all share this. */
#pragma once

#include "agent/source/cursor.h"
#include "agent/source/source.h"

struct query_options {
    text_list table; /* its schema, if given, and its name */
    const char *query;
    struct lookback lookback;

    /* Postgres only. */
    const char *encoding;
    bool row_security; /* it is meant to hide rows */
};

option_fn option_table; /* text_list */

/* The rows that every database's table of a resource's options has. */
/* clang-format off */
#define QUERY_OPTIONS                                                                              \
    {"table", option_table, offsetof(struct query_options, table), .flags = OPTION_REREAD},        \
    {"query", option_text, offsetof(struct query_options, query), .flags = OPTION_REREAD},         \
    {"lookback", option_lookback, offsetof(struct query_options, lookback)}
/* clang-format on */

void query_check(struct loader *, const struct node *, const struct config_resource *);

bool query_read(const struct source_call *, struct unit *, struct err *);
