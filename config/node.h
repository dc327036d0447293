/* A YAML file as a tree that remembers its lines, and the list of problems found in it. */
#pragma once

#include "platform/base/mem.h"

enum node_kind { NODE_SCALAR, NODE_LIST, NODE_MAP };

struct node {
    enum node_kind kind;
    const char *file; /* NULL unless it is an included one */
    size_t line;
    const char *text; /* "" unless a scalar */
    bool plain;       /* written without quotes */
    LIST(struct node_item) items;
    size_t size;     /* the values within it, each as often as an alias repeats it */
    uint64_t digest; /* of the content; the order of a map's keys does not count */
};

struct node_item {
    const struct node *key; /* NULL in a list */
    const struct node *value;
};

struct problem {
    const char *file; /* as in the node */
    size_t line;
    const char *text;
};

struct loader {
    struct arena *arena;
    const char *folder;   /* where relative paths start */
    const char *file;     /* the included one that is being parsed */
    const char *path;     /* of the main file. Text from elsewhere includes nothing */
    const char *endpoint; /* the name of the source or destination being read */
    bool storeless;       /* there is no state to keep secrets in */
    bool reads_need_state;
    text_list secret_variables;
    LIST(struct problem) problems;
};

/* NULL when `text` is not well-formed. */
const struct node *node_parse(struct loader *, struct str text);

/* NULL when `map` is NULL or lacks `key`. */
const struct node *node_get(const struct node *map, const char *key);
bool node_is_null(const struct node *);

/* A map or a list to fill with node_add, which has the place of `model` and its kind. */
struct node *node_like(struct arena *, const struct node *model);
void node_add(struct arena *, struct node *, struct node_item);

/* Adds those items of `from` whose keys the map lacks. */
void node_inherit(struct arena *, struct node *map, const struct node *from);

/* Keeps each file's problems in order of line, each once. */
PRINTF(3, 4) void node_problem(struct loader *, const struct node *at, const char *format, ...);
