#include "agent/console/console.h"

#include <fnmatch.h>

#include "agent/console/session.h"
#include "platform/base/clock.h"
#include "platform/os/file.h"

enum { BODY_MOST = 1 << 20 };

#define SIGN_IN "/sign-in/"

/* Trusted Types leave a script no way to turn text into markup. */
#define HEADERS                                                                                    \
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; "           \
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "                    \
    "frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'\r\n"         \
    "Cross-Origin-Opener-Policy: same-origin\r\nCross-Origin-Resource-Policy: same-origin\r\n"     \
    "X-Content-Type-Options: nosniff\r\nReferrer-Policy: same-origin\r\n"                          \
    "Cache-Control: no-store\r\n"

static const struct {
    const char *name;
    const unsigned char *text;
} pages[] = {
#include "build/pages.inc"
};

static void send_page(const char *name, int status, struct answer *answer)
{
    static const char *const types[][2] = {{"*.html", "text/html; charset=utf-8"},
                                           {"*.js", "text/javascript; charset=utf-8"},
                                           {"*.css", "text/css; charset=utf-8"},
                                           {"*.svg", "image/svg+xml"}};
    for (size_t i = 0; i < COUNT(pages); i++)
        if (text_equal(pages[i].name, name))
            buf_add(&answer->body, str_of((const char *)pages[i].text));
    for (size_t i = 0; i < COUNT(types); i++)
        if (fnmatch(types[i][0], name, 0) == 0)
            answer->type = types[i][1];
    answer->status = answer->body.len ? status : 404;
}

static const char *folder_of(struct arena *arena, const char *dir)
{
    return file_join(arena, dir, "console");
}

/* Named after the port, so that tunnels to several sites do not sign each other out. */
static const char *cookie_name(const struct request *request)
{
    return arena_printf(request->arena,
                        "siphon_%s=", strrchr(request_header(request, "Host"), ':') + 1);
}

static const char *cookie_of(const struct request *request)
{
    const char *all = request_header(request, "Cookie"), *name = cookie_name(request);
    const char *found = all ? strstr(all, name) : NULL, *value = found ? found + strlen(name) : "";
    return arena_text(request->arena, (struct str){value, strcspn(value, ";")});
}

/* A page elsewhere could otherwise reach us under a name of its own that it points at loopback. */
bool console_is_ours(const struct request *request)
{
    const char *host = request_header(request, "Host"), *origin = request_header(request, "Origin");
    struct net_address address;
    if (!host || !net_parse(request->arena, host, &address) || !address.loopback)
        return false;
    return origin ? text_equal(origin, arena_printf(request->arena, "http://%s", host))
                  : text_equal(request->method, "GET");
}

static void send_signed_out(const struct console *console, bool by_link, struct answer *answer)
{
    send_page("signed-out.html", 401, answer);
    buf_printf(&answer->body, "<pre>sudo %s</pre>\n%s", console->command,
               by_link
                   ? "<p class=\"misfit\">The link that you followed is used up or too old.</p>\n"
                   : "");
}

/* The key goes in the fragment, which a browser sends nowhere. */
static void sign_in(const struct console *console, const char *folder,
                    const struct request *request, struct answer *answer)
{
    struct arena *arena = request->arena;
    struct err err = {0};
    const char *cookie, *key;
    if (!session_spend(folder, SESSION_LINK, request->path + strlen(SIGN_IN)) ||
        !(cookie = session_issue(arena, folder, SESSION_COOKIE, &err)) ||
        !(key = session_issue(arena, folder, SESSION_KEY, &err))) {
        send_signed_out(console, request->path[strlen(SIGN_IN)], answer);
        return;
    }
    answer->status = 303;
    answer->headers = arena_printf(arena,
                                   HEADERS "Set-Cookie: %s%s; Path=/; HttpOnly; SameSite=Lax\r\n"
                                           "Location: /#key=%s\r\n",
                                   cookie_name(request), cookie, key);
}

static void answer_call(const struct console *console, const char *folder,
                        const struct request *request, struct answer *answer)
{
    struct console_call call = {.arena = request->arena,
                                .name = request->path + strlen("/api/"),
                                .body = json_parse(request->arena, request->body),
                                .result = json_object(request->arena)};
    const char *key = request_header(request, "Siphon-Key");
    struct err err = {0};
    answer->status = 401;
    if (!session_is_good(folder, SESSION_COOKIE, cookie_of(request)) ||
        !session_is_good(folder, SESSION_KEY, key))
        return;
    if (text_equal(call.name, "sign-out"))
        (void)(session_spend(folder, SESSION_COOKIE, cookie_of(request)) &&
               session_spend(folder, SESSION_KEY, key));
    else if (!console->answer(console->context, &call, &err))
        json_add_error(call.result = json_object(call.arena), &err);
    answer->status = err_none(&err) ? 200 : text_equal(err.code, "console.unknown") ? 404 : 409;
    answer->type = "application/json";
    json_export(call.result, false, &answer->body);
}

void console_handle(const struct console *console, const struct request *request,
                    struct answer *answer)
{
    const char *folder = folder_of(request->arena, console->dir);
    struct str path = str_of(request->path);
    answer->headers = HEADERS;
    if (!console_is_ours(request))
        answer->status = 403;
    else if (text_equal(request->method, "POST") && str_starts(path, STR("/api/")))
        answer_call(console, folder, request, answer);
    else if (!text_equal(request->method, "GET"))
        answer->status = 405;
    else if (str_starts(path, STR(SIGN_IN)))
        sign_in(console, folder, request, answer);
    else if (str_skip(&path, STR("/static/"))) /* the same in every copy of Siphon */
        send_page(path.at, 200, answer);
    else if (!session_is_good(folder, SESSION_COOKIE, cookie_of(request)))
        send_signed_out(console, false, answer);
    else {
        send_page("signed-in.html", 200, answer);
        buf_printf(&answer->body, "<script type=\"module\" src=\"%s\"></script>\n",
                   console->script);
    }
}

bool console_unknown(const char *what, const char *name, struct err *err)
{
    err_set(err, ERR_USAGE, "console.unknown", "there is no %s `%s`", what, name);
    return err_hint(err, "Check the address, or start from the overview.");
}

/* Whoever serves holds a lock for that address, so that no link is given for a stranger's port. */
bool console_listen(struct arena *arena, const char *dir, const struct net_address *address,
                    struct server_setup *setup, struct err *err)
{
    const char *folder = folder_of(arena, dir);
    const char *lock = arena_printf(arena, "%s-%s-%s.lock", folder, address->host, address->port);
    setup->body_most = BODY_MOST;
    if ((setup->listener = net_listen(arena, address, err)) >= 0)
        return (file_make_folder(folder, 0700) && file_lock(arena, lock, CLOCK_SECOND)) ||
               err_system(err, "console.io", "write in", dir);
    if (!file_is_locked(lock))
        return false;
    err_set(err, ERR_OPERATOR, "console.served", "the console is already served on %s",
            address->text);
    return err_hint(err, "End the process that does, such as `siphon console`.");
}

const char *console_link(struct arena *arena, const char *dir, const struct net_address *address,
                         struct err *err)
{
    const char *token = session_issue(arena, folder_of(arena, dir), SESSION_LINK, err);
    return token ? arena_printf(arena, "http://%s" SIGN_IN "%s", address->text, token) : NULL;
}
