/* `siphon home serve`: a process for each core answers sites, one watches for silence and prunes,
 * one forwards events, and one sends alerts. Any that ends is started again. */
#include "agent/home/home.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/alert/alert.h"
#include "agent/connect/webhook.h"
#include "platform/base/log.h"
#include "platform/base/version.h"
#include "platform/os/child.h"
#include "platform/os/file.h"

enum {
    WATCHER,
    FORWARDER,
    ALERTER,
    CONSOLE,
    FIRST_LISTENER,
    MOST_LISTENERS = 8,
    MOST_PASSED_OVER = 20
};

struct home {
    struct arena *arena;
    struct fleet *fleet;
    struct server_setup setup, console;
    pid_t children[FIRST_LISTENER + MOST_LISTENERS];
    size_t count;
};

static void log_if_new(struct err *last, const struct err *err)
{
    if (!err_none(err) && !text_equal(last->code, err->code))
        log_error(err);
    *last = *err;
}

static _Noreturn void watch(struct fleet *fleet)
{
    struct err last = {0};
    for (int64_t since = clock_steady(), before = since;; clock_sleep(CLOCK_SECOND)) {
        struct err err = {0};
        int64_t now = clock_steady();
        if (now - before > 10 * CLOCK_SECOND) /* the database stalled, and sites with it */
            since = now;
        before = now;
        if (!fleet_end(fleet,
                       fleet_begin(fleet, &err) && receive_note_silence(fleet, now - since, &err) &&
                           receive_prune(fleet, &err),
                       &err))
            since = clock_steady();
        log_if_new(&last, &err);
    }
}

enum { NUMBER, ID, EVENT, SITE, CELLS };

/* The oldest that is of none of the `refused` sites. Of several homes only one finds any, so that
 * the order holds. It keeps the lock with its connection. */
static bool find_unsent(struct fleet *fleet, struct arena *arena, const text_list *refused,
                        const char *cells[CELLS], struct err *err)
{
    return fleet_ask(fleet, arena,
                     fleet_sql("SELECT number, md5(site || ' ' || id), event, site FROM events "
                               "WHERE unsent AND site <> ALL (string_to_array($1, E'\\n')) AND "
                               "(SELECT pg_try_advisory_lock(8470, 2)) ORDER BY number LIMIT 1",
                               texts_join(arena, refused, "\n")),
                     cells, CELLS, err) &&
           cells[NUMBER];
}

static bool forward_one(struct fleet *fleet, struct arena *arena, struct webhook *hook,
                        const char *const cells[CELLS], struct err *err)
{
    const char *sent = "UPDATE events SET unsent = false WHERE number = $1::bigint";
    if (webhook_post(hook, arena_printf(arena, "msg_%s", cells[ID]), str_of(cells[EVENT]), err))
        return fleet_run(fleet, fleet_sql(sent, cells[NUMBER]), err);
    err_locate(err, "an event of site %s", cells[SITE]);
    return false;
}

/* An event that the receiver refuses holds up only its own site, and is told of in `refusal`. */
static bool forward_all(struct fleet *fleet, struct err *refusal, struct err *err)
{
    SCOPED(arena_free) struct arena session = {0};
    struct webhook hook = {0};
    for (text_list refused = {0};;) {
        SCOPED(arena_free) struct arena arena = {0};
        const char *cells[CELLS];
        if (!find_unsent(fleet, &arena, &refused, cells, err) ||
            (!hook.web.http && !webhook_open(&session, &fleet->config->webhook, NULL, &hook, err)))
            return err_none(err);
        if (forward_one(fleet, &arena, &hook, cells, err))
            continue;
        if (!text_equal(err->code, "http.refused") || refused.len == MOST_PASSED_OVER)
            return false;
        texts_add(&session, &refused, arena_text(&session, str_of(cells[SITE])));
        *refusal = *err;
        *err = (struct err){0};
    }
}

static _Noreturn void forward(struct fleet *fleet)
{
    struct err last = {0};
    for (int64_t pause = CLOCK_SECOND;; clock_sleep(web_jitter(pause) + last.retry_after)) {
        struct err refusal = {0}, err = {0};
        if (forward_all(fleet, &refusal, &err))
            err = refusal;
        else
            fleet_close(fleet);
        pause = err_none(&err) ? CLOCK_SECOND : pause < CLOCK_MINUTE / 2 ? 2 * pause : CLOCK_MINUTE;
        log_if_new(&last, &err);
    }
}

static _Noreturn void alert(struct fleet *fleet)
{
    for (struct err last = {0};; clock_sleep(alert_interval(&fleet->config->alerts))) {
        struct err err = {0};
        if (!troubles_alert(fleet, &err))
            fleet_close(fleet);
        log_if_new(&last, &err);
    }
}

static void start(struct home *home, size_t role)
{
    const struct server_setup *setup = role == CONSOLE ? &home->console : &home->setup;
    if ((role == FORWARDER && !home->fleet->config->webhook.web.url.place) ||
        (role == ALERTER && !home->fleet->config->alerts.len) ||
        (role == CONSOLE && !home->fleet->config->console.text))
        return;
    if ((home->children[role] = child_fork(role >= CONSOLE ? setup->listener : -1)))
        return;
    if (role < CONSOLE)
        (role == WATCHER ? watch : role == FORWARDER ? forward : alert)(home->fleet);
    for (struct server *server = server_open(home->arena, setup);;)
        server_step(server, -1, CLOCK_SECOND);
}

static void supervise(struct home *home, int signals)
{
    for (int64_t last_start = 0; !child_signals(signals).stop;
         server_step(NULL, signals, CLOCK_SECOND)) {
        bool starts = clock_steady() - last_start >= CLOCK_SECOND / 2;
        for (size_t role = 0; role < home->count; role++) {
            pid_t *child = &home->children[role];
            if (*child > 0 && waitpid(*child, NULL, WNOHANG) == *child) {
                log_warning("process %d has ended, and is replaced", *child);
                *child = 0;
            } else if (*child <= 0 && starts) {
                start(home, role);
                last_start = clock_steady();
            }
        }
        if (child_watchdog())
            child_notify("WATCHDOG=1");
    }
    for (size_t role = 0; role < home->count; role++)
        if (home->children[role] > 0 && kill(home->children[role], SIGTERM) == 0)
            (void)waitpid(home->children[role], NULL, 0);
}

bool home_serve(struct arena *arena, struct fleet *fleet, struct err *err)
{
    const struct home_config *config = fleet->config;
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    struct home home = {
        .arena = arena,
        .fleet = fleet,
        .setup = {.body_most = ROUTES_BODY_MOST, .handle = routes_handle, .context = fleet},
        .console = {.handle = fleet_console_handle, .context = fleet},
        .count = FIRST_LISTENER + (size_t)(cores < 2                ? 2
                                           : cores < MOST_LISTENERS ? cores
                                                                    : MOST_LISTENERS)};
    int signals = file_own(arena, child_watch());
    fleet_close(fleet); /* each child has a connection of its own */
    if (!(home.setup.tls = authority_tls(arena, fleet, err)) ||
        (home.setup.listener = net_listen(arena, &config->listen, err)) < 0 ||
        (config->console.text &&
         !console_listen(arena, config->dir, &config->console, &home.console, err)))
        return false;
    log_as_service();
    log_note("siphon %s is home, listening on %s", SIPHON_VERSION, config->listen.text);
    child_notify("READY=1");
    supervise(&home, signals);
    log_note("stopped");
    return true;
}
