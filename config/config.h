/* This folder turns siphon.yaml into validated structs, all in the loader's arena. node.c parses
 * the YAML, assemble.c joins its files, option.c reads a map by a table of its keys, and the other
 * files each hold the tables and rules of one section. Sources and destinations hand down their own
 * tables, and get their own structs back. The same tables make docs/siphon.schema.json: run
 * `make schema` after a change. */
#pragma once

#include "config/alert.h"
#include "config/capture.h"
#include "config/check.h"
#include "config/column.h"
#include "config/discovery.h"
#include "config/extraction.h"
#include "config/schedule.h"
#include "config/step.h"
#include "config/uplink.h"
#include "config/warning.h"
#include "platform/base/buf.h"

struct config_resource;

struct config_driver {
    const char *type;
    const struct option *options;
    size_t size;
    void (*check)(struct loader *, const struct node *, const void *options); /* may be NULL */

    /* Sources only: their keys of a resource, and the rules that span several of those. */
    const struct option *resource_options;
    size_t resource_size;
    void (*check_resource)(struct loader *, const struct node *, const struct config_resource *);
    bool lists;     /* its connections take `tables` */
    bool cursors;   /* its resources take `cursor` and `fullEvery` */
    bool resumes;   /* the source keeps a position of its own, even without a cursor */
    size_t capture; /* the offset of a struct config_capture in its options, or 0 */

    /* Destinations only: the last word on a resource that writes there. May be NULL. */
    void (*adapt_resource)(struct loader *, const struct node *, struct config_resource *);
};

/* Both lists end with NULL. The first destination is the one used when none is configured. */
struct config_drivers {
    const struct config_driver *const *sources, *const *destinations;
};

/* A source or a destination. */
struct config_endpoint {
    const char *name;
    const struct config_driver *driver;
    void *options;
    uint64_t digest; /* of the options whose change forces a run in full */
};

enum sync_mode { SYNC_DEDUP, SYNC_OVERWRITE, SYNC_APPEND };
enum id_kind { IDS_UNSET, IDS_PLAIN, IDS_PROTECTED };
enum date_order { ORDER_UNSET, ORDER_DMY, ORDER_MDY, ORDER_YMD };
enum decimal_mark { MARK_UNSET, MARK_POINT, MARK_COMMA };

/* How dates and numbers are written. */
struct conventions {
    enum date_order order;
    enum decimal_mark mark;
    const char *zone;
    enum epoch epoch; /* of one column */
    bool offsets;     /* likewise: its 22:00-06:00 has an offset, and is no shift */
};

struct rename {
    const char *from, *to;
};

typedef LIST(struct rename) rename_list;

/* The field of a record under `forEach` that has the values which it was asked for with. */
#define CONFIG_PARENT "_parent"

struct config_resource {
    const char *name; /* "connection/resource" */
    const char *org_id, *connection, *connection_id, *resource_key;
    struct schedule schedule;
    struct config_endpoint source, destination;
    void *options;                     /* the source driver's */
    const struct discovery *discovery; /* NULL if it is written out */
    struct found_table table;
    const struct config_capture *capture; /* NULL unless the source could have a stream */
    bool captured;                        /* it is to be read from that */
    const struct config_resource *parent; /* that `forEach` names, or NULL */

    text_list key;
    enum id_kind ids;
    const char *cursor;
    int64_t full_every;
    enum sync_mode mode;
    bool detect_deletes;
    double max_deletes; /* percent */
    uint64_t max_bad_records;
    int64_t stale_after, compare_every, timeout;
    text_list nulls;
    struct conventions conventions;
    struct config_drift drift;
    check_list checks;
    bool ignored_warnings[WARNING_CODES];
    rename_list renamed;
    step_list transform;
    struct config_output output;

    /* Of the settings that decide what is read, and of those that decide what a row holds. */
    uint64_t read_digest, write_digest;
};

struct config {
    const char *path, *org_id, *site, *state_dir, *key_file;
    uint64_t outbox_size, outbox_per_resource;
    int64_t history;
    uint64_t parallel;
    uint64_t digest;        /* of its keys and values, whatever their order and the comments */
    uint64_t shared_digest; /* the same at sites that differ only in `site` and `vars` */
    bool tells_deliveries;  /* as events */
    bool unattended;        /* set by the service */
    bool reads_need_state;  /* to share a token or a rate, so even a look makes one */
    struct config_webhook webhook;
    struct config_home home;
    alert_list alerts;
    struct net_address console;
    text_list secret_variables; /* of the environment, which no child process may see */
    LIST(struct config_endpoint) destinations;
    LIST(struct config_resource) resources;
    LIST(const struct discovery *) discoveries;
    LIST(struct config_resource) streams;          /* one for each connection that could have one */
    LIST(struct config_resource) bare_connections; /* those without resources: what one inherits */
};

static inline bool config_is_listing(const struct config_resource *resource)
{
    return resource->discovery && text_equal(resource->resource_key, DISCOVERY_LISTING);
}

static inline bool config_is_stream(const struct config_resource *resource)
{
    return resource->capture && text_equal(resource->resource_key, CAPTURE_STREAM);
}

/* Whether rows go, or are marked, when their records have. */
static inline bool config_deletes(const struct config_resource *resource)
{
    return resource->detect_deletes || resource->mode == SYNC_OVERWRITE;
}

/* Whether a read may go on from a position, and so leave records out. */
bool config_may_resume(const struct config_resource *);

/* `given`, else $SIPHON_CONFIG, else NULL. */
const char *config_named(const char *given);

/* The file to use: the named one, else ./siphon.yaml, else the system's. */
const char *config_locate(const char *given);

/* Everything wrong with the text is in `loader->problems`. `config` is usable if that is empty. */
void config_parse(struct loader *, struct str text, const struct config_drivers *, struct config *);

/* The same from a file, failing only if it cannot be read. */
bool config_load(struct loader *, const char *path, const struct config_drivers *, struct config *,
                 struct err *);

/* Whether the file that it was loaded from now says something else. */
bool config_is_outdated(const struct config *);

/* For a file of any kind: reads it, and has relative paths start at its folder. */
bool config_read(struct loader *, const char *path, struct buf *text, struct err *);

/* "siphon.yaml:3: …" */
const char *config_problem_text(const struct loader *, const struct problem *);

/* Logs the loader's problems, and fails if there are any. */
bool config_refuse_problems(const struct loader *, const char *path, struct err *);
