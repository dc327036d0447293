#include "agent/inspect/survey.h"

#include <stdio.h>

#include "agent/source/http_clues.h"
#include "agent/source/http_request.h"
#include "config/yaml_text.h"
#include "platform/base/clock.h"
#include "platform/base/text.h"
#include "platform/crypto/crypto.h"

static const struct format *format_of(const char *media_type)
{
    static const char *const signs[][2] = {
        {"ndjson", "jsonl"}, {"jsonl", "jsonl"}, {"json", "json"},        {"spreadsheetml", "xlsx"},
        {"xml", "xml"},      {"csv", "csv"},     {"tab-separated", "tsv"}};
    for (size_t i = 0; media_type && i < COUNT(signs); i++)
        if (strcasestr(media_type, signs[i][0]))
            return format_named(signs[i][1]);
    return NULL;
}

struct signs {
    struct clues clues;
    const char *offset;    /* the name of a field that tells where the page starts */
    struct url_pair place; /* a parameter of the URL that does */
};

static const char *last_name(const char *path)
{
    return strrchr(path, '.') ? strrchr(path, '.') + 1 : path;
}

static void on_value(void *context, const char *path, struct value value, bool listed)
{
    static const char *const offsets[] = {"offset", "skip", "start", "startAt", "startIndex"};
    struct signs *signs = context;
    http_clues_take_value(&signs->clues, path, value, listed);
    for (size_t i = 0; !listed && value.kind == VALUE_NUMBER && i < COUNT(offsets); i++)
        signs->offset = text_equal(last_name(path), offsets[i]) ? offsets[i] : signs->offset;
}

static bool pass_record(void *context, struct str record, uint64_t line, struct err *err)
{
    (void)context, (void)record, (void)line;
    return err_none(err);
}

static bool read_signs(struct stream bytes, struct reading reading, struct signs *signs,
                       struct err *err)
{
    const struct sink sink = format_sink(NULL, pass_record);
    reading.envelope = &(struct envelope){signs, on_value};
    signs->clues.records_path = reading.records;
    return bytes.seek(bytes.context, 0, err) && format_read(bytes, &reading, &sink, err);
}

/* nextPageToken is sent as pageToken, and next_cursor as cursor. */
static const char *param_of(struct arena *arena, const char *path)
{
    struct str name = str_of(last_name(path));
    if (str_equal(name, STR("endCursor")))
        return "after";
    const bool camel = (str_skip(&name, STR("next")) || str_skip(&name, STR("Next"))) &&
                       !str_skip(&name, STR("_"));
    char *param = arena_text(arena, name.len ? name : STR("cursor"));
    if (camel && last_name(path)[0] == 'n')
        param[0] = (char)text_lower((uint8_t)param[0]);
    return param;
}

static void propose(struct arena *arena, const struct signs *signs, bool linked,
                    struct api_survey *survey)
{
    const struct clues *clues = &signs->clues;
    const char *next =
        clues->next_path && clues->next == NEXT_GIVEN ? buf_text(clues->token) : NULL;
    const uint64_t records = survey->page.shape.records;
    const bool more = http_clues_find_next(clues) || http_clues_find(clues, CLUE_MORE) ||
                      clues->of[CLUE_PAGES].number > 1 || clues->of[CLUE_TOTAL].number > records ||
                      clues->of[CLUE_COUNT].number > records;
    if (linked) {
        survey->paginate = "{ type: link }";
    } else if (next && (strchr(next, '?') || next[0] == '/' || strstr(next, "://"))) {
        survey->paginate =
            arena_printf(arena, "{ type: link, next: %s }", yaml_text(arena, clues->next_path));
    } else if ((survey->guessed = next)) {
        const char *param = text_equal(last_name(clues->next_path), "next") && text_equal(next, "2")
                                ? "page"
                                : param_of(arena, clues->next_path);
        survey->paginate =
            arena_printf(arena, "{ type: token, param: %s, next: %s }", yaml_text(arena, param),
                         yaml_text(arena, clues->next_path));
    } else if (signs->place.name) {
        const bool paged = strcasestr(signs->place.name, "page");
        survey->paginate =
            arena_printf(arena, "{ type: %s, param: %s%s }", paged ? "page" : "offset",
                         yaml_text(arena, signs->place.name),
                         text_equal(signs->place.value, paged ? "0" : "1")
                             ? (paged ? ", start: 0" : ", start: 1")
                             : "");
    } else if ((survey->guessed = more)) {
        survey->paginate = signs->offset
                               ? arena_printf(arena, "{ type: offset, param: %s }", signs->offset)
                               : "{ type: page, param: page }";
    }
}

static struct url_pair place_in(struct arena *arena, const char *url)
{
    struct url_parts parts = {0};
    (void)url_split(arena, url, &parts);
    list_each (pair, &parts.query)
        if (http_paging_asks_by_place(arena_printf(arena, "?%s=%s", pair->name, pair->value)))
            return *pair;
    return (struct url_pair){0};
}

bool survey_api(struct arena *arena, const char *url, const char *token, struct api_survey *survey,
                long *status, struct err *err)
{
    struct api_options source = {
        .web = {.url = {SECRET_PLAIN, url},
                .auth = {token ? AUTH_BEARER : AUTH_NONE, {SECRET_PLAIN, token}}}};
    const struct config_resource resource = {
        .source = {.options = &source},
        .options = arena_alloc(arena, sizeof(struct endpoint_options)),
        .timeout = CLOCK_MINUTE};
    struct api api;
    struct url reached = {0};
    if (!http_request_open(arena, &(struct source_call){.arena = arena, .resource = &resource},
                           &api, err))
        return false;
    struct http *http = api.web.http;
    struct stream bytes = {.read = http_read, .context = http};
    if ((*status = http_request_send(&api, arena, url, &reached, err)) / 100 != 2)
        return *status && web_refused(&api.web, *status, err);
    const struct format *format = format_of(http_header(http, "Content-Type", 0));
    format = format ? format : format_of_file(reached.shown);
    *survey = (struct api_survey){.page.reading = {.format = format ? format : api.reading->format,
                                                   .arena = arena,
                                                   .origin = api.web.url.origin,
                                                   .scratch = P_tmpdir}};
    struct signs signs = {{.token = crypto_buffer(arena)}};
    http_each_header(http, http_clues_take_header, &signs.clues);
    const bool linked = http_paging_link(arena, http);
    if (!stream_make_seekable(arena, &bytes, P_tmpdir, err) ||
        !survey_stream(bytes, &survey->page, err) ||
        !read_signs(bytes, survey->page.reading, &signs, err))
        return false;
    const struct clue *next = http_clues_find_next(&signs.clues);
    next = next || http_clues_find(&signs.clues, CLUE_LAST)
               ? next
               : http_clues_find(&signs.clues, CLUE_TOKEN);
    signs.clues.next_path = next ? arena_text(arena, str_of(next->name)) : NULL;
    if (next && !read_signs(bytes, survey->page.reading, &signs, err))
        return false;
    signs.place = place_in(arena, url);
    propose(arena, &signs, linked, survey);
    survey->url = signs.place.name && !text_equal(signs.place.value, "0") &&
                          !text_equal(signs.place.value, "1")
                      ? url_without(arena, url, signs.place.name, &signs.place.value)
                      : url;
    return true;
}
