#include "agent/compare/verdicts.h"

#include "platform/crypto/crypto.h"
#include "storage/sorter.h"

/* An item is the id with its NUL, one of these, and each column's name with its NUL. The first
 * three are enum difference_kind. */
enum note { NOTE_CHANGED = DIFFERENCE_CELLS + 1, NOTE_UNSENT };

struct verdicts {
    const struct job *job;
    struct sorter *items;
    struct keyindex *index;
    struct buf *text;
    text_list columns;
    struct sorter_item ahead;
    bool more;
};

struct verdicts *verdicts_open(const struct job *job)
{
    const struct verdicts verdicts = {
        job, sorter_open(job->arena, store_folder(job->store), SORTER_MEMORY),
        .text = crypto_buffer(job->arena)};
    return arena_copy(job->arena, &verdicts, sizeof verdicts);
}

static bool add(struct verdicts *verdicts, struct str id, unsigned note, const text_list *columns,
                struct err *err)
{
    verdicts->text->len = 0;
    buf_add(verdicts->text, id);
    buf_char(verdicts->text, '\0');
    buf_char(verdicts->text, (char)note);
    list_each (name, columns)
        buf_add(verdicts->text, (struct str){*name, strlen(*name) + 1});
    return sorter_add(verdicts->items, keyindex_hash(verdicts->text->at), buf_str(verdicts->text),
                      err);
}

bool verdicts_add(void *verdicts, const struct difference *difference, struct err *err)
{
    return add(verdicts, difference->id, difference->kind, &difference->columns, err);
}

bool verdicts_add_change(struct verdicts *verdicts, struct str id, enum row_action action,
                         bool sent, struct err *err)
{
    return add(verdicts, id, sent || action == ROW_GONE ? NOTE_CHANGED : NOTE_UNSENT,
               &(text_list){0}, err);
}

/* Takes the items of the next id, and returns a bit for each of their notes. */
static unsigned gather(struct verdicts *verdicts, struct verdict *verdict, struct err *err)
{
    struct sorter_item *item = &verdicts->ahead;
    unsigned notes = 0;
    verdicts->text->len = verdicts->columns.len = 0;
    buf_add(verdicts->text, item->payload);
    struct str rest = buf_str(verdicts->text);
    const struct str id = str_take(&rest, strlen(rest.at) + 1);
    for (rest = str_from(rest, 1); rest.len;)
        texts_add(verdicts->job->arena, &verdicts->columns,
                  str_take(&rest, strlen(rest.at) + 1).at);
    *verdict = (struct verdict){item->key, {.id = str_of(id.at), .columns = verdicts->columns}};
    for (; verdicts->more && item->key == verdict->hash && str_starts(item->payload, id);
         verdicts->more = sorter_next(verdicts->items, item, err))
        notes |= 1U << item->payload.at[id.len];
    return notes;
}

static void show(struct arena *arena, struct tally *tally, const struct difference *difference)
{
    uint64_t *counts[] = {&tally->missing, &tally->extra, &tally->different};
    struct difference *copy =
        ++*counts[difference->kind] <= COMPARE_SHOWN ? list_add(arena, &tally->first) : NULL;
    if (copy)
        *copy = (struct difference){difference->kind, str_of(arena_text(arena, difference->id))};
    list_each (name, &difference->columns) {
        if (!texts_have(&tally->columns, *name))
            texts_add(arena, &tally->columns, arena_text(arena, str_of(*name)));
        if (copy)
            texts_add(arena, &copy->columns, arena_text(arena, str_of(*name)));
    }
}

/* A row without a record is Siphon's own if the key index has it. A state that has delivered
 * nothing cannot tell, and takes it for that unless the mode deletes. */
static bool judge(struct verdict *verdict, unsigned notes, bool knows, struct tally *tally)
{
    const bool has_row = notes & 1U << DIFFERENCE_EXTRA, unsent = notes & 1U << NOTE_UNSENT;
    const bool found = notes & (1U << DIFFERENCE_MISSING | 1U << DIFFERENCE_CELLS);
    verdict->unread = unsent || notes & 1U << NOTE_CHANGED;
    if (!found && !has_row && !unsent)
        return false;
    tally->same -= found;
    verdict->difference.kind = unsent    ? (has_row ? DIFFERENCE_CELLS : DIFFERENCE_MISSING)
                               : has_row ? DIFFERENCE_EXTRA
                               : notes & 1U << DIFFERENCE_CELLS ? DIFFERENCE_CELLS
                                                                : DIFFERENCE_MISSING;
    const bool own = verdict->entry.id ? verdict->entry.parent != KEYINDEX_STRAY : !knows;
    const bool waits = verdict->unread && tally->queued.len,
               kept = has_row && !verdict->unread && own;
    tally->waiting += waits;
    tally->kept += kept;
    tally->unread += verdict->unread && !waits;
    return !waits && !kept;
}

bool verdicts_next(struct verdicts *verdicts, uint64_t generation, struct tally *tally,
                   struct verdict *verdict, struct err *err)
{
    const struct job *job = verdicts->job;
    if (!verdicts->index) {
        verdicts->index =
            keyindex_open(job->arena, job->store,
                          &(struct keyindex_update){job->resource->name, generation}, err);
        verdicts->more = verdicts->index && sorter_next(verdicts->items, &verdicts->ahead, err);
    }
    while (verdicts->more) {
        const unsigned notes = gather(verdicts, verdict, err);
        if (!err_none(err) || !keyindex_look(verdicts->index, verdict->hash,
                                             verdict->difference.id.at, &verdict->entry, err))
            return false;
        if (judge(verdict, notes, generation || config_deletes(job->resource), tally)) {
            show(job->arena, tally, &verdict->difference);
            return true;
        }
    }
    return false;
}
