#include "platform/db/db.h"

#include <stdio.h>
#include <stdlib.h>

static const char *quote(struct arena *arena, const char *name, char mark)
{
    SCOPED(buf_free) struct buf quoted = {0};
    buf_char(&quoted, mark);
    for (; *name; name++) {
        if (*name == mark)
            buf_char(&quoted, mark);
        buf_char(&quoted, *name);
    }
    buf_char(&quoted, mark);
    return arena_text(arena, buf_str(&quoted));
}

const char *db_quote(struct arena *arena, const char *name)
{
    return quote(arena, name, '"');
}

const char *db_quote_for(const struct db *db, struct arena *arena, const char *name)
{
    return quote(arena, name, db->backticks ? '`' : '"');
}

const char *db_quote_text(struct arena *arena, const char *text)
{
    return quote(arena, text, '\'');
}

const char *sql_fill(struct arena *arena, const char *pattern, const char *text)
{
    SCOPED(buf_free) struct buf sql = {0};
    for (const char *c = pattern; *c; c++)
        buf_add(&sql, *c == '@' ? str_of(text) : (struct str){.at = c, .len = 1});
    return arena_text(arena, buf_str(&sql));
}

const char *db_float_text(double value, bool single, char text[static 32])
{
    for (int digits = single ? 6 : 15; digits <= 17; digits++) {
        (void)snprintf(text, 32, "%.*g", digits, value);
        if ((single ? strtof(text, NULL) : strtod(text, NULL)) == value)
            break;
    }
    return text;
}

bool db_is_refusal(const struct err *err)
{
    struct str code = str_of(err->code);
    return err->kind == ERR_OPERATOR && str_chop(&code, STR(".refused"));
}

bool db_run(struct db *db, const char *sql, struct err *err)
{
    return db->query(db, &(struct db_query){.sql = sql}, err);
}

bool db_each(struct db *db, struct db_query query, db_row_fn *row, void *context, struct err *err)
{
    query.row = row;
    query.context = context;
    return db->query(db, &query, err);
}

struct first_row {
    struct arena *arena;
    const char **cells;
    size_t count;
    bool taken;
};

static bool keep_first(void *context, const struct str *cells, struct err *err)
{
    (void)err;
    struct first_row *answer = context;
    for (size_t i = 0; i < answer->count && !answer->taken; i++)
        answer->cells[i] = cells[i].at ? arena_text(answer->arena, cells[i]) : NULL;
    answer->taken = true;
    return true;
}

bool db_ask(struct db *db, struct arena *arena, struct db_query query, const char **cells,
            size_t count, struct err *err)
{
    struct first_row answer = {.arena = arena, .cells = cells, .count = count};
    memset(cells, 0, count * sizeof *cells);
    return db_each(db, query, keep_first, &answer, err);
}

struct listing {
    struct arena *arena;
    text_list *texts;
};

static bool keep_text(void *context, const struct str *cells, struct err *err)
{
    const struct listing *listing = context;
    texts_add(listing->arena, listing->texts, arena_text(listing->arena, cells[0]));
    return err_none(err);
}

bool db_texts(struct db *db, struct arena *arena, struct db_query query, text_list *texts,
              struct err *err)
{
    return db_each(db, query, keep_text, &(struct listing){arena, texts}, err);
}
