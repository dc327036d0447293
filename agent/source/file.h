/* The steps of the file source: finding the files that a pattern matches, putting them in the
 * order of their exports, and reading one into a sink. */
#pragma once

#include <sys/stat.h>

#include "agent/format/format.h"

struct file_match {
    const char *path;
    struct stat about;
    int fault; /* the errno that kept this file, or a folder on the way, from being examined */
};

typedef LIST(struct file_match) match_list;

/* In no order. What might be or hold a match but cannot be examined is listed too. */
bool file_match_find(struct arena *, const char *dir, const char *pattern, match_list *,
                     struct err *);

/* Brings `about` up to date. Fails for a match that has a fault. */
bool file_match_examine(struct file_match *, struct err *);

/* As a person would read the names: 10 follows 9, and 01.02.2026 follows 31.01.2026. Returns false
 * if the last one depends on whether days or months come first, and nothing shows which do. */
bool file_sort(match_list *);

/* Fails if the file differs from `expected`, which may be NULL, or changes while it is read. */
bool file_read_records(const char *path, const struct stat *expected, struct reading *,
                       const struct sink *, struct err *);
