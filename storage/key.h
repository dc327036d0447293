/* Keys in the store: a table's letter, a name, and numbers that sort in order. Keys rest on disk
 * unsealed, so a name is only ever that of a resource or a secret. */
#pragma once

#include "platform/base/str.h"

enum key_table {
    TABLE_KEYRING = 'K',     /* the format's version and the wrapped data keys */
    TABLE_SECRET = 'S',      /* secret */
    TABLE_EVENT = 'E',       /* "", number */
    TABLE_CHANNEL = 'C',     /* its name */
    TABLE_CREDENTIALS = 'I', /* "" */
    TABLE_ORDER = 'O',       /* "", digest of the order's id */
    TABLE_ALERTS = 'A',      /* "", digest of whom they reach */
    TABLE_GRANT = 'G',       /* "", keyed digest of what an OAuth2 grant was configured as */
    TABLE_SETTLED = 'z',     /* resource, digest of the order's id */
    TABLE_FOUND = 't',       /* the listing's resource */
    TABLE_STREAM = 'L',      /* the stream's resource */
    TABLE_JOURNAL = 'J',     /* resource */
    TABLE_LOGGED = 'j',      /* resource, block */
    TABLE_CHANGE = 'c',      /* resource */
    TABLE_CHECKSUM = 'T',    /* resource */
    TABLE_READING = 'r',     /* resource */
    TABLE_CHECKPOINT = 'm',  /* resource, keyed digest of the checkpoint's name */
    TABLE_QUEUE = 'q',       /* resource, sequence */
    TABLE_SHAPE = 's',       /* resource, sequence */
    TABLE_RECORDS = 'o',     /* resource, sequence, all ones for a difference, block */
    TABLE_LINK = 'l',        /* resource, sequence, relation, the other sequence */
    TABLE_USAGE = 'u',       /* resource, sequence */
    TABLE_USAGE_SUM = 'U',   /* resource */
    TABLE_REJECTS = 'x',     /* resource, sequence, stage, block */
    TABLE_BASELINE = 'b',    /* resource, 0 for the current one or 1 for the one before */
    TABLE_VERSION = 'v',     /* resource, version */
    TABLE_SAMPLE = 'e',      /* resource */
    TABLE_PROFILE = 'f',     /* resource, sequence */
    TABLE_RUN_SAMPLE = 'n',  /* resource, sequence, keyed digest of the key's names */
    TABLE_OVERRIDES = 'p',   /* resource */
    TABLE_DELIVERY = 'd',    /* resource */
    TABLE_MANIFEST = 'g',    /* resource, generation */
    TABLE_INDEX = 'i',       /* resource, block */
    TABLE_HEALTH = 'h',      /* resource */
    TABLE_WARNINGS = 'w',    /* resource, or "" for the site */
    TABLE_HISTORY = 'y',     /* resource, number */
};

enum { KEY_NAME_MOST = 300 };

struct key {
    size_t len;
    char bytes[KEY_NAME_MOST + 40];
};

/* With a NULL name, the prefix of the whole table. */
struct key key_of(enum key_table, const char *name);
struct key key_and(struct key, uint64_t number);
struct key key_at(enum key_table, const char *name, uint64_t number);

const char *key_name(const struct key *);
uint64_t key_last_number(const struct key *);

/* Moves the key of a walk behind all others of its table and name. */
void key_pass_name(struct key *);

static inline struct str key_str(const struct key *key)
{
    return (struct str){key->bytes, key->len};
}
