#include "agent/source/template.h"

#include <stdlib.h>

#include "agent/record/json_parse.h"

static bool is_literal(const char *text)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct value value;
    return !json_parser_run(json_parser_open(&arena), str_of(text), &value) &&
           (value.kind == VALUE_NUMBER || value.kind == VALUE_BOOLEAN);
}

static cJSON *convert(const struct node *node, template_fill_fn *fill, void *context)
{
    cJSON *json = fill(context, node);
    if (json)
        return json;
    if (node->kind == NODE_SCALAR)
        return mem_check(node_is_null(node)                      ? cJSON_CreateNull()
                         : node->plain && is_literal(node->text) ? cJSON_CreateRaw(node->text)
                                                                 : cJSON_CreateString(node->text));
    json = mem_check(node->kind == NODE_MAP ? cJSON_CreateObject() : cJSON_CreateArray());
    list_each (item, &node->items) {
        cJSON *value = convert(item->value, fill, context);
        mem_check((item->key ? cJSON_AddItemToObject(json, item->key->text, value)
                             : cJSON_AddItemToArray(json, value))
                      ? json
                      : NULL);
    }
    return json;
}

static void release(void *json)
{
    cJSON_Delete(json);
}

cJSON *template_json(struct arena *arena, const struct node *node, template_fill_fn *fill,
                     void *context)
{
    return arena_own(arena, convert(node, fill, context), release);
}

/* Takes `value`. */
static cJSON *put(cJSON *parent, const char *name, cJSON *old, cJSON *value)
{
    bool ok = cJSON_IsArray(parent) ? (old ? cJSON_ReplaceItemViaPointer(parent, old, value)
                                           : cJSON_AddItemToArray(parent, value))
              : old                 ? cJSON_ReplaceItemInObjectCaseSensitive(parent, name, value)
                                    : cJSON_AddItemToObject(parent, name, value);
    return mem_check(ok ? value : NULL);
}

void template_set(cJSON *json, const char *path, const char *text, bool numeric)
{
    SCOPED(arena_free) struct arena arena = {0};
    const size_t len = json_get(json, path) ? strlen(path) : strcspn(path, ".");
    const char *name = arena_text(&arena, (struct str){path, len});
    cJSON *old = cJSON_IsArray(json) ? cJSON_GetArrayItem(json, (int)strtol(name, NULL, 10))
                                     : cJSON_GetObjectItemCaseSensitive(json, name);
    if (path[len]) {
        const bool holds = cJSON_IsObject(old) || cJSON_IsArray(old);
        template_set(holds ? old : put(json, name, old, cJSON_CreateObject()), path + len + 1, text,
                     numeric);
        return;
    }
    numeric = old && !cJSON_IsNull(old) ? cJSON_IsRaw(old) : numeric;
    (void)put(json, name, old,
              numeric && is_literal(text) ? cJSON_CreateRaw(text) : cJSON_CreateString(text));
}
