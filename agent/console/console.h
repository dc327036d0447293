/* The web consoles of a site and of a fleet. The files in `pages` are static, and get all that they
 * show by posting JSON to /api/NAME. console.c serves them to those whom session.c has signed in.
 * site.c answers a site's calls, with editor.c and outlook.c for the review of drift, actions.c for
 * a sync, and profile.c for the charts; home answers its own. */
#pragma once

#include "agent/review/accept.h"
#include "agent/state/job.h"
#include "platform/base/json.h"
#include "platform/net/net.h"
#include "platform/net/server.h"

struct console_call {
    struct arena *arena;
    const char *name;
    const cJSON *body;
    cJSON *result;
};

struct console {
    const char *dir;     /* sessions are kept in a folder inside */
    const char *command; /* that prints a link */
    const char *script;  /* that fills the one page, whatever its address */
    bool (*answer)(const void *context, const struct console_call *, struct err *);
    const void *context;
};

/* Whether the request is for loopback, and from no page but our own. */
bool console_is_ours(const struct request *);
void console_handle(const struct console *, const struct request *, struct answer *);

/* For a name that it has no answer to. Returns false. */
bool console_unknown(const char *what, const char *name, struct err *);

/* Completes `setup` for serving at the address. Fails with `console.served` if another process
 * serves the console of `dir` there. */
bool console_listen(struct arena *, const char *dir, const struct net_address *,
                    struct server_setup *, struct err *);

/* An address that signs a browser in once, or NULL. */
const char *console_link(struct arena *, const char *dir, const struct net_address *, struct err *);

/* site.c. A site's console, and /metrics. Opens the state for the one request, so it belongs in a
 * process of its own. Calls `wake` after a decision, which may have made events. */
void site_handle(const struct config *, void (*wake)(const struct config *), const struct request *,
                 struct answer *);

/* A call about the job's resource. */
typedef bool site_call_fn(const struct job *, const struct console_call *, struct err *);

/* editor.c */
site_call_fn editor_show, editor_save, editor_discard;

/* outlook.c. The first adds `preview` or `noPreview`, and the second `rows`. */
void outlook_add_preview(const struct job *, const struct decision *, const struct acceptance *,
                         const struct limits *, cJSON *result);
void outlook_add_rows(const struct job *, const struct decision *, cJSON *result);

/* actions.c. The last logs the outcomes, and adds them as `runs`. */
site_call_fn actions_sync, actions_progress;
void actions_report(const struct job *, outcome_list, const struct console_call *);

/* profile.c */
site_call_fn profile_show;

/* Adds `profiles` of the findings' fields, which end with the held run. The examination's copy of
 * the profile learns it for that. */
void profile_show_held(struct arena *, struct value_examination *, cJSON *result);
