/* The key index: each live id of a resource, with digests of the record last delivered under it.
 *
 * It is a list of sealed blocks in the order of the ids' hashes. An update walks it once and writes
 * a new generation that shares every block it did not change, so a small run costs little however
 * large the index is. The old generation stays whole until keyindex_keep. */
#pragma once

#include "storage/store.h"

/* In place of a parent: the row is no record's, and is to go with the next run. */
enum { KEYINDEX_STRAY = 2 };

struct keyindex_entry {
    uint64_t hash;
    const char *id;
    uint64_t raw;        /* the record as read */
    uint64_t loaded;     /* the record as transformed, and the settings that shaped its row */
    uint64_t file_order; /* of the part that it came from; 0 for a snapshot */
    uint64_t parent;     /* a digest of the record that it was asked for under `forEach`, or 0 */
};

struct keyindex_update {
    const char *resource;
    uint64_t from, to; /* generations, from 1; `from` 0 is the empty index. They may be the same */

    /* If set, an id that is passed over is handed to this and leaves the index. */
    bool (*vanish)(void *context, const char *id, struct err *);
    bool (*spares)(void *context, uint64_t parent); /* unless this is set, and true for it */
    void *context;
};

uint64_t keyindex_hash(const char *id);

/* NULL on failure. Closes with the arena. */
struct keyindex *keyindex_open(struct arena *, struct store *, const struct keyindex_update *,
                               struct err *);

/* How many ids the old generation has. */
uint64_t keyindex_count(const struct keyindex *);

/* Ids come in order of (hash, id), each once: find it, then put what the index should now hold.
 * `old->id` is NULL for an unknown id. */
bool keyindex_find(struct keyindex *, uint64_t hash, const char *id, struct keyindex_entry *old,
                   struct err *);
bool keyindex_put(struct keyindex *, const struct keyindex_entry *, struct err *);
bool keyindex_finish(struct keyindex *, struct err *);

/* As keyindex_find, for one who only reads. */
bool keyindex_look(struct keyindex *, uint64_t hash, const char *id, struct keyindex_entry *found,
                   struct err *);

/* Hands over each entry of a generation. */
typedef bool keyindex_entry_fn(void *context, const struct keyindex_entry *, struct err *);
bool keyindex_each(struct store *, const char *resource, uint64_t generation, keyindex_entry_fn *,
                   void *context, struct err *);

/* Inside a transaction: removes all that `generation` does not use. */
void keyindex_keep(struct store *, const char *resource, uint64_t generation);
