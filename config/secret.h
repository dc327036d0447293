/* Where the configuration says a secret value is to be found. It is fetched only when needed. */
#pragma once

#include "config/option.h"

enum secret_place { SECRET_NONE, SECRET_PLAIN, SECRET_STORED, SECRET_ENV, SECRET_FILE };

struct config_secret {
    enum secret_place place;
    const char *text; /* the value itself, or its name or path */
};

struct named_secret {
    const char *name;
    struct config_secret value;
};

typedef LIST(struct named_secret) named_secret_list;

option_fn option_secret;   /* struct config_secret */
option_fn option_password; /* the same, but never written out in the file */
option_fn option_secrets;  /* named_secret_list, from a map */

/* A connection string for the `struct db_server` in `detail`. With a password it is a secret. */
option_fn option_dsn; /* struct config_secret */

/* Reports a value that must not stand in the file, with the commands that move it out. */
void secret_refuse_plain(struct loader *, const struct option *, const struct node *);

/* The rule for names of secrets, connections, resources and destinations. */
#define CONFIG_NAME_RULE "up to 128 characters without spaces or slashes, not starting with - or ."
bool config_is_name(const char *);
