#include "agent/state/records.h"

#include "platform/base/log.h"
#include "storage/outbox.h"

struct records {
    const struct job *job;
    const struct run *run, *end;
    const char *doing;
    uint64_t ordinal, total;
    struct arena reading; /* of one run */
    struct outbox_reader *reader;
};

static void close_records(void *records)
{
    arena_free(&((struct records *)records)->reading);
}

struct records *records_open(struct arena *arena, const struct job *job, const struct run *runs,
                             size_t count, const char *doing)
{
    struct records *records = arena_own(arena, arena_alloc(arena, sizeof *records), close_records);
    *records = (struct records){.job = job, .run = runs, .end = runs + count, .doing = doing};
    for (size_t i = 0; i < count; i++)
        records->total += runs[i].records;
    return records;
}

bool records_next_change(struct records *records, struct run_record *record, struct err *err)
{
    const char *name = records->job->resource->name;
    for (; records->run < records->end && err_none(err); records->run++) {
        const struct run *run = records->run;
        struct outbox_record found;
        if (!records->reader)
            records->reader = outbox_read(&records->reading, records->job->store, name,
                                          run->sequence, run->records + run->gone);
        if (outbox_next(records->reader, &found, err)) {
            const bool gone = run->gone && !found.line;
            *record = (struct run_record){.run = run,
                                          .gone = gone,
                                          .ordinal = records->ordinal += !gone,
                                          .record = found.record,
                                          .origin = found.origin,
                                          .line = found.line};
            if (records->doing)
                log_progress(records->doing, name, records->ordinal, records->total);
            return true;
        }
        arena_free(&records->reading);
        records->reader = NULL;
    }
    return false;
}

bool records_next(struct records *records, struct run_record *record, struct err *err)
{
    while (records_next_change(records, record, err))
        if (!record->gone)
            return true;
    return false;
}
