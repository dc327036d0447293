/* A source yields records. It never sees the outbox. Each kind is a struct source_driver in the
 * file of its name, and files that start with that name serve it.
 *
 *     file, command    exports; they share format_options and export_habits. file_local and
 *                      file_sftp are the two kinds of folder
 *     singer           a tap. _catalog has its streams. Like command, it rests on `program`
 *     database         all four of them. _query reads, _resume follows a cursor, _tables lists
 *     http             _request sends one, _page reads its answer, _crawl finds the next, and
 *                      _doubt asks if that was all. _list does all that for one address, and _each
 *                      for each of _parents. _paging has the settings, and _clues what a page hints
 *     cursor           how a cursor's values compare and step back, for databases and APIs.
 *                      record_cursor follows one that only the records show */
#pragma once

#include "agent/format/format.h"
#include "agent/warning/warning.h"
#include "config/config.h"

struct db;
struct open_table;
struct probe;
struct store;

struct read_file {
    const char *name; /* below the source's folder */
    uint64_t size;
    const char *sha256;
};

typedef LIST(struct read_file) file_list;

/* What one run reads. */
struct unit {
    const char *part; /* its name, or "" if it stands for the whole resource */
    /* The same as last time only if the content is. NULL if there is no telling. */
    const char *stamp;
    bool quick;          /* it is small, and reading it waits for nothing */
    void *detail;        /* the driver's */
    uint64_t file_order; /* the caller's, to order parts by */
    size_t place;        /* in the listing, which orders units of one file order */

    /* Set by reading with a cursor. */
    const char *position; /* from where the next read may go on */
    bool resumed;         /* it went on from the last position, and so left records out */

    /* Set by reading, as soon as it is known, in the call's arena. */
    bool partial;          /* records may be missing, so none counts as gone. A warning says why */
    warning_list warnings; /* they stand until a read of this unit has none */
    uint64_t scope;   /* a digest of the rules on which rows the reader sees; 0 if none can exist */
    uint64_t zone;    /* a digest of the time zone that a query ran in; 0 for UTC */
    const char *memo; /* for the resource's next read; NULL to keep the last */
    file_list files;
    const char *folder; /* what the origins of files start with */
};

typedef LIST(struct unit) unit_list;

struct source_call {
    struct arena *arena;
    const struct config *config;
    const struct config_resource *resource;
    struct store *store; /* for secret_fetch */
    const struct sink *sink;
    text_list cursor;     /* the names that the cursor's field may have by now */
    rename_list followed; /* in the resources that `forEach` leads to */
    const char *position; /* NULL to read everything */
    const char *from;     /* a value of the cursor to go on from, in place of the position */
    const char *memo;     /* NULL before the first */
    bool glance;          /* only the first records are wanted */

    /* If set, a database calls this in place of following a cursor. It then reads the whole table,
     * unless the unit has become `resumed`. */
    bool (*instead)(void *context, const struct open_table *, struct unit *, struct err *);
    void *context;
};

struct source_driver {
    struct config_driver config;
    bool has_lines; /* the number that a record comes with is of a line that people can find */

    /* What there is to read, in order. NULL if that is always the whole resource. The call has no
     * sink, and its arena outlasts the reads. */
    bool (*list)(const struct source_call *, unit_list *, struct err *);

    /* May correct the unit's stamp. */
    bool (*read)(const struct source_call *, struct unit *, struct err *);

    /* What `siphon test` says of the source itself, before it reads. May be NULL. */
    bool (*test)(const struct source_call *, struct probe *);

    /* What `introspect` lists, as a database's catalog would. May be NULL, or list nothing. */
    bool (*describe)(const struct source_call *,
                     bool (*row)(void *, const struct str *cells, struct err *), void *context,
                     struct err *);

    /* NULL unless it is a database. Returns NULL on failure. */
    struct db *(*connect)(struct arena *, const struct config_resource *, struct store *,
                          struct err *);
};

extern const struct source_driver file_source, sftp_source, postgres_source, sqlserver_source,
    mysql_source, sqlite_source, http_source, command_source, singer_source;
extern const struct config_driver *const source_drivers[];

/* packaging/schema.c names every reader. */
option_fn option_settle, option_database_encoding, option_sftp_url, option_host_keys,
    option_identity, option_body, option_tap_config;

static inline const struct source_driver *source_of(const struct config_resource *resource)
{
    return (const struct source_driver *)resource->source.driver;
}

bool source_list(const struct source_call *, unit_list *, struct err *);

/* Whether its units are files that are each read once. */
bool source_has_parts(const struct config_resource *);

/* A folder for sealed files that have no name. */
const char *source_scratch(const struct source_call *);

/* A driver's memo is a struct, stored by its layout. Before the first, `to` is left as it is. */
void source_memo_read(const struct source_call *, const struct json_layout *, void *to);
const char *source_memo_of(const struct source_call *, const struct json_layout *,
                           const void *from);
