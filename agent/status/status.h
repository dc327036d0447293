/* The health of a site and its resources, from the state alone. status.c works it out, and
 * status_json.c and status_metrics.c write it down. */
#pragma once

#include "agent/state/channel.h"
#include "agent/state/health.h"
#include "agent/state/journal.h"
#include "agent/state/model.h"
#include "agent/state/queue.h"
#include "agent/warning/warning.h"
#include "platform/net/x509.h"

/* From good to grave. A site is in its gravest resource's condition. */
enum condition {
    CONDITION_NEW,
    CONDITION_OK,
    CONDITION_QUEUED,
    CONDITION_HELD,
    CONDITION_STALE,
    CONDITION_FAILING
};

extern const char *const status_condition_names[];

struct resource_status {
    const struct job *job;
    enum condition condition;
    bool stale;
    int64_t lag; /* seconds since the destination last matched the source, or -1 if it never has */
    struct health health;
    warning_list warnings;
    rename_list followed;
    text_list overrides; /* the names of those columns */
    repair_list repairs;
    struct shape shape;     /* the baseline's, only if a target was named */
    struct version version; /* only the number and time of the baseline's */
    struct backlog queued;
    struct journal journal;
    const cJSON *change; /* that holds the head, or NULL */
};

static inline bool status_tells_capture(const struct resource_status *status)
{
    const struct config_resource *resource = status->job->resource;
    return resource->capture && resource->capture->mode == CAPTURE_LOG &&
           !config_is_listing(resource) && !config_is_stream(resource);
}

struct stream_status {
    const char *connection;
    struct stream_state state;
};

struct site_status {
    const struct config *config;
    int64_t now;
    enum condition condition;
    warning_list warnings; /* its own */
    size_t all_warnings;   /* with those of the resources */
    LIST(struct resource_status) resources;
    uint64_t outbox_bytes, free_bytes;
    text_list orphans; /* resources with queued runs that the configuration no longer has */
    bool serving;
    struct channel channels[CHANNELS];
    uint64_t unsent[CHANNELS];
    LIST(struct stream_status) streams;
    struct x509_facts cert; /* `name` is NULL without one */
};

/* With the resources that `target` names, or with NULL all. One with damaged state is failing. */
bool status_of_site(struct arena *, const struct config *, struct store *, const char *target,
                    int64_t now, struct site_status *, struct err *);

/* The lock that the service holds while it runs. */
const char *status_service_lock(struct arena *, const struct config *);

/* status_json.c. Only the first may leave the site, because a message can quote a value. */
enum status_detail { STATUS_CODES, STATUS_MESSAGES, STATUS_FIELDS };
cJSON *status_json(struct arena *, const struct site_status *, enum status_detail);

/* status_metrics.c, in Prometheus's text format. */
void status_metrics(const struct site_status *, struct buf *out);
