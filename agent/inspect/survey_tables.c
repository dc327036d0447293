#include "agent/inspect/survey_tables.h"

#include <stdlib.h>

#include "agent/connect/database.h"
#include "agent/source/database_query.h"
#include "agent/state/resources.h"
#include "agent/sync/discover.h"

/* A time of creation would miss each update, so only a name that speaks of change will do. */
static const struct db_column *find_cursor(const db_column_list *columns)
{
    static const char *const words[] = {"updat", "modif", "chang", "edit", "alter"};
    list_each (column, columns)
        if (column->kind == KIND_VERSION)
            return column;
    list_each (column, columns) {
        bool timed = column->kind == KIND_TIME || text_equal(column->native, "localtimestamp");
        for (size_t i = 0; timed && column->bind && i < COUNT(words); i++)
            if (strcasestr(column->name, words[i]) && !strcasestr(column->name, "credit"))
                return column;
    }
    return NULL;
}

/* A table that cannot be read gets none. `sync` and `test` say why. */
static const char *offer_cursor(const struct job *job)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct err err = {0};
    db_column_list columns = {0};
    struct db *db = source_of(job->resource)->connect(&arena, job->resource, job->store, &err);
    const text_list parts = database_table_of(&arena, job->resource);
    const char *from = db ? database_table_quoted(&arena, db, &parts) : NULL, *rows;
    const struct db_column *cursor =
        db && db->begin_reading(db, &err) && db->describe(db, &arena, from, &columns, &err)
            ? find_cursor(&columns)
            : NULL;
    if (!cursor)
        return NULL;
    const char *some = db->limits_by_top
                           ? arena_printf(&arena, "TOP (%d) 1 AS one FROM %s", SURVEY_LARGE, from)
                           : arena_printf(&arena, "1 AS one FROM %s LIMIT %d", from, SURVEY_LARGE);
    const struct db_query count = {
        arena_printf(&arena, "SELECT COUNT(*) FROM (SELECT %s) q", some)};
    bool large =
        db_ask(db, &arena, count, &rows, 1, &err) && rows && strtol(rows, NULL, 10) == SURVEY_LARGE;
    return large ? arena_text(job->arena, str_of(cursor->name)) : NULL;
}

bool survey_tables(const struct job *listing, struct table_survey *survey, struct err *err)
{
    SCOPED(arena_free) struct arena connections = {0};
    struct found found;
    job_list jobs = {0};
    database_reuse(&connections);
    if (!discover(listing, &found, err))
        return false;
    resources_add_found(listing, &found.tables, NULL, &jobs);
    *survey = (struct table_survey){.tables = jobs.len};
    list_each (job, &jobs) {
        const struct found_table *table = &job->resource->table;
        const char *cursor = table->keyless ? NULL : offer_cursor(job);
        if (table->keyless)
            texts_add(listing->arena, &survey->keyless, table->key);
        if (cursor)
            *list_add(listing->arena, &survey->cursors) = (struct cursor_offer){table->key, cursor};
    }
    return true;
}
