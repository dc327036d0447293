/* Further requests, for the gaps in counted pages that no page shows by itself. */
#pragma once

#include "agent/source/http_unread.h"

/* Whether the API counts as `paginate` says. Once that is borne out, `habits` spares the asking. */
struct doubt recheck_counting(const struct crawl *, struct habits *);

/* Whether the total is no lower for the URL that asks only for the `latest` records than for `all`.
 */
bool recheck_total_is_unfiltered(const struct api *, const char *all, const char *latest);

/* When a record leaves a page that has been read, those behind it move up, and one is skipped. So
 * this asks for the pages again, and sets `*shifted` if they have other keys by now. */
bool recheck_shift(const struct crawl *, const struct habits *, bool *shifted, struct err *);
