/* Who may use a console. A token is a random text, of which a folder keeps the digest as the name
 * of an empty file, so that every process sees the same tokens and only one can use up a link. */
#pragma once

#include "platform/base/mem.h"

/* A browser sends a cookie to every port of a host. So a session also has a key, which the pages
 * keep where only their own port can read it, and which no forged request has. */
enum session_token { SESSION_LINK, SESSION_COOKIE, SESSION_KEY };

/* Also forgets those that have expired. Returns NULL on failure. */
const char *session_issue(struct arena *, const char *folder, enum session_token, struct err *);

/* `token` may be NULL. After session_spend it is good no more. */
bool session_is_good(const char *folder, enum session_token, const char *token);
bool session_spend(const char *folder, enum session_token, const char *token);
