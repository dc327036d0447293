/* A table of work orders, told to a profile run by run. */
#pragma once

#include "agent/values/values.h"

enum { ID, STATUS, CITY, NAME, EMAIL, ZIP, AMOUNT, PRICE, QTY, TOTAL, DUE, UPDATED, COLUMNS };

struct order {
    const char *at[COLUMNS];
    size_t number;
    struct arena *arena;
};

typedef void order_change(struct order *);

struct story {
    struct arena *arena;
    size_t rows;
    bool increments, new_keys;
    unsigned hidden, ignored; /* a bit for each column */
    const char *amount_is;    /* its new name */

    size_t day;
    struct buf stored;
    finding_list findings; /* of the last run */
};

struct story *story_open(struct arena *, size_t rows);
struct profile *story_profile(struct story *);

/* Judges and learns the next day's run, and gives its findings as "SCALED amount; VOLUME". */
const char *story_run(struct story *, order_change *, bool accepted);

/* So many runs that must find nothing. */
void story_calm(struct story *, size_t runs);

void order_swap(struct order *, int first, int second);
void order_scale(struct order *, int column, double factor);
