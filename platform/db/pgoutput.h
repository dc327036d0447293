/* The messages of Postgres's `pgoutput`, in version 1 of its protocol. No I/O. */
#pragma once

#include "platform/base/str.h"

enum pgoutput_kind {
    PGOUTPUT_BEGIN = 'B',
    PGOUTPUT_COMMIT = 'C',
    PGOUTPUT_RELATION = 'R',
    PGOUTPUT_INSERT = 'I',
    PGOUTPUT_UPDATE = 'U',
    PGOUTPUT_DELETE = 'D',
    PGOUTPUT_TRUNCATE = 'T',
    PGOUTPUT_OTHER = '?', /* it names a type or an origin, and changes no row */
};

/* Cells, columns or relations, for the functions below to take one by one. */
struct pgoutput_list {
    struct str rest;
    size_t count;
};

/* It borrows from the bytes that it was parsed from. */
struct pgoutput {
    enum pgoutput_kind kind;
    uint64_t commit, end; /* where the transaction's commit record starts, and ends */
    uint32_t xid;         /* of a BEGIN */
    uint32_t relation;
    struct pgoutput_list columns, relations;

    /* An UPDATE has `old` only if the key has changed or is large, or if the replica identity is
     * the whole row. What is no part of the identity is NULL there. */
    struct pgoutput_list old, row;
};

struct pgoutput_column {
    struct str name;
    bool identifies; /* it is part of the replica identity */
};

struct pgoutput_cell {
    struct str text; /* `at` is NULL for NULL */
    bool left_out;   /* a large value that has not changed */
};

/* False unless it is one whole message. */
bool pgoutput_parse(struct str, struct pgoutput *);

struct pgoutput_column pgoutput_take_column(struct pgoutput_list *);
struct pgoutput_cell pgoutput_take_cell(struct pgoutput_list *);
uint32_t pgoutput_take_relation(struct pgoutput_list *);
