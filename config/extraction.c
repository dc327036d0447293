#include "config/tables.h"

void option_setting(struct loader *loader, const struct option *option, const struct node *node,
                    void *to)
{
    bool on = false;
    option_flag(loader, option, node, &on);
    *(enum setting *)to = on ? SETTING_ON : SETTING_OFF;
}

void option_sample(struct loader *loader, const struct option *option, const struct node *node,
                   void *to)
{
    *(uint64_t *)to = 0;
    if (char_is_digit(node->text[0]) && node->text[0] != '0')
        option_count(loader, option, node, to);
    else if (!text_equal(node->text, "all"))
        option_expect(loader, option, node, "all or a number of records");
}

void option_ignore(struct loader *loader, const struct option *option, const struct node *node,
                   void *to)
{
    option_texts(loader, option, node, to);
    list_each (glob, (text_list *)to)
        if (strchr(*glob, '*') && !(*glob)[strspn(*glob, "*?")])
            node_problem(loader, node,
                         "`ignore` cannot silence every field with \"%s\". List the noisy ones, or "
                         "set `mode: warn`",
                         *glob);
}

#define AT(member) offsetof(struct config_drift, member)

static const struct option drift_options[] = {
    {"mode", option_choice, AT(mode), CHOICES("pause", "warn")},
    {"blockOnRemoved", option_setting, AT(block_removed)},
    {"blockOnTypeChange", option_setting, AT(block_retyped)},
    {"blockOnRenamed", option_setting, AT(block_renamed)},
    {"blockOnAdded", option_setting, AT(block_added)},
    {"warnOnAdded", option_flag, AT(warn_added), "true"},
    {"sample", option_sample, AT(sample)},
    {"ignore", option_ignore, AT(ignore)},
    {0},
};

static const struct option value_drift_options[] = {
    {"mode", option_choice, AT(values.mode), CHOICES("warn", "pause", "off")},
    {"ignore", option_ignore, AT(values.ignore)},
    {0},
};

const struct option extraction_options[] = {
    {"schemaDrift", option_section, 0, .detail = drift_options},
    {"valueDrift", option_section, 0, .detail = value_drift_options},
    {0},
};
