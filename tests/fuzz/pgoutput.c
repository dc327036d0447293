/* All that a parsed message lists lies within it. The same bytes serve as a stored cut. */
#include "platform/db/pgoutput.h"

#include "agent/capture/cut.h"
#include "tests/fuzz/fuzz.h"

static void expect_within(struct str part, struct str whole)
{
    fuzz_expect(part.at >= whole.at && part.at + part.len <= whole.at + whole.len);
}

static void take_cells(struct pgoutput_list cells, struct str input)
{
    for (size_t i = 0; i < cells.count; i++) {
        const struct pgoutput_cell cell = pgoutput_take_cell(&cells);
        expect_within(cell.text.at ? cell.text : cells.rest, input);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct str input = {(const char *)data, size};
    struct pgoutput message;
    (void)cut_has(&(struct cut){.seen_before = 2, .snapshot = arena_text(&arena, input)}, 1, 7);
    if (!pgoutput_parse(input, &message))
        return 0;
    take_cells(message.old, input);
    take_cells(message.row, input);
    for (size_t i = 0; i < message.columns.count; i++)
        expect_within(pgoutput_take_column(&message.columns).name, input);
    for (size_t i = 0; i < message.relations.count; i++) {
        (void)pgoutput_take_relation(&message.relations);
        expect_within(message.relations.rest, input);
    }
    fuzz_expect(message.kind == PGOUTPUT_OTHER ||
                !pgoutput_parse((struct str){input.at, size - 1}, &message));
    return 0;
}
