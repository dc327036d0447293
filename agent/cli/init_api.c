/* `siphon init` for an API, from its first page. */
#include <fnmatch.h>

#include "agent/cli/cli.h"
#include "agent/connect/connect.h"
#include "agent/inspect/survey.h"
#include "config/yaml_text.h"
#include "platform/net/url.h"
#include "platform/os/file.h"

static bool looks_secret(const struct url_parts *parts)
{
    static const char *const names[] = {"*key",  "*token", "*secret*",   "*passw*",     "pass",
                                        "pwd",   "sig",    "*signature", "auth",        "code",
                                        "appid", "jwt",    "bearer",     "*credential*"};
    list_each (pair, &parts->query)
        for (size_t i = 0; i < COUNT(names); i++)
            if (!fnmatch(names[i], pair->name, FNM_CASEFOLD))
                return true;
    return parts->password[0];
}

static const char *lines_for(struct arena *arena, const char *path, const struct api_survey *survey)
{
    SCOPED(buf_free) struct buf text = {0};
    const struct format *format = survey->page.reading.format;
    if (path)
        buf_printf(&text, "        path: %s\n", yaml_text(arena, path));
    if (!text_equal(format->name, "json"))
        buf_printf(&text, "        format: %s\n", format->name);
    if (survey->guessed)
        buf_printf(
            &text,
            "        # The name of `param` is a guess. Compare it with the API's documentation.\n");
    if (survey->paginate)
        buf_printf(&text, "        paginate: %s\n", survey->paginate);
    else
        buf_printf(&text,
                   "        # The answer shows no sign of further pages. If there are some:\n"
                   "        # paginate: { type: page, param: page }\n");
    return arena_text(arena, buf_str(&text));
}

bool init_api(struct cli *cli, const char *url, bool hidden, const char *path, struct err *err)
{
    struct arena *arena = cli->arena;
    struct buf *token = crypto_buffer(arena);
    struct api_survey survey;
    struct url whole;
    struct url_parts parts;
    long status = 0;
    url = url_mended(arena, url);
    if (!url_parse(arena, NULL, url, &whole) || !url_split(arena, url, &parts)) {
        err_set(err, ERR_USAGE, "usage.value", "that is not the URL of an API");
        return err_hint(err, "Give the address of its first page of records, in quotes.");
    }
    bool secret = looks_secret(&parts);
    if (!survey_api(arena, url, NULL, &survey, &status, err) && (status == 401 || status == 403) &&
        !secret && cli_read_secret("The API's bearer token", token) &&
        (secret_trim(token), token->len)) {
        *err = (struct err){0};
        (void)survey_api(arena, url, buf_text(token), &survey, &status, err);
    }
    if (!err_none(err))
        return text_equal(err->code, "http.denied") &&
               err_hint(err,
                        "Give a valid bearer token on standard input. For another login, write "
                        "the source with its `auth` by hand, and run `siphon introspect`.");
    secret |= hidden && !token->len;
    (void)url_parse(arena, NULL, url = survey.url, &whole);
    struct str last = str_of(parts.path);
    (void)str_chop(&last, STR("/"));
    const char *name = "api", *own = strchr(strstr(whole.whole, "://") + strlen("://"), '/');
    const struct init_origin origin = {
        name,
        arena_printf(arena, "type: http, url: %s%s",
                     secret ? "{ secret: api }" : yaml_text(arena, whole.origin),
                     token->len ? ", auth: { type: bearer, token: { secret: api } }" : ""),
        init_name(arena, file_name(arena_text(arena, last)), "records"),
        "page",
        lines_for(arena, secret ? NULL : own, &survey),
        secret       ? url
        : token->len ? buf_text(token)
                     : NULL};
    json_add_text(cli->result, "paginate", survey.paginate);
    if (origin.secret)
        log_note("The %s is stored as the secret %s.", secret ? "URL" : "token", name);
    return init_write(cli, path, &origin, &survey.page, 1, err);
}
