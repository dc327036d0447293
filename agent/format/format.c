#include "agent/format/format.h"

#include "platform/base/text.h"

enum format format_of_name(const char *name)
{
    static const struct {
        const char *extension;
        enum format format;
    } formats[] = {{".csv", FORMAT_CSV},     {".tsv", FORMAT_TSV},      {".tab", FORMAT_TSV},
                   {".jsonl", FORMAT_JSONL}, {".ndjson", FORMAT_JSONL}, {".json", FORMAT_JSON}};
    SCOPED(arena_free) struct arena arena = {0};
    struct str folded = str_of(text_fold(&arena, str_of(name)));
    (void)str_chop(&folded, STR(".gz"));
    for (size_t i = 0; i < COUNT(formats); i++)
        if (str_chop(&folded, str_of(formats[i].extension)))
            return formats[i].format;
    return FORMAT_UNSET;
}

bool format_read(struct arena *arena, struct input *input, struct reading *reading,
                 const struct sink *sink, struct err *err)
{
    switch (reading->format) {
    case FORMAT_JSONL:
        return json_read_lines(arena, input, sink, err);
    case FORMAT_JSON:
        return json_read_document(arena, input, reading, sink, err);
    default:
        return csv_read(arena, input, reading, sink, err);
    }
}

static bool pass_part(void *context, const char *origin, struct err *err)
{
    (void)context, (void)origin;
    return err_none(err);
}

static bool pass_header(void *context, const text_list *names, const text_list *numbered,
                        struct err *err)
{
    (void)context, (void)names, (void)numbered;
    return err_none(err);
}

static bool pass_catalog(void *context, const struct shape *catalog, struct err *err)
{
    (void)context, (void)catalog;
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
    return (struct sink){.context = context,
                         .part = pass_part,
                         .header = pass_header,
                         .catalog = pass_catalog,
                         .record = record,
                         .bad = pass_bad};
}
