/* What a resource's exports usually look like, which its memo keeps. Some faults show only by
 * breaking a habit: a CSV file that is cut off in its last cell just lacks the usual line end. */
#pragma once

#include "agent/source/source.h"

struct export_habits {
    struct csv_habits csv;
    unsigned ended;   /* exports in a row with a last line end; at HABIT it is expected */
    unsigned unended; /* different exports in a row without the expected one */
    uint64_t last_record;
};

struct export_habits export_habits_load(const struct source_call *);

/* The settings for one export, from a resource whose options start with a struct reading. */
struct reading export_habits_apply(const struct source_call *, const char *origin,
                                   const struct export_habits *);

/* Once it is read. Logs what the reader left out by its own judgement, adds its warnings to the
 * unit, and returns the memo. */
const char *export_habits_learn(const struct source_call *, const struct reading *,
                                struct export_habits *, struct unit *);

/* For each file of a unit, once it is read. */
bool export_habits_check_ending(const struct source_call *, const struct reading *,
                                struct export_habits *, struct unit *, struct err *);
