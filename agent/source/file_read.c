#include "agent/source/file.h"

#include <fnmatch.h>

#include "agent/format/zip.h"
#include "platform/base/text.h"
#include "platform/os/file.h"

bool file_is_zip(const char *path)
{
    return fnmatch("*.zip", path, FNM_CASEFOLD) == 0;
}

static bool take(const struct exports *exports, const char *origin, struct stream bytes,
                 struct err *err)
{
    if (exports->take(exports->context, origin, bytes, err))
        return true;
    err_locate(err, "%s", origin);
    return false;
}

static bool refuse_choice(struct exports *exports, const zip_list *members, struct err *err)
{
    list_each (member, members)
        texts_add(exports->arena, &exports->members,
                  arena_text(exports->arena, str_of(member->name)));
    if (exports->member)
        err_set(err, ERR_DATA, "read.member", "no file in the archive matches `%s`",
                exports->member);
    else
        err_set(err, ERR_DATA, "read.member", "the archive has %s",
                text_plural(exports->arena, members->len, "file"));
    return members->len
               ? err_hint(err, "Set `member` to a name or a glob. %s",
                          text_suggest(exports->arena, exports->member ? exports->member : "",
                                       &exports->members))
               : err_hint(err, "Export it again.");
}

/* A match carries its member's number through the sorting. */
static bool choose(struct arena *arena, struct exports *exports, const zip_list *members,
                   match_list *chosen, struct err *err)
{
    const char *pattern = exports->member ? exports->member : "*";
    /* Folders count, unless nothing matches then. */
    for (int bare = 0; bare < 2 && !chosen->len; bare++)
        list_each (member, members)
            if (fnmatch(pattern, bare ? file_name(member->name) : member->name, FNM_CASEFOLD) == 0)
                *list_add(arena, chosen) =
                    (struct file_match){member->name, {.st_ino = (ino_t)(member - members->at)}};
    (void)file_sort(chosen);
    return chosen->len == 1 || (chosen->len && exports->member) ||
           refuse_choice(exports, members, err);
}

static bool take_members(struct arena *arena, const char *path, struct stream archive,
                         struct exports *exports, struct err *err)
{
    zip_list members = {0};
    match_list chosen = {0};
    struct zip *zip = zip_open(arena, archive, &members, err);
    if (!zip || !choose(arena, exports, &members, &chosen, err)) {
        err_locate(err, "%s", path);
        return false;
    }
    list_each (match, &chosen) {
        const char *origin = arena_printf(exports->arena, "%s:%s", path, match->path);
        struct stream bytes;
        if (!zip_read(zip, &members.at[match->about.st_ino], &bytes, err)) {
            err_locate(err, "%s", origin);
            return false;
        }
        if (!take(exports, origin, bytes, err))
            return false;
    }
    return true;
}

bool file_read_exports(struct folder *folder, const struct file_match *match,
                       struct exports *exports, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct stream bytes;
    if (!folder->open(folder, &arena, match->path, &bytes, err))
        return false;
    const struct stream watched = exports->digests ? stream_watch(&arena, bytes) : bytes;
    const bool ok =
        (exports->member || file_is_zip(match->path)
             ? take_members(&arena, match->path, watched, exports, err)
             : take(exports, match->path, watched, err)) &&
        (!exports->digests || (exports->sha256 = stream_digest(exports->arena, watched, err)));

    /* A half-written file also fails to parse, and the change is then the cause to name. */
    if (err->kind == ERR_RETRY && !err_none(err))
        return false;
    return folder->has_changed(bytes, &match->about) ? file_fail_changed(match->path, err) : ok;
}
