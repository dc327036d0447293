/* The run at the head of a queue, if it is held, and why. */
#pragma once

#include "agent/gate/gate.h"

struct held {
    struct run run;                  /* `id` is NULL when nothing is held */
    struct examination *examination; /* NULL when it is the delete brake that holds it */
    uint64_t behind;

    /* From held_detail. */
    bool detailed;
    forecast_list forecasts;
};

bool held_load(const struct job *, struct held *, struct err *);

/* For a person who has asked: the report gains records before and after, and what accepting would
 * do to the table. */
void held_detail(const struct job *, struct held *);

/* The report. `evidence` adds the grounds for each rename. */
void held_write(const struct job *, const struct held *, bool evidence, bool colour,
                struct buf *out);
void held_json(const struct job *, const struct held *, cJSON *object);

/* `word` as a shell would need it typed. */
const char *shell_word(struct arena *, const char *word);
