/* A position is the digest of the address between tabs, the top, then after a tab a digest of the
 * future times if there are any, then on a second line the floor if that is lower than the top. So
 * its first line changes just when there is news. An empty floor stands for everything. Earlier
 * versions wrote only the top. */
#include "agent/source/record_cursor.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "agent/source/database_position.h"
#include "platform/base/clock.h"
#include "platform/crypto/crypto.h"

struct value_form {
    enum cursor_form form;
    bool future, ambiguous;
};

static bool looks_like_time(const char *value)
{
    static const char *const patterns[] = {"*[0-9]:[0-5][0-9]", "*[0-9]:[0-5][0-9][!0-9]*",
                                           "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]", "/Date(*"};
    for (size_t i = 0; i < COUNT(patterns); i++)
        if (!fnmatch(patterns[i], value, 0))
            return true;
    return false;
}

/* False for a placeholder such as n/a, for a time that cannot be read, which no lookback could be
 * taken from, and for what a position could not hold. */
static bool read_value(const struct record_cursor *cursor, const char *value,
                       struct value_form *read)
{
    const struct conventions *conventions = &cursor->call->resource->conventions;
    struct cursor_time moment;
    if (!strpbrk(value, "0123456789") || strpbrk(value, "\t\n"))
        return false;
    if (cursor->lookback.kind == LOOKBACK_COUNT && !value[strspn(value, "0123456789")]) {
        *read = (struct value_form){.form = FORM_NUMBER};
    } else if (!cursor_time_read(str_of(value), conventions, &moment)) {
        *read = (struct value_form){.form = cursor_is_measure(value, conventions) ? FORM_NUMBER
                                                                                  : FORM_TEXT};
        return !looks_like_time(value);
    } else {
        *read =
            (struct value_form){moment.notation == NOTATION_DATE   ? FORM_DATE
                                : moment.notation == NOTATION_UUID ? FORM_UUID
                                : moment.per_second == 1           ? FORM_SECONDS
                                : moment.per_second == 1000        ? FORM_MILLISECONDS
                                                                   : FORM_MICROSECONDS,
                                moment.microseconds / 1000 > cursor->began, moment.date.ambiguous};
    }
    return true;
}

static void raise_to(const struct record_cursor *cursor, struct buf *top, struct str value)
{
    if (top->len && !cursor_precedes(buf_str(top), value, &cursor->call->resource->conventions))
        return;
    top->len = 0;
    buf_add(top, value);
}

static void take(struct record_cursor *cursor, const char *value, bool settled)
{
    struct value_form read;
    if (!read_value(cursor, value, &read))
        return;
    struct cursor_tops *tops = &cursor->of[read.form];
    tops->records++;
    if (read.form == FORM_NUMBER) {
        size_t digits = strspn(value + strspn(value, "0"), "0123456789");
        tops = &cursor->of_digits[digits < CURSOR_MOST_DIGITS ? digits : CURSOR_MOST_DIGITS];
        tops->records += !str_equal(buf_str(tops->top), str_of(value));
    }
    cursor->ambiguous |= read.ambiguous;
    if (read.future)
        cursor->future += hash_bytes(str_of(value), 0);
    raise_to(cursor, read.future ? tops->future : tops->top, str_of(value));
    if (settled && !read.future)
        raise_to(cursor, tops->settled, str_of(value));
}

static struct cursor_tops no_tops(struct arena *arena)
{
    return (struct cursor_tops){.top = crypto_buffer(arena),
                                .settled = crypto_buffer(arena),
                                .future = crypto_buffer(arena)};
}

/* A floor in the future has hidden what was written since, so everything is read. */
struct record_cursor record_cursor_start(struct arena *arena, const struct source_call *call,
                                         uint64_t address, struct lookback lookback, int64_t began)
{
    struct record_cursor cursor = {.arena = arena,
                                   .call = call,
                                   .lookback = lookback,
                                   .began = began,
                                   .heading = arena_printf(arena, "\t%" PRIx64 "\t", address),
                                   .value = crypto_buffer(arena)};
    struct value_form read;
    for (size_t i = 0; i < CURSOR_FORMS; i++)
        cursor.of[i] = no_tops(arena);
    for (size_t i = 0; i < COUNT(cursor.of_digits); i++)
        cursor.of_digits[i] = no_tops(arena);
    struct str rest = str_of(call->position);
    if (!rest.len || (rest.at[0] == '\t' && !str_skip(&rest, str_of(cursor.heading))))
        return cursor;
    const char *line = strchr(rest.at, '\n');
    const char *top = arena_text(arena, (struct str){rest.at, strcspn(rest.at, "\t\n")});
    const char *floor = line ? line + 1 : top;
    if (read_value(&cursor, top, &read) && !read.future && !read.ambiguous)
        take(&cursor, top, true);
    if (!read_value(&cursor, floor, &read) || read.future ||
        !cursor_capped(arena, floor, began, lookback, &call->resource->conventions))
        return cursor;
    cursor.since =
        call->from ? call->from : cursor_back(arena, floor, lookback, &call->resource->conventions);
    cursor.floor = cursor.since ? floor : NULL;
    cursor.form = read.form;
    return cursor;
}

void record_cursor_see(struct record_cursor *cursor, struct str record, bool settled)
{
    list_each (name, &cursor->call->cursor) {
        struct value value = record_find(record, str_of(*name));
        if (value.kind != VALUE_NUMBER && !value_is_text(value))
            continue;
        cursor->value->len = 0;
        buf_add(cursor->value, value.kind == VALUE_CELL ? str_trim(value.bytes) : value.bytes);
        take(cursor, buf_text(cursor->value), settled);
        return;
    }
}

const char *record_cursor_latest(const struct record_cursor *cursor)
{
    struct buf *top = cursor->of[cursor->form].top;
    for (size_t i = 0; cursor->form == FORM_NUMBER && i < COUNT(cursor->of_digits); i++)
        if (cursor->of_digits[i].records)
            top = cursor->of_digits[i].top;
    return top->len ? buf_text(top) : cursor->since;
}

/* A counter gains one digit at a time. Numbers that leap further are strays, and are read again
 * each time, until there are so many that the counter must have gone on from there. */
static void leave_out_strays(struct record_cursor *cursor)
{
    struct cursor_tops *numbers = &cursor->of[FORM_NUMBER];
    for (size_t digits = 0, reached = 0; digits < COUNT(cursor->of_digits); digits++) {
        const struct cursor_tops *tops = &cursor->of_digits[digits];
        if (!tops->records)
            continue;
        if (numbers->top->len && digits > reached + 1 && tops->records <= POSITION_ROWS) {
            cursor->future += hash_bytes(buf_str(tops->top), 0);
            continue;
        }
        reached = digits;
        raise_to(cursor, numbers->top, buf_str(tops->top));
        if (tops->settled->len)
            raise_to(cursor, numbers->settled, buf_str(tops->settled));
    }
}

/* A stray such as 2147483647 passes for a time, but for one that is yet to come, and so loses a
 * tie. */
static uint64_t weight_of(const struct cursor_tops *tops)
{
    return 2 * tops->records + (tops->top->len > 0);
}

static enum cursor_form usual_form(const struct record_cursor *cursor)
{
    enum cursor_form usual = cursor->since ? cursor->form : FORM_DATE;
    for (enum cursor_form form = FORM_DATE; form < CURSOR_FORMS; form++)
        if (weight_of(&cursor->of[form]) > weight_of(&cursor->of[usual]))
            usual = form;
    return usual;
}

/* A value on a later page may have been written after an edit that an earlier page missed. Of a
 * counter, only what is settled is safe. A time is safe once the read's span is taken off, however
 * far the API's clock is from ours; and no clock is so far behind that a day-old one needs that. */
static const char *floor_of(const struct record_cursor *cursor, enum cursor_form form, int64_t span)
{
    const struct conventions *conventions = &cursor->call->resource->conventions;
    const char *top = buf_text(cursor->of[form].top), *settled = buf_text(cursor->of[form].settled);
    int64_t microseconds;
    if (form >= FORM_NUMBER || text_equal(top, settled))
        return settled;
    if (cursor_instant(str_of(top), conventions, &microseconds) &&
        microseconds / 1000 < cursor->began - CLOCK_DAY)
        return top;
    const char *before =
        cursor_back(cursor->arena, top, (struct lookback){LOOKBACK_SPAN, span + 1}, conventions);
    return before && (!settled[0] || cursor_precedes(str_of(settled), str_of(before), conventions))
               ? before
               : settled;
}

bool record_cursor_finish(struct record_cursor *cursor, int64_t span, struct unit *unit,
                          struct err *err)
{
    const struct conventions *conventions = &cursor->call->resource->conventions;
    leave_out_strays(cursor);
    const enum cursor_form form = usual_form(cursor);
    const struct cursor_tops *tops = &cursor->of[form];
    const char *top = buf_text(tops->top->len ? tops->top : tops->future);
    if (!top[0])
        return true;
    if (!cursor_suits(top, cursor->lookback, conventions))
        return cursor_refuse_lookback(cursor->call->resource->cursor, cursor->lookback, err);
    /* Where the form has changed, what was sent may have meant something else to the API. */
    if (cursor->ambiguous || (cursor->since && form != cursor->form))
        return true;
    top = cursor_capped(cursor->arena, top, cursor->began, cursor->lookback, conventions);
    if (!top)
        return true;
    const char *floor = tops->top->len ? floor_of(cursor, form, span) : top;
    if (unit->partial)
        floor = cursor->floor ? cursor->floor : "";
    struct arena *arena = cursor->call->arena;
    unit->position =
        arena_printf(arena, "%s%s%s%s", cursor->heading, top,
                     cursor->future ? arena_printf(arena, "\t%" PRIx64, cursor->future) : "",
                     text_equal(floor, top) ? "" : arena_printf(arena, "\n%s", floor));
    return true;
}
