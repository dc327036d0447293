#include "agent/capture/span.h"

#include "agent/record/render.h"
#include "platform/base/hash.h"
#include "platform/crypto/crypto.h"
#include "platform/db/pgoutput.h"
#include "storage/sorter.h"

enum { FETCH_KEYS = 2000, FETCH_BYTES = 1 << 20 };

#define NOWHERE SIZE_MAX

/* What happens to one key. A change of key makes two. */
struct key_event {
    enum { KEY_GONE, KEY_WHOLE, KEY_LACKING } kind;
    const struct str *cells; /* in the order of the table's columns */
    uint64_t number;
};

struct walk {
    struct arena *arena;
    struct span *span;
    bool (*visit)(struct walk *, const struct key_event *, struct err *);
    LIST(size_t) key;    /* the places of its columns */
    LIST(size_t) places; /* of the last RELATION's columns */
    bool identified;     /* its replica identity covers the key */
    bool complete;       /* it has every column, in order */
    struct str *old, *row;
    uint64_t events;
    struct buf *scratch;

    struct sorter *keys; /* in a survey */

    struct rows *rows, *gone; /* and when emitting */
    struct str *key_cells;
    uint64_t next_superseded;
    size_t wanted; /* the keys in `scratch`, to be fetched */
};

static size_t place_of(const struct walk *walk, struct str name)
{
    const struct shape *catalog = walk->span->table->catalog;
    size_t place = 0;
    while (place < catalog->fields.len && !str_equal(name, str_of(catalog->fields.at[place].name)))
        place++;
    return place < catalog->fields.len ? place : NOWHERE;
}

static void bind_relation(struct walk *walk, struct pgoutput_list columns)
{
    size_t in_order = 0, identifying = 0;
    if (columns.count > walk->places.len)
        walk->places.at = arena_alloc(walk->arena, columns.count * sizeof(size_t));
    walk->places.len = columns.count;
    list_each (place, &walk->places) {
        const struct pgoutput_column column = pgoutput_take_column(&columns);
        in_order += (*place = place_of(walk, column.name)) == in_order;
        list_each (part, &walk->key)
            identifying += *part == *place && column.identifies;
    }
    walk->identified = identifying == walk->span->journal->key.len;
    walk->complete = in_order == walk->span->table->columns->len;
}

/* A value that is left out is never NULL, and may be in the old row. Returns whether `cells` are
 * what a read would give. */
static bool spread(const struct walk *walk, struct pgoutput_list tuple, struct str *cells)
{
    const db_column_list *columns = walk->span->table->columns;
    bool whole = walk->complete;
    memset(cells, 0, columns->len * sizeof *cells);
    for (size_t i = 0; i < tuple.count && i < walk->places.len; i++) {
        const struct pgoutput_cell cell = pgoutput_take_cell(&tuple);
        const size_t place = walk->places.at[i];
        if (place == NOWHERE)
            continue;
        cells[place] = cell.left_out ? walk->old[place] : cell.text;
        whole &= cells[place].at ? !columns->at[place].converted : !cell.left_out;
    }
    return whole;
}

static bool take_change(struct walk *walk, const struct pgoutput *change, struct err *err)
{
    const bool deletes = change->kind == PGOUTPUT_DELETE;
    bool keyed =
        walk->identified && (deletes ? change->old : change->row).count == walk->places.len;
    bool leaves = deletes;
    (void)spread(walk, change->old, walk->old);
    const bool whole = spread(walk, change->row, walk->row);
    list_each (part, &walk->key) {
        keyed = keyed && (deletes || walk->row[*part].at) &&
                (!change->old.count || walk->old[*part].at);
        leaves = leaves ||
                 (keyed && change->old.count && !str_equal(walk->old[*part], walk->row[*part]));
    }
    if ((walk->span->broken = !keyed))
        return true;
    return (!leaves ||
            walk->visit(walk, &(struct key_event){KEY_GONE, walk->old, ++walk->events}, err)) &&
           (deletes || walk->visit(walk,
                                   &(struct key_event){whole ? KEY_WHOLE : KEY_LACKING, walk->row,
                                                       ++walk->events},
                                   err));
}

/* Whether the transaction is in the span. `*more` is cleared if no later one can be. */
static bool enter(struct span *span, const struct pgoutput *begin, uint64_t block, bool *more)
{
    if (cut_has(&span->from, begin->commit, begin->xid))
        return false;
    if (span->seen && cut_has(span->seen, begin->commit, begin->xid))
        span->to.before = begin->commit + 1;
    if (cut_has(&span->to, begin->commit, begin->xid))
        return true;
    span->spent = block < span->spent ? block : span->spent;
    *more = !span->seen;
    return false;
}

static bool walk_journal(struct walk *walk, struct err *err)
{
    struct span *span = walk->span;
    struct buf *block = crypto_buffer(walk->arena);
    bool more = true, inside = false;
    for (uint64_t number = span->journal->first;
         more && !span->broken && number < span->journal->end; number++) {
        if (!journal_read(span->job, number, block, err))
            return false;
        span->broken = !block->len;
        for (struct str rest = buf_str(block); rest.len && more && !span->broken;) {
            const struct str bytes = str_take_sized(&rest);
            struct pgoutput message;
            if (!inside && !str_starts(bytes, STR("B")) && !str_starts(bytes, STR("R")))
                continue;
            if (!pgoutput_parse(bytes, &message) || message.kind == PGOUTPUT_TRUNCATE)
                span->broken = true;
            else if (message.kind == PGOUTPUT_BEGIN)
                inside = enter(span, &message, number, &more);
            else if (message.kind == PGOUTPUT_RELATION)
                bind_relation(walk, message.columns);
            else if (!take_change(walk, &message, err))
                return false;
        }
    }
    return true;
}

static struct walk walk_open(struct arena *arena, struct span *span)
{
    const db_column_list *columns = span->table->columns;
    struct walk walk = {.arena = arena,
                        .span = span,
                        .old = arena_alloc(arena, columns->len * sizeof *walk.old),
                        .row = arena_alloc(arena, columns->len * sizeof *walk.row),
                        .scratch = crypto_buffer(arena)};
    list_each (name, &span->journal->key) {
        const size_t place = place_of(&walk, str_of(*name));
        if (place != NOWHERE && !columns->at[place].converted)
            *list_add(arena, &walk.key) = place;
    }
    return walk;
}

/* Payloads sort by key, and then by number. */
static bool note_event(struct walk *walk, const struct key_event *event, struct err *err)
{
    struct buf *payload = walk->scratch;
    payload->len = 0;
    list_each (part, &walk->key)
        buf_sized(payload, event->cells[*part]);
    const uint64_t hash = hash_bytes(buf_str(payload), 0);
    buf_u64(payload, event->number << 1 | (event->kind == KEY_LACKING));
    return sorter_add(walk->keys, hash, buf_str(payload), err);
}

static bool find_superseded(struct walk *walk, struct err *err)
{
    struct span *span = walk->span;
    struct buf *last_key = walk->scratch;
    uint64_t last = 0;
    for (struct sorter_item item; sorter_next(walk->keys, &item, err);) {
        const struct str key = str_take(&item.payload, item.payload.len - sizeof last);
        const bool same = last && str_equal(key, buf_str(last_key));
        if (same && !sorter_add(span->superseded, last >> 1, STR(""), err))
            return false;
        span->fetches |= !same && last & 1;
        last = str_take_u64(&item.payload);
        last_key->len = 0;
        buf_add(last_key, key);
    }
    span->fetches |= last & 1;
    return err_none(err);
}

bool span_survey(struct arena *arena, struct span *span, struct err *err)
{
    SCOPED(arena_free) struct arena briefly = {0};
    const char *folder = store_folder(span->job->store);
    struct walk walk = walk_open(&briefly, span);
    walk.visit = note_event;
    walk.keys = sorter_open(&briefly, folder, SORTER_MEMORY);
    span->superseded = sorter_open(arena, folder, SORTER_MEMORY / 2);
    span->spent = span->journal->end;
    span->broken = span->fetches = false;
    return walk_journal(&walk, err) && find_superseded(&walk, err);
}

bool span_pass_over(struct span *span, struct err *err)
{
    SCOPED(crypto_wipe) struct buf block = {0};
    for (span->spent = span->journal->first; span->spent < span->journal->end; span->spent++) {
        if (!journal_read(span->job, span->spent, &block, err))
            return false;
        for (struct str rest = buf_str(&block); rest.len;) {
            const struct str bytes = str_take_sized(&rest);
            struct pgoutput begin;
            if (str_starts(bytes, STR("B")) && pgoutput_parse(bytes, &begin) &&
                !cut_has(&span->to, begin.commit, begin.xid))
                return true;
        }
    }
    return true;
}

static bool take_fetched(void *rows, const struct str *cells, struct err *err)
{
    return database_rows_take(rows, cells, err);
}

static bool fetch(struct walk *walk, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct open_table *table = walk->span->table;
    text_list names = {0}, values = {0};
    if (!walk->wanted)
        return true;
    list_each (part, &walk->key) {
        const struct db_column *column = &table->columns->at[*part];
        texts_add(&arena, &values,
                  arena_printf(&arena, "(k ->> %zu)::%s", names.len, column->type));
        texts_add(&arena, &names, db_quote(&arena, column->name));
    }
    const char *keys = arena_printf(&arena, "[%s]", buf_text(walk->scratch) + 1);
    const char *sql = arena_printf(
        &arena, "%s WHERE (%s) IN (SELECT %s FROM json_array_elements($1::json) AS j (k))",
        table->select, texts_join(&arena, &names, ", "), texts_join(&arena, &values, ", "));
    walk->scratch->len = walk->wanted = 0;
    return db_each(table->db, (struct db_query){sql, &keys, 1}, take_fetched, table->rows, err);
}

static bool want(struct walk *walk, const struct str *cells, struct err *err)
{
    list_each (part, &walk->key) {
        buf_add(walk->scratch, part == walk->key.at ? STR(",[") : STR(","));
        render_json(walk->scratch, (struct value){VALUE_STRING, cells[*part]});
    }
    buf_char(walk->scratch, ']');
    return (++walk->wanted < FETCH_KEYS && walk->scratch->len < FETCH_BYTES) || fetch(walk, err);
}

static bool emit_event(struct walk *walk, const struct key_event *event, struct err *err)
{
    struct sorter_item item;
    if (walk->next_superseded < event->number)
        walk->next_superseded =
            sorter_next(walk->span->superseded, &item, err) ? item.key : UINT64_MAX;
    if (walk->next_superseded == event->number || !err_none(err))
        return err_none(err);
    if (event->kind != KEY_GONE)
        return event->kind == KEY_WHOLE ? database_rows_take(walk->rows, event->cells, err)
                                        : want(walk, event->cells, err);
    for (size_t i = 0; i < walk->key.len; i++)
        walk->key_cells[i] = event->cells[walk->key.at[i]];
    return database_rows_take(walk->gone, walk->key_cells, err);
}

/* The log spells every time in its own way, and every instant in UTC. */
bool span_emit(struct span *span, const struct sink *sink, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct open_table *table = span->table;
    struct walk walk = walk_open(&arena, span);
    db_column_list logged = {0}, key = {0};
    struct sink of_gone = *sink;
    of_gone.record = sink->gone;
    logged.len = table->columns->len;
    logged.at = arena_copy(&arena, table->columns->at, logged.len * sizeof *logged.at);
    list_each (column, &logged)
        column->spaced = column->kind == KIND_TIME;
    list_each (part, &walk.key)
        *list_add(&arena, &key) = logged.at[*part];
    walk.visit = emit_event;
    walk.key_cells = arena_alloc(&arena, key.len * sizeof *walk.key_cells);
    walk.rows = database_rows_open(&arena, table->db, &logged, sink);
    walk.gone = database_rows_open(&arena, table->db, &key, &of_gone);
    span->seen = NULL;
    return walk_journal(&walk, err) && fetch(&walk, err);
}
