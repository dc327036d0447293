/* Whom to tell of trouble, at a site or at home. */
#pragma once

#include "config/web.h"

enum alert_type { ALERT_EMAIL, ALERT_SLACK, ALERT_TEAMS };
enum trouble_kind {
    TROUBLE_HELD,
    TROUBLE_FAILING,
    TROUBLE_STALE,
    TROUBLE_WARNING,
    TROUBLE_CERTIFICATE,
    TROUBLE_SILENT
};

extern const char *const alert_type_names[];

struct config_alert {
    struct config_web web; /* of e-mail, only its `tls` */
    enum alert_type type;
    unsigned when; /* a bit for each kind of trouble */
    int64_t after, remind;

    const char *smtp, *from;
    text_list to;
    struct config_secret user, password;
    bool starttls;

    uint64_t digest; /* of whom it reaches */
};

typedef LIST(struct config_alert) alert_list;

option_fn option_alerts; /* alert_list */

extern const struct option alert_options[], email_options[], chat_options[];
