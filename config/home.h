/* The configuration of home, the receiver for a fleet. */
#pragma once

#include "config/alert.h"
#include "config/uplink.h"

#define HOME_CONFIG "/etc/siphon/home.yaml"

struct home_config {
    const char *dir;
    struct net_address listen, console;
    text_list hostnames;
    struct config_secret dsn;
    struct config_tls tls;
    struct config_webhook webhook;
    alert_list alerts;
    int64_t history; /* 0 keeps every event */
};

/* Fails if the file cannot be read or has problems, which it logs. On an operator's machine, which
 * `is_home` is not, `dsn` is enough. */
bool home_config_load(struct arena *, const char *path, bool is_home, struct home_config *,
                      struct err *);
