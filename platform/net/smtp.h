/* Sends one plain-text e-mail, with libcurl. */
#pragma once

#include "platform/net/http.h"

struct mail {
    const char *server;          /* an smtp:// or smtps:// URL */
    const char *user, *password; /* or NULL */
    struct http_tls tls;
    bool starttls; /* is required. Without it, none is tried */
    bool to_all;   /* it fails if any recipient is refused, and not only if all are */

    const char *from; /* plain addresses, which the caller has checked */
    text_list to;
    const char *subject, *text; /* any UTF-8 */
};

bool smtp_send(const struct mail *, struct err *);
