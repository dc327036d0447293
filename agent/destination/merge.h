/* A run's rows wait in a staging table, `s`, from which they are merged into the table, `t`.
 * merge.c decides what is inserted, updated, marked or replayed. A dialect only spells it. */
#pragma once

#include "agent/destination/table.h"

/* The values of enum row_action, as conditions. */
#define STAGED_GONE "s._siphon_action = 'g'"
#define STAGED_PRESENT "s._siphon_action <> 'g'"

/* A staged row names its run only in a batch. */
#define STAGED_RUN "CASE WHEN s._siphon_run_id IS NULL THEN $3 ELSE s._siphon_run_id END"

struct merge {
    struct table *table;
    const struct load *load;
    bool created;    /* the table is new, and has no key yet */
    bool once;       /* the stage is only for joins that go through all of it and of the table */
    const char *now; /* $4 as a timestamp */
    text_list columns, values; /* those that hold the record, and what `s` has for them */
    text_list sets, tests;     /* that give `t` the content of `s`, and find that it has it */

    /* Conditions, which the dialect's `stage` sets. */
    const char *match;  /* `t` is a row of the record `s` */
    const char *newest; /* of those it is the newest version, or the one that was promoted */
};

struct merge_dialect {
    const char *staging_table, *staged_id;

    /* With @ for a column: what `s` has for it, and that `t` has the same to the letter. */
    const char *staged_string, *staged_binary, *same_string, *same_json, *same_binary, *same_other;

    /* Loads the rows of a resource that has none yet, without staging them. May be NULL. */
    bool (*write_directly)(const struct merge *, struct err *);
    bool (*stage)(struct merge *, struct err *);

    /* Deletes the rows of the records that have gone. */
    bool (*delete_gone)(const struct merge *, struct err *);

    /* For staged rows that meet `where`: the version whose run `query` finds becomes newest. */
    bool (*promote)(const struct merge *, table_params, const char *query, const char *where,
                    struct err *);

    /* Updates the row of each record that is present, and inserts one if there is none. With a
     * condition `only`, the staged rows that meet it update the newest, and others are inserted. */
    bool (*upsert)(const struct merge *, const char *sets, const char *only, struct err *);
};

extern const struct merge_dialect merge_standard, merge_sqlserver;

/* Loads the rows into `target.into`: each one's id, run, action, data, typed cells, errors and
 * source, and then the `constants`. Unless `staged`, the time replaces the action, and data and
 * source may be left out. */
bool merge_load(struct table *, const struct load *, struct db_load target, text_list constants,
                bool staged, struct err *);

/* What `s` has for a column. */
const char *merge_value(const struct table *, const char *name, enum column_kind);

/* A test that `t` has the same. A column that the table lacks counts as NULL, and a value in one of
 * another type as different. */
const char *merge_compare(const struct table *, const char *name, struct column_type);

/* 1 unless all the tests are true, and otherwise 0. */
const char *merge_fails(const struct table *, const text_list *tests);

/* Update the rows of `t` that match a staged one, and the staged rows. */
bool merge_update(const struct merge *, table_params, const char *sets, const char *where,
                  struct err *);
bool merge_update_staged(const struct merge *, table_params, const char *sets, const char *where,
                         struct err *);

/* A policy makes an UPDATE or a DELETE pass over rows without an error. Fails if one applies, and a
 * staged row is still `unchanged` in the table. */
bool merge_check_row_security(const struct merge *, const char *unchanged, struct err *);
