#include "platform/base/log.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>

#include "platform/base/clock.h"
#include "platform/base/text.h"

enum { PROGRESS_STRIDE = 4096, PROGRESS_MS = 100 };

/* When the progress line was drawn, or 0. There is one terminal, so this is global. */
static int64_t drawn_at;
static int progress_file = -1;
static char *progress_memory;
static enum { FOR_PERSON, FOR_FILE, FOR_JOURNAL } style;

void log_as_service(void)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct stat about = {0};
    (void)fstat(STDERR_FILENO, &about);
    const char *stream =
        arena_printf(&arena, "%ju:%ju", (uintmax_t)about.st_dev, (uintmax_t)about.st_ino);
    style = text_equal(getenv("JOURNAL_STREAM"), stream) ? FOR_JOURNAL : FOR_FILE;
}

void log_progress_to(int file)
{
    progress_file = file;
}

void log_progress_into(char *memory)
{
    progress_memory = memory;
}

static bool is_due(void)
{
    return clock_steady() - drawn_at >= PROGRESS_MS &&
           (progress_file >= 0 || (style == FOR_PERSON && isatty(STDERR_FILENO)));
}

void log_progress_line(const char *line)
{
    SCOPED(arena_free) struct arena arena = {0};
    if (!is_due())
        return;
    line = text_safe(&arena, str_of(line));
    if (progress_memory)
        (void)snprintf(progress_memory, LOG_PROGRESS_SIZE, "%s", line);
    else if (progress_file < 0)
        (void)fprintf(stderr, "\r%s\033[K", line);
    else
        (void)!pwrite(progress_file, line, strlen(line) + 1, 0);
    drawn_at = clock_steady();
}

void log_progress(const char *verb, const char *name, uint64_t done, uint64_t total)
{
    if (done == 0 || done % PROGRESS_STRIDE || !is_due())
        return;
    SCOPED(arena_free) struct arena arena = {0};
    const char *share = total ? arena_printf(&arena, " (%d%%)", (int)(done * 100 / total)) : "";
    log_progress_line(
        arena_printf(&arena, "%s %s: %s records%s", verb, name, text_count(&arena, done), share));
}

void log_progress_end(void)
{
    if (progress_memory)
        progress_memory[0] = '\0';
    else if (drawn_at && progress_file < 0)
        (void)fputs("\r\033[K", stderr);
    drawn_at = 0;
}

static void write_line(int priority, const char *prefix, struct str line)
{
    SCOPED(arena_free) struct arena arena = {0};
    const char *lead = style == FOR_JOURNAL ? arena_printf(&arena, "<%d>", priority)
                       : style == FOR_FILE  ? clock_format(&arena, clock_now(), "%FT%TZ ")
                                            : "";
    log_progress_end();
    if (progress_memory && isatty(STDERR_FILENO))
        lead = "\r\033[K";
    (void)fflush(stdout);
    (void)fprintf(stderr, "%s%s%s\n", lead, prefix, text_safe(&arena, line));
}

void log_note(const char *format, ...)
{
    SCOPED(buf_free) struct buf line = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&line, format, args);
    va_end(args);
    write_line(LOG_INFO, "", buf_str(&line));
}

void log_warning(const char *format, ...)
{
    SCOPED(buf_free) struct buf line = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&line, format, args);
    va_end(args);
    write_line(LOG_WARNING, "warning: ", buf_str(&line));
}

void log_report(struct str text)
{
    for (const char *end; text.len && (end = memchr(text.at, '\n', text.len));) {
        size_t len = (size_t)(end - text.at);
        if (len)
            write_line(LOG_WARNING, "", (struct str){text.at, len});
        text = str_from(text, len + 1);
    }
}

void log_failure(const char *subject, const char *code, const char *message, const char *hint)
{
    SCOPED(buf_free) struct buf line = {0};
    buf_printf(&line, "%s%s%s [%s]", subject ? subject : "", subject ? ": " : "", message, code);
    write_line(LOG_ERR, "error: ", buf_str(&line));
    if (hint[0])
        write_line(LOG_ERR, "  ", str_of(hint));
}

void log_error(const struct err *err)
{
    log_failure(NULL, err->code, err->message, err->hint);
}
