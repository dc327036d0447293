/* One JSON text to one value, within the limits of a record. */
#pragma once

#include <yajl/yajl_parse.h>

#include "agent/record/record.h"
#include "platform/base/mem.h"

/* Closes with the arena. */
struct json_parser *json_parser_open(struct arena *);

/* Returns NULL, or why `text` is not one JSON value. Either result lasts until the next call. */
const char *json_parser_run(struct json_parser *, struct str text, struct value *);

/* For yajl_free. */
yajl_handle json_yajl_open(const yajl_callbacks *, void *context);

/* What it has to say of its error, in one line. */
void json_describe_error(yajl_handle, struct buf *out);
