/* A stream that was selected in a tap's catalog can be selected again in what the tap is given. */
#include "agent/source/singer_catalog.h"
#include "tests/fuzz/fuzz.h"

static bool take_row(void *context, const struct str *cells, struct err *err)
{
    (void)context;
    fuzz_expect(cells[3].at);
    return err_none(err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED(arena_free) struct arena arena = {0};
    SCOPED(buf_free) struct buf text = {0};
    struct tap_stream stream;
    struct err err = {0};
    cJSON *catalog = json_parse(&arena, (struct str){(const char *)data, size});
    fuzz_expect(singer_catalog_list(catalog, take_row, NULL, &err));
    if (!singer_catalog_select(&arena, catalog, "r", size % 2 ? "at" : NULL, &stream, &err))
        return 0;
    json_write(catalog, &text);
    catalog = json_parse(&arena, buf_str(&text));
    fuzz_expect(singer_catalog_select(&arena, catalog, "r", NULL, &stream, &err));
    return 0;
}
