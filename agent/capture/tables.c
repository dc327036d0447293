#include "agent/capture/tables.h"

#include <inttypes.h>

#include "agent/capture/server.h"
#include "agent/source/database_query.h"
#include "platform/base/hash.h"

/* Long enough for autovacuum to give way. Nobody who reads or writes queues behind this lock. */
#define LOCK_PATIENCE (3 * CLOCK_SECOND)

/* $1 lists each table's schema, name and `key`. $2 is the publication's id. The catalog's views and
 * functions would wait for a table that a migration has locked, so this goes without them.
 *
 * The log tells a row by its replica identity. That must cover a key that is unique at all times,
 * and whose text in the log is the text that a read gives. From version 18 on, a published table
 * takes no update if its identity has a generated column. */
static const char survey_query[] =
    "WITH RECURSIVE tree AS (SELECT place, c.oid, true AS root, "
    "  ARRAY(SELECT json_array_elements_text(w -> 2)) AS key "
    " FROM json_array_elements($1::json) WITH ORDINALITY AS j (w, place) "
    " JOIN pg_class c ON relname = (w ->> 1)::name JOIN pg_namespace n ON n.oid = relnamespace "
    " WHERE coalesce(nspname = (w ->> 0)::name, pg_table_is_visible(c.oid)) "
    " UNION ALL SELECT place, inhrelid, false, key "
    " FROM tree JOIN pg_inherits ON inhparent = oid), "
    "parts AS (SELECT place, root, c.oid, relkind, relpersistence, relispartition, relowner, "
    "  relnamespace, to_jsonb(r) ->> 'prqual' AS filter, coalesce(r.oid, %s) AS listed, i.*, "
    "  relreplident = 'f' AND current_setting('server_version_num')::int >= 180000 AND EXISTS "
    "   (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attgenerated <> '') AS barred "
    " FROM tree JOIN pg_class c USING (oid) "
    " LEFT JOIN pg_publication_rel r ON prrelid = c.oid AND prpubid = $2::oid "
    " LEFT JOIN LATERAL (SELECT indexrelid, names FROM pg_index, "
    "  LATERAL (SELECT array_agg(attname::text ORDER BY attnum) AS names, "
    "    bool_and(attnotnull AND attgenerated = '' AND typcategory NOT IN ('A', 'C') "
    "     AND 'money'::regtype NOT IN (atttypid, typbasetype)) AS plain "
    "   FROM pg_attribute JOIN pg_type t ON t.oid = atttypid "
    "   WHERE attrelid = indrelid AND attnum = ANY (indkey[0:indnkeyatts - 1])) a "
    "  WHERE indrelid = c.oid AND indisunique AND indimmediate AND indisvalid AND plain "
    "  AND indpred IS NULL AND indexprs IS NULL "
    "  AND CASE key WHEN '{}' THEN indisprimary ELSE names <@ key AND key <@ names END "
    "  AND CASE WHEN relkind = 'p' OR relreplident = 'd' THEN indisprimary "
    "   ELSE relreplident = 'f' OR indisreplident END ORDER BY 1 LIMIT 1) i ON true) "
    "SELECT place, min(oid::regclass::text) FILTER (WHERE root), "
    " CASE WHEN bool_or(relkind NOT IN ('r', 'p') OR relpersistence <> 'p') "
    "  THEN 'it is a view, or a table that the log does not have' "
    " WHEN bool_or(root = relispartition) THEN 'it is a partition, or others inherit from it' "
    " WHEN bool_or(names IS NULL) THEN 'it has no replica identity that is its key' "
    " WHEN bool_or(barred) THEN 'its full replica identity has a generated column' "
    " WHEN bool_or(root AND NOT (has_table_privilege(oid, 'SELECT') "
    "  AND has_schema_privilege(relnamespace, 'USAGE'))) THEN 'the user may not read it' "
    " WHEN bool_or(root AND row_security_active(oid)) THEN 'the log ignores its row security' "
    " WHEN bool_or(filter IS NOT NULL) THEN 'the publication has only some of its rows' END, "
    " bool_or(root AND listed IS NOT NULL) "
    "  OR bool_and(listed IS NOT NULL) FILTER (WHERE relkind = 'r'), "
    " bool_or(root AND pg_has_role(relowner, 'USAGE')), "
    " json_build_object('key', min(names) FILTER (WHERE root), "
    "  'relations', array_agg(oid::text ORDER BY oid), "
    "  'terms', array_agg(ARRAY[listed, indexrelid] ORDER BY oid)) "
    "FROM parts GROUP BY place";

/* The id of what publishes a table without listing it. */
#define ALL_TABLES "(SELECT oid FROM pg_publication WHERE oid = $2::oid AND puballtables)"
#define ALL_OR_SCHEMA                                                                              \
    "coalesce(" ALL_TABLES ", (SELECT oid FROM pg_publication_namespace "                          \
    "WHERE pnpubid = $2::oid AND pnnspid = relnamespace))"

static const char *mark_of(struct arena *arena, const char *slot)
{
    return arena_printf(arena, "Kept by Siphon for its slot %s", slot);
}

static bool find_publication(const struct job *job, struct db *db, const char *name,
                             const char *slot, struct publication *publication, struct err *err)
{
    enum { ID, MARK, COMPLETE, MAY_CREATE, VERSION, USER, CELLS };
    const char *cells[CELLS];
    const struct db_query query = {
        "SELECT p.oid, obj_description(p.oid, 'pg_publication'), pubinsert AND pubupdate AND "
        "pubdelete, has_database_privilege(current_database(), 'CREATE'), p.xmin, "
        "quote_ident(current_user) FROM (SELECT) one LEFT JOIN pg_publication p ON pubname = $1",
        &name, 1};
    if (!db_ask(db, job->arena, query, cells, CELLS, err))
        return false;
    *publication = (struct publication){.id = server_number(cells[ID]),
                                        .ours = text_equal(cells[MARK], mark_of(job->arena, slot)),
                                        .complete = text_equal(cells[COMPLETE], "t"),
                                        .may_create = text_equal(cells[MAY_CREATE], "t"),
                                        .version = cells[VERSION],
                                        .user = cells[USER]};
    return true;
}

static bool note_candidate(void *context, const struct str *cells, struct err *err)
{
    enum { PLACE, NAME, PROBLEM, PUBLISHED, OWNED, PARTS };
    const struct tables *tables = context;
    struct candidate *candidate = &tables->candidates.at[server_number(cells[PLACE].at) - 1];
    struct arena *arena = candidate->job.arena;
    const cJSON *parts = json_parse(arena, cells[PARTS]);
    candidate->name = arena_text(arena, cells[NAME]);
    candidate->problem = cells[PROBLEM].at ? arena_text(arena, cells[PROBLEM]) : NULL;
    candidate->published = text_equal(cells[PUBLISHED].at, "t");
    candidate->owned = text_equal(cells[OWNED].at, "t");
    candidate->key = json_texts(arena, parts, "key");
    candidate->relations = json_texts(arena, parts, "relations");
    candidate->terms = hash_bytes(cells[PARTS], server_number(tables->publication.version));
    return err_none(err);
}

static bool find_strays(const struct job *job, struct db *db, const char *id, struct tables *tables,
                        struct err *err)
{
    text_list wanted = {0};
    list_each (candidate, &tables->candidates)
        list_each (relation, &candidate->relations)
            if (!candidate->problem)
                texts_add(job->arena, &wanted, *relation);
    const char *params[] = {id, texts_join(job->arena, &wanted, ",")};
    const struct db_query query = {
        "SELECT prrelid::regclass FROM pg_publication_rel WHERE prpubid = $1::oid "
        "AND prrelid <> ALL (string_to_array($2, ',')::oid[])",
        params, COUNT(params)};
    return db_texts(db, job->arena, query, &tables->strays, err);
}

bool tables_survey(const struct job *job, struct db *db, const job_list *resources,
                   struct tables *tables, struct err *err)
{
    struct arena *arena = job->arena;
    const struct config_capture *capture = job->resource->capture;
    cJSON *list = json_add_array(json_object(arena), "tables");
    *tables = (struct tables){0};
    if (!find_publication(job, db, capture->publication, capture->slot, &tables->publication, err))
        return false;
    list_each (each, resources) {
        const text_list name = database_table_of(arena, each->resource);
        if (!each->resource->captured)
            continue;
        cJSON *entry = json_add_array(list, NULL);
        json_add_text(entry, NULL, name.len > 1 ? name.at[0] : NULL);
        json_add_text(entry, NULL, name.len ? name.at[name.len - 1] : NULL);
        json_add_texts(entry, NULL, &each->resource->key);
        *list_add(arena, &tables->candidates) =
            (struct candidate){.job = job_within(each, arena), .problem = "there is no such table"};
    }
    const char *params[] = {json_line(arena, list),
                            arena_printf(arena, "%" PRIu64, tables->publication.id)};
    const struct db_query query = {
        arena_printf(arena, survey_query, db->version < 150000 ? ALL_TABLES : ALL_OR_SCHEMA),
        params, COUNT(params)};
    return db_each(db, query, note_candidate, tables, err) &&
           (!tables->publication.ours || find_strays(job, db, params[1], tables, err));
}

const char *tables_reason(const struct tables *tables, const struct candidate *candidate)
{
    if (candidate->problem)
        return candidate->problem;
    if (!tables->publication.complete)
        return "the publication lacks inserts, updates or deletes";
    if (candidate->published)
        return NULL;
    return !tables->publication.ours ? "the publication does not have it"
           : candidate->owned        ? "it was locked when it was to be published"
                                     : "only its owner can publish it";
}

const char *tables_statement(const struct job *job, const struct tables *tables)
{
    text_list names = {0};
    list_each (candidate, &tables->candidates)
        if (!candidate->problem && !texts_have(&names, candidate->name))
            texts_add(job->arena, &names, candidate->name);
    return arena_printf(job->arena, "CREATE PUBLICATION %s%s%s",
                        db_quote(job->arena, job->resource->capture->publication),
                        names.len ? " FOR TABLE " : "", texts_join(job->arena, &names, ", "));
}

/* One that stayed empty would have every table polled. */
bool tables_may_create(const struct tables *tables)
{
    bool any = false, owns = false;
    list_each (candidate, &tables->candidates) {
        any |= !candidate->problem;
        owns |= !candidate->problem && candidate->owned;
    }
    return tables->publication.may_create && (owns || !any);
}

static bool create(const struct job *job, const struct tables *tables, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct config_capture *capture = job->resource->capture;
    const char *name = db_quote(&arena, capture->publication);
    if (!tables_may_create(tables)) {
        err_set(err, ERR_OPERATOR, "capture.publication",
                "there is no publication %s, and the user %s may not make it", name,
                tables->publication.user);
        return err_hint(err, "Run `siphon test`, which gives the statement for an administrator.");
    }
    struct db *db = server_connect(job, &arena, err);
    return db && db_run(db, "BEGIN READ WRITE", err) &&
           db_run(db, arena_printf(&arena, "CREATE PUBLICATION %s", name), err) &&
           db_run(db,
                  arena_printf(&arena, "COMMENT ON PUBLICATION %s IS %s", name,
                               db_quote_text(&arena, mark_of(&arena, capture->slot))),
                  err) &&
           db_run(db, "COMMIT", err);
}

/* A table that is locked is tried again later. */
static bool alter(const struct job *job, const char *verb, const char *table, struct err *err)
{
    const char *sql =
        arena_printf(job->arena, "ALTER PUBLICATION %s %s TABLE ONLY %s",
                     db_quote(job->arena, job->resource->capture->publication), verb, table);
    struct err failure = {0};
    const bool done = server_run(job, sql, LOCK_PATIENCE, &failure);
    if (text_equal(failure.code, "postgres.permission")) {
        err_set(err, ERR_OPERATOR, "capture.publication",
                "the user may no longer alter the publication that Siphon made");
        err_set_hint(err, "Make it the owner again, or have an administrator run: %s", sql);
    }
    return done;
}

/* A table that has lost its identity goes first: the source cannot update it while it is there. */
bool tables_publish(const struct job *job, const struct tables *tables, bool *changed,
                    struct err *err)
{
    *changed = !tables->publication.id;
    if (*changed)
        return create(job, tables, err);
    list_each (name, &tables->strays)
        *changed |= alter(job, "DROP", *name, err);
    list_each (candidate, &tables->candidates)
        if (tables->publication.ours && !candidate->problem && !candidate->published &&
            candidate->owned)
            *changed |= alter(job, "ADD", candidate->name, err);
    return err_none(err);
}

bool tables_unpublish(const struct job *job, struct db *db, const char *name, const char *slot,
                      bool *dropped, struct err *err)
{
    struct publication publication;
    if (!find_publication(job, db, name, slot, &publication, err))
        return false;
    const char *sql = arena_printf(job->arena, "DROP PUBLICATION %s", db_quote(job->arena, name));
    *dropped = publication.ours;
    return !publication.ours || server_run(job, sql, LOCK_PATIENCE, err);
}
