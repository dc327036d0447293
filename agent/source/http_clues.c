#include "agent/source/http_clues.h"

#include <fnmatch.h>
#include <stdio.h>

#include "platform/base/text.h"

/* Patterns for a path in snake case. They are tried again without each leading word that only
 * wraps, so that `meta.totalCount` and `X-Total-Count` are both `total_count`. */
static const char wrappers[] = "meta metadata pagination paging pager page info link links data "
                               "result results response search additional odata hits cursor "
                               "cursors x wp hydra view";

static const char *const names[CLUE_KINDS] = {
    [CLUE_NEXT] = "next *next*page *next*token *next*cursor *next*link *next*ur[li] *next*href "
                  "*next*marker next*offset next_after next_start* next_*key next_*id next_batch "
                  "next_results next_page_* *continuation *continuation*token continue after_url",
    [CLUE_TOKEN] = "cursor end_cursor token *page_token after marker bookmark scroll_id offset "
                   "last_evaluated_key* after_cursor",
    [CLUE_MORE] = "more has_more* hasmore has_next* more_results more_records more_items* "
                  "more_available truncated is_truncated exceeded_transfer_limit",
    [CLUE_LAST] = "last is_last last_page is_last_page done end_of_stream",
    [CLUE_TOTAL] = "total total_count total_results total_items total_records total_elements "
                   "total_entries total_size total_rows total_hits total_value num_found "
                   "total_record_count total_item_count records_filtered nb_hits",
    [CLUE_COUNT] = "count item_count record_count records_total",
    [CLUE_PAGES] = "total_pages last_page num_pages pages page_count nb_pages",
    [CLUE_SIZE] = "limit per_page page_size max_results items_per_page",
    [CLUE_ERROR] = "error errors errors_* error_message error_code error_description",
};

/* A search that gave up answers with what it has found so far, and a total to match. */
static const char gave_up[] = "timed_out terminated_early incomplete incomplete_results "
                              "incomplete_search partial is_partial partial_result partial_results";

/* `patterns` are parted by spaces. */
static bool matches(const char *patterns, struct str text)
{
    char subject[200], pattern[40];
    if (text.len >= sizeof subject)
        return false;
    (void)snprintf(subject, sizeof subject, "%.*s", (int)text.len, text.at);
    while (*patterns) {
        size_t len = strcspn(patterns, " ");
        (void)snprintf(pattern, sizeof pattern, "%.*s", (int)len, patterns);
        if (!fnmatch(pattern, subject, FNM_CASEFOLD))
            return true;
        patterns += len + (patterns[len] == ' ');
    }
    return false;
}

static bool is_named(const char *name, const char *patterns)
{
    while (!matches(patterns, str_of(name))) {
        size_t len = strcspn(name, "_");
        if (!name[len] || !matches(wrappers, (struct str){name, len}))
            return false;
        name += len + 1;
    }
    return true;
}

/* Without the objects that the records are in too. */
static const char *name_of(struct arena *arena, const struct clues *clues, const char *path)
{
    const char *name = path, *records = clues->records_path;
    for (size_t i = 0; records && path[i] && path[i] == records[i]; i++)
        if (path[i] == '.')
            name = path + i + 1;
    return text_snake_case(arena, name);
}

static bool as_count(struct str text, uint64_t *count)
{
    *count = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (!char_is_digit(text.at[i]) || i == 18)
            return false;
        *count = *count * 10 + (uint64_t)(text.at[i] - '0');
    }
    return text.len;
}

/* Of several of one kind, the first with the highest number stays. */
static void add(struct clues *clues, enum clue_kind kind, const char *name, uint64_t number)
{
    struct clue *clue = &clues->of[kind];
    if (clue->name[0] && clue->number >= number)
        return;
    const char *errors = strcasestr(name, "errors."); /* whose names may be records' keys */
    const size_t most = errors ? (size_t)(errors - name) + strlen("errors") : SIZE_MAX;
    size_t len = text_valid_len(
        (struct str){name, strnlen(name, most < sizeof clue->name ? most : sizeof clue->name - 1)});
    *clue = (struct clue){.number = number};
    memcpy(clue->name, name, len);
}

const struct clue *http_clues_find(const struct clues *clues, enum clue_kind kind)
{
    return clues->of[kind].name[0] ? &clues->of[kind] : NULL;
}

const struct clue *http_clues_find_next(const struct clues *clues)
{
    return clues->of[CLUE_TOKEN].number == CLUE_PLAIN && !http_clues_find(clues, CLUE_NEXT)
               ? &clues->of[CLUE_TOKEN]
               : http_clues_find(clues, CLUE_NEXT);
}

static void take_flag(struct clues *clues, const char *path, const char *name, bool flag)
{
    if (is_named(name, names[CLUE_MORE]) && (flag || !strstr(name, "truncated")))
        add(clues, flag ? CLUE_MORE : CLUE_LAST, path, 0);
    else if (is_named(name, names[CLUE_LAST]))
        add(clues, flag ? CLUE_LAST : CLUE_MORE, path, 0);
    else if (is_named(name, flag ? names[CLUE_ERROR] : "ok success") ||
             (flag && is_named(name, gave_up)))
        add(clues, CLUE_ERROR, path, CLUE_PLAIN);
    else if (flag && is_named(name, "next next_page"))
        add(clues, CLUE_MORE, path, 0);
}

static void take_count(struct clues *clues, const char *path, const char *name, uint64_t count)
{
    for (enum clue_kind kind = CLUE_TOTAL; kind <= CLUE_SIZE; kind++)
        if (is_named(name, names[kind]) &&
            (kind != CLUE_COUNT || !is_named(name, names[CLUE_PAGES])))
            add(clues, kind, path, count);
    if (count && is_named(name, names[CLUE_NEXT]))
        add(clues, CLUE_TOKEN, path, CLUE_PLAIN);
    if (count && is_named(name, "shards_failed"))
        add(clues, CLUE_ERROR, path, CLUE_PLAIN);
}

/* A sync token is for the next read, and stands on the last page. So do the `cursors` that only
 * bound a page. An `offset` may be a time zone's, and a status of `failed` that of the records. */
static void take_text(struct clues *clues, const char *path, const char *name, struct str text)
{
    clues->priced |= is_named(name, "currency currency_code");
    if (matches("null none ok success -1 noerror* no?error* [+-]??:[0-5][05] [+-][01]?[0-5][05]",
                text) ||
        matches("*sync* *cursors_after", str_of(name)) || str_equal(text, str_of(clues->sent)))
        return;
    if (is_named(name, names[CLUE_ERROR]) ||
        (is_named(name, "status") && matches("error fail", text)))
        add(clues, CLUE_ERROR, path, CLUE_PLAIN);
    else if (is_named(name, "status") && matches("failed failure", text))
        add(clues, CLUE_ERROR, path, 0);
    else if (is_named(name, names[CLUE_NEXT]))
        add(clues, CLUE_NEXT, path, 0);
    else if (is_named(name, names[CLUE_TOKEN]))
        add(clues, CLUE_TOKEN, path, 0);
}

/* Headers have no types, and some APIs quote their numbers and flags, so only the text counts. */
static void take(struct clues *clues, const char *path, struct str text)
{
    SCOPED(arena_free) struct arena arena = {0};
    uint64_t count;
    if (!text.len)
        return;
    const char *name = name_of(&arena, clues, path);
    clues->names += hash_bytes(str_of(name), 0);
    if (matches("true false", text))
        take_flag(clues, path, name, matches("true", text));
    else if (as_count(text, &count))
        take_count(clues, path, name, count);
    else
        take_text(clues, path, name, text);
}

/* As in `errors: [...]` and `links: [{ rel: next }]`. */
static void take_listed(struct clues *clues, const char *path, struct value value)
{
    if (!value_is_null(value) && (!strcasecmp(path, "errors") || !strcasecmp(path, "error")))
        add(clues, CLUE_ERROR, path, CLUE_PLAIN);
    else if (str_equal(value.bytes, STR("next")) &&
             matches("link.rel* links.rel* _links.rel*", str_of(path)))
        add(clues, CLUE_NEXT, path, 0);
}

/* `links.next: null` stands for `links.next.href` too. */
static bool is_next(const struct clues *clues, const char *path, struct value value)
{
    struct str below = str_of(clues->next_path);
    return below.len && str_skip(&below, str_of(path)) &&
           (!below.len || (below.at[0] == '.' && value_is_null(value)));
}

static void take_next(struct clues *clues, struct value value)
{
    bool is_text = value.kind == VALUE_STRING || value.kind == VALUE_NUMBER;
    clues->token->len = 0;
    if (is_text)
        buf_add(clues->token, value.bytes);
    if (is_text || value_is_null(value) || str_equal(value.bytes, STR("false")))
        clues->next = clues->token->len ? NEXT_GIVEN : NEXT_EMPTY;
    else
        clues->next = NEXT_UNUSABLE;
}

void http_clues_take_value(void *context, const char *path, struct value value, bool listed)
{
    struct clues *clues = context;
    if (listed)
        take_listed(clues, path, value);
    else if (is_next(clues, path, value))
        take_next(clues, value);
    else if (text_equal(path, clues->records_path))
        clues->misshapen = value.kind != VALUE_ARRAY && !value_is_null(value);
    else
        take(clues, path, value.bytes);
}

void http_clues_take_header(void *context, const char *name, const char *value)
{
    uint64_t total;
    const char *slash = strrchr(value, '/');
    if (strcasecmp(name, "Content-Range") != 0)
        take(context, name, str_of(value));
    else if (slash && strncasecmp(value, "bytes", strlen("bytes")) != 0 &&
             as_count(str_of(slash + 1), &total))
        add(context, CLUE_TOTAL, name, total);
}
