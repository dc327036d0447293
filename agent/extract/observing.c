#include "agent/extract/observing.h"

#include "platform/os/helper.h"

enum { BATCH_SIZE = 256 * 1024, AT_ONCE_UP_TO = 5000 };

struct entry {
    struct observer *observer;
    uint64_t line;
    size_t len; /* of the record, which follows */
};

struct observing {
    struct arena arena; /* the observers' own, since no arena may serve two threads */
    struct helper helper;
    struct buf filling, full;
    uint64_t records;
    struct err failure;
};

static void close_observing(void *handle)
{
    struct observing *observing = handle;
    helper_await(&observing->helper);
    buf_free(&observing->filling);
    buf_free(&observing->full);
    arena_free(&observing->arena);
}

struct observing *observing_open(struct arena *arena)
{
    return arena_own(arena, arena_alloc(arena, sizeof(struct observing)), close_observing);
}

struct observer *observing_new_observer(struct observing *observing,
                                        const struct conventions *conventions)
{
    return observer_open(&observing->arena, conventions);
}

static void *observe_full(void *handle)
{
    struct observing *observing = handle;
    for (struct str rest = buf_str(&observing->full); rest.len && err_none(&observing->failure);) {
        struct entry entry;
        memcpy(&entry, str_take(&rest, sizeof entry).at, sizeof entry);
        (void)observer_add(entry.observer, str_take(&rest, entry.len), entry.line,
                           &observing->failure);
    }
    observing->full.len = 0;
    return NULL;
}

static bool hand_over(struct observing *observing, bool waits, struct err *err)
{
    helper_await(&observing->helper);
    const struct buf empty = observing->full;
    observing->full = observing->filling;
    observing->filling = empty;
    if (waits)
        (void)observe_full(observing);
    if (!err_none(&observing->failure)) {
        *err = observing->failure;
        return false;
    }
    if (!waits)
        helper_start(&observing->helper, observe_full, observing);
    return true;
}

bool observing_catch_up(struct observing *observing, struct err *err)
{
    return hand_over(observing, true, err);
}

bool observing_add(struct observing *observing, struct observer *observer, struct str record,
                   uint64_t line, struct err *err)
{
    if (++observing->records <= AT_ONCE_UP_TO || record.len > BATCH_SIZE)
        return observing_catch_up(observing, err) && observer_add(observer, record, line, err);
    const struct entry entry = {observer, line, record.len};
    buf_add(&observing->filling, (struct str){(const char *)&entry, sizeof entry});
    buf_add(&observing->filling, record);
    return observing->filling.len < BATCH_SIZE || hand_over(observing, false, err);
}
