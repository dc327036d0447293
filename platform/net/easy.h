/* What the clients on libcurl's easy handles share. */
#pragma once

#include <curl/curl.h>

#include "platform/net/http.h"

/* With the options and values that Siphon gives it, libcurl fails only when it cannot allocate. */
#define EASY_SET(easy, option, value)                                                              \
    mem_check(curl_easy_setopt(easy, option, value) ? NULL : (easy))

void easy_set_tls(CURL *, const struct http_tls *);
