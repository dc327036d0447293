/* `forEach`: one list for each parent. They are read one after another, and the first pages of the
 * next few are asked for meanwhile. */
#include "agent/source/http_parents.h"

#include "platform/crypto/crypto.h"
#include "storage/sorter.h"

struct lane {
    struct api api;
    struct buf *parent, *path;
    bool busy;
};

struct walk {
    struct lists lists;
    struct sorter *parents;
    struct buf *last; /* parent, since several may have the same values */
    uint64_t asked, vanished;
};

/* Leaves it idle after the last parent. */
static bool fill(struct walk *walk, struct lane *lane, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct sorter_item item;
    while ((lane->busy = walk->parents && sorter_next(walk->parents, &item, err)) &&
           str_equal(item.payload, buf_str(walk->last)))
        continue;
    if (!lane->busy) {
        walk->parents = NULL;
        return err_none(err);
    }
    walk->last->len = lane->parent->len = lane->path->len = 0;
    buf_add(walk->last, item.payload);
    buf_add(lane->parent, item.payload);
    lane->api.parent = buf_str(lane->parent);
    const char *path = http_parents_fill(&arena, lane->api.options->path, lane->api.parent, err);
    buf_add(lane->path, str_of(path));
    return path &&
           http_request_ahead(&lane->api, http_request_first(&arena, &lane->api, path), err);
}

/* A complete read needs no word on each parent. */
static bool tell_whole(const struct walk *walk, const struct lane *lane, struct err *err)
{
    SCOPED(buf_free) struct buf record = {0};
    const struct source_call *call = walk->lists.call;
    if (!walk->lists.unit->resumed || !call->sink->gone || !config_deletes(call->resource))
        return true;
    member_put(&record, (struct member){STR(CONFIG_PARENT), {VALUE_OBJECT, lane->api.parent}});
    return call->sink->gone(call->sink->context, buf_str(&record), 0, err);
}

static bool read_lane(struct walk *walk, struct lane *lane, struct err *err)
{
    const step_list *steps = &walk->lists.call->resource->transform;
    const enum list_end end = http_list_read(&walk->lists, &lane->api, buf_text(lane->path), err);
    walk->asked++;
    walk->vanished += end == LIST_VANISHED;
    if (end == LIST_FAILED && !steps_have(steps, STEP_DROP) && !steps_have(steps, STEP_HASH))
        err_locate(err, "%.*s", (int)strcspn(buf_text(lane->path), "?"), lane->path->at);
    return end == LIST_DOUBTFUL || (end >= LIST_WHOLE && tell_whole(walk, lane, err));
}

static void doubt_vanished(struct walk *walk, const struct paging *paging)
{
    if (walk->asked && walk->vanished == walk->asked && !paging->ends_with[END_404])
        http_lists_doubt(
            &walk->lists,
            (struct doubt){
                "the API has answered 404 for every parent. Check `path`. If that is how it "
                "says that there are no children, set `paginate: { endsWith: [404] }`"});
}

bool http_each_read(const struct source_call *call, struct unit *unit, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const size_t count = ((const struct api_options *)call->resource->source.options)->parallel;
    struct lane *lanes = arena_alloc(&arena, count * sizeof *lanes);
    struct walk walk = {.last = crypto_buffer(&arena)};
    struct api api;
    if (!http_request_open(&arena, call, &api, err) ||
        !http_lists_open(&api, unit, &walk.lists, err) ||
        !(walk.parents = http_parents_read(&arena, &walk.lists, err)))
        return false;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        lanes[i] = (struct lane){http_request_beside(&arena, &api), crypto_buffer(&arena),
                                 crypto_buffer(&arena)};
        ok = fill(&walk, &lanes[i], err);
    }
    for (size_t i = 0; ok && lanes[i].busy; i = i + 1 < count ? i + 1 : 0)
        ok = read_lane(&walk, &lanes[i], err) && fill(&walk, &lanes[i], err);
    if (ok)
        doubt_vanished(&walk, api.paging);
    if (unit->partial)
        unit->position = call->position;
    if (call->resource->detect_deletes && config_may_resume(call->resource) &&
        !call->resource->full_every)
        warning_add(call->arena, &unit->warnings, WARNING_DELETES_UNSEEN, 1, NULL);
    http_lists_finish(&walk.lists);
    return ok;
}
