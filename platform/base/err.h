/* Errors as values. A function that fails fills the caller's `struct err` and returns false; the
 * error is shown once, at the top. Only `code` may leave the site: a message can quote a value. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define PRINTF(format_at, args_at) __attribute__((format(printf, format_at, args_at)))

enum err_kind {
    ERR_RETRY,    /* may pass by itself */
    ERR_OPERATOR, /* needs a change on this machine or in a database */
    ERR_DATA,     /* the input is at fault */
    ERR_CORRUPT,  /* the state is damaged */
    ERR_USAGE,    /* the command line or the configuration is wrong */
};

/* Starts zeroed, and is zeroed again before it is reused. */
struct err {
    enum err_kind kind;
    char code[40];
    char message[1024];
    char hint[1024];
    int64_t retry_after; /* how long the other side has asked to be left alone, or 0 */
};

PRINTF(4, 5) void err_set(struct err *, enum err_kind, const char *code, const char *format, ...);
PRINTF(2, 3) void err_set_hint(struct err *, const char *format, ...);

/* Ends a failing function with the next step: `return err_hint(err, "Set %s.", name);` */
#define err_hint(...) (err_set_hint(__VA_ARGS__), false)

/* Puts "where: " before the message. */
PRINTF(2, 3) void err_locate(struct err *, const char *format, ...);

/* Reports errno for "cannot <verb> <path>". Returns false. */
bool err_system(struct err *, const char *code, const char *verb, const char *path);

/* Functions named `_next` return false both at the end and on failure; this tells which. */
static inline bool err_none(const struct err *err)
{
    return err->code[0] == '\0';
}
