#include "agent/inspect/survey.h"

#include <inttypes.h>
#include <stdio.h>

#include "agent/record/placeholder.h"
#include "agent/shape/observe.h"
#include "agent/source/file.h"
#include "platform/base/log.h"
#include "platform/base/text.h"
#include "platform/crypto/crypto.h"
#include "platform/os/file.h"
#include "storage/sorter.h"

enum { MOST_CANDIDATES = 4 };

struct look {
    struct arena *arena;
    struct survey *survey;
    const char *path;    /* or else: */
    struct stream bytes; /* which can seek */
    struct exports exports;
    struct buf *blanked;
    text_list texts, words; /* fields of plain text, and the `nulls` that are words in them */
    struct observer *observer;
    bool listed, warned;
    text_list candidates;
    struct sorter *values; /* the hash of each value, with the index of its candidate */
    bool unfit[MOST_CANDIDATES];
};

static bool on_header(void *context, const text_list *names, const text_list *numbered,
                      struct err *err)
{
    (void)numbered;
    struct look *look = context;
    look->listed = names->len;
    observer_expect_cells(look->observer);
    return err_none(err);
}

static bool on_bad(void *context, const char *cause, struct str text, uint64_t line,
                   struct err *err)
{
    struct look *look = context;
    if (text.len && !look->warned)
        log_warning("line %" PRIu64 ": %s. Correct it, or set `maxBadRecords`", line, cause);
    look->warned = true;
    return err_none(err);
}

static void find_words(struct look *look, struct str record)
{
    while (record.len) {
        struct member member = member_take(&record);
        struct str text = str_trim(member.value.bytes);
        list_each (null, &look->survey->nulls)
            if (str_equal(text, str_of(*null)) && placeholder_is_word(text) &&
                !texts_have(&look->words, *null))
                list_each (name, &look->texts)
                    if (str_equal(member.name, str_of(*name)))
                        texts_add(look->arena, &look->words, *null);
    }
}

static bool on_record(void *context, struct str record, uint64_t line, struct err *err)
{
    struct look *look = context;
    if (look->texts.len)
        find_words(look, record);
    record = record_with_nulls(record, &look->survey->nulls, look->blanked);
    for (size_t i = 0; i < look->candidates.len; i++) {
        struct value value = record_find(record, str_of(look->candidates.at[i]));
        look->unfit[i] |= !value.bytes.len;
        if (!sorter_add(look->values, hash_bytes(value.bytes, i), (struct str){&(char){(char)i}, 1},
                        err))
            return false;
    }
    return look->candidates.len || observer_add(look->observer, record, line, err);
}

/* 0 for a field that is no key. A name or an amount may be unique today only by luck. */
static int promise_of(struct arena *arena, const struct field *field, bool first)
{
    static const char *const words[] = {"id",   "key",    "uuid", "guid", "sku",
                                        "code", "symbol", "no",   "nr",   "number"};
    if (field->parent || field->nullable || field->present < field->chances ||
        field->types & ~(unsigned)(TYPE_STRING | TYPE_NUMBER))
        return 0;
    const char *name = text_snake_case(arena, field->name), *last = strrchr(name, '_');
    for (size_t i = 0; i < COUNT(words); i++)
        if (text_equal(last ? last + 1 : name, words[i]))
            return 2 + first + (i == 0 && !last) * 2;
    return first && !field->notation.marks;
}

static void choose_candidates(const struct shape *shape, struct look *look)
{
    for (int promise = 5; promise > 0; promise--)
        list_each (field, &shape->fields)
            if (look->candidates.len < MOST_CANDIDATES &&
                promise_of(look->arena, field, field == shape->fields.at) == promise)
                texts_add(look->arena, &look->candidates, field->name);
}

static bool find_format(struct survey *survey, const char *origin, struct stream bytes,
                        struct err *err)
{
    struct reading *reading = &survey->reading;
    if (reading->format || (reading->format = format_of_file(origin)))
        return true;
    if (!fixed_propose(bytes, reading, err) || !bytes.seek(bytes.context, 0, err))
        return false;
    if (reading->columns.len)
        return (reading->format = format_named("fixed")) != NULL;
    err_set(err, ERR_USAGE, "read.format",
            "the name does not tell its format, and it has no columns of fixed width");
    return err_hint(err, "Give a file that ends in %s, with or without .gz or .zip.",
                    format_list(reading->arena, true));
}

static bool read_export(void *context, const char *origin, struct stream bytes, struct err *err)
{
    struct look *look = context;
    struct reading *reading = &look->survey->reading;
    struct sink sink = format_sink(look, on_record);
    sink.header = on_header;
    sink.bad = on_bad;
    reading->origin = origin;
    return find_format(look->survey, origin, bytes, err) && format_read(bytes, reading, &sink, err);
}

static bool read_file(struct look *look, struct err *err)
{
    if (look->bytes.seek)
        return look->bytes.seek(look->bytes.context, 0, err) &&
               read_export(look, look->survey->reading.origin, look->bytes, err);
    struct folder *folder = file_local_open(look->arena, ".");
    struct file_match match = {look->path};
    look->exports =
        (struct exports){look->arena, look->survey->member, .take = read_export, .context = look};
    return folder->examine(folder, &match, err) &&
           file_read_exports(folder, &match, &look->exports, err);
}

static bool observe(struct look *look, struct err *err)
{
    look->listed = false;
    look->observer = observer_open(look->arena, &(struct conventions){0});
    bool ok = read_file(look, err);
    look->survey->shape = observer_shape(look->observer, look->listed);
    return ok;
}

/* `nulls` holds for every field, so a word that a field of text has too is not listed. */
static bool find_nulls(struct look *look, struct err *err)
{
    struct survey *survey = look->survey;
    text_list texts = {0}, kept = {0};
    list_each (field, &survey->shape.fields) {
        if (!field->meant)
            texts_add(look->arena, &texts, field->name);
        list_each (text, &field->placeholders)
            if (field_is_spoilt(field) && !texts_have(&survey->nulls, *text))
                texts_add(look->arena, &survey->nulls, *text);
    }
    look->texts = texts;
    if (survey->nulls.len && !observe(look, err))
        return false;
    look->texts.len = 0;
    list_each (null, &survey->nulls)
        if (!texts_have(&look->words, *null))
            texts_add(look->arena, &kept, *null);
    survey->nulls = kept;
    return !look->words.len || observe(look, err);
}

static bool find_key(struct look *look, struct err *err)
{
    struct survey *survey = look->survey;
    choose_candidates(&survey->shape, look);
    look->values = sorter_open(look->arena, P_tmpdir, SORTER_MEMORY);
    if (look->candidates.len && !read_file(look, err))
        return false;
    uint64_t last = 0;
    for (struct sorter_item item; sorter_next(look->values, &item, err); last = item.key)
        look->unfit[(size_t)item.payload.at[0]] |= item.key == last;
    for (size_t i = look->candidates.len; i--;)
        if (!look->unfit[i])
            survey->key = look->candidates.at[i];
    return err_none(err);
}

static bool survey_one(struct look *look, struct err *err)
{
    struct survey *survey = look->survey;
    if (!observe(look, err) && survey->reading.largest_array[0]) {
        survey->reading.records = arena_text(look->arena, str_of(survey->reading.largest_array));
        *err = (struct err){0};
        (void)observe(look, err);
    }
    if (!err_none(err))
        return false;
    if (survey->shape.fields.len)
        return find_nulls(look, err) && find_key(look, err);
    err_set(err, ERR_DATA, "init.empty", "%s has no records to learn from", survey->reading.origin);
    return err_hint(err, "Give one with at least one record.");
}

static bool add_surveys(const char *path, const struct survey *given, survey_list *surveys,
                        struct err *err)
{
    struct arena *arena = given->reading.arena;
    struct survey survey = *given;
    struct look look = {
        .arena = arena, .survey = &survey, .path = path, .blanked = crypto_buffer(arena)};
    if (survey_one(&look, err)) {
        *list_add(arena, surveys) = survey;
        return true;
    }
    const bool of_sheets = text_equal(err->code, "read.sheet") && !given->reading.sheet;
    const text_list parts = of_sheets       ? survey.reading.sheets
                            : given->member ? (text_list){0}
                                            : look.exports.members;
    const size_t before = surveys->len;
    list_each (name, &parts) {
        struct survey part = *given;
        *(of_sheets ? &part.reading.sheet : &part.member) =
            of_sheets ? *name : file_glob_of(arena, *name);
        part.title = of_sheets ? *name : file_name(*name);
        *err = (struct err){0};
        if (!add_surveys(path, &part, surveys, err))
            log_warning("left `%s` out: %s. %s", *name, err->message, err->hint);
    }
    if (surveys->len > before)
        *err = (struct err){0};
    return err_none(err);
}

bool survey_file(struct arena *arena, const char *path, const char *encoding, survey_list *surveys,
                 struct err *err)
{
    return add_surveys(
        path,
        &(struct survey){.reading = {.arena = arena, .scratch = P_tmpdir, .encoding = encoding}},
        surveys, err);
}

bool survey_stream(struct stream bytes, struct survey *survey, struct err *err)
{
    struct arena *arena = survey->reading.arena;
    struct look look = {
        .arena = arena, .survey = survey, .bytes = bytes, .blanked = crypto_buffer(arena)};
    return survey_one(&look, err);
}
