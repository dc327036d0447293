#include "agent/mapping/identity.h"

#include "agent/record/number.h"
#include "agent/record/render.h"

struct part {
    struct str field;
    const struct edit *hidden;
};

struct identity {
    LIST(struct part) parts;
    struct transform *unrename;
    size_t most_units;
    bool allows_empty;
    struct buf id, text, scratch;
};

static bool is_empty(struct value value)
{
    return value_is_null(value) || !value.bytes.len;
}

bool identity_present(const text_list *key, struct str record, const char **rounded)
{
    bool present = false;
    *rounded = NULL;
    list_each (field, key) {
        struct value value = record_find(record, str_of(*field));
        present |= !is_empty(value);
        if (!*rounded && number_is_rounded(value.bytes))
            *rounded = *field;
    }
    return present;
}

static struct str digested(struct buf *out, struct str text)
{
    uint8_t digest[CRYPTO_DIGEST_SIZE];
    crypto_sha256(text, digest);
    out->len = 0;
    buf_add(out, STR("sha256:"));
    buf_hex(out, digest, sizeof digest);
    return buf_str(out);
}

static struct str text_of(struct identity *identity, const struct part *part, struct value value)
{
    if (part->hidden && part->hidden->kind == STEP_HASH) {
        identity->text.len = 0;
        edit_hash(part->hidden->hmac, value, &identity->text);
        return buf_str(&identity->text);
    }
    struct str text = render_text(&identity->scratch, value);
    return part->hidden ? digested(&identity->text, text) : text;
}

void identity_allow_empty(struct identity *identity)
{
    identity->allows_empty = true;
}

const char *identity_of(struct identity *identity, struct str record)
{
    struct buf *id = &identity->id;
    bool present = false;
    id->len = 0;
    list_each (part, &identity->parts) {
        struct value value = record_find(record, part->field);
        present |= identity->allows_empty ? !value_is_null(value) : !is_empty(value);
        if (identity->parts.len == 1) {
            buf_add(id, text_of(identity, part, value));
            break;
        }
        buf_char(id, part == identity->parts.at ? '[' : ',');
        render_json(id, is_empty(value)
                            ? (struct value){VALUE_NULL}
                            : (struct value){VALUE_STRING, text_of(identity, part, value)});
    }
    if (!present)
        return NULL;
    if (identity->parts.len > 1)
        buf_char(id, ']');
    size_t most = identity->most_units;
    bool too_long =
        id->len > IDENTITY_MOST || (most && id->len > most && limits_units(buf_str(id)) > most);
    /* Two ids that differ in a character that cannot be stored must not become one. */
    if (too_long || !id->len || !text_is_storable(buf_str(id)))
        (void)digested(id, buf_str(id));
    return buf_text(id);
}

/* By each field's first name, so that adopting a followed rename is no change of key. */
uint64_t identity_terms(const text_list *fields, const struct transform *transform)
{
    const rename_list *followed = &transform->names.followed;
    SCOPED(buf_free) struct buf key = {0};
    list_each (field, fields) {
        const char *first = *field;
        for (size_t i = followed->len; i--;)
            first = shape_moved(transform->arena, transform->names.shape, first, followed->at[i].to,
                                followed->at[i].from);
        buf_sized(&key, str_of(first));
        const struct edit *hidden = transform_trace(transform, *field).hidden;
        if (hidden && hidden->hmac)
            edit_hash(hidden->hmac, (struct value){VALUE_STRING, STR("")}, &key);
        buf_varint(&key, hidden != NULL);
    }
    return hash_bytes(buf_str(&key), 0);
}

struct hash128 identity_digest(struct identity *identity, struct str record)
{
    return record_digest(transform_renamed(identity->unrename, record));
}

/* The fast digest could be run backwards to a field that the transform drops. */
void identity_stem(struct hash128 digest, const char *file, uint8_t stem[IDENTITY_STEM_SIZE])
{
    SCOPED(buf_free) struct buf input = {0};
    uint8_t whole[CRYPTO_DIGEST_SIZE];
    buf_u64(&input, digest.high);
    buf_u64(&input, digest.low);
    buf_add(&input, str_of(file));
    crypto_sha256(buf_str(&input), whole);
    memcpy(stem, whole, IDENTITY_STEM_SIZE);
}

static void close_identity(void *handle)
{
    struct identity *identity = handle;
    buf_free(&identity->id);
    buf_free(&identity->text);
    buf_free(&identity->scratch);
}

struct identity *identity_open(struct arena *arena, const text_list *key,
                               const struct transform *transform, const struct limits *limits)
{
    struct identity *identity =
        arena_own(arena, arena_alloc(arena, sizeof *identity), close_identity);
    identity->most_units = limits->id_units;
    list_each (field, key)
        *list_add(arena, &identity->parts) =
            (struct part){str_of(*field), transform_trace(transform, *field).hidden};

    const rename_list *followed = &transform->names.followed;
    rename_list backwards = {0};
    for (size_t i = followed->len; i--;)
        *list_add(arena, &backwards) = (struct rename){followed->at[i].to, followed->at[i].from};
    identity->unrename = transform_of_renames(arena, &backwards);
    return identity;
}
