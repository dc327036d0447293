/* Standard error: notes, warnings, errors and a progress line. All text is made safe to show. */
#pragma once

#include "platform/base/err.h"
#include "platform/base/str.h"

/* From now on lines carry their priority for journald, or else the time, and no progress shows. */
void log_as_service(void);

PRINTF(1, 2) void log_note(const char *format, ...);
PRINTF(1, 2) void log_warning(const char *format, ...);
void log_report(struct str text);
void log_error(const struct err *);

/* `subject` may be NULL. */
void log_failure(const char *subject, const char *code, const char *message, const char *hint);

/* Cheap enough to call for each record. Shows only on a terminal. `total` is 0 when unknown. */
void log_progress(const char *verb, const char *name, uint64_t done, uint64_t total);
void log_progress_line(const char *line);
void log_progress_end(void);

/* From now on the progress line is kept at the start of that file instead, with a NUL behind it. */
void log_progress_to(int file);

/* Or in that memory, for the process that has the terminal to show. */
enum { LOG_PROGRESS_SIZE = 120 };
void log_progress_into(char *memory);
