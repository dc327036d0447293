/* Who may use a console. A pass is a random text, of which a folder keeps the digest as the name of
 * an empty file, so that every process sees the same passes and only one can use up a link. */
#pragma once

#include "platform/base/mem.h"

/* A browser sends a cookie to every port of a host. So a session also has a key, which the pages
 * keep where only their own port can read it, and which no forged request has. */
enum pass_kind { PASS_LINK, PASS_COOKIE, PASS_KEY };

/* Also forgets those that have expired. Returns NULL on failure. */
const char *pass_issue(struct arena *, const char *folder, enum pass_kind, struct err *);

/* `pass` may be NULL. After pass_spend it is good no more. */
bool pass_is_good(const char *folder, enum pass_kind, const char *pass);
bool pass_spend(const char *folder, enum pass_kind, const char *pass);
