#include "agent/sync/discover.h"

#include "agent/source/database_query.h"
#include "agent/state/event.h"
#include "agent/state/health.h"
#include "agent/state/history.h"
#include "agent/state/resources.h"
#include "agent/state/warnings.h"
#include "platform/base/clock.h"
#include "platform/base/hash.h"
#include "platform/base/log.h"
#include "platform/base/text.h"

static struct map index_of(struct arena *arena, const found_list *tables)
{
    struct map index = {0};
    list_each (table, tables)
        map_put(arena, &index, hash_bytes(str_of(table->schema), 0), str_of(table->name),
                (size_t)(table - tables->at));
    return index;
}

static const struct found_table *look_up(const struct map *index, const found_list *tables,
                                         const struct found_table *table)
{
    size_t at = map_get(index, hash_bytes(str_of(table->schema), 0), str_of(table->name));
    return at == MAP_NONE ? NULL : &tables->at[at];
}

/* Counts one more that has or wants the key. Some destinations ignore case. */
static size_t claim(struct arena *arena, struct map *claims, const char *key, size_t more)
{
    const struct str folded = str_of(text_fold(arena, str_of(key)));
    size_t count = map_get(claims, 0, folded);
    count = (count == MAP_NONE ? 0 : count) + more;
    map_put(arena, claims, 0, folded, count);
    return count;
}

/* Of new tables that want one key none wins, so that a new state never gives it to another. */
static void give_keys(const struct job *job, found_list *tables)
{
    const struct discovery *discovery = job->resource->discovery;
    struct arena *arena = job->arena;
    struct map claims = {0};
    list_each (resource, &job->config->resources)
        if (text_equal(resource->connection, job->resource->connection))
            (void)claim(arena, &claims, resource->resource_key, 1);
    list_each (table, tables)
        (void)claim(arena, &claims,
                    table->key ? table->key : discovery_key(arena, discovery, table, false), 1);
    list_each (table, tables)
        if (!table->key)
            table->key = discovery_key(
                arena, discovery, table,
                claim(arena, &claims, discovery_key(arena, discovery, table, false), 0) > 1);
}

/* A new table may be that one under another name, and would be copied in the clear. */
static bool has_lost_protection(const struct job *job, const found_list *tables)
{
    list_each (item, &job->resource->discovery->settings) {
        const struct node *steps = node_get(item->value, "transform");
        bool hides = false, present = false;
        for (size_t i = 0; steps && i < steps->items.len; i++)
            hides |= node_get(steps->items.at[i].value, "drop") ||
                     node_get(steps->items.at[i].value, "hash");
        list_each (table, tables)
            present = present || (text_equal(table->key, item->key->text) && !table->missing);
        if (hides && !present)
            return true;
    }
    return false;
}

/* What a changed `include` brings in is meant. Under `onNew: add`, a table waits only for as long
 * as some protection is lost. */
static void admit(const struct job *job, const struct found *was, struct found *found)
{
    const struct discovery *discovery = job->resource->discovery;
    const bool lost = has_lost_protection(job, &found->tables);
    list_each (table, &found->tables) {
        bool fresh = (size_t)(table - found->tables.at) >= was->tables.len;
        bool reported =
            discovery->on_new == NEW_REPORT && !(fresh && found->patterns != was->patterns);
        table->withheld = (fresh || table->withheld) && (lost || reported) &&
                          !discovery_names(discovery, table) &&
                          !discovery_settings(discovery, table->key);
    }
}

static void find_warnings(const struct job *job, const struct found *found,
                          const found_list *listed, warning_list *warnings)
{
    list_each (table, &found->tables)
        if (table->withheld && !table->missing && resources_wants(job, table))
            warning_add(job->arena, warnings, WARNING_TABLES_NEW, 1, found_name(job->arena, table));
    list_each (pattern, &job->resource->discovery->include) {
        bool matched = false;
        list_each (table, listed)
            matched = matched || discovery_takes(*pattern, table);
        warning_add(job->arena, warnings, WARNING_TABLES_UNMATCHED, !matched,
                    matched ? NULL : *pattern);
    }
}

/* A table keeps its place in the list, and its key, for good. `warnings` gets those that stand. */
static struct found merge(const struct job *job, const struct found *was, const found_list *listed,
                          warning_list *warnings)
{
    struct arena *arena = job->arena;
    const struct discovery *discovery = job->resource->discovery;
    const struct map known = index_of(arena, &was->tables), present = index_of(arena, listed);
    struct found found = {.naming = discovery->naming};
    list_each (pattern, &discovery->include)
        found.patterns += strpbrk(*pattern, "*?[") ? hash_bytes(str_of(*pattern), 0) : 0;
    list_each (pattern, &discovery->exclude)
        found.patterns += strpbrk(*pattern, "*?[") ? hash_bytes(str_of(*pattern), 1) : 0;
    found.patterns |= 1;
    list_each (table, &was->tables) {
        struct found_table *kept = list_add(arena, &found.tables);
        *kept = *table;
        kept->missing = !look_up(&present, listed, table);
    }
    list_each (table, listed)
        if (!look_up(&known, &was->tables, table) && resources_wants(job, table))
            *list_add(arena, &found.tables) = *table;
    give_keys(job, &found.tables);
    admit(job, was, &found);
    find_warnings(job, &found, listed, warnings);
    return found;
}

static void announce(const struct job *listing, const struct found_table *table)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct job within = job_within(listing, &arena);
    const char *connection = listing->resource->connection;
    const struct job job =
        job_named(&within, arena_printf(&arena, "%s/%s", connection, table->key));
    struct event event = event_new(&job, table->missing ? "table.removed" : "table.added", NULL);
    json_add_text(event.data, "table", arena_printf(&arena, "%s.%s", table->schema, table->name));
    if (!table->missing)
        json_add_flag(event.data, "copied", !table->withheld);
    event_put(&job, event);
    if (!table->missing && !table->withheld)
        log_note("%s: found the table %s", connection, found_name(&arena, table));
}

/* What the first listing finds is no news. */
static void keep(const struct job *job, const struct found *was, const struct found *found)
{
    bool changed = was->tables.len != found->tables.len || was->patterns != found->patterns;
    for (size_t i = 0; was->tables.len && i < found->tables.len; i++) {
        const struct found_table *now = &found->tables.at[i],
                                 *old = i < was->tables.len ? &was->tables.at[i] : NULL;
        if (old && old->missing == now->missing && old->withheld == now->withheld)
            continue;
        changed = true;
        if (resources_wants(job, now))
            announce(job, now);
    }
    if (changed)
        found_save(job, found);
}

static bool list(const struct job *job, found_list *listed, struct err *err)
{
    if (!database_tables_list(job->arena, job->resource, job->store, listed, err))
        return false;
    list_each (table, listed)
        if (discovery_wants(job->resource->discovery, table))
            return true;
    err_set(err, ERR_OPERATOR, "tables.none", "the source shows %s, and `tables` takes none",
            text_plural(job->arena, listed->len, "table"));
    return err_hint(err, "Nothing is removed. Check the database in `dsn`, the user's rights, and "
                         "`tables.include`.");
}

bool discover(const struct job *job, struct found *found, struct err *err)
{
    found_list listed = {0};
    warning_list warnings = {0};
    struct found was;
    struct err unkept = {0};
    const bool ok = list(job, &listed, err), keeps = !job->rehearsal;
    if (keeps)
        store_begin(job->store);
    bool known = found_load(job, &was, keeps ? store_failure(job->store) : &unkept);
    *found = ok && known ? merge(job, &was, &listed, &warnings) : was;
    if (keeps) {
        const struct outcome failed = job_failed(job, err);
        keep(job, &was, found);
        if (!ok)
            history_add(job, &failed);
        health_update(job,
                      &(struct health_news){&failed.failure, &(struct failure){0}, .caught_up = ok},
                      clock_now());
        warnings_update(job, ok ? &warnings : NULL);
        (void)store_commit(job->store, &unkept);
    } else {
        list_each (warning, &warnings)
            warning_log(job->resource->connection, warning);
    }
    if (ok && !err_none(&unkept)) {
        *err = unkept;
        *found = was;
    }
    return err_none(err);
}
