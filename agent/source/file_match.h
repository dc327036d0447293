/* The files in a folder that a pattern matches. */
#pragma once

#include <sys/stat.h>

#include "platform/base/mem.h"

struct match {
    const char *path;
    struct stat about;
    int fault; /* the errno that kept this file, or a folder on the way, from being examined */
};

typedef LIST(struct match) match_list;

/* In no order. What might be or hold a match but cannot be examined is listed too. */
bool file_find_matches(struct arena *, const char *dir, const char *pattern, match_list *,
                       struct err *);

/* Brings `about` up to date. Fails for a match that has a fault. */
bool file_examine(struct match *, struct err *);
