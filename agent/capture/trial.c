/* What `siphon test` tries for a stream. It makes nothing. */
#include "agent/capture/server.h"
#include "agent/capture/slot.h"
#include "agent/capture/tables.h"

static void add_note(struct probe *probe, const char *text)
{
    *list_add(probe->arena, &probe->findings) = (struct finding){.need = text, .note = true};
}

static void test_limit(struct db *db, struct probe *probe)
{
    const char *limit;
    const struct db_query query = {"SELECT current_setting('max_slot_wal_keep_size', true)"};
    if (probe_note(probe, "limit the log that a slot keeps",
                   db_ask(db, probe->arena, query, &limit, 1, &probe->err)))
        warning_add(probe->arena, &probe->findings.at[probe->findings.len - 1].warnings,
                    WARNING_CAPTURE_UNBOUNDED, !limit || text_equal(limit, "-1"), NULL);
}

static void test_publication(const struct job *job, const struct tables *tables,
                             struct probe *probe)
{
    struct arena *arena = probe->arena;
    const struct publication *publication = &tables->publication;
    const char *name = db_quote(arena, job->resource->capture->publication);
    const bool usable = publication->id || tables_may_create(tables);
    const bool ours = publication->ours || !publication->id;
    probe_right(probe,
                arena_printf(arena, "%s publication %s", publication->id ? "use" : "make", name),
                usable, "capture.publication", tables_statement(job, tables));
    if (!ours && !publication->complete)
        probe_right(
            probe, "get inserts, updates and deletes", false, "capture.publication",
            arena_printf(arena,
                         "ALTER PUBLICATION %s SET (publish = 'insert, update, delete, truncate')",
                         name));
    list_each (candidate, &tables->candidates) {
        const char *key = candidate->job.resource->resource_key;
        if (candidate->problem)
            add_note(probe,
                     arena_printf(arena, "%s is polled, because %s", key, candidate->problem));
        else if (usable && !candidate->published && !(ours && candidate->owned))
            add_note(
                probe,
                arena_printf(arena,
                             "%s is polled until its owner runs: ALTER PUBLICATION %s ADD TABLE %s",
                             key, name, candidate->name));
    }
}

void capture_test(const struct job *job, const job_list *resources, struct probe *probe)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct err *err = &probe->err;
    const char *name = job->resource->capture->slot;
    struct db *db = server_connect(job, &arena, err);
    struct tables tables;
    struct slot slot;
    const bool fit = db && server_check(job, db, err), mendable = strstr(err->hint, "ALTER SYSTEM");
    if (!probe_note(probe, "decode the log", fit) && !mendable)
        return;
    (void)probe_note(probe, "connect for replication", server_connect_stream(job, &arena, err));
    (void)probe_note(probe, arena_printf(probe->arena, "use slot %s", name),
                     slot_look(job, db, name, &slot, err) && slot_check(job, db, &slot, err));
    test_limit(db, probe);
    if (tables_survey(job, db, resources, &tables, err))
        test_publication(job, &tables, probe);
    else
        (void)probe_note(probe, "look at the publication", false);
}
