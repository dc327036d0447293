/* The ways by which news leaves a site, and how far each has got. Alerts take no events. */
#pragma once

#include "agent/state/job.h"

enum channel_kind { CHANNEL_HOME, CHANNEL_WEBHOOK, CHANNEL_ALERTS, CHANNELS };

extern const char *const channel_names[CHANNELS];

struct channel {
    uint64_t sent;     /* the last event that has arrived, or has been in two bundles */
    uint64_t exported; /* the last event in the last bundle */
    int64_t last_contact;
    double skew; /* seconds by which this machine's clock is ahead of home's */
    struct failure failure;
};

/* Whether it is configured to use the network. */
bool channel_is_online(const struct config *, enum channel_kind);

/* Offline too. */
bool channel_is_used(const struct config *, enum channel_kind);

bool channel_load(struct arena *, struct store *, enum channel_kind, struct channel *,
                  struct err *);
bool channel_save(struct store *, enum channel_kind, const struct channel *, struct err *);

/* Inside a transaction. Forgets events older than `history` that no channel still has to send. */
void channel_prune(struct store *, const struct config *, int64_t before);

/* What those whom an alert reaches have been told, or NULL. It is saved in its own transaction. */
const cJSON *channel_load_alert(struct arena *, struct store *, const struct config_alert *,
                                struct err *);
bool channel_save_alert(struct store *, const struct config_alert *, const char *json,
                        struct err *);
