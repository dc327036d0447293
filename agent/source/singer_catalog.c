#include "agent/source/singer_catalog.h"

#include "platform/base/text.h"

static cJSON *member(const cJSON *object, const char *name)
{
    return cJSON_GetObjectItemCaseSensitive(object, name);
}

static const char *id_of(const cJSON *stream)
{
    return json_text(stream, "tap_stream_id") ? json_text(stream, "tap_stream_id")
                                              : json_word(stream, "stream");
}

/* That of the stream itself, which has no breadcrumb. NULL if there is none. */
static cJSON *metadata_of(const cJSON *stream)
{
    const cJSON *entry;
    cJSON_ArrayForEach (entry, member(stream, "metadata"))
        if (!cJSON_GetArraySize(member(entry, "breadcrumb")) &&
            cJSON_IsObject(member(entry, "metadata")))
            return member(entry, "metadata");
    return NULL;
}

static text_list key_of_stream(struct arena *arena, const cJSON *stream)
{
    const text_list key = json_texts(arena, metadata_of(stream), "table-key-properties");
    return key.len ? key : json_texts(arena, stream, "key_properties");
}

static void set_flag(cJSON *object, const char *name, bool flag)
{
    cJSON_DeleteItemFromObjectCaseSensitive(object, name);
    if (cJSON_IsObject(object))
        json_add_flag(object, name, flag);
}

static void set_text(cJSON *object, const char *name, const char *text)
{
    cJSON_DeleteItemFromObjectCaseSensitive(object, name);
    json_add_text(object, name, text);
}

/* Taps from before metadata look in the schema. */
static void mark(cJSON *stream, bool selected)
{
    cJSON *entry;
    if (!cJSON_IsArray(member(stream, "metadata"))) {
        cJSON_DeleteItemFromObjectCaseSensitive(stream, "metadata");
        (void)json_add_array(stream, "metadata");
    }
    if (!metadata_of(stream)) {
        entry = json_add_object(member(stream, "metadata"), NULL);
        (void)json_add_array(entry, "breadcrumb");
        (void)json_add_object(entry, "metadata");
    }
    cJSON_ArrayForEach (entry, member(stream, "metadata")) {
        cJSON *metadata = member(entry, "metadata");
        const char *inclusion = json_text(metadata, "inclusion");
        if (selected && !text_equal(inclusion, "unsupported") &&
            (text_equal(inclusion, "automatic") ||
             !cJSON_IsFalse(member(metadata, "selected-by-default"))))
            set_flag(metadata, "selected", true);
    }
    set_flag(metadata_of(stream), "selected", selected);
    set_flag(member(stream, "schema"), "selected", selected);
}

/* NULL if the tap leaves it open. */
static const char *method_of(const cJSON *stream)
{
    const char *const methods[] = {json_text(metadata_of(stream), "forced-replication-method"),
                                   json_text(metadata_of(stream), "replication-method"),
                                   json_text(stream, "replication_method")};
    for (size_t i = 0; i < COUNT(methods); i++)
        if (methods[i] && methods[i][0])
            return methods[i];
    return NULL;
}

/* A tap for a database must be told a method. Others ignore it, so being told proves nothing. */
static void choose_method(cJSON *stream, const char *cursor)
{
    cJSON *metadata = metadata_of(stream);
    if (cursor) {
        set_text(metadata, "replication-method", "INCREMENTAL");
        set_text(metadata, "replication-key", cursor);
        set_text(stream, "replication_method", "INCREMENTAL");
        set_text(stream, "replication_key", cursor);
    } else if (!method_of(stream) && json_text(metadata, "database-name")) {
        set_text(metadata, "replication-method", "FULL_TABLE");
    }
}

/* By its id, or else by a name that no other has. */
static cJSON *find(struct arena *arena, const cJSON *catalog, const char *wanted, struct err *err)
{
    cJSON *stream, *named = NULL;
    text_list ids = {0};
    size_t namesakes = 0;
    cJSON_ArrayForEach (stream, member(catalog, "streams")) {
        if (text_equal(id_of(stream), wanted))
            return stream;
        texts_add(arena, &ids, id_of(stream));
        if (text_equal(json_text(stream, "stream"), wanted) && !namesakes++)
            named = stream;
    }
    if (namesakes == 1)
        return named;
    err_set(err, ERR_OPERATOR, "singer.stream", "it has %s `%s`",
            namesakes ? "several streams named" : "no stream", wanted);
    err_set_hint(err, "Set `stream` to one that `siphon introspect` lists. %s",
                 text_suggest(arena, wanted, &ids));
    return NULL;
}

bool singer_catalog_select(struct arena *arena, cJSON *catalog, const char *wanted,
                           const char *cursor, struct tap_stream *chosen, struct err *err)
{
    cJSON *stream, *found = find(arena, catalog, wanted, err);
    if (!found)
        return false;
    cJSON_ArrayForEach (stream, member(catalog, "streams"))
        if (cJSON_IsObject(stream))
            mark(stream, stream == found);
    choose_method(found, cursor);
    *chosen = (struct tap_stream){.key = key_of_stream(arena, found),
                                  .whole = text_equal(method_of(found), "FULL_TABLE")};
    texts_add(arena, &chosen->names, id_of(found));
    texts_add(arena, &chosen->names,
              json_text(found, "stream") ? json_text(found, "stream") : wanted);
    return true;
}

static void add_types(struct arena *arena, const cJSON *schema, text_list *types)
{
    const cJSON *each;
    if (json_text(schema, "type"))
        texts_add(arena, types, json_text(schema, "type"));
    cJSON_ArrayForEach (each, member(schema, "type"))
        if (cJSON_IsString(each))
            texts_add(arena, types, each->valuestring);
    cJSON_ArrayForEach (each, member(schema, "anyOf"))
        add_types(arena, each, types);
}

static const char *type_of(struct arena *arena, const cJSON *schema, bool *nullable)
{
    text_list all = {0}, types = {0};
    add_types(arena, schema, &all);
    *nullable = !all.len || texts_have(&all, "null");
    list_each (type, &all)
        if (!text_equal(*type, "null") && !texts_have(&types, *type))
            texts_add(arena, &types, *type);
    const char *text = types.len ? texts_join(arena, &types, " or ") : "any";
    return json_text(schema, "format")
               ? arena_printf(arena, "%s (%s)", text, json_text(schema, "format"))
               : text;
}

bool singer_catalog_list(const cJSON *catalog,
                         bool (*row)(void *, const struct str *cells, struct err *), void *context,
                         struct err *err)
{
    const cJSON *stream, *field;
    cJSON_ArrayForEach (stream, member(catalog, "streams")) {
        SCOPED(arena_free) struct arena arena = {0};
        const text_list key = key_of_stream(&arena, stream);
        const cJSON *fields = member(member(stream, "schema"), "properties");
        struct str cells[] = {{0}, str_of(id_of(stream)), STR(""), STR("any"), STR("1"), STR("0")};
        if (!cJSON_GetArraySize(fields) && !row(context, cells, err))
            return false;
        cJSON_ArrayForEach (field, fields) {
            bool nullable;
            cells[2] = str_of(field->string ? field->string : "");
            cells[3] = str_of(type_of(&arena, field, &nullable));
            cells[4] = str_of(nullable ? "1" : "0");
            cells[5] = str_of(texts_have(&key, cells[2].at) ? "1" : "0");
            if (!row(context, cells, err))
                return false;
        }
    }
    return true;
}
