#include "storage/document.h"

/* The parsed tree is some twenty times the size of the struct, so it is not kept. */
static bool unpack(struct arena *arena, const struct buf *text, const struct json_layout *layout,
                   void *to)
{
    SCOPED(arena_free) struct arena briefly = {0};
    json_unpack(arena, json_parse(&briefly, buf_str(text)), layout, to);
    return true;
}

bool document_get(struct arena *arena, struct store *store, struct key key,
                  const struct json_layout *layout, void *to, struct err *err)
{
    SCOPED(buf_free) struct buf text = {0};
    bool ok = store_get(store, key, &text, err);
    return unpack(arena, &text, layout, to) && ok;
}

void document_put(struct store *store, struct key key, const struct json_layout *layout,
                  const void *from)
{
    SCOPED(arena_free) struct arena arena = {0};
    SCOPED(buf_free) struct buf text = {0};
    cJSON *object = json_object(&arena);
    json_pack(object, layout, from);
    json_write(object, &text);
    store_put(store, key, buf_str(&text));
}

bool document_next(struct arena *arena, struct store *store, struct key prefix, struct key *at,
                   const struct json_layout *layout, void *to, struct err *err)
{
    SCOPED(buf_free) struct buf text = {0};
    return store_next(store, prefix, at, &text, err) && unpack(arena, &text, layout, to);
}

bool document_previous(struct arena *arena, struct store *store, struct key prefix, struct key *at,
                       const struct json_layout *layout, void *to, struct err *err)
{
    SCOPED(buf_free) struct buf text = {0};
    return store_previous(store, prefix, at, &text, err) && unpack(arena, &text, layout, to);
}
