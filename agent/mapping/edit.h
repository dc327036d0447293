/* One change to one record. */
#pragma once

#include "agent/record/record.h"
#include "config/step.h"
#include "platform/crypto/crypto.h"

struct edit {
    const struct config_step *step; /* NULL for a rename that no step asks for */
    enum step_kind kind;
    const char *field;
    const char *to;           /* rename: the whole new name */
    bool lifts;               /* rename: the field leaves its parent for the top level */
    struct value value;       /* set */
    struct crypto_hmac *hmac; /* hash */
    const char *source;       /* what the source calls `field`; NULL if a step has made it */
};

/* Replaces `out` with the edited record. False when a rename would overwrite another field. */
bool edit_apply(const struct edit *, struct str record, struct buf *out);

/* Whether a filter lets the record through. */
bool edit_keeps(const struct edit *, struct str record);

/* Appends the hex HMAC of the value's text. */
void edit_hash(struct crypto_hmac *, struct value, struct buf *out);

/* Whether a value could have come from `hash`. */
bool edit_is_hash(struct value);
