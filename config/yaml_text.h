/* Writes pieces of configuration for a person to keep. */
#pragma once

#include "config/column.h"
#include "platform/base/mem.h"

/* `text` as a YAML scalar, in quotes unless it is a simple word. */
const char *yaml_text(struct arena *, const char *text);

const char *yaml_list(struct arena *, const text_list *);

/* One entry of `output.fields`. */
const char *yaml_column(struct arena *, const struct config_column *);
