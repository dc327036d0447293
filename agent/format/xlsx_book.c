#include <stdlib.h>

#include "agent/format/xlsx.h"
#include "platform/base/map.h"
#include "platform/base/text.h"
#include "platform/crypto/crypto.h"
#include "platform/os/file.h"
#include "storage/paged.h"

enum { STRING_MEMORY = 16 << 20, ENDS_MEMORY = 4 << 20, MOST_ENTRIES = 200000, MOST_NAME = 1024 };

struct link {
    const char *type;
    const struct zip_member *part;
};

/* What the handlers of the small parts work on. */
struct parsing {
    struct arena *arena;
    struct xlsx_book *book;
    struct xml *xml;
    struct map parts; /* by their names, in lower case */

    const char *folder; /* of the part whose links are read */
    LIST(struct link) links;
    struct map link_ids;

    LIST(struct xlsx_style) formats;
    struct map format_ids;
    bool in_cell_styles, in_text, in_phonetic;
    struct buf *text;
};

static bool refuse(const char *what, const char *hint, struct err *err)
{
    err_set(err, ERR_DATA, "read.workbook", "this is %s", what);
    return err_hint(err, "%s", hint);
}

bool xlsx_refuse_damage(const char *why, struct err *err)
{
    err_set(err, ERR_DATA, "read.workbook", "the workbook is damaged: %s", why);
    return err_hint(err, "Open it in a spreadsheet and save it, or export it again.");
}

/* An encrypted workbook comes in the container of the old format, under this name in UTF-16. */
static bool refuse_container(struct stream bytes, struct err *err)
{
    static const char name[] = "E\0n\0c\0r\0y\0p\0t\0e\0d\0P\0a\0c\0k";
    char sectors[16 * 1024];
    for (size_t got; stream_fill(bytes, sectors, sizeof sectors, &got, err) && got;)
        if (memmem(sectors, got, name, sizeof name))
            return refuse("an encrypted workbook",
                          "Have it saved without a password or a protecting label.", err);
    return err_none(err) &&
           refuse("a workbook in the old .xls format", "Have it saved as .xlsx or CSV.", err);
}

static bool check_kind(struct stream bytes, struct err *err)
{
    char room[1024] = "";
    struct str start;
    if (!stream_start(bytes, room, sizeof room - 1, &start, err) ||
        str_starts(start, STR(STREAM_ZIP_MAGIC)))
        return err_none(err);
    if (str_starts(start, STR(STREAM_OLE_MAGIC)))
        return refuse_container(bytes, err);
    if (!start.len)
        return refuse("an empty file, and no workbook", "Copy or export it again.", err);
    if (strcasestr(room, "<html") || (strcasestr(room, "<table") && !strstr(room, "<?xml")))
        return refuse("a web page (HTML) under the name of a workbook",
                      "Open it in a spreadsheet and save it as .xlsx, or export it as CSV.", err);
    if (strstr(room, "<?xml"))
        return refuse("XML, such as Excel 2003 wrote, under the name of a workbook",
                      "Open it in a spreadsheet and save it as .xlsx, or set `format: xml`.", err);
    return refuse("text or some other file under the name of a workbook",
                  "If it is text, set `format: csv`.", err);
}

static const struct zip_member *part_named(const struct parsing *parsing, const char *name)
{
    const size_t at = map_get(&parsing->parts, 0, str_of(text_fold(parsing->arena, str_of(name))));
    return at == MAP_NONE ? NULL : &parsing->book->parts.at[at];
}

static bool parse(struct parsing *parsing, const struct zip_member *part,
                  struct xml_handlers handlers, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct stream bytes;
    handlers.context = parsing;
    parsing->xml = xml_open(&arena, NULL, handlers);
    return !part ||
           (zip_read(parsing->book->zip, part, &bytes, err) && xml_run(parsing->xml, bytes, err));
}

/* Whether a list may have another entry. */
static bool has_room(const struct parsing *parsing, size_t len, const char *text)
{
    return (len < MOST_ENTRIES && strlen(text) < MOST_NAME) ||
           xlsx_refuse_damage("it has too many sheets or formats", xml_stop(parsing->xml));
}

static void on_link(void *context, const char *name, const char **attributes)
{
    struct parsing *parsing = context;
    struct arena *arena = parsing->arena;
    const char *id = xml_attribute(attributes, "Id"), *type = xml_attribute(attributes, "Type"),
               *target = xml_attribute(attributes, "Target");
    if (!text_equal(name, "Relationship") || !id || !type || !target || !strrchr(type, '/') ||
        strlen(id) + strlen(type) + strlen(target) > MOST_NAME ||
        !has_room(parsing, 20 * parsing->links.len, ""))
        return;
    struct str path = str_of(target);
    const bool from_top = str_skip(&path, STR("/")) || str_skip(&path, STR("../"));
    (void)str_skip(&path, STR("./"));
    map_put(arena, &parsing->link_ids, 0, str_of(arena_text(arena, str_of(id))),
            parsing->links.len);
    const struct link link = {
        arena_text(arena, str_of(strrchr(type, '/') + 1)),
        part_named(parsing, arena_printf(arena, "%s%s", from_top ? "" : parsing->folder, path.at))};
    *list_add(arena, &parsing->links) = link;
}

/* Of that part, or with "" of the archive. */
static bool read_links(struct parsing *parsing, const char *part, struct err *err)
{
    const char *name = file_name(part);
    parsing->folder = arena_text(parsing->arena, (struct str){part, (size_t)(name - part)});
    parsing->links = (__typeof__(parsing->links)){0};
    parsing->link_ids = (struct map){0};
    return parse(
        parsing,
        part_named(parsing, arena_printf(parsing->arena, "%s_rels/%s.rels", parsing->folder, name)),
        (struct xml_handlers){on_link}, err);
}

static const struct zip_member *linked(const struct parsing *parsing, const char *type,
                                       const char *usual)
{
    list_each (link, &parsing->links)
        if (link->part && text_equal(link->type, type))
            return link->part;
    return part_named(parsing, usual);
}

static bool is_true(const char *value)
{
    return text_equal(value, "1") || text_equal(value, "true");
}

static void on_workbook(void *context, const char *name, const char **attributes)
{
    const struct parsing *parsing = context;
    struct xlsx_book *book = parsing->book;
    const char *title = xml_attribute(attributes, "name"),
               *state = xml_attribute(attributes, "state");
    book->from_1904 |=
        text_equal(name, "workbookPr") && is_true(xml_attribute(attributes, "date1904"));
    book->uncalculated |=
        text_equal(name, "calcPr") && is_true(xml_attribute(attributes, "fullCalcOnLoad"));
    if (!text_equal(name, "sheet") || !title || !has_room(parsing, 20 * book->tabs.len, title))
        return;
    const size_t at = map_get(&parsing->link_ids, 0, str_of(xml_attribute(attributes, "id")));
    const struct link *link = at == MAP_NONE ? NULL : &parsing->links.at[at];
    const bool has_cells = link && text_equal(link->type, "worksheet");
    if (has_cells && !link->part)
        (void)xlsx_refuse_damage("a sheet is missing", xml_stop(parsing->xml));
    *list_add(parsing->arena, &book->tabs) =
        (struct xlsx_tab){arena_text(parsing->arena, str_of(title)), has_cells ? link->part : NULL,
                          state && !text_equal(state, "visible")};
}

/* The first format under an id counts: later ones are of conditional formatting. */
static void on_style(void *context, const char *name, const char **attributes)
{
    struct parsing *parsing = context;
    struct arena *arena = parsing->arena;
    const char *number = xml_attribute(attributes, "numFmtId"),
               *code = xml_attribute(attributes, "formatCode");
    const unsigned id = number ? (unsigned)strtoul(number, NULL, 10) : 0;
    const size_t at = map_get(&parsing->format_ids, id, STR(""));
    parsing->in_cell_styles |= text_equal(name, "cellXfs");
    if (text_equal(name, "numFmt") && code && at == MAP_NONE &&
        has_room(parsing, 20 * parsing->formats.len, code)) {
        map_put(arena, &parsing->format_ids, id, STR(""), parsing->formats.len);
        *list_add(arena, &parsing->formats) = xlsx_style_of(arena, id, code);
    }
    if (parsing->in_cell_styles && text_equal(name, "xf") &&
        has_room(parsing, parsing->book->styles.len, ""))
        *list_add(arena, &parsing->book->styles) =
            at == MAP_NONE ? xlsx_style_of(arena, id, NULL) : parsing->formats.at[at];
}

static void after_style(void *parsing, const char *name)
{
    ((struct parsing *)parsing)->in_cell_styles &= !text_equal(name, "cellXfs");
}

void xlsx_unescape(struct buf *text, size_t start)
{
    SCOPED(buf_free) struct buf plain = {0};
    struct str rest = str_from((struct str){buf_text(text), text->len}, start);
    if (!memmem(rest.at, rest.len, "_x", 2))
        return;
    while (rest.len) {
        const bool escaped = str_starts(rest, STR("_x")) &&
                             strspn(rest.at + 2, "0123456789abcdefABCDEF") == 4 &&
                             rest.at[6] == '_';
        const uint32_t character = escaped ? (uint32_t)strtoul(rest.at + 2, NULL, 16) : 0;
        const struct str taken = str_take(&rest, escaped ? strlen("_x000D_") : 1);
        if (escaped && (character < 0xd800 || character > 0xdfff))
            text_put(&plain, character);
        else
            buf_add(&plain, taken);
    }
    text->len = start;
    buf_add(text, buf_str(&plain));
}

/* A string is its pieces of text, without the guide to their pronunciation. */
static void on_string(void *context, const char *name, const char **attributes)
{
    (void)attributes;
    struct parsing *parsing = context;
    parsing->in_phonetic |= text_equal(name, "rPh");
    parsing->in_text = !parsing->in_phonetic && text_equal(name, "t");
}

static void in_string(void *context, const char *piece, int len)
{
    const struct parsing *parsing = context;
    if (parsing->in_text && parsing->text->len <= RECORD_MOST_BYTES)
        buf_add(parsing->text, (struct str){piece, (size_t)len});
}

static void after_string(void *context, const char *name)
{
    struct parsing *parsing = context;
    struct xlsx_book *book = parsing->book;
    struct err err;
    parsing->in_text = false;
    parsing->in_phonetic &= !text_equal(name, "rPh");
    if (!text_equal(name, "si"))
        return;
    if (parsing->text->len <= RECORD_MOST_BYTES)
        xlsx_unescape(parsing->text, 0);
    const uint64_t end = paged_size(book->strings) + parsing->text->len;
    if (!paged_add(book->strings, buf_str(parsing->text), &err) ||
        !paged_add(book->ends, (struct str){(const char *)&end, sizeof end}, &err))
        *xml_stop(parsing->xml) = err;
    parsing->text->len = 0;
}

bool xlsx_book_string(struct xlsx_book *book, uint64_t number, struct buf *out, struct err *err)
{
    uint64_t span[2];
    if (number >= paged_size(book->ends) / sizeof *span - 1)
        return xlsx_refuse_damage("a cell's text is missing", err);
    if (!paged_read(book->ends, number * sizeof *span, (char *)span, sizeof span, err) ||
        !paged_read(book->strings, span[0], buf_room(out, span[1] - span[0]), span[1] - span[0],
                    err))
        return false;
    out->len += span[1] - span[0];
    return true;
}

static bool refuse_archive(const struct parsing *parsing, struct err *err)
{
    if (part_named(parsing, "xl/workbook.bin"))
        return refuse("a binary workbook (.xlsb)", "Have it saved as .xlsx or CSV.", err);
    if (part_named(parsing, "content.xml"))
        return refuse("an OpenDocument file (.ods)", "Have it saved as .xlsx or CSV.", err);
    return refuse("a zip archive, but no workbook", "To read a file in it, set `member`.", err);
}

bool xlsx_book_open(struct arena *arena, struct stream bytes, const char *scratch,
                    struct xlsx_book *book, struct err *err)
{
    struct parsing parsing = {.arena = arena, .book = book, .text = crypto_buffer(arena)};
    *book = (struct xlsx_book){.strings = paged_open(arena, scratch, STRING_MEMORY),
                               .ends = paged_open(arena, scratch, ENDS_MEMORY)};
    if (!stream_make_seekable(arena, &bytes, scratch, err) || !check_kind(bytes, err) ||
        !(book->zip = zip_open(arena, bytes, &book->parts, err)))
        return false;
    book->packed = bytes.size;
    list_each (part, &book->parts)
        map_put(arena, &parsing.parts, 0,
                str_of(text_fold(arena, str_of(part->name + (part->name[0] == '/')))),
                (size_t)(part - book->parts.at));
    if (!read_links(&parsing, "", err))
        return false;
    const struct zip_member *workbook = linked(&parsing, "officeDocument", "xl/workbook.xml");
    if (!workbook || !strcasestr(workbook->name, ".xml"))
        return refuse_archive(&parsing, err);
    return read_links(&parsing, workbook->name, err) &&
           parse(&parsing, workbook, (struct xml_handlers){on_workbook}, err) &&
           (book->tabs.len || refuse_archive(&parsing, err)) &&
           parse(&parsing, linked(&parsing, "styles", "xl/styles.xml"),
                 (struct xml_handlers){on_style, after_style}, err) &&
           paged_add(book->ends, (struct str){(const char *)&(uint64_t){0}, sizeof(uint64_t)},
                     err) &&
           parse(&parsing, linked(&parsing, "sharedStrings", "xl/sharedStrings.xml"),
                 (struct xml_handlers){on_string, after_string, in_string}, err);
}
