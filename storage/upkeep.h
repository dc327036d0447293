/* Checking, backing up, restoring and compacting the state. */
#pragma once

#include "storage/store.h"

struct verdict {
    uint64_t entries, damaged;
    text_list owners; /* what the damaged entries belong to, each once */
};

/* Opens every entry's seal. Damage is counted, and is no failure. */
bool upkeep_verify(struct arena *, struct store *, struct verdict *, struct err *);

/* The file that a backup in `folder` consists of. */
const char *upkeep_backup_path(struct arena *, const char *folder);

/* Each of these works on a copy, and puts it in place only once it has been verified. */
bool upkeep_backup(struct store *, const char *key_file, const char *folder, struct err *);
bool upkeep_compact(const char *folder, const char *key_file, struct err *);

/* `backup` is open for reading. `*kept` names the state that was there, or is NULL. */
bool upkeep_restore(struct arena *, int backup, const char *folder, const char *key_file,
                    const char **kept, struct err *);

/* When a backup was last put in that folder, or 0. The state itself cannot know. */
int64_t upkeep_restored_at(const char *folder);
