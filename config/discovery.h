/* `tables`: a connection whose resources are the tables that its database turns out to have. */
#pragma once

#include "config/option.h"

struct config;
struct config_resource;

/* The key of a resource that stands for the listing itself, and has its health and warnings. */
#define DISCOVERY_LISTING "*"

struct found_table {
    const char *schema, *name, *key; /* only the last, of settings that match no table */
    bool in_default;                 /* schema */
    bool ordinary;                   /* or else no pattern takes it, but only its name */
    bool keyless;                    /* when it was first seen */
    bool withheld;                   /* it has been reported, and not added */
    bool missing;
};

typedef LIST(struct found_table) found_list;

struct discovery {
    text_list include, exclude;
    enum { NEW_ADD, NEW_REPORT } on_new;
    const char *naming;

    const char *folder;
    const struct node *defaults;
    LIST(struct node_item) settings; /* the entries of `resources` that name no table or query */
    const struct config_resource *shared, *listing;
};

/* Checks all that the connection's tables will have, and fills in all but `settings`. */
struct discovery *discovery_read(struct loader *, const struct config *,
                                 const struct node *connection,
                                 const struct config_resource *given);

/* Whether the entry of `resources` is one of `settings`, to which it is then added. */
bool discovery_take_settings(struct loader *, const struct config *, struct discovery *,
                             const struct node_item *);

/* NULL if `resources` has none for that key. */
const struct node *discovery_settings(const struct discovery *, const char *key);

struct config_resource discovery_resource(struct arena *, const struct config *,
                                          const struct discovery *, const struct found_table *);

/* Whether the pattern of `include` takes the table, whether all of them and `exclude` leave it in,
 * and whether one is its very name. */
bool discovery_takes(const char *pattern, const struct found_table *);
bool discovery_wants(const struct discovery *, const struct found_table *);
bool discovery_names(const struct discovery *, const struct found_table *);

/* As sales.orders, or in the default schema as orders. */
const char *found_name(struct arena *, const struct found_table *);

/* A valid key for the table. `contested` forces the suffix that the table always gets. */
const char *discovery_key(struct arena *, const struct discovery *, const struct found_table *,
                          bool contested);
