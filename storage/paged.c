#include "storage/paged.h"

#include <errno.h>
#include <unistd.h>

#include "platform/crypto/crypto.h"
#include "platform/os/file.h"

enum { PAGE = 4096 };

/* Page N is in frame N modulo their count, or else only in the file. */
struct frame {
    char *bytes;
    uint64_t page;
    bool unwritten;
};

struct paged {
    struct arena *arena;
    const char *folder;
    struct frame *frames;
    size_t count, sealed_size;
    uint64_t size;
    int fd;
    struct crypto_seal *seal;
    struct buf *sealed, *plain;
};

struct paged *paged_open(struct arena *arena, const char *folder, size_t memory)
{
    const struct paged paged = {.arena = arena,
                                .folder = folder,
                                .frames = arena_alloc(arena, memory / PAGE * sizeof(struct frame)),
                                .count = memory / PAGE,
                                .fd = -1,
                                .seal = crypto_seal_throwaway(arena),
                                .sealed = crypto_buffer(arena),
                                .plain = crypto_buffer(arena)};
    return arena_copy(arena, &paged, sizeof paged);
}

static struct str label_of(const uint64_t *page)
{
    return (struct str){(const char *)page, sizeof *page};
}

static bool write_out(struct paged *paged, struct frame *frame, struct err *err)
{
    struct buf *sealed = paged->sealed;
    if (paged->fd < 0)
        paged->fd = file_own(paged->arena, file_scratch(paged->folder));
    sealed->len = 0;
    crypto_seal(paged->seal, label_of(&frame->page), (struct str){frame->bytes, PAGE}, sealed);
    paged->sealed_size = sealed->len;
    frame->unwritten = false;
    return (paged->fd >= 0 && lseek(paged->fd, (off_t)(frame->page * sealed->len), SEEK_SET) >= 0 &&
            file_write_all(paged->fd, buf_str(sealed))) ||
           err_system(err, "state.io", "write a temporary file in", paged->folder);
}

static bool read_in(struct paged *paged, struct frame *frame, struct err *err)
{
    const size_t size = paged->sealed_size;
    paged->sealed->len = 0;
    char *sealed = buf_room(paged->sealed, size);
    errno = EIO;
    if (pread(paged->fd, sealed, size, (off_t)(frame->page * size)) != (ssize_t)size ||
        !crypto_unseal(paged->seal, label_of(&frame->page), (struct str){sealed, size},
                       paged->plain))
        return err_system(err, "state.io", "read a temporary file in", paged->folder);
    memcpy(frame->bytes, paged->plain->at, PAGE);
    return true;
}

/* NULL on failure. */
static struct frame *frame_for(struct paged *paged, uint64_t offset, struct err *err)
{
    struct frame *frame = &paged->frames[offset / PAGE % paged->count];
    if (frame->bytes && frame->page == offset / PAGE)
        return frame;
    if (frame->unwritten && !write_out(paged, frame, err))
        return NULL;
    frame->bytes = frame->bytes ? frame->bytes : arena_alloc(paged->arena, PAGE);
    frame->page = offset / PAGE;
    return offset == paged->size || read_in(paged, frame, err) ? frame : NULL;
}

bool paged_add(struct paged *paged, struct str bytes, struct err *err)
{
    while (bytes.len) {
        struct frame *frame = frame_for(paged, paged->size, err);
        if (!frame)
            return false;
        const struct str some = str_take(&bytes, PAGE - paged->size % PAGE);
        memcpy(frame->bytes + paged->size % PAGE, some.at, some.len);
        frame->unwritten = true;
        paged->size += some.len;
    }
    return true;
}

uint64_t paged_size(const struct paged *paged)
{
    return paged->size;
}

bool paged_read(struct paged *paged, uint64_t offset, char *into, size_t len, struct err *err)
{
    for (size_t done = 0; done < len;) {
        const struct frame *frame = frame_for(paged, offset + done, err);
        if (!frame)
            return false;
        const size_t start = (offset + done) % PAGE;
        const size_t some = len - done < PAGE - start ? len - done : PAGE - start;
        memcpy(into + done, frame->bytes + start, some);
        done += some;
    }
    return true;
}
