/* How a web server is reached: what the HTTP source, the webhooks and home have in common. */
#pragma once

#include "config/secret.h"

enum auth_type { AUTH_NONE, AUTH_BEARER, AUTH_BASIC, AUTH_OAUTH2 };

struct config_auth {
    enum auth_type type;
    struct config_secret token, user, password;
    struct config_secret token_url, client_id, client_secret, refresh_token;
    text_list scope;
    named_secret_list params;
};

struct config_tls {
    const char *ca, *cert, *key; /* paths */
};

struct config_web {
    struct config_secret url, proxy;
    named_secret_list headers;
    struct config_auth auth;
    struct config_tls tls;
};

struct config_webhook {
    struct config_web web;
    struct config_secret signing_secret;
    int64_t timeout; /* for one request */
};

option_fn option_url;  /* struct config_secret */
option_fn option_auth; /* struct config_auth */
option_fn option_tls;  /* struct config_tls */
option_fn option_rate; /* int64_t: the microseconds from one request to the next */

/* Rows of an option table, for a struct that starts with a struct config_web or config_webhook. */
/* clang-format off */
#define WEB_OPTIONS(url_flags)                                                                     \
    {"url", option_url, offsetof(struct config_web, url), .flags = (url_flags)},                   \
    {"proxy", option_url, offsetof(struct config_web, proxy)},                                     \
    {"tls", option_tls, offsetof(struct config_web, tls)}
#define WEBHOOK_OPTIONS(url_flags)                                                                 \
    WEB_OPTIONS(url_flags),                                                                        \
    {"headers", option_secrets, offsetof(struct config_web, headers)},                             \
    {"signingSecret", option_password, offsetof(struct config_webhook, signing_secret)},           \
    {"timeout", option_duration, offsetof(struct config_webhook, timeout), "30s"}
/* clang-format on */
