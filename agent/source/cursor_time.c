#include "agent/source/cursor_time.h"

#include <inttypes.h>
#include <stdlib.h>

#include "platform/base/clock.h"

#define MILLION INT64_C(1000000)

bool cursor_is_uuid(struct str text)
{
    static const char form[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    if (text.len != strlen(form))
        return false;
    for (size_t i = 0; i < text.len; i++)
        if (!text.at[i] || !strchr(form[i] == '-' ? "-" : "0123456789abcdefABCDEF", text.at[i]))
            return false;
    return true;
}

/* RFC 9562: version 7 starts with 48 bits of Unix milliseconds. */
static bool read_uuid(struct str text, struct cursor_time *moment)
{
    if (!cursor_is_uuid(text) || text.at[14] != '7')
        return false;
    int64_t milliseconds = strtoll(text.at, NULL, 16) << 16 | strtoll(text.at + 9, NULL, 16);
    *moment = (struct cursor_time){.notation = NOTATION_UUID, .microseconds = milliseconds * 1000};
    return true;
}

/* The narrower this is, the fewer ids pass for times. The last two are ways to write "never". */
static bool is_plausible(int64_t seconds)
{
    const int64_t year_2101 = 4133980800, year_9999 = 253370764800, year_10000 = 253402300800;
    return (seconds >= 1000 * MILLION && seconds < year_2101) || seconds == 9999999999 ||
           (seconds >= year_9999 && seconds <= year_10000);
}

static bool read_unix(struct str text, struct cursor_time *moment)
{
    int64_t whole = 0, millionths = 0;
    for (size_t digits = 0; digits < 18 && text.len && char_is_digit(text.at[0]); digits++)
        whole = whole * 10 + (str_take(&text, 1).at[0] - '0');
    if (str_skip(&text, STR(".")))
        for (int64_t place = MILLION / 10; text.len && char_is_digit(text.at[0]); place /= 10)
            millionths += place * (str_take(&text, 1).at[0] - '0');
    for (int64_t per_second = 1; !text.len && per_second <= MILLION; per_second *= 1000) {
        if (is_plausible(whole / per_second)) {
            *moment = (struct cursor_time){.notation = NOTATION_UNIX,
                                           .microseconds = whole * (MILLION / per_second) +
                                                           millionths / per_second,
                                           .per_second = per_second};
            return true;
        }
    }
    return false;
}

bool cursor_time_read(struct str text, const struct conventions *conventions,
                      struct cursor_time *moment)
{
    if (read_unix(text, moment) || read_uuid(text, moment))
        return true;
    struct date date;
    if (!date_read(text, conventions->order, &date) ||
        (date.compact && date.year != 9999 && (date.year < 1970 || date.year > 2100)))
        return false;
    int64_t utc;
    bool skipped = !date_moment(&date, conventions->zone ? conventions->zone : "UTC", &utc);
    *moment = (struct cursor_time){.notation = NOTATION_DATE,
                                   .microseconds = utc * MILLION + date.microseconds,
                                   .date = date,
                                   skipped};
    return true;
}

int64_t cursor_time_wall(const struct cursor_time *moment)
{
    int64_t utc;
    (void)date_moment(&moment->date, "UTC", &utc);
    return utc + moment->date.offset;
}

static const char *const day_forms[] = {
    "%Y-%m-%d",   "%Y/%m/%d",     "%Y.%m.%d",      "%Y%m%d",   "%d/%m/%Y",   "%m/%d/%Y",
    "%d.%m.%Y",   "%d-%m-%Y",     "%m-%d-%Y",      "%d/%m/%y", "%m/%d/%y",   "%d.%m.%y",
    "%-d/%-m/%Y", "%-m/%-d/%Y",   "%-d.%-m.%Y",    "%d %b %Y", "%-d %b %Y",  "%d-%b-%Y",
    "%b %-d, %Y", "%a, %d %b %Y", "%a, %-d %b %Y", "%b %d %Y", "%B %-d, %Y", NULL};

static const char *const time_forms[] = {"%I:%M:%S %p", "%-I:%M:%S %p", "%I:%M %p", "%-I:%M %p",
                                         "%H:%M:%S",    "%-H:%M:%S",    "%H:%M",    "%-H:%M",
                                         "%H%M%S",      "%H%M",         "%H.%M.%S", NULL};

/* Takes from `text` the first of `forms` that spells `wall`, and adds `earlier` in that form. */
static bool take_form(struct arena *arena, const char *const *forms, struct str *text, int64_t wall,
                      int64_t earlier, struct buf *out)
{
    for (; *forms; forms++) {
        if (str_skip(text, str_of(clock_format(arena, wall * CLOCK_SECOND, *forms)))) {
            buf_add(out, str_of(clock_format(arena, earlier * CLOCK_SECOND, *forms)));
            return true;
        }
    }
    return false;
}

/* The fraction and the offset stay as they are. A form can match by chance, as both orders do for
 * 03/03/2026, so the result counts only if it reads back. */
static const char *date_earlier(struct arena *arena, const char *text,
                                const struct cursor_time *moment, int64_t seconds,
                                struct conventions conventions)
{
    SCOPED(arena_free) struct arena scratch = {0};
    const int64_t wall = cursor_time_wall(moment), earlier = wall - seconds;
    if (moment->date.clue)
        conventions.order = moment->date.clue;
    for (const char *const *forms = day_forms; *forms; forms++) {
        SCOPED(buf_free) struct buf out = {0};
        struct str rest = {text, strlen(text)};
        struct cursor_time check;
        if (!take_form(&scratch, forms, &rest, wall, earlier, &out))
            break;
        buf_add(&out, str_take(&rest, strspn(rest.at, "Tt,:_ ")));
        if (moment->date.timed && !take_form(&scratch, time_forms, &rest, wall, earlier, &out))
            continue;
        buf_add(&out, rest);
        if (cursor_time_read(buf_str(&out), &conventions, &check) && !check.date.ambiguous &&
            cursor_time_wall(&check) <= earlier &&
            cursor_time_wall(&check) > earlier - CLOCK_DAY / CLOCK_SECOND)
            return arena_text(arena, buf_str(&out));
    }
    return NULL;
}

const char *cursor_time_earlier(struct arena *arena, const char *text,
                                const struct cursor_time *moment, int64_t seconds,
                                const struct conventions *conventions)
{
    if (moment->notation == NOTATION_DATE)
        return moment->date.ambiguous ? NULL
                                      : date_earlier(arena, text, moment, seconds, *conventions);
    if (seconds > moment->microseconds / MILLION)
        return NULL;
    if (moment->notation == NOTATION_UNIX) {
        char *fraction;
        int64_t whole = strtoll(text, &fraction, 10);
        return arena_printf(arena, "%" PRId64 "%s", whole - seconds * moment->per_second, fraction);
    }
    uint64_t milliseconds = (uint64_t)(moment->microseconds / 1000 - seconds * 1000);
    return arena_printf(arena,
                        strpbrk(text, "ABCDEF") ? "%08X-%04X-7000-8000-000000000000"
                                                : "%08x-%04x-7000-8000-000000000000",
                        (unsigned)(milliseconds >> 16), (unsigned)(milliseconds & 0xffff));
}
