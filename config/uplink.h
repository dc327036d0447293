/* Where a site reports to, and where it listens. */
#pragma once

#include "config/web.h"
#include "platform/net/net.h"

struct config_home {
    struct config_web web;
    int64_t heartbeat;
    bool offline;
};

option_fn option_webhook; /* struct config_webhook */
option_fn option_home;    /* struct config_home */
option_fn option_listen;  /* struct net_address */
option_fn option_console; /* the same, from { listen } and on loopback */
