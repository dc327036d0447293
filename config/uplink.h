/* Where a site reports to, and where it listens. */
#pragma once

#include "config/web.h"
#include "platform/net/net.h"

/* A site can allow those before ORDER_CANCEL. */
enum order_action { ORDER_ACCEPT, ORDER_REJECT, ORDER_SYNC, ORDER_CANCEL, ORDER_ACTIONS };

extern const char *const order_action_names[];

struct config_orders {
    unsigned allowed;    /* a bit for each action */
    text_list operators; /* the paths of their public keys */
};

struct config_home {
    struct config_web web;
    int64_t heartbeat;
    bool offline;
    struct config_orders orders;
};

option_fn option_webhook; /* struct config_webhook */
option_fn option_home;    /* struct config_home */
option_fn option_listen;  /* struct net_address */
option_fn option_console; /* the same, from { listen } and on loopback */
