#include "agent/format/zip.h"

#include <minizip/unzip.h>

#include "platform/base/encoding.h"
#include "platform/base/text.h"
#include "platform/os/file.h"

enum { WINDOW = 64 * 1024, LONGEST_NAME = 1024, ENCRYPTED = 1, MOST_MEMBERS = 100000 };

struct zip {
    unzFile file;
    struct stream from;
    struct err failure; /* of `from`, which minizip does not pass on */

    /* minizip asks for single bytes. `from` stands at the end of this. */
    char window[WINDOW];
    uint64_t start, at;
    size_t len;

    struct zip_member member;
    bool open;
    uint64_t given;
};

static voidpf open_archive(voidpf zip, const void *name, int mode)
{
    (void)name, (void)mode;
    return zip;
}

static uLong read_archive(voidpf context, voidpf handle, void *into, uLong size)
{
    (void)handle;
    struct zip *zip = context;
    size_t done = 0;
    while (done < size && zip->at < zip->from.size && err_none(&zip->failure)) {
        if (zip->at < zip->start || zip->at >= zip->start + zip->len) {
            const bool follows = zip->len && zip->at == zip->start + zip->len;
            zip->start = zip->at;
            zip->len = 0;
            if (!(follows || zip->from.seek(zip->from.context, zip->at, &zip->failure)) ||
                !stream_fill(zip->from, zip->window, WINDOW, &zip->len, &zip->failure) || !zip->len)
                break;
        }
        struct str rest = str_from((struct str){zip->window, zip->len}, zip->at - zip->start);
        const struct str some = str_take(&rest, size - done);
        memcpy((char *)into + done, some.at, some.len);
        done += some.len;
        zip->at += some.len;
    }
    return done;
}

static ZPOS64_T tell_archive(voidpf zip, voidpf handle)
{
    (void)handle;
    return ((struct zip *)zip)->at;
}

static long seek_archive(voidpf context, voidpf handle, ZPOS64_T offset, int origin)
{
    (void)handle;
    struct zip *zip = context;
    zip->at = offset + (origin == ZLIB_FILEFUNC_SEEK_CUR   ? zip->at
                        : origin == ZLIB_FILEFUNC_SEEK_END ? zip->from.size
                                                           : 0);
    return 0;
}

/* Both to close it, and to ask for an error: minizip then takes a short read for the end. */
static int do_nothing(voidpf zip, voidpf handle)
{
    (void)zip, (void)handle;
    return 0;
}

static bool refuse(const struct zip *zip, const char *why, struct err *err)
{
    if (!err_none(&zip->failure)) {
        *err = zip->failure;
        return false;
    }
    err_set(err, ERR_DATA, "read.zip", "the zip data is cut off or damaged (%s)", why);
    return err_hint(err, "Copy or export the file again.");
}

static bool is_debris(const char *path)
{
    const char *name = file_name(path);
    return !name[0] || strstr(path, "__MACOSX/") || str_starts(str_of(name), STR("._")) ||
           str_starts(str_of(name), STR("~$")) || text_equal(name, ".DS_Store") ||
           !strcasecmp(name, "Thumbs.db") || !strcasecmp(name, "desktop.ini");
}

/* Windows writes names in the code page of DOS. */
static const char *name_of(struct arena *arena, char *name)
{
    SCOPED(arena_free) struct arena briefly = {0};
    char decoded[3 * LONGEST_NAME], *out = decoded;
    size_t left = strlen(name), room = sizeof decoded;
    iconv_t decoder =
        text_valid_len(str_of(name)) < left ? encoding_decoder(&briefly, "CP850") : NULL;
    if (!decoder)
        return arena_text(arena, str_of(name));
    (void)iconv(decoder, &name, &left, &out, &room);
    return arena_text(arena, (struct str){decoded, sizeof decoded - room});
}

/* minizip gives no more of a member than its stated size, so those bound the work. */
static bool list_members(struct arena *arena, struct zip *zip, zip_list *members, struct err *err)
{
    unz_global_info64 whole;
    uint64_t unpacked = 0;
    if (unzGetGlobalInfo64(zip->file, &whole) != UNZ_OK || whole.number_entry > MOST_MEMBERS)
        return refuse(zip, "it lists over 100,000 files", err);
    for (uint64_t i = 0; i < whole.number_entry; i++) {
        char name[LONGEST_NAME + 1] = "";
        unz_file_info64 about;
        unz64_file_pos position;
        if ((i ? unzGoToNextFile : unzGoToFirstFile)(zip->file) != UNZ_OK ||
            unzGetCurrentFileInfo64(zip->file, &about, name, LONGEST_NAME, NULL, 0, NULL, 0) !=
                UNZ_OK ||
            unzGetFilePos64(zip->file, &position) != UNZ_OK)
            return refuse(zip, "in its directory", err);
        for (char *slash = name; (slash = strchr(slash, '\\'));)
            *slash = '/';
        unpacked +=
            about.uncompressed_size < UINT64_MAX / 2 ? about.uncompressed_size : UINT64_MAX / 2;
        if (!stream_check_ratio("zip data", zip->from.size, unpacked, err))
            return false;
        if (!is_debris(name))
            *list_add(arena, members) =
                (struct zip_member){name_of(arena, name), about.uncompressed_size,
                                    position.pos_in_zip_directory, position.num_of_file};
    }
    return true;
}

static void close_zip(void *zip)
{
    (void)unzClose(((struct zip *)zip)->file);
}

struct zip *zip_open(struct arena *arena, struct stream from, zip_list *members, struct err *err)
{
    struct zip *zip = arena_own(arena, arena_alloc(arena, sizeof *zip), close_zip);
    zlib_filefunc64_def calls = {open_archive, read_archive, NULL,       tell_archive,
                                 seek_archive, do_nothing,   do_nothing, zip};
    zip->from = from;
    bool ok =
        (zip->file = unzOpen2_64("", &calls)) || refuse(zip, "it has no directory at its end", err);
    return ok && list_members(arena, zip, members, err) ? zip : NULL;
}

static bool start_member(struct zip *zip, struct err *err)
{
    const unz64_file_pos position = {zip->member.place, zip->member.number};
    unz_file_info64 about;
    zip->given = 0;
    zip->open = false;
    if (unzGoToFilePos64(zip->file, &position) != UNZ_OK ||
        unzGetCurrentFileInfo64(zip->file, &about, NULL, 0, NULL, 0, NULL, 0) != UNZ_OK)
        return refuse(zip, "in its directory", err);
    if (about.flag & ENCRYPTED ||
        (about.compression_method && about.compression_method != Z_DEFLATED)) {
        err_set(err, ERR_DATA, "read.zip", "the zip data is %s",
                about.flag & ENCRYPTED ? "encrypted" : "packed in another way than by Deflate");
        return err_hint(err, "Have it packed by Deflate and without a password, or unpack it.");
    }
    return (zip->open = unzOpenCurrentFile(zip->file) == UNZ_OK) ||
           refuse(zip, "at the start of a file", err);
}

static bool read_member(void *context, char *into, size_t room, size_t *got, struct err *err)
{
    struct zip *zip = context;
    const int len =
        zip->open ? unzReadCurrentFile(zip->file, into, (unsigned)(room < WINDOW ? room : WINDOW))
                  : 0;
    zip->given += *got = len > 0 ? (size_t)len : 0;
    if (len > 0 || !zip->open)
        return true;
    zip->open = false;
    if (len < 0 || zip->given != zip->member.size)
        return refuse(zip, "a file does not unpack", err);
    return unzCloseCurrentFile(zip->file) == UNZ_OK ||
           refuse(zip, "a file's checksum is wrong", err);
}

static bool seek_member(void *context, uint64_t offset, struct err *err)
{
    struct zip *zip = context;
    char passed[8192];
    if (offset < zip->given && !start_member(zip, err))
        return false;
    for (size_t got = 1; got && zip->given < offset;)
        if (!read_member(zip, passed,
                         offset - zip->given < sizeof passed ? offset - zip->given : sizeof passed,
                         &got, err))
            return false;
    return true;
}

bool zip_read(struct zip *zip, const struct zip_member *member, struct stream *stream,
              struct err *err)
{
    zip->member = *member;
    *stream = (struct stream){read_member, zip, seek_member, member->size};
    return start_member(zip, err);
}
