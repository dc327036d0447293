/* Alerts, which tell people of trouble. A site (site_troubles.c) or home lists the troubles that it
 * has now, `news` works out what there is to tell, and `send` puts that into e-mail or a chat.
 *
 * A trouble has names, counts and codes. It never has a value or an error's message. */
#pragma once

#include "agent/connect/probe.h"
#include "agent/state/job.h"

#define ALERT_CERTIFICATE_DAYS 14

struct trouble {
    const char *key; /* the same for as long as it is the same trouble */
    enum trouble_kind kind;
    const char *title;  /* "cmms/workorders is held" */
    const char *detail; /* what happened and what to do */
    text_list cases;    /* such as the sites that have it. A new one is news, if not at once */
};

typedef LIST(struct trouble) trouble_list;

struct message {
    const char *subject;
    text_list paragraphs; /* none if there is nothing to tell */
};

/* news.c. No I/O. `stored` is NULL at first, and otherwise one of the two that it gave last. */
struct news {
    struct message message;
    const char *unsent, *sent; /* the memory to keep until the message has gone, and afterwards */
};

struct news news_of(struct arena *, const struct config_alert *, const char *sender,
                    const cJSON *stored, const trouble_list *, int64_t now);

/* send.c. `store` has the secrets, and is NULL at home. */
struct alerter {
    const char *name; /* "plant-7" or "home" */
    struct store *store;
    const cJSON *(*load)(void *context, struct arena *, const struct config_alert *, struct err *);
    bool (*save)(void *context, const struct config_alert *, const char *memory, struct err *);
    void *context;
    bool sent; /* any message */
};

/* Tells each of them its news. One that fails holds up no other, and keeps its news. */
bool alert_all(struct alerter *, const alert_list *, const trouble_list *, struct err *);

/* How often that should be done. */
int64_t alert_interval(const alert_list *);

/* Sends each a trial. */
void alert_test(struct probe *, const struct alerter *, const alert_list *);

/* site_troubles.c. For a site, which keeps how it went for `status`. */
bool alert_site(const struct job *, struct err *);
