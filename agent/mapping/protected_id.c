#include "agent/mapping/protected_id.h"

#include "agent/mapping/identity.h"
#include "platform/base/hash.h"
#include "platform/crypto/crypto.h"

struct protected_id {
    struct transform *hiding; /* under the source's names */
    text_list lifted;         /* the new names of fields that leave a hidden parent */
    struct buf *view;
    uint64_t terms;
};

enum exposure protected_id_exposure(const struct mapping *mapping)
{
    list_each (field, &mapping->key) {
        const struct edit *hidden = transform_trace(mapping->transform, *field).hidden;
        if (hidden && hidden->kind == STEP_DROP)
            return EXPOSURE_DROPPED_KEY;
    }
    list_each (use, &mapping->uses)
        if (use_hides(use) && !mapping->key.len)
            return EXPOSURE_NO_KEY;
    return EXPOSURE_NONE;
}

static void find_lifted(struct arena *arena, struct protected_id *ids,
                        const struct transform *transform)
{
    list_each (edit, &transform->edits) {
        bool hidden =
            edit->lifts && edit->source && transform_trace(ids->hiding, edit->source).hidden;
        const char *name = hidden ? transform_trace(transform, edit->source).name : NULL;
        if (name) {
            texts_add(arena, &ids->lifted, name);
            ids->terms += hash_bytes(str_of(name), 0);
        }
    }
}

struct protected_id *protected_id_open(struct arena *arena, const struct mapping *mapping)
{
    const struct transform *transform = mapping->transform;
    struct protected_id *ids = arena_alloc(arena, sizeof *ids);
    *ids = (struct protected_id){.hiding = transform_of_renames(arena, &(rename_list){0}),
                                 .view = crypto_buffer(arena)};
    ids->hiding->arena = arena;
    ids->hiding->names = transform->names;
    list_each (edit, &transform->edits)
        if ((edit->kind == STEP_DROP || edit->kind == STEP_HASH) && edit->source)
            *list_add(arena, &ids->hiding->edits) = (struct edit){
                .step = edit->step, .kind = edit->kind, .field = edit->source, .hmac = edit->hmac};
    list_each (use, &mapping->uses)
        if (use_hides(use))
            ids->terms += hash_mix(identity_terms(&(text_list){&use->field, 1}, ids->hiding), 1);
    find_lifted(arena, ids, transform);
    return ids;
}

struct str protected_id_view(struct protected_id *ids, struct str record, struct str loaded)
{
    record = transform_renamed(ids->hiding, record);
    if (!ids->lifted.len)
        return record;
    ids->view->len = 0;
    buf_add(ids->view, record);
    list_each (name, &ids->lifted)
        member_put(ids->view, (struct member){str_of(*name), record_find(loaded, str_of(*name))});
    return buf_str(ids->view);
}

uint64_t protected_id_terms(const struct protected_id *ids)
{
    return ids->terms;
}
