/* The file and sftp sources: exports in a folder. */
#include <inttypes.h>

#include "agent/source/export_habits.h"
#include "agent/source/file.h"
#include "agent/source/format_options.h"
#include "agent/source/source.h"
#include "platform/base/clock.h"
#include "platform/base/log.h"
#include "platform/os/file.h"

/* File times tick this coarsely on some file systems, so a younger file may change unnoticed. */
#define TIME_GRAIN (2 * CLOCK_SECOND)

enum { SMALL_FILE = 64 * 1024 };

enum files { FILES_UNSET, FILES_LATEST, FILES_ALL, FILES_NEW };

struct file_options {
    struct reading reading;
    const char *path, *member;
    enum files files;
    int64_t settle; /* one more than was written, or 0 if nothing was */
};

void option_settle(struct loader *loader, const struct option *option, const struct node *node,
                   void *to)
{
    option_duration(loader, option, node, to);
    ++*(int64_t *)to;
}

#define AT(member) offsetof(struct file_options, member)

static const struct option folder_options[] = {
    {"dir", option_path, 0, ".", OPTION_REREAD},
    {0},
};

static const struct option file_options[] = {
    {"path", option_text, AT(path), .flags = OPTION_REQUIRED | OPTION_REREAD},
    {"files", option_choice, AT(files), .flags = OPTION_REREAD,
     CHOICES("", "latest", "all", "new")},
    FORMAT_OPTIONS,
    {"member", option_text, AT(member), .flags = OPTION_REREAD},
    {"settle", option_settle, AT(settle)},
    {0},
};

static void check(struct loader *loader, const struct node *node,
                  const struct config_resource *resource)
{
    const struct file_options *options = resource->options;
    if (!options->path)
        return;
    bool wild = strpbrk(options->path, "*?[");
    if (wild && !node_get(node, "files"))
        node_problem(loader, node_get(node, "path"),
                     "`path` has a wildcard, so it needs `files`: latest, all or new");
    const char *name = options->member ? options->member : options->path;
    if (!strpbrk(name, "*?[") && !node_get(node, "format") && !format_of_file(name) &&
        !file_is_zip(name))
        node_problem(loader, node_get(node, "path"),
                     "the name `%s` does not tell the format. Set `format`: %s", name,
                     format_list(loader->arena, false));
    format_options_check(loader, node, &options->reading, format_of_file(name));
    if (options->files == FILES_NEW && config_deletes(resource))
        node_problem(
            loader, node_get(node, resource->detect_deletes ? "detectDeletes" : "syncMode"),
            "`%s` needs a complete read, which `files: new` never is. Use `files: latest` or "
            "`files: all`",
            resource->detect_deletes ? "detectDeletes" : "syncMode: overwrite");
}

bool source_has_parts(const struct config_resource *resource)
{
    return (source_of(resource) == &file_source || source_of(resource) == &sftp_source) &&
           ((const struct file_options *)resource->options)->files == FILES_NEW;
}

/* A unit's detail. */
struct listed {
    struct folder *folder;
    match_list matches;
    const char *prefix; /* of their paths, which says nothing but from where Siphon is started */
};

static int64_t age_of(const struct file_match *match)
{
    return clock_now() -
           (match->about.st_ctim.tv_sec * CLOCK_SECOND + match->about.st_ctim.tv_nsec / 1000000);
}

static uint64_t fingerprint_of(const match_list *matches)
{
    uint64_t all = 0;
    list_each (match, matches)
        all = hash_mix(all,
                       hash_bytes(str_of(file_name(match->path)), file_fingerprint(&match->about)));
    return all;
}

static const char *stamp_of(struct arena *arena, const match_list *matches)
{
    list_each (match, matches)
        if (match->fault || age_of(match) < TIME_GRAIN)
            return NULL;
    return arena_printf(arena, "%016" PRIx64, fingerprint_of(matches));
}

static void add_unit(struct arena *arena, unit_list *units, const char *part, struct listed listed)
{
    *list_add(arena, units) = (struct unit){.part = part,
                                            .stamp = stamp_of(arena, &listed.matches),
                                            .detail = arena_copy(arena, &listed, sizeof listed)};
}

/* Excel keeps a file ~$NAME beside each that is open. */
static bool find(struct folder *folder, struct arena *arena, const char *pattern,
                 match_list *matches, struct err *err)
{
    match_list all = {0};
    if (!folder->find(folder, arena, pattern, &all, err))
        return false;
    list_each (match, &all)
        if (!str_starts(str_of(file_name(match->path)), STR("~$")))
            *list_add(arena, matches) = *match;
    return true;
}

static int64_t settle_span(const struct config *config, const struct file_options *options)
{
    return options->settle ? options->settle - 1 : config->unattended ? 10 * CLOCK_SECOND : 0;
}

static bool list(const struct source_call *call, unit_list *units, struct err *err)
{
    struct arena *arena = call->arena;
    const struct file_options *options = call->resource->options;
    struct folder *folder =
        source_of(call->resource) == &sftp_source
            ? file_sftp_open(call, err)
            : file_local_open(arena, *(const char **)call->resource->source.options);
    match_list matches = {0};
    if (!folder || !find(folder, arena, options->path, &matches, err))
        return false;
    const char *pattern = file_join(arena, folder->dir, options->path);
    if (!file_sort(&matches) && options->files == FILES_LATEST) {
        err_set(err, ERR_OPERATOR, "source.ambiguous",
                "which match of %s is the latest depends on whether the dates in their names have "
                "the day or the month first",
                pattern);
        return err_hint(err, "Remove the older files, narrow `path`, or put the year first.");
    }
    const char *prefix =
        arena_text(arena, (struct str){pattern, strlen(pattern) - strlen(options->path)});
    if (options->files == FILES_NEW) {
        list_each (match, &matches) {
            add_unit(arena, units, match->path + strlen(prefix),
                     (struct listed){folder, {match, 1}, prefix});
            units->at[units->len - 1].quick = !folder->seen_at && !match->fault &&
                                              match->about.st_size <= SMALL_FILE &&
                                              age_of(match) >= settle_span(call->config, options);
        }
        return true;
    }
    if (!matches.len) {
        err_set(err, ERR_OPERATOR, "source.missing", "no file matches %s", pattern);
        return err_hint(err, "Check that the export ran, and that `%s` and `path` are right.",
                        folder->seen_at ? "url" : "dir");
    }
    add_unit(arena, units, "",
             (struct listed){folder,
                             options->files == FILES_ALL
                                 ? matches
                                 : (match_list){&matches.at[matches.len - 1], 1},
                             prefix});
    return true;
}

/* The file may have been replaced since it was listed. Stillness is timed on the steady clock,
 * because a file server's may be far from ours. */
static bool settle(struct folder *folder, struct file_match *match, int64_t span, int64_t timeout,
                   struct err *err)
{
    const uint64_t listed = file_fingerprint(&match->about);
    if (!folder->examine(folder, match, err))
        return false;
    int64_t start = clock_steady(), age = age_of(match), since = start - (age > 0 ? age : 0);
    if (folder->seen_at)
        since = file_fingerprint(&match->about) == listed ? folder->seen_at : start;
    if (start - since < span)
        log_note("waiting for %s to settle", match->path);
    while (clock_steady() - since < span) {
        uint64_t before = file_fingerprint(&match->about);
        clock_sleep(50);
        if (!folder->examine(folder, match, err))
            return false;
        if (file_fingerprint(&match->about) != before)
            since = clock_steady();
        if (clock_steady() - start > timeout)
            return file_fail_changed(match->path, err);
    }
    return true;
}

/* While one part of a snapshot settles, others may arrive or change. */
static bool settle_all(const struct source_call *call, struct folder *folder, match_list *matches,
                       struct err *err)
{
    const struct file_options *options = call->resource->options;
    int64_t timeout = call->resource->timeout, start = clock_steady();
    for (;;) {
        list_each (match, matches)
            if (!settle(folder, match, settle_span(call->config, options), timeout, err))
                return false;
        if (options->files != FILES_ALL)
            return true;
        match_list now = {0};
        if (!find(folder, call->arena, options->path, &now, err))
            return false;
        (void)file_sort(&now);
        if (fingerprint_of(&now) == fingerprint_of(matches))
            return true;
        if (!now.len || clock_steady() - start > timeout)
            return file_fail_changed(options->path, err);
        *matches = now;
        folder->seen_at = folder->seen_at ? clock_steady() : 0;
        clock_sleep(50);
    }
}

struct unit_read {
    const struct source_call *call;
    struct unit *unit;
    struct export_habits habits;
    const char *memo;
    text_list arrays;
};

/* A child that repeats in one document of XML is an array in all of them. */
static bool find_arrays(void *context, const char *origin, struct stream bytes, struct err *err)
{
    struct unit_read *read = context;
    struct reading reading = export_habits_apply(read->call, origin, &read->habits);
    reading.format = reading.format ? reading.format : format_of_file(origin);
    if (!reading.format || !format_has_key(reading.format, "arrays"))
        return true;
    reading.arrays = read->arrays;
    reading.arrays_only = true;
    const bool ok = format_read(bytes, &reading, read->call->sink, err);
    read->arrays = reading.arrays;
    return ok;
}

static bool read_export(void *context, const char *origin, struct stream bytes, struct err *err)
{
    struct unit_read *read = context;
    const struct source_call *call = read->call;
    struct reading reading = export_habits_apply(call, origin, &read->habits);
    if (!reading.format && !(reading.format = format_of_file(origin))) {
        err_set(err, ERR_OPERATOR, "read.format", "the name does not tell its format");
        return err_hint(err, "Set `format` to %s, or narrow `path`.",
                        format_list(call->arena, false));
    }
    reading.arrays = read->arrays;
    if (!call->sink->part(call->sink->context, origin, err) ||
        !format_read(bytes, &reading, call->sink, err) ||
        !export_habits_check_ending(call, &reading, &read->habits, read->unit, err))
        return false;
    read->memo = export_habits_learn(call, &reading, &read->habits, read->unit);
    return true;
}

static bool take_all(const struct listed *listed, struct exports *exports, file_list *files,
                     struct err *err)
{
    *files = (file_list){0};
    list_each (match, &listed->matches) {
        if (!file_read_exports(listed->folder, match, exports, err))
            return false;
        *list_add(exports->arena, files) = (struct read_file){
            match->path + strlen(listed->prefix), (uint64_t)match->about.st_size, exports->sha256};
    }
    return true;
}

static bool read_unit(const struct source_call *call, struct unit *unit, struct err *err)
{
    const struct file_options *options = call->resource->options;
    struct listed *listed = unit->detail;
    if (!settle_all(call, listed->folder, &listed->matches, err))
        return false;
    unit->stamp = stamp_of(call->arena, &listed->matches);
    struct unit_read read = {call, unit, export_habits_load(call),
                             .arrays = options->reading.arrays};
    struct exports exports = {call->arena, options->member, .take = find_arrays, .context = &read};
    const bool several = options->reading.records && (listed->matches.len > 1 || options->member);
    if (several && !take_all(listed, &exports, &unit->files, err))
        return false;
    exports.take = read_export;
    exports.digests = true;
    if (!take_all(listed, &exports, &unit->files, err))
        return false;
    unit->memo = read.memo;
    unit->folder = listed->prefix;
    return true;
}

const struct source_driver file_source = {
    .config = {.type = "file",
               .options = folder_options,
               .size = sizeof(const char *),
               .resource_options = file_options,
               .resource_size = sizeof(struct file_options),
               .check_resource = check},
    .has_lines = true,
    .list = list,
    .read = read_unit,
};

const struct source_driver sftp_source = {
    .config = {.type = "sftp",
               .options = sftp_options,
               .size = sizeof(struct sftp_options),
               .check = file_sftp_check,
               .resource_options = file_options,
               .resource_size = sizeof(struct file_options),
               .check_resource = check},
    .has_lines = true,
    .list = list,
    .read = read_unit,
    .test = file_sftp_test,
};
