#include "agent/alert/alert.h"

#include "platform/base/clock.h"
#include "platform/base/map.h"
#include "platform/base/text.h"

/* They keep a message within what Slack and Teams take. */
enum { PARAGRAPHS_MOST = 12, TITLE_BYTES = 200, DETAIL_BYTES = 600, REST_BYTES = 2400 };

/* A trouble that comes back within a day must be gone this many times as long to count as over. */
enum { PATIENCE_GROWS = 8 };
#define REMEMBERED CLOCK_DAY
#define LONGEST_CALM (6 * CLOCK_HOUR)

struct episode {
    const char *key, *title;
    int64_t since, gone_at, told_at; /* the last two are 0 until then */
    bool due;                        /* it has lasted long enough to be told */
    bool over;                       /* and all has been told */
    uint64_t returns;
    text_list cases; /* that have been told */
};

struct memory {
    LIST(struct episode) episodes;
};

#define AT(member) offsetof(struct episode, member)

static const struct json_layout episode_layout[] = {
    {"key", JSON_TEXT, AT(key)},         {"title", JSON_TEXT, AT(title)},
    {"since", JSON_COUNT, AT(since)},    {"goneAt", JSON_COUNT, AT(gone_at)},
    {"toldAt", JSON_COUNT, AT(told_at)}, {"due", JSON_FLAG, AT(due)},
    {"over", JSON_FLAG, AT(over)},       {"returns", JSON_COUNT, AT(returns)},
    {"cases", JSON_TEXTS, AT(cases)},    {0},
};

static const struct json_layout memory_layout[] = {
    {"episodes", JSON_LIST, offsetof(struct memory, episodes), episode_layout,
     sizeof(struct episode)},
    {0},
};

static const char *memory_text(struct arena *arena, const struct memory *memory)
{
    cJSON *object = json_object(arena);
    json_pack(object, memory_layout, memory);
    return json_line(arena, object);
}

static const char *shortened(struct arena *arena, const char *text, size_t most)
{
    struct str safe = str_of(text_safe(arena, str_of(text)));
    return safe.len <= most
               ? safe.at
               : arena_printf(arena, "%.*s…", (int)text_valid_len((struct str){safe.at, most}),
                              safe.at);
}

/* After the clock has been put back, what lies in the future counts as long past. */
static bool has_lasted(int64_t since, int64_t span, int64_t now)
{
    return now - since >= span || since > now;
}

static int64_t calm_for(const struct config_alert *alert, const struct episode *episode)
{
    int64_t calm = alert->after;
    for (uint64_t i = 0; i < episode->returns && calm && calm < LONGEST_CALM; i++)
        calm = calm * PATIENCE_GROWS < LONGEST_CALM ? calm * PATIENCE_GROWS : LONGEST_CALM;
    return calm;
}

/* `present` has the index of each trouble by its key. */
static struct memory observe(struct arena *arena, const struct config_alert *alert,
                             const struct memory *was, const trouble_list *troubles,
                             const struct map *present, int64_t now)
{
    struct memory memory = {0};
    struct map known = {0};
    list_each (old, &was->episodes) {
        struct episode episode = *old;
        bool there = map_get(present, 0, str_of(episode.key)) != MAP_NONE;
        map_put(arena, &known, 0, str_of(episode.key), 0);
        if (there && episode.over)
            episode = (struct episode){episode.key, .since = now, .returns = episode.returns + 1};
        episode.gone_at = there ? 0 : episode.gone_at ? episode.gone_at : now;
        episode.over |= !there && !episode.due;
        if (!episode.over ||
            ((episode.told_at || episode.returns) && !has_lasted(episode.gone_at, REMEMBERED, now)))
            *list_add(arena, &memory.episodes) = episode;
    }
    list_each (trouble, troubles)
        if (map_get(present, 0, str_of(trouble->key)) == (size_t)(trouble - troubles->at) &&
            map_get(&known, 0, str_of(trouble->key)) == MAP_NONE)
            *list_add(arena, &memory.episodes) = (struct episode){trouble->key, .since = now};
    list_each (episode, &memory.episodes) {
        if (episode->gone_at)
            continue;
        episode->title = shortened(
            arena, troubles->at[map_get(present, 0, str_of(episode->key))].title, TITLE_BYTES);
        episode->due |= has_lasted(episode->since, alert->after, now);
    }
    return memory;
}

struct draft {
    struct arena *arena;
    struct message message;
    text_list rest; /* the headings that found no room for their text */
    uint64_t count;
};

static void add(struct draft *draft, const char *heading, const char *text)
{
    if (!draft->count++)
        draft->message.subject = heading;
    if (draft->count <= PARAGRAPHS_MOST)
        texts_add(draft->arena, &draft->message.paragraphs,
                  arena_printf(draft->arena, "%s\n%s", heading, text));
    else
        texts_add(draft->arena, &draft->rest, heading);
}

/* The told cases and those of the trouble, each once. */
static text_list all_cases(struct arena *arena, const struct episode *episode,
                           const struct trouble *trouble)
{
    const text_list *both[] = {&episode->cases, &trouble->cases};
    struct map seen = {0};
    text_list all = {0};
    for (size_t i = 0; i < COUNT(both); i++) {
        list_each (each, both[i]) {
            if (map_get(&seen, 0, str_of(*each)) == MAP_NONE)
                texts_add(arena, &all, *each);
            map_put(arena, &seen, 0, str_of(*each), 0);
        }
    }
    return all;
}

static void tell_lasting(struct draft *draft, const struct config_alert *alert,
                         struct episode *episode, const struct trouble *trouble, int64_t now)
{
    struct arena *arena = draft->arena;
    const text_list cases = all_cases(arena, episode, trouble);
    bool news =
        !episode->told_at || (cases.len > episode->cases.len &&
                              has_lasted(episode->told_at, alert->after * PATIENCE_GROWS, now));
    if (!news && !(alert->remind && has_lasted(episode->told_at, alert->remind, now)))
        return;
    add(draft, news ? episode->title : arena_printf(arena, "Reminder: %s", episode->title),
        arena_printf(arena, "%s Since %s UTC.", shortened(arena, trouble->detail, DETAIL_BYTES),
                     clock_format(arena, episode->since, "%F %R")));
    episode->told_at = now;
    episode->cases = cases;
}

static void tell_ended(struct draft *draft, struct episode *episode, int64_t now)
{
    struct arena *arena = draft->arena;
    add(draft, arena_printf(arena, "Over: %s", episode->title),
        arena_printf(arena, "It lasted from %s to %s UTC%s.",
                     clock_format(arena, episode->since, "%F %R"),
                     clock_format(arena, episode->gone_at, "%F %R"),
                     episode->told_at ? "" : ", while no alert could be sent"));
    episode->told_at = now;
    episode->over = true;
}

struct news news_of(struct arena *arena, const struct config_alert *alert, const char *sender,
                    const cJSON *stored, const trouble_list *troubles, int64_t now)
{
    struct memory memory = {0};
    struct map present = {0};
    struct draft draft = {.arena = arena};
    json_unpack(arena, stored, memory_layout, &memory);
    list_each (trouble, troubles)
        if (alert->when >> trouble->kind & 1)
            map_put(arena, &present, 0, str_of(trouble->key), (size_t)(trouble - troubles->at));
    memory = observe(arena, alert, &memory, troubles, &present, now);
    struct news news = {.unsent = memory_text(arena, &memory)};
    list_each (episode, &memory.episodes)
        if (episode->due && !episode->gone_at)
            tell_lasting(&draft, alert, episode,
                         &troubles->at[map_get(&present, 0, str_of(episode->key))], now);
    list_each (episode, &memory.episodes)
        if (!episode->over && episode->gone_at &&
            has_lasted(episode->gone_at, calm_for(alert, episode), now))
            tell_ended(&draft, episode, now);
    if (draft.rest.len)
        texts_add(arena, &draft.message.paragraphs,
                  arena_printf(arena, "And %s more\n%s.", text_count(arena, draft.rest.len),
                               shortened(arena, texts_join(arena, &draft.rest, "; "), REST_BYTES)));
    news.message = draft.message;
    news.message.subject = arena_printf(
        arena, "Siphon %s: %s%s", shortened(arena, sender, TITLE_BYTES),
        draft.count ? draft.message.subject : "",
        draft.count > 1 ? arena_printf(arena, ", and %s more", text_count(arena, draft.count - 1))
                        : "");
    news.sent = memory_text(arena, &memory);
    return news;
}
