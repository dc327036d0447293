/* cmocka, with tests that register themselves and a fresh arena for each. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "agent/record/record.h"
#include "agent/shape/shape.h"
#include "storage/store.h"

void unit_register(const char *file, const char *name, CMUnitTestFunction test);

#define TEST(name)                                                                                 \
    static void name##_body(struct arena *arena);                                                  \
    static void name(void **state)                                                                 \
    {                                                                                              \
        name##_body(*state);                                                                       \
    }                                                                                              \
    __attribute__((constructor)) static void name##_register(void)                                 \
    {                                                                                              \
        unit_register(__FILE__, #name, name);                                                      \
    }                                                                                              \
    static void name##_body(__attribute__((unused)) struct arena *arena)

/* A seeded number below `limit`. */
size_t unit_random(uint64_t *seed, size_t limit);

/* An empty folder and a store in it, both removed with the arena. */
const char *unit_folder(struct arena *);
struct store *unit_store(struct arena *);

/* In place. Returns `text`. */
char *unit_replace(char *text, char from, char to);

/* From JSON, and back. Write ' for " to spare the backslashes. */
struct value unit_value(struct arena *, const char *json);
const char *unit_json(struct arena *, struct value);

/* The shape of an array of records. */
struct shape unit_shape(struct arena *, const char *json);

/* Whether the text is a right value for an option of this kind. */
bool unit_option(struct arena *, option_fn *read, const char *text, void *to);
