/* The `extraction` section, which a connection sets and a resource may override key by key. */
#pragma once

#include "config/option.h"

enum drift_mode { DRIFT_PAUSE, DRIFT_WARN };
enum value_drift_mode { VALUES_WARN, VALUES_PAUSE, VALUES_OFF };
enum setting { SETTING_UNSET, SETTING_OFF, SETTING_ON };

struct config_drift {
    enum drift_mode mode;
    enum setting block_removed, block_retyped, block_renamed, block_added;
    bool warn_added;
    uint64_t sample; /* 0 for all */
    text_list ignore;
    struct {
        enum value_drift_mode mode;
        text_list ignore;
    } values;
};

extern const struct option extraction_options[]; /* struct config_drift */

/* A `blockOn` setting for a change of high severity, with the default that `mode` gives it. */
static inline bool drift_blocks(const struct config_drift *drift, enum setting setting)
{
    return setting == SETTING_UNSET ? drift->mode == DRIFT_PAUSE : setting == SETTING_ON;
}
