#include "platform/base/json.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "platform/base/clock.h"
#include "platform/base/text.h"

typedef LIST(char) any_list;

static void release(void *root)
{
    cJSON_Delete(root);
}

static void *allocate(size_t size)
{
    return mem_check(malloc(size));
}

/* With these hooks no cJSON call fails for want of memory, so a failed parse means bad text. */
__attribute__((constructor(101))) static void never_fail(void)
{
    cJSON_InitHooks(&(cJSON_Hooks){allocate, free});
}

cJSON *json_object(struct arena *arena)
{
    return arena_own(arena, cJSON_CreateObject(), release);
}

cJSON *json_parse(struct arena *arena, struct str text)
{
    return arena_own(arena, cJSON_ParseWithLength(text.at, text.len), release);
}

void json_write(const cJSON *item, struct buf *out)
{
    char *text = cJSON_PrintUnformatted(item);
    buf_add(out, str_of(text));
    cJSON_free(text);
}

void json_export(const cJSON *item, bool indented, struct buf *out)
{
    char *text = indented ? cJSON_Print(item) : cJSON_PrintUnformatted(item);
    for (struct str rest = str_of(text); rest.len;) {
        uint32_t c = text_take(&rest);
        if (c == TEXT_INVALID)
            buf_add(out, STR(TEXT_REPLACEMENT));
        else if (c >= 0x7f && c <= 0x9f)
            buf_printf(out, "\\u%04" PRIx32, c);
        else
            text_put(out, c);
    }
    cJSON_free(text);
}

const char *json_line(struct arena *arena, const cJSON *item)
{
    SCOPED(buf_free) struct buf line = {0};
    json_export(item, false, &line);
    return arena_text(arena, buf_str(&line));
}

void json_print(const cJSON *item)
{
    SCOPED(arena_free) struct arena arena = {0};
    (void)puts(json_line(&arena, item));
}

static cJSON *add(cJSON *parent, const char *name, cJSON *item)
{
    (void)(name ? cJSON_AddItemToObject(parent, name, item) : cJSON_AddItemToArray(parent, item));
    return item;
}

cJSON *json_add_object(cJSON *parent, const char *name)
{
    return add(parent, name, cJSON_CreateObject());
}

cJSON *json_add_array(cJSON *parent, const char *name)
{
    return add(parent, name, cJSON_CreateArray());
}

void json_add_copy(cJSON *parent, const char *name, const cJSON *item)
{
    add(parent, name, item ? cJSON_Duplicate(item, true) : cJSON_CreateNull());
}

void json_add_text(cJSON *parent, const char *name, const char *text)
{
    add(parent, name, text ? cJSON_CreateString(text) : cJSON_CreateNull());
}

void json_add_texts(cJSON *parent, const char *name, const text_list *texts)
{
    cJSON *array = json_add_array(parent, name);
    list_each (text, texts)
        json_add_text(array, NULL, *text);
}

void json_add_count(cJSON *parent, const char *name, uint64_t count)
{
    json_add_number(parent, name, (double)count);
}

void json_add_number(cJSON *parent, const char *name, double number)
{
    add(parent, name, cJSON_CreateNumber(number));
}

void json_add_flag(cJSON *parent, const char *name, bool flag)
{
    add(parent, name, cJSON_CreateBool(flag));
}

void json_add_time(cJSON *parent, const char *name, int64_t time)
{
    SCOPED(arena_free) struct arena arena = {0};
    json_add_text(parent, name, time ? clock_iso(&arena, time) : NULL);
}

void json_add_error(cJSON *object, const struct err *err)
{
    cJSON *error = json_add_object(object, "error");
    json_add_text(error, "code", err->code);
    json_add_text(error, "message", err->message);
    json_add_text(error, "hint", err->hint);
}

const cJSON *json_get(const cJSON *object, const char *name)
{
    return cJSON_GetObjectItemCaseSensitive(object, name);
}

const char *json_text(const cJSON *object, const char *name)
{
    return cJSON_GetStringValue(json_get(object, name));
}

const char *json_word(const cJSON *object, const char *name)
{
    return json_text(object, name) ? json_text(object, name) : "";
}

text_list json_texts(struct arena *arena, const cJSON *object, const char *name)
{
    text_list texts = {0};
    const cJSON *each;
    cJSON_ArrayForEach (each, json_get(object, name))
        if (cJSON_IsString(each))
            texts_add(arena, &texts, each->valuestring);
    return texts;
}

bool json_flag(const cJSON *object, const char *name)
{
    return cJSON_IsTrue(json_get(object, name));
}

uint64_t json_count(const cJSON *object, const char *name)
{
    const cJSON *item = json_get(object, name);
    double number = cJSON_IsNumber(item) ? item->valuedouble : 0;
    return number > 0 && number < 0x1p63 ? (uint64_t)number : 0;
}

static void pack_list(cJSON *array, const struct json_layout *layout, const void *from)
{
    any_list list;
    memcpy(&list, from, sizeof list);
    for (size_t i = 0; i < list.len; i++)
        json_pack(json_add_object(array, NULL), layout->inner, list.at + i * layout->size);
}

void json_pack(cJSON *object, const struct json_layout *layout, const void *from)
{
    for (; layout->kind != JSON_END; layout++) {
        const void *member = (const char *)from + layout->offset;
        char hex[17];
        switch (layout->kind) {
        case JSON_TEXT:
            json_add_text(object, layout->name, *(const char *const *)member);
            break;
        case JSON_TEXTS:
            json_add_texts(object, layout->name, member);
            break;
        case JSON_COUNT:
            json_add_count(object, layout->name, *(const uint64_t *)member);
            break;
        case JSON_HASH:
            (void)snprintf(hex, sizeof hex, "%016" PRIx64, *(const uint64_t *)member);
            json_add_text(object, layout->name, hex);
            break;
        case JSON_SMALL:
            json_add_count(object, layout->name, *(const unsigned *)member);
            break;
        case JSON_REAL:
            json_add_number(object, layout->name, *(const double *)member);
            break;
        case JSON_FLAG:
            json_add_flag(object, layout->name, *(const bool *)member);
            break;
        case JSON_STRUCT:
            json_pack(json_add_object(object, layout->name), layout->inner, member);
            break;
        default:
            pack_list(json_add_array(object, layout->name), layout, member);
        }
    }
}

static void unpack_list(struct arena *arena, const cJSON *array, const struct json_layout *layout,
                        void *to)
{
    any_list list = {0};
    const cJSON *item;
    cJSON_ArrayForEach (item, array) {
        list.at = arena_grow(arena, list.at, list.len, layout->size);
        json_unpack(arena, item, layout->inner, list.at + list.len++ * layout->size);
    }
    memcpy(to, &list, sizeof list);
}

void json_unpack(struct arena *arena, const cJSON *object, const struct json_layout *layout,
                 void *to)
{
    for (; layout->kind != JSON_END; layout++) {
        void *member = (char *)to + layout->offset;
        const cJSON *item = json_get(object, layout->name), *each;
        const char *text = cJSON_GetStringValue(item);
        switch (layout->kind) {
        case JSON_TEXT:
            *(const char **)member = text_copy(arena, text);
            break;
        case JSON_TEXTS:
            *(text_list *)member = (text_list){0};
            cJSON_ArrayForEach (each, item)
                texts_add(arena, member, text_copy(arena, cJSON_GetStringValue(each)));
            break;
        case JSON_COUNT:
            *(uint64_t *)member = json_count(object, layout->name);
            break;
        case JSON_HASH:
            *(uint64_t *)member = text ? strtoull(text, NULL, 16) : 0;
            break;
        case JSON_SMALL:
            *(unsigned *)member = (unsigned)json_count(object, layout->name);
            break;
        case JSON_REAL:
            *(double *)member = cJSON_IsNumber(item) ? item->valuedouble : 0;
            break;
        case JSON_FLAG:
            *(bool *)member = cJSON_IsTrue(item);
            break;
        case JSON_STRUCT:
            json_unpack(arena, item, layout->inner, member);
            break;
        default:
            unpack_list(arena, item, layout, member);
        }
    }
}
