#include "agent/format/format.h"

#include "platform/base/text.h"

#define TABLE_KEYS "skipRows", "footerRows"
#define CSV_KEYS "quote", "escape", TABLE_KEYS

const struct format formats[] = {
    {.name = "csv", .extensions = {".csv"}, .read = csv_read, .keys = {CSV_KEYS}},
    {.name = "tsv", .extensions = {".tsv", ".tab"}, .read = csv_read_tabs, .keys = {CSV_KEYS}},
    {.name = "jsonl", .extensions = {".jsonl", ".ndjson"}, .read = json_lines_read},
    {.name = "json", .extensions = {".json"}, .read = json_document_read, .keys = {"records"}},
    {.name = "xlsx",
     .extensions = {".xlsx", ".xlsm", ".xls"},
     .read = xlsx_read,
     .keys = {"sheet", TABLE_KEYS}},
    {.name = "fixed", .read = fixed_read, .keys = {"columns", TABLE_KEYS}},
    {.name = "xml", .extensions = {".xml"}, .read = xml_read, .keys = {"records", "arrays"}},
    {0},
};

const struct format *format_named(const char *name)
{
    for (const struct format *format = formats; format->name; format++)
        if (text_equal(format->name, name))
            return format;
    return NULL;
}

const struct format *format_of_file(const char *path)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct str folded = str_of(text_fold(&arena, str_of(path)));
    (void)str_chop(&folded, STR(".gz"));
    for (const struct format *format = formats; format->name; format++)
        for (size_t i = 0; i < COUNT(format->extensions) && format->extensions[i]; i++)
            if (str_chop(&folded, str_of(format->extensions[i])))
                return format;
    return NULL;
}

bool format_has_key(const struct format *format, const char *key)
{
    for (size_t i = 0; i < COUNT(format->keys); i++)
        if (text_equal(format->keys[i], key))
            return true;
    return false;
}

const char *format_list(struct arena *arena, bool extensions)
{
    const char *list = "";
    for (const struct format *format = formats; format->name; format++) {
        const char *joint = format == formats ? "" : format[1].name ? ", " : " or ";
        if (!extensions || format->extensions[0])
            list = arena_printf(arena, "%s%s%s", list, joint,
                                extensions ? format->extensions[0] : format->name);
    }
    return list;
}

bool format_read(struct stream bytes, struct reading *reading, const struct sink *sink,
                 struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct str start = STR(STREAM_GZIP_MAGIC);
    char room[sizeof STREAM_GZIP_MAGIC - 1];
    if (bytes.seek && !stream_start(bytes, room, sizeof room, &start, err))
        return false;
    if (str_equal(start, STR(STREAM_GZIP_MAGIC)))
        bytes = stream_gunzip(&arena, bytes);
    return reading->format->read(&arena, bytes, reading, sink, err);
}

static bool pass_part(void *context, const char *origin, struct err *err)
{
    (void)context, (void)origin;
    return err_none(err);
}

static bool pass_bad(void *context, const char *cause, struct str text, uint64_t line,
                     struct err *err)
{
    (void)context, (void)cause, (void)text, (void)line;
    return err_none(err);
}

struct sink format_sink(void *context, bool (*record)(void *, struct str, uint64_t, struct err *))
{
    return (struct sink){.context = context, .part = pass_part, .record = record, .bad = pass_bad};
}
