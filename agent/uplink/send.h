/* Delivers events from the store, in order and at least once. */
#pragma once

#include "agent/connect/probe.h"
#include "agent/state/channel.h"

struct sending {
    const struct config *config;
    struct store *store;
    enum channel_kind kind;

    /* Names this run of the service to home, which then also gets heartbeats. Otherwise NULL. */
    const char *instance;
    bool heartbeat; /* is due even if there are no events */

    uint64_t sent;
};

/* Keeps how it went for `status`, and logs a change in that. Does nothing while another process is
 * sending on the channel. */
bool send_events(struct sending *, struct err *);

/* For `siphon test`. Sends no event. */
void send_test(struct probe *, const struct config *, struct store *, enum channel_kind);
