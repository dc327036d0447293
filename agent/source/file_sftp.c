/* A folder on an SFTP server. A file's path is its URL, with nothing in it escaped. */
#include <errno.h>
#include <fnmatch.h>

#include "agent/connect/connect.h"
#include "agent/connect/probe.h"
#include "agent/source/file.h"
#include "platform/base/clock.h"
#include "platform/net/sftp.h"
#include "platform/net/url.h"
#include "platform/os/file.h"

enum { FINGERPRINT_DIGITS = 43 };

struct remote {
    struct folder folder;
    struct sftp *sftp;
    size_t server; /* the length of the start of `dir` that names it */
};

void option_sftp_url(struct loader *loader, const struct option *option, const struct node *node,
                     void *to)
{
    struct url_parts url;
    option_text(loader, option, node, to);
    if (!url_split(loader->arena, node->text, &url) || !text_equal(url.scheme, "sftp") ||
        !url.host[0] || url.password[0])
        node_problem(loader, node,
                     "`url` must be like sftp://files.example/exports, with no password in it");
}

void option_host_keys(struct loader *loader, const struct option *option, const struct node *node,
                      void *to)
{
    option_texts(loader, option, node, to);
    list_each (key, (text_list *)to) {
        struct str digits = str_of(*key);
        (void)str_skip(&digits, STR("SHA256:"));
        (void)str_chop(&digits, STR("="));
        *key = arena_printf(loader->arena, "SHA256:%.*s", (int)digits.len, digits.at);
        if (digits.len != FINGERPRINT_DIGITS)
            option_expect(loader, option, node,
                          "a SHA-256 fingerprint, as `siphon test` and `ssh-keygen -l` print it");
    }
}

#define AT(member) offsetof(struct sftp_options, member)

const struct option sftp_options[] = {
    {"url", option_sftp_url, AT(url), .flags = OPTION_REQUIRED | OPTION_REREAD},
    {"user", option_text, AT(user), .flags = OPTION_REREAD},
    {"password", option_password, AT(password)},
    {"identity", option_identity, AT(identity)},
    {"hostKey", option_host_keys, AT(host_keys)},
    {0},
};

void option_identity(struct loader *loader, const struct option *option, const struct node *node,
                     void *to)
{
    struct config_secret *secret = to;
    if (node->kind != NODE_SCALAR || strstr(node->text, "PRIVATE KEY")) {
        option_password(loader, option, node, to);
        return;
    }
    secret->place = SECRET_FILE;
    option_path(loader, option, node, &secret->text);
}

void file_sftp_check(struct loader *loader, const struct node *node, const void *given)
{
    const struct sftp_options *options = given;
    struct url_parts url;
    if (!node_get(node, "password") && !node_get(node, "identity"))
        node_problem(loader, node, "an sftp source needs `password` or `identity`");
    if (!options->user && options->url && url_split(loader->arena, options->url, &url) &&
        !url.user[0])
        node_problem(loader, node, "an sftp source needs `user`");
}

/* As the server knows it: /~/ stands for the user's own folder. */
static const char *path_of(const struct remote *remote, const char *url)
{
    struct str path = str_from(str_of(url), url[0] == '/' ? 0 : remote->server);
    return text_equal(path.at, "/~")                  ? "."
           : str_skip(&path, STR("/~/")) && !path.len ? "."
           : path.len                                 ? path.at
                                                      : "/";
}

static bool refuse(const char *verb, const char *url, int fault, struct err *err)
{
    err_set(err, ERR_OPERATOR, "source.unreadable", "cannot %s %s: %s", verb, url, strerror(fault));
    return err_hint(err, "Check `url` and `path`, and the user's rights on the server.");
}

static bool add_matches(struct remote *, struct arena *, const char *dir, const char *pattern,
                        match_list *, struct err *);

/* `rest` is what is left of the pattern, or NULL. */
static bool add_entry(struct remote *remote, struct arena *arena, struct file_match match,
                      const char *rest, match_list *matches, struct err *err)
{
    const bool listed = match.about.st_mode;
    if ((!listed || S_ISLNK(match.about.st_mode)) &&
        !sftp_stat(remote->sftp, path_of(remote, match.path), &match.about, &match.fault, err))
        return false;
    if (match.fault ? listed || match.fault != ENOENT : !rest && S_ISREG(match.about.st_mode))
        *list_add(arena, matches) = match;
    return match.fault || !rest || !S_ISDIR(match.about.st_mode) ||
           add_matches(remote, arena, match.path, rest, matches, err);
}

static bool add_matches(struct remote *remote, struct arena *arena, const char *dir,
                        const char *pattern, match_list *matches, struct err *err)
{
    SCOPED(arena_free) struct arena briefly = {0};
    const char *part = arena_text(&briefly, (struct str){pattern, strcspn(pattern, "/")});
    const char *rest = pattern[strlen(part)] ? pattern + strlen(part) + 1 : NULL;
    sftp_listing listing = {0};
    int fault;
    if (!strpbrk(part, "*?[\\"))
        return add_entry(remote, arena, (struct file_match){file_join(arena, dir, part)}, rest,
                         matches, err);
    if (!sftp_list(remote->sftp, &briefly, path_of(remote, dir), &listing, &fault, err))
        return false;
    if (fault && dir == remote->folder.dir)
        return refuse("list", dir, fault, err);
    if (fault)
        *list_add(arena, matches) = (struct file_match){dir, .fault = fault};
    list_each (entry, &listing)
        if (fnmatch(part, entry->name, FNM_PERIOD | FNM_PATHNAME) == 0 &&
            !text_equal(entry->name, ".") && !text_equal(entry->name, "..") &&
            !text_equal(entry->name, "lost+found") &&
            !add_entry(remote, arena,
                       (struct file_match){file_join(arena, dir, entry->name), entry->about}, rest,
                       matches, err))
            return false;
    return true;
}

static bool examine(struct folder *folder, struct file_match *match, struct err *err)
{
    const struct remote *remote = (struct remote *)folder;
    int fault = match->fault;
    return (fault ||
            sftp_stat(remote->sftp, path_of(remote, match->path), &match->about, &fault, err)) &&
           (!fault || refuse("examine", match->path, fault, err));
}

static bool find(struct folder *folder, struct arena *arena, const char *pattern,
                 match_list *matches, struct err *err)
{
    const bool absolute = pattern[0] == '/';
    return examine(folder, &(struct file_match){folder->dir}, err) &&
           add_matches((struct remote *)folder, arena, absolute ? "/" : folder->dir,
                       pattern + absolute, matches, err);
}

static bool open_file(struct folder *folder, struct arena *arena, const char *path,
                      struct stream *bytes, struct err *err)
{
    const struct remote *remote = (struct remote *)folder;
    struct stat about;
    int fault;
    struct sftp_file *file =
        sftp_file_open(remote->sftp, arena, path_of(remote, path), &fault, err);
    if (!file || !sftp_file_stat(file, &about, err))
        return err_none(err) && refuse("open", path, fault, err);
    *bytes = (struct stream){sftp_file_read, file, sftp_file_seek, (uint64_t)about.st_size};
    return true;
}

static bool has_changed(struct stream bytes, const struct stat *before)
{
    struct stat after;
    return !sftp_file_stat(bytes.context, &after, &(struct err){0}) ||
           file_fingerprint(&after) != file_fingerprint(before);
}

struct folder *file_sftp_open(const struct source_call *call, struct err *err)
{
    SCOPED(arena_free) struct arena secrets = {0};
    const struct sftp_options *options = call->resource->source.options;
    struct remote *remote = arena_alloc(call->arena, sizeof *remote);
    struct url_parts url;
    (void)url_split(&secrets, options->url, &url);
    struct sftp_login login = {url.host, url.port[0] ? url.port : "22",
                               options->user ? options->user : url.user,
                               .host_keys = options->host_keys, .timeout = call->resource->timeout};
    if (!secret_if_set(&secrets, call->store, &options->password, &login.password, err) ||
        !secret_if_set(&secrets, call->store, &options->identity, &login.key, err))
        return NULL;
    login.key = login.key ? secret_join(&secrets, login.key, "\n", "") : NULL;
    const char *server = arena_printf(&secrets, "sftp://%s", url.host);
    struct str dir = str_of(arena_printf(&secrets, "%s/%s", server, url.path));
    (void)str_chop(&dir, STR("/"));
    remote->server = strlen(server);
    remote->sftp = sftp_open(call->arena, &login, err);
    remote->folder = (struct folder){
        arena_text(call->arena, dir), clock_steady(), find, examine, open_file, has_changed};
    return remote->sftp ? &remote->folder : NULL;
}

bool file_sftp_test(const struct source_call *call, struct probe *probe)
{
    const struct remote *remote = (struct remote *)file_sftp_open(call, &probe->err);
    return probe_note(probe,
                      remote ? arena_printf(probe->arena, "log in, to the host key %s",
                                            sftp_host_key(remote->sftp))
                             : "log in",
                      remote);
}
