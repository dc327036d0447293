/* The input is a workbook's parts, with a form feed between them. They are packed here, so that no
 * checksum keeps a change from the readers. */
#include <zlib.h>

#include "tests/fuzz/reader.h"

static void put_little(struct buf *out, uint64_t number, size_t size)
{
    for (size_t i = 0; i < size; i++)
        buf_char(out, (char)(i < sizeof number ? number >> 8 * i : 0));
}

/* What both of a member's headers have: that it is stored, its checksum, and the sizes. */
static void put_facts(struct buf *out, struct str name, struct str content)
{
    put_little(out, 0, 10);
    put_little(out, crc32(0, (const Bytef *)content.at, (uInt)content.len), 4);
    put_little(out, content.len << 32 | content.len, 8);
    put_little(out, name.len, 4);
}

static void pack(struct str input, struct buf *out)
{
    static const char *const names[] = {"xl/s.xml", "xl/sharedStrings.xml", "xl/styles.xml",
                                        "xl/workbook.xml", "xl/_rels/workbook.xml.rels"};
    SCOPED(buf_free) struct buf directory = {0};
    for (size_t i = 0; i < COUNT(names); i++) {
        const char *end = memchr(input.at, '\f', input.len);
        const struct str name = str_of(names[i]),
                         content = str_take(&input, end ? (size_t)(end - input.at) : input.len);
        (void)str_take(&input, 1);
        buf_add(&directory, STR("PK\1\2\0\0"));
        put_facts(&directory, name, content);
        put_little(&directory, 0, 10);
        put_little(&directory, out->len, 4);
        buf_add(&directory, name);
        buf_add(out, STR("PK\3\4"));
        put_facts(out, name, content);
        buf_add(out, name);
        buf_add(out, content);
    }
    const size_t start = out->len;
    buf_add(out, buf_str(&directory));
    buf_add(out, STR("PK\5\6\0\0\0\0\5\0\5\0"));
    put_little(out, start << 32 | directory.len, 10);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED(arena_free) struct arena arena = {0};
    SCOPED(buf_free) struct buf archive = {0};
    struct str input = {(const char *)data, size};
    const unsigned settings = fuzz_choose(&input, 256) ^ '0'; /* a seed's 0 sets none */
    const struct reading reading = {.format = format_named("xlsx"),
                                    .sheet = settings & 1 ? "1" : NULL,
                                    .header_row = settings & 2,
                                    .footer_rows = {settings & 4, (uint16_t)(settings >> 2 & 1)}};
    pack(input, &archive);
    (void)read_all(&arena, stream_of(&arena, buf_str(&archive), SIZE_MAX), reading, settings & 8);
    return 0;
}
