#include "platform/base/err.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void err_set(struct err *err, enum err_kind kind, const char *code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    (void)vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    (void)snprintf(err->code, sizeof err->code, "%s", code);
    err->kind = kind;
    err->hint[0] = '\0';
}

void err_set_hint(struct err *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    (void)vsnprintf(err->hint, sizeof err->hint, format, args);
    va_end(args);
}

void err_locate(struct err *err, const char *format, ...)
{
    struct err was = *err;
    char where[400];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(where, sizeof where, format, args);
    va_end(args);
    (void)snprintf(err->message, sizeof err->message, "%s: %.600s", where, was.message);
}

bool err_system(struct err *err, const char *code, const char *verb, const char *path)
{
    int cause = errno;
    err_set(err, ERR_OPERATOR, code, "cannot %s %s: %s", verb, path, strerror(cause));
    switch (cause) {
    case EACCES:
    case EPERM:
        return err_hint(err, "Give the user that runs Siphon access to it.");
    case EROFS:
        return err_hint(err,
                        "Choose a writable place. For the service, name it in ReadWritePaths.");
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
        return err_hint(err, "Free some disk space and try again.");
    default:
        return err_hint(err, "Check the path and the disk it is on.");
    }
}
