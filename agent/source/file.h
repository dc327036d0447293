/* The steps of the file sources: finding the files of a folder that a pattern matches, putting them
 * in the order of their exports, and reading what one holds. */
#pragma once

#include <sys/stat.h>

#include "agent/source/source.h"

struct file_match {
    const char *path;
    struct stat about;
    int fault; /* the errno that kept this file, or a folder on the way, from being examined */
};

typedef LIST(struct file_match) match_list;

struct folder {
    const char *dir; /* which each path starts with, unless its pattern was absolute */

    /* For another machine's, whose clock says nothing: when it was opened, on the steady clock. */
    int64_t seen_at;

    /* In no order. What might be or hold a match but cannot be examined is listed too. */
    bool (*find)(struct folder *, struct arena *, const char *pattern, match_list *, struct err *);

    /* Brings `about` up to date. Fails for a match that has a fault. */
    bool (*examine)(struct folder *, struct file_match *, struct err *);

    /* One that can seek, and closes with the arena. */
    bool (*open)(struct folder *, struct arena *, const char *path, struct stream *, struct err *);

    /* Whether the file that is open differs from what was examined. */
    bool (*has_changed)(struct stream, const struct stat *);
};

/* file_local.c and file_sftp.c. Each lives in the arena. The second is NULL on failure. */
struct folder *file_local_open(struct arena *, const char *dir);
struct folder *file_sftp_open(const struct source_call *, struct err *);

struct sftp_options {
    const char *url, *user;
    struct config_secret password, identity;
    text_list host_keys;
};

extern const struct option sftp_options[];
void file_sftp_check(struct loader *, const struct node *, const void *given);
bool file_sftp_test(const struct source_call *, struct probe *);

/* As a person would read the names: 10 follows 9, and 01.02.2026 follows 31.01.2026. Returns false
 * if the last one depends on whether days or months come first, and nothing shows which do. */
bool file_sort(match_list *);

/* file_read.c */

bool file_is_zip(const char *path);

struct exports {
    struct arena *arena; /* for their origins */
    const char *member;  /* of a zip archive; NULL for its only one */
    text_list members;   /* all, after a failure to choose one */
    bool digests;        /* `sha256` is wanted */
    const char *sha256;  /* of the file, once it has been read */

    /* `origin` is the path, and for a member a colon and its name. */
    bool (*take)(void *context, const char *origin, struct stream, struct err *);
    void *context;
};

/* Hands over the file, or those in it. Fails if it changes meanwhile. */
bool file_read_exports(struct folder *, const struct file_match *, struct exports *, struct err *);
