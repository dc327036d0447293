/* What the files of config/ share with each other, and with packaging/schema.c. */
#pragma once

#include "config/config.h"

extern const struct option site_options[], connection_options[], typed_options[],
    resource_options[], cursor_options[], override_options[], column_options[], filter_options[],
    hash_options[], auth_options[], tls_options[], hook_options[], uplink_options[],
    console_options[], discovery_options[];

option_fn option_percent, option_zone, option_renamed, option_setting, option_sample, option_ignore,
    option_column_type, option_fields, option_indexes;

/* `resource` arrives filled with what it inherits from its connection. */
void resource_read(struct loader *, const struct config *, const struct node_item *,
                   struct config_resource *resource);

/* Copies the destination that `name` names into `to`. */
void resource_pick_destination(struct loader *, const struct config *, const struct node *name,
                               struct config_endpoint *to);

bool resource_table_is_reserved(const char *table);
