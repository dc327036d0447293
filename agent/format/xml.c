#include "agent/format/xml.h"
#include "platform/base/text.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdlib.h>

#include <expat.h>

/* The packages have a newer Expat than Debian 12, in which these have other names. */
#if XML_MAJOR_VERSION * 100 + XML_MINOR_VERSION >= 209
#define XML_GetCurrentLineNumber XML_GetCurrentLineNumber64
#endif

enum { PIECE = 64 * 1024, MOST_MEMORY = 40 << 20 };

struct xml {
    XML_Parser parser;
    struct xml_handlers handlers;
    struct err stop;
};

/* Of all parsers. expat keeps each open element, each name it has met, and a whole tag. */
static size_t memory;

static void *resize(void *block, size_t size)
{
    const size_t was = malloc_usable_size(block);
    if (memory - was + size > MOST_MEMORY)
        return NULL;
    block = mem_check(realloc(block, size + !size));
    memory += malloc_usable_size(block) - was;
    return block;
}

static void *allocate(size_t size)
{
    return resize(NULL, size);
}

static void release(void *block)
{
    memory -= malloc_usable_size(block);
    free(block);
}

const char *xml_local(const char *name)
{
    const char *local = name;
    for (; *name; name++)
        local = *name == ':' ? name + 1 : local;
    return local;
}

const char *xml_attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (text_equal(xml_local(*attributes), name))
            return attributes[1];
    return NULL;
}

uint64_t xml_line(const struct xml *xml)
{
    return XML_GetCurrentLineNumber(xml->parser);
}

struct err *xml_stop(struct xml *xml)
{
    (void)XML_StopParser(xml->parser, false);
    return &xml->stop;
}

/* expat may call on for a little after it has been stopped. */
static void on_open(void *context, const char *name, const char **attributes)
{
    const struct xml *xml = context;
    if (err_none(&xml->stop))
        xml->handlers.open(xml->handlers.context, xml_local(name), attributes);
}

static void on_close(void *context, const char *name)
{
    const struct xml *xml = context;
    if (err_none(&xml->stop) && xml->handlers.close)
        xml->handlers.close(xml->handlers.context, xml_local(name));
}

static void on_text(void *context, const char *piece, int len)
{
    const struct xml *xml = context;
    if (err_none(&xml->stop) && xml->handlers.text)
        xml->handlers.text(xml->handlers.context, piece, len);
}

/* By itself expat would leave such an entity out in silence. */
static void on_skipped(void *xml, const char *name, int is_parameter)
{
    (void)name;
    if (is_parameter)
        return;
    struct err *err = xml_stop(xml);
    err_set(err, ERR_DATA, "read.xml",
            "line %" PRIu64 ": an entity is defined outside the document, and nothing is fetched",
            xml_line(xml));
    err_set_hint(err, "Have the export write out its text.");
}

static int on_external(XML_Parser parser, const char *context, const char *base, const char *system,
                       const char *public)
{
    (void)context, (void)base, (void)public;
    on_skipped(XML_GetUserData(parser), system, false);
    return XML_STATUS_ERROR;
}

static void close_xml(void *xml)
{
    XML_ParserFree(((struct xml *)xml)->parser);
}

struct xml *xml_open(struct arena *arena, const char *encoding, struct xml_handlers handlers)
{
    static const XML_Memory_Handling_Suite bounded = {allocate, resize, release};
    struct xml *xml = arena_alloc(arena, sizeof *xml);
    xml->parser = mem_check(XML_ParserCreate_MM(encoding, &bounded, NULL));
    xml->handlers = handlers;
    XML_SetUserData(xml->parser, xml);
    XML_SetElementHandler(xml->parser, on_open, on_close);
    XML_SetCharacterDataHandler(xml->parser, on_text);
    XML_SetSkippedEntityHandler(xml->parser, on_skipped);
    XML_SetExternalEntityRefHandler(xml->parser, on_external);
    return arena_own(arena, xml, close_xml);
}

bool xml_feed(struct xml *xml, struct str piece, struct err *err)
{
    if (XML_Parse(xml->parser, piece.at, (int)piece.len, !piece.len) == XML_STATUS_OK)
        return true;
    const enum XML_Error cause = XML_GetErrorCode(xml->parser);
    if (!err_none(&xml->stop)) {
        *err = xml->stop;
        return false;
    }
    if (cause == XML_ERROR_NO_MEMORY || cause == XML_ERROR_AMPLIFICATION_LIMIT_BREACH) {
        err_set(
            err, ERR_DATA, "read.limit", "line %" PRIu64 ": %s", xml_line(xml),
            cause == XML_ERROR_NO_MEMORY
                ? "the XML's tags and names take more than the limit of 40 MiB"
                : "entities expand to over 8 MiB, and past the limit of 100 times the document");
        return err_hint(err, "See what the export holds.");
    }
    err_set(err, ERR_DATA, "read.xml",
            "line %" PRIu64 ": the XML is cut off or not well-formed (%s)", xml_line(xml),
            XML_ErrorString(cause));
    return err_hint(err, "Nothing was loaded. Copy or export the file again.");
}

bool xml_step(struct xml *xml, struct stream stream, bool *ended, struct err *err)
{
    char piece[PIECE];
    size_t got;
    if (!stream_fill(stream, piece, sizeof piece, &got, err))
        return false;
    *ended = !got;
    return xml_feed(xml, (struct str){piece, got}, err);
}

bool xml_run(struct xml *xml, struct stream stream, struct err *err)
{
    for (bool ended = false; !ended;)
        if (!xml_step(xml, stream, &ended, err))
            return false;
    return true;
}

struct declaration {
    struct arena *arena;
    const char *encoding;
};

static void on_declaration(void *context, const char *version, const char *encoding, int standalone)
{
    (void)version, (void)standalone;
    struct declaration *declaration = context;
    declaration->encoding = text_copy(declaration->arena, encoding);
}

const char *xml_declared_encoding(struct arena *arena, struct str start)
{
    struct declaration declaration = {arena};
    XML_Parser parser = mem_check(XML_ParserCreate(NULL));
    XML_SetUserData(parser, &declaration);
    XML_SetXmlDeclHandler(parser, on_declaration);
    (void)XML_Parse(parser, start.at, (int)start.len, false);
    XML_ParserFree(parser);
    return declaration.encoding;
}
