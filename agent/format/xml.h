/* XML through expat. It fetches nothing, and its memory and its entities are bounded. Names come
 * without their namespace prefix. */
#pragma once

#include "agent/format/stream.h"

struct xml_handlers {
    /* `attributes` has names and values in turn, then NULL. These names keep their prefix. */
    void (*open)(void *context, const char *name, const char **attributes);
    void (*close)(void *context, const char *name);
    void (*text)(void *context, const char *piece, int len); /* may be NULL, as may `close` */
    void *context;
};

/* `encoding` is NULL to go by the document. Closes with the arena. */
struct xml *xml_open(struct arena *, const char *encoding, struct xml_handlers);

/* An empty piece ends the document. */
bool xml_feed(struct xml *, struct str piece, struct err *);

/* Feeds one piece of the stream, or all. */
bool xml_step(struct xml *, struct stream, bool *ended, struct err *);
bool xml_run(struct xml *, struct stream, struct err *);

/* For a handler: where it is, and an error to fill in, which ends the parsing. */
uint64_t xml_line(const struct xml *);
struct err *xml_stop(struct xml *);

/* The encoding that the start of a document declares, or NULL. */
const char *xml_declared_encoding(struct arena *, struct str start);

const char *xml_local(const char *name);

/* By its name without a prefix. NULL if there is none. */
const char *xml_attribute(const char **attributes, const char *name);
