/* Something that is wrong although runs are delivered, and the words for it. A warning holds names
 * and a count, never a record's value, so it may leave the site. */
#pragma once

#include "config/warning.h"
#include "platform/base/json.h"

struct warning {
    const char *code;
    uint64_t count; /* of rows, records, files or fields */
    text_list fields;
    int64_t since; /* when it was raised, once it has been */
};

/* Each code at most once. */
typedef LIST(struct warning) warning_list;

extern const struct json_layout warning_layout[];

/* NULL if the list has none. */
struct warning *warning_find(const warning_list *, enum warning_code);

/* Adds to the code's count, and lists `field` unless it is NULL. A count of 0 raises nothing. */
void warning_add(struct arena *, warning_list *, enum warning_code, uint64_t count,
                 const char *field);

/* The same with the counts and the names of `more`. */
void warning_join(struct arena *, warning_list *, const warning_list *more);

/* Replaces the code's entry, or for a count of 0 removes it. `fields` may be NULL. */
void warning_set(struct arena *, warning_list *, enum warning_code, uint64_t count,
                 const text_list *fields);

uint64_t warning_count(const warning_list *, enum warning_code);

/* Adds `code`, `since`, `count` and `fields`. */
void warning_json(cJSON *object, const struct warning *);

/* What is wrong, and how to end it. */
const char *warning_message(struct arena *, const struct warning *);
const char *warning_hint(const struct warning *);
void warning_log(const char *subject, const struct warning *);
