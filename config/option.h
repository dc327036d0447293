/* Option tables: each row says how one key is read, and where in a struct its value goes. A table
 * ends with a zeroed row. Readers report to the loader and carry on, so every problem is found. */
#pragma once

#include "config/node.h"

enum {
    OPTION_REQUIRED = 1,
    OPTION_REREAD = 2,  /* a change makes the next run read the resource in full */
    OPTION_REWRITE = 4, /* and write it in full */
};

struct option;
typedef void option_fn(struct loader *, const struct option *, const struct node *, void *to);

struct option {
    const char *key;
    option_fn *read; /* NULL for a key that is read by hand, once those it depends on are known */
    size_t offset;
    const char *preset; /* the default, as it would be written */
    unsigned flags;
    const void *detail; /* for `read` */
};

/* The `detail` of option_choice. An empty name stands for a value that cannot be written. */
#define CHOICES(...)                                                                               \
    .detail = (const char *const[])                                                                \
    {                                                                                              \
        __VA_ARGS__, NULL                                                                          \
    }

/* One map can fill several structs, such as a resource and its driver's part of it. */
struct option_group {
    const struct option *options;
    void *to;
};

void options_preset(struct loader *, const struct option *, void *to);

/* `what` names the map in messages. Keys that are not given leave their values alone. */
void options_read(struct loader *, const char *what, const struct node *,
                  const struct option_group *, size_t count);

/* Of the values given for options that have one of `flags`. */
uint64_t options_digest(const struct option *, const struct node *, unsigned flags);

/* Each reports a problem and returns false unless the node is of that kind. Empty is a map. */
bool option_is_map(struct loader *, const char *what, const struct node *);
bool option_is_text(struct loader *, const char *what, const struct node *);

/* Each reports a wrong `node`: as not of `form`, or as none of `valid`, naming the nearest. */
void option_expect(struct loader *, const struct option *, const struct node *, const char *form);
void option_unknown(struct loader *, const char *what, const struct node *, const text_list *valid);

option_fn option_text;     /* const char * */
option_fn option_texts;    /* text_list, from one text or a list */
option_fn option_path;     /* const char *, from the configuration's folder */
option_fn option_flag;     /* bool */
option_fn option_count;    /* uint64_t */
option_fn option_size;     /* uint64_t, bytes */
option_fn option_duration; /* int64_t, milliseconds */
option_fn option_choice;   /* an enum: the index into its CHOICES */
option_fn option_choices;  /* unsigned: a bit for each of its CHOICES that is listed */
option_fn option_paths;    /* text_list, as option_path gives them */
option_fn option_section;  /* a struct with the table `detail` */

bool option_parse_duration(const char *text, int64_t *duration);
