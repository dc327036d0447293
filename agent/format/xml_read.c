/* XML: each element at the path `records` is a record. The document is read twice, since only all
 * of it shows which children repeat, and so are arrays even where there is one. */
#include <stdio.h>

#include "agent/format/format.h"
#include "agent/format/xml.h"
#include "agent/format/xml_record.h"
#include "platform/base/encoding.h"
#include "platform/base/map.h"
#include "platform/crypto/crypto.h"

enum { MOST_DEPTH = 256, MOST_PLACES = 1000, MOST_TEXT = 1 << 20 };

/* A path outside the records. */
struct place {
    const char *path;
    size_t depth;
    uint64_t count;
    bool holds; /* children or attributes */
};

struct document {
    struct arena *arena;
    struct reading *reading;
    const struct sink *sink; /* NULL in the first reading */
    struct xml *xml;
    struct xml_record *record;
    size_t inside; /* open elements of the record */
    uint64_t line, records;

    struct buf *path, *text;
    size_t depth, lengths[MOST_DEPTH];
    bool is_leaf; /* the innermost open element has had no child */
    LIST(struct place) places;
    struct map indexes;
};

static void note_place(struct document *doc, size_t len, bool holds)
{
    const struct str path = {doc->path->at, len};
    size_t index = map_get(&doc->indexes, 0, path);
    if (doc->sink || len >= sizeof doc->reading->largest_array ||
        (index == MAP_NONE && doc->places.len == MOST_PLACES))
        return;
    if (index == MAP_NONE) {
        *list_add(doc->arena, &doc->places) =
            (struct place){arena_text(doc->arena, path), doc->depth};
        index = doc->places.len - 1;
        map_put(doc->arena, &doc->indexes, 0, str_of(doc->places.at[index].path), index);
    }
    doc->places.at[index].holds |= holds;
    doc->places.at[index].count += !holds;
}

static void tell_envelope(struct document *doc, struct str text)
{
    const struct envelope *envelope = doc->sink ? doc->reading->envelope : NULL;
    if (!envelope)
        return;
    text = str_trim(text);
    const bool whole = text.len && text.len == strspn(text.at, "0123456789") &&
                       (text.len == 1 || text.at[0] != '0');
    const bool truth = str_equal(text, STR("true")) || str_equal(text, STR("false"));
    envelope->value(envelope->context, buf_text(doc->path),
                    (struct value){whole   ? VALUE_NUMBER
                                   : truth ? VALUE_BOOLEAN
                                           : VALUE_STRING,
                                   text},
                    false);
}

static void on_open(void *context, const char *name, const char **attributes)
{
    struct document *doc = context;
    const size_t above = doc->path->len;
    if (!doc->inside && (doc->depth == MOST_DEPTH || above > MOST_TEXT)) {
        struct err *err = xml_stop(doc->xml);
        err_set(err, ERR_DATA, "read.limit", "the elements around the records nest too deep");
        err_set_hint(err, "See what the export holds.");
        return;
    }
    if (!doc->inside) {
        note_place(doc, above, true);
        doc->lengths[doc->depth++] = above;
        buf_printf(doc->path, "%s%s", above ? "." : "", name);
        note_place(doc, doc->path->len, false);
        doc->line = xml_line(doc->xml);
    }
    if (doc->inside || text_equal(buf_text(doc->path), doc->reading->records)) {
        doc->inside++;
        xml_record_enter(doc->record, name, attributes);
        return;
    }
    doc->is_leaf = true;
    doc->text->len = 0;
    for (; *attributes; attributes += 2) {
        const size_t len = doc->path->len;
        note_place(doc, len, true);
        buf_printf(doc->path, ".@%s", xml_local(attributes[0]));
        note_place(doc, doc->path->len, false);
        tell_envelope(doc, str_of(attributes[1]));
        doc->path->len = len;
    }
}

static void on_text(void *context, const char *piece, int len)
{
    struct document *doc = context;
    if (doc->inside)
        xml_record_text(doc->record, (struct str){piece, (size_t)len});
    else if (doc->is_leaf && doc->text->len < MOST_TEXT)
        buf_add(doc->text, (struct str){piece, (size_t)len});
}

static void give_record(struct document *doc)
{
    const struct sink *sink = doc->sink;
    struct err err = {0};
    struct str record;
    const char *problem = xml_record_take(doc->record, &record);
    if (!(problem ? sink->bad(sink->context, problem, buf_str(doc->path), doc->line, &err)
                  : !record.len || sink->record(sink->context, record, doc->line, &err))) {
        struct err *stop = xml_stop(doc->xml);
        *stop = err;
        if (err_none(stop)) /* the sink has had enough */
            err_set(stop, ERR_DATA, "read.xml", "the reading was ended");
    }
}

static void on_close(void *context, const char *name)
{
    (void)name;
    struct document *doc = context;
    if (doc->inside) {
        xml_record_leave(doc->record);
        if (--doc->inside)
            return;
        doc->records++;
        if (doc->sink)
            give_record(doc);
    } else if (doc->is_leaf) {
        tell_envelope(doc, (struct str){buf_text(doc->text), doc->text->len});
    }
    doc->is_leaf = false;
    doc->path->len = doc->lengths[--doc->depth];
}

/* Some programs put a line end before the declaration. */
static bool read_once(struct document *doc, struct stream bytes, const char *encoding,
                      struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct input *input = input_open(&arena, bytes, encoding);
    bool started = false;
    doc->xml = xml_open(&arena, "UTF-8", (struct xml_handlers){on_open, on_close, on_text, doc});
    if (!bytes.seek(bytes.context, 0, err))
        return false;
    for (struct str text; input_take(input, &text, err);) {
        if (!started && str_starts(str_trim(text), STR("<?xml")))
            text = str_from(text, (size_t)(str_trim(text).at - text.at));
        started = true;
        if (!xml_feed(doc->xml, text, err))
            return false;
    }
    doc->reading->ending = started ? ENDING_UNKNOWN : ENDING_EMPTY;
    return err_none(err) && xml_feed(doc->xml, STR(""), err);
}

/* Of the elements that hold others, the outermost that repeats, or else the root's child. */
static const struct place *likeliest(const struct document *doc)
{
    const struct place *best = NULL;
    list_each (place, &doc->places) {
        if (place->depth < 2 || !place->holds)
            continue;
        const bool repeats = place->count > 1;
        if (!best || (repeats != (best->count > 1)  ? repeats
                      : place->depth != best->depth ? place->depth < best->depth
                                                    : place->count >= best->count))
            best = place;
    }
    return best;
}

/* Whether it has most of the fields that records have had. */
static bool has_known_fields(const struct document *doc, const struct place *place,
                             const text_list *known)
{
    size_t outer = 0, found = 0;
    list_each (name, known) {
        SCOPED(buf_free) struct buf path = {0};
        buf_printf(&path, "%s.%s", place->path, *name);
        outer += !strpbrk(*name, ".[");
        found += map_get(&doc->indexes, 0, buf_str(&path)) != MAP_NONE;
    }
    return 2 * found > outer;
}

/* An export of no records has their parent, nothing that could be one, and no error. */
static bool is_empty_export(const struct document *doc, const text_list *known)
{
    const char *records = doc->reading->records, *last = records ? strrchr(records, '.') : NULL;
    const struct str parent = {records, last ? (size_t)(last - records) : 0};
    if (!last || map_get(&doc->indexes, 0, parent) == MAP_NONE)
        return false;
    list_each (place, &doc->places) {
        struct str rest = str_of(place->path);
        const bool beside = str_skip(&rest, parent) && str_starts(rest, STR("."));
        const char *name = strrchr(place->path, '.');
        if ((name && (!strcasecmp(name, ".error") || !strcasecmp(name, ".fault"))) ||
            (place->holds && ((beside && (place->count > 1 || !known->len)) ||
                              has_known_fields(doc, place, known))))
            return false;
    }
    return true;
}

static bool check_found(const struct document *doc, const struct sink *sink, struct err *err)
{
    struct reading *reading = doc->reading;
    const struct place *best = likeliest(doc);
    const char *records = reading->records;
    if (doc->records || is_empty_export(doc, &sink->known))
        return true;
    if (records)
        err_set(err, ERR_DATA, "read.records", "the document has no element at `%s`", records);
    else
        err_set(err, ERR_DATA, "read.records",
                "XML needs `records`, the path to a record's element");
    (void)snprintf(reading->largest_array, sizeof reading->largest_array, "%s",
                   best ? best->path : "");
    return best ? err_hint(err, "Set `records: %s`, if those are the records.", best->path)
                : err_hint(err, "The path starts at the root element, as in orders.order.");
}

/* A program that writes XML into a string declares UTF-16, whatever the file is then saved in. */
static bool find_encoding(struct arena *arena, struct stream bytes, const char **encoding,
                          struct err *err)
{
    char room[256];
    struct str start;
    if (*encoding || !stream_start(bytes, room, sizeof room, &start, err))
        return err_none(err);
    const bool wide = memchr(start.at, '\0', start.len);
    const char *name = xml_declared_encoding(arena, wide ? start : str_trim(start));
    if (wide)
        *encoding = start.at[0] == '<' ? "utf-16le" : start.at[0] ? "utf-16" : "utf-16be";
    else if (name && strncasecmp(name, "utf", 3) != 0)
        *encoding = name;
    if (!*encoding || encoding_decoder(arena, *encoding))
        return true;
    err_set(err, ERR_DATA, "read.encoding", "the document declares the unknown encoding `%s`",
            name);
    return err_hint(err, "Set `encoding` to a name that `iconv -l` lists.");
}

bool xml_read(struct arena *arena, struct stream bytes, struct reading *reading,
              const struct sink *sink, struct err *err)
{
    struct document doc = {.arena = arena,
                           .reading = reading,
                           .record = xml_record_open(arena),
                           .path = crypto_buffer(arena),
                           .text = crypto_buffer(arena)};
    const char *encoding = reading->encoding;
    list_each (path, &reading->arrays)
        xml_record_declare(doc.record, *path, XML_ARRAY);
    list_each (path, &sink->arrays)
        xml_record_declare(doc.record, *path, XML_ARRAY);
    list_each (path, &sink->objects)
        xml_record_declare(doc.record, *path, XML_OBJECT);
    if (!stream_make_seekable(arena, &bytes, reading->scratch, err) ||
        !find_encoding(arena, bytes, &encoding, err) || !read_once(&doc, bytes, encoding, err) ||
        !check_found(&doc, sink, err))
        return false;
    reading->arrays = xml_record_arrays(reading->arena, doc.record);
    doc.sink = sink;
    return reading->arrays_only || read_once(&doc, bytes, encoding, err);
}
