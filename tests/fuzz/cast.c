/* What a cast writes is canonical: cast again, it stays as it is, and Postgres's encoder takes all
 * of it or none. */
#include "agent/mapping/cast.h"

#include "agent/destination/table.h"
#include "agent/record/number.h"
#include "platform/base/text.h"
#include "platform/db/postgres_binary.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const types[] = {
        "string", "string(3)", "integer", "number", "number(5,2)", "float", "boolean",
        "date",   "timestamp", "json",    "uuid",   "binary",      "time",  "localtimestamp"};
    static const unsigned oids[] = {25, 20, 1700, 701, 16, 1082, 1184, 3802, 2950, 17, 1083, 1114};
    SCOPED(arena_free) struct arena arena = {0};
    SCOPED(buf_free) struct buf first = {0}, second = {0};
    struct str text = {(const char *)data, size};
    struct cast cast = {.json = json_parser_open(&arena)};
    fuzz_expect(!column_type_parse(&arena, types[fuzz_choose(&text, COUNT(types))], &cast.type));
    unsigned settings = fuzz_choose(&text, 64);
    cast.conventions.order = settings & 3;
    cast.conventions.epoch = settings >> 2 & 3;
    cast.holds = (settings & 16 ? ~(unsigned)HOLDS_TICKS : 0) | (settings & 32 ? HOLDS_TICKS : 0);
    cast.conventions.mark = fuzz_choose(&text, 3);
    cast.conventions.zone = fuzz_choose(&text, 2) ? "Europe/Berlin" : "UTC";
    text.len = text_valid_len(text); /* as the readers see to */
    (void)number_is_rounded(text);

    enum cast_result result = cast_value(&cast, (struct value){VALUE_CELL, text}, &first);
    fuzz_expect(result == CAST_OK || result == CAST_ALTERED || !first.len);
    if (result != CAST_OK)
        return 0;
    cast.conventions.mark = MARK_POINT;
    fuzz_expect(cast_value(&cast, (struct value){VALUE_CELL, buf_str(&first)}, &second) == CAST_OK);
    fuzz_expect(str_equal(buf_str(&first), buf_str(&second)));
    if (!(cast.holds & HOLDS_TICKS)) {
        text = buf_str(&first);
        postgres_encoder_of(table_load_kind(cast.type), oids[cast.type.kind])(&text, &second);
        fuzz_expect(!text.len || text.len == first.len);
    }
    return 0;
}
