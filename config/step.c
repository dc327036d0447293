#include "config/tables.h"

const char *const step_names[] = {"filter", "rename", "drop", "hash", "set", NULL};

size_t step_parent_len(const char *field)
{
    const char *dot = strrchr(field, '.');
    return dot ? (size_t)(dot - field) + 1 : 0;
}

const struct option filter_options[] = {
    {"field", option_text, offsetof(struct config_step, field), .flags = OPTION_REQUIRED},
    {.key = "in"},
    {.key = "notIn"},
    {0},
};

static void read_filter(struct loader *loader, const struct node *node, step_list *steps)
{
    const struct node *in = node_get(node, "in"), *not_in = node_get(node, "notIn");
    struct config_step *step = list_add(loader->arena, steps);
    options_read(loader, "filter", node, &(struct option_group){filter_options, step}, 1);
    step->keep_listed = in;
    step->value = in ? in : not_in;
    if (!in == !not_in || step->value->kind != NODE_LIST) {
        node_problem(loader, node, "`filter` needs one list of values, as `in` or as `notIn`");
        return;
    }
    list_each (item, &step->value->items)
        if (item->value->kind != NODE_SCALAR)
            node_problem(loader, item->value, "`filter` compares with single values only");
    if (step->field && strstr(step->field, "[]."))
        node_problem(loader, node, "`filter` cannot test `%s`, which has many values in one record",
                     step->field);
}

static void read_pairs(struct loader *loader, enum step_kind kind, const struct node *node,
                       step_list *steps)
{
    if (!option_is_map(loader, step_names[kind], node))
        return;
    list_each (item, &node->items) {
        const char *field = item->key->text, *to = item->value->text;
        *list_add(loader->arena, steps) =
            (struct config_step){.kind = kind, .field = field, .to = to, .value = item->value};
        if (kind == STEP_RENAME || item->value->kind != NODE_SCALAR)
            (void)option_is_text(loader, field, item->value);
        size_t parent = step_parent_len(field);
        if (kind == STEP_RENAME && strstr(field, "[].") && strncmp(field, to, parent) != 0)
            node_problem(loader, item->key, "`%s` cannot leave its array. Rename it to `%.*s%s`",
                         field, (int)parent, field, to);
    }
}

struct hidden {
    text_list fields;
    struct config_secret key;
};

const struct option hash_options[] = {
    {"fields", option_texts, offsetof(struct hidden, fields), .flags = OPTION_REQUIRED},
    {"key", option_secret, offsetof(struct hidden, key), .flags = OPTION_REQUIRED},
    {0},
};

static void read_hidden(struct loader *loader, enum step_kind kind, const struct node *node,
                        step_list *steps)
{
    struct hidden hidden = {0};
    if (kind == STEP_HASH)
        options_read(loader, "hash", node, &(struct option_group){hash_options, &hidden}, 1);
    else
        option_texts(loader, &(struct option){.key = "drop"}, node, &hidden.fields);
    list_each (field, &hidden.fields)
        *list_add(loader->arena, steps) =
            (struct config_step){.kind = kind, .field = *field, .key = hidden.key};
}

static void read_step(struct loader *loader, const struct node *node, step_list *steps)
{
    if (node->kind != NODE_MAP || node->items.len != 1) {
        node_problem(loader, node,
                     "each step of `transform` is one of filter, rename, drop, hash "
                     "or set, and starts with its own dash");
        return;
    }
    unsigned kind = UINT32_MAX;
    option_choice(loader, &(struct option){.key = "transform", .detail = step_names},
                  node->items.at->key, &kind);
    const struct node *body = node->items.at->value;
    if (kind == STEP_FILTER)
        read_filter(loader, body, steps);
    else if (kind == STEP_RENAME || kind == STEP_SET)
        read_pairs(loader, kind, body, steps);
    else if (kind == STEP_DROP || kind == STEP_HASH)
        read_hidden(loader, kind, body, steps);
}

static const char *below(const char *name, const char *ancestor)
{
    struct str rest = str_of(name);
    bool within = name && str_skip(&rest, str_of(ancestor)) &&
                  (!rest.len || rest.at[0] == '.' || str_starts(rest, STR("[]")));
    return within ? rest.at : NULL;
}

/* A step that names a field by the name it no longer has would do nothing, and protect nothing. */
static void check_order(struct loader *loader, const struct node *node, const step_list *steps,
                        size_t first)
{
    for (size_t i = first; i < steps->len; i++) {
        const struct config_step *step = &steps->at[i];
        for (size_t j = i; j-- && step->kind != STEP_SET;) {
            const struct config_step *earlier = &steps->at[j];
            const char *made = earlier->kind == STEP_SET ? earlier->field : earlier->to;
            const char *rest = below(step->field, earlier->field);
            if (made && below(step->field, made))
                break;
            if (earlier->kind == STEP_RENAME && rest)
                node_problem(
                    loader, node,
                    "an earlier step renames `%s`. Write `%s%s` here, or put this step first",
                    earlier->field, earlier->to, rest);
        }
    }
}

void option_transform(struct loader *loader, const struct option *option, const struct node *node,
                      void *to)
{
    if (node->kind != NODE_LIST && !node_is_null(node))
        node_problem(loader, node, "`%s` must be a list, with a dash before each step",
                     option->key);
    else
        list_each (item, &node->items) {
            size_t first = ((step_list *)to)->len;
            read_step(loader, item->value, to);
            check_order(loader, item->value, to, first);
        }
}

bool steps_have(const step_list *steps, enum step_kind kind)
{
    list_each (step, steps)
        if (step->kind == kind)
            return true;
    return false;
}

bool steps_hide(struct arena *arena, const step_list *steps, const char *field)
{
    list_each (step, steps) {
        const char *rest = below(field, step->field);
        if ((step->kind == STEP_DROP || step->kind == STEP_HASH) &&
            (rest || below(step->field, field)))
            return true;
        if (step->kind == STEP_RENAME && rest)
            field = arena_printf(arena, "%s%s", step->to, rest);
    }
    return false;
}
