/* What leaves the site. send.c delivers events from the store, in order and at least once, to a
 * webhook or through home_client.h to home. enroll.h gets the certificate for that, and bundle.h
 * is the way out of a site that has no network. */
#pragma once

#include "agent/connect/probe.h"
#include "agent/state/channel.h"
#include "agent/uplink/bundle.h"
#include "agent/uplink/enroll.h"

struct sender {
    struct arena *arena;
    const struct config *config;
    struct store *store;
    enum channel_kind kind;

    /* Names this run of the service to home, which then also gets heartbeats. Otherwise NULL. */
    const char *instance;
    bool heartbeat; /* is due even if there are no events */

    /* The rest starts zeroed. */
    uint64_t sent, last; /* how many events have gone; and the newest when it began */
    struct channel channel;
};

/* Keeps how it went for `status`, and logs a change in that. Does nothing while another process is
 * sending on the channel. */
bool send_events(struct sender *, struct err *);

/* For `siphon test`. Sends no event. */
void send_test(struct probe *, const struct config *, struct store *, enum channel_kind);
