/* An SFTP client on libssh2, which only reads. A session closes with its arena. */
#pragma once

#include <sys/stat.h>

#include "platform/base/mem.h"

struct sftp_login {
    const char *host, *port, *user;
    const char *password; /* or with a `key`, its passphrase. May be NULL */
    const char *key;      /* the text of a private key, or NULL */
    text_list host_keys;  /* as "SHA256:…". No secret is sent to a server that has none of them */
    int64_t timeout;      /* for each answer */
};

/* NULL on failure. */
struct sftp *sftp_open(struct arena *, const struct sftp_login *, struct err *);
const char *sftp_host_key(const struct sftp *);

/* What the server refuses comes back as an errno in `*fault`, which is otherwise 0. These fail only
 * if the session has. A `struct stat` gets the kind, the size, and one time as mtime and ctime. */
bool sftp_stat(struct sftp *, const char *path, struct stat *, int *fault, struct err *);

struct sftp_entry {
    const char *name;
    struct stat about; /* of a link, and not of what it points to */
};

typedef LIST(struct sftp_entry) sftp_listing;

bool sftp_list(struct sftp *, struct arena *, const char *path, sftp_listing *, int *fault,
               struct err *);

/* It closes with the arena. NULL on a failure or a fault. */
struct sftp_file *sftp_file_open(struct sftp *, struct arena *, const char *path, int *fault,
                                 struct err *);
bool sftp_file_stat(struct sftp_file *, struct stat *, struct err *);
bool sftp_file_read(void *file, char *into, size_t room, size_t *got, struct err *);
bool sftp_file_seek(void *file, uint64_t offset, struct err *);
