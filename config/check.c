#include "config/check.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>

bool check_bound_is_date(const char *bound)
{
    return !fnmatch("[0-9][0-9][0-9][0-9]-[01][0-9]-[0-3][0-9]", bound, 0);
}

void option_bound(struct loader *loader, const struct option *option, const struct node *node,
                  void *to)
{
    char *end;
    *(const char **)to = node->text;
    if (!check_bound_is_date(node->text) &&
        (!isfinite(strtod(node->text, &end)) || *end || !node->text[0]))
        node_problem(loader, node,
                     "`%s` must be a number such as 0.5, or a date such as 2026-03-25, not `%s`",
                     option->key, node->text);
}

static void free_pattern(void *compiled)
{
    regfree(compiled);
}

/* Other dialects' \d would match the letter d. Repeats within repeats, and a reference back, can
 * take the C library hours. */
static const char *unsupported(const char *text)
{
    enum { MOST = 1000, DEEPEST = 6 };
    size_t repeats = 1;
    int depth = 0;
    for (const char *c = text; *c; c++) {
        if (*c == '\\' && c[1]) {
            if (char_is_word(*++c, "") && !strchr("wWsSbB", *c))
                return "write [0-9] for \\d, and no backslash before another letter or a digit";
            continue;
        }
        depth += (*c == '(') - (*c == ')');
        if (*c == '{') {
            const char *comma = c + strcspn(c, ",}");
            size_t count = 1 + strtoul(*comma == ',' && char_is_digit(comma[1]) ? comma + 1 : c + 1,
                                       NULL, 10) %
                                   100000;
            repeats = c > text && strchr(")}", c[-1]) ? repeats * count
                      : count > repeats               ? count
                                                      : repeats;
        }
        if (repeats > MOST || c - text > MOST || depth > DEEPEST || strspn(c, "*+?") > 3)
            return "it is too long, or repeats too often";
    }
    return NULL;
}

void option_pattern(struct loader *loader, const struct option *option, const struct node *node,
                    void *to)
{
    struct pattern *pattern = to;
    regex_t *compiled = arena_alloc(loader->arena, sizeof *compiled);
    char why[200];
    if (!option_is_text(loader, option->key, node))
        return;
    pattern->text = node->text;
    const char *problem = unsupported(node->text);
    int status = problem ? 0 : regcomp(compiled, node->text, REG_EXTENDED | REG_NOSUB);
    if (status && regerror(status, compiled, why, sizeof why))
        problem = why;
    if (problem)
        node_problem(loader, node, "`%s` must be a POSIX extended regular expression: %s",
                     option->key, problem);
    else
        pattern->compiled = arena_own(loader->arena, compiled, free_pattern);
}

void option_tolerance(struct loader *loader, const struct option *option, const struct node *node,
                      void *to)
{
    struct tolerance *tolerance = to;
    char *end;
    tolerance->amount = strtod(node->text, &end);
    tolerance->percent = text_equal(end, "%");
    if (!char_is_digit(node->text[0]) ||
        (tolerance->percent ? tolerance->amount > 100 : *end != '\0'))
        node_problem(loader, node,
                     "`%s` must be a share such as 1%%, or a number of records, not `%s`",
                     option->key, node->text);
}

static const struct option record_options[] = {
    {"min", option_count, offsetof(struct record_bounds, min)},
    {"max", option_count, offsetof(struct record_bounds, max)},
    {0},
};

#define AT(member) offsetof(struct config_check, member)

const struct option check_options[] = {
    {"field", option_text, AT(field)},
    {"min", option_bound, AT(min)},
    {"max", option_bound, AT(max)},
    {"in", option_texts, AT(in)},
    {"required", option_flag, AT(required)},
    {"matches", option_pattern, AT(matches)},
    {"tolerate", option_tolerance, AT(tolerate)},
    {"records", option_section, AT(records), .detail = record_options},
    {0},
};

static const char *problem_of(const struct config_check *check, const struct node *node)
{
    const struct node *records = node_get(node, "records");
    if (records)
        return node->items.len > 1 || !records->items.len
                   ? "a check of `records` takes `min` or `max` inside, and nothing beside it"
               : check->records.min > check->records.max ? "`min` is above `max`"
                                                         : NULL;
    if (!check->field ||
        !(check->min || check->max || check->in.len || check->required || check->matches.text))
        return "a check needs `records`, or a `field` with `min`, `max`, `in`, `required` or "
               "`matches`";
    if (strstr(check->field, "[]"))
        return "a check cannot test a field that has many values in one record";
    if (!check->min || !check->max)
        return NULL;
    bool dates = check_bound_is_date(check->min);
    if (dates != check_bound_is_date(check->max))
        return "`min` and `max` must both be numbers, or both dates";
    return (dates ? strcmp(check->min, check->max) > 0
                  : strtod(check->min, NULL) > strtod(check->max, NULL))
               ? "`min` is above `max`"
               : NULL;
}

void option_checks(struct loader *loader, const struct option *option, const struct node *node,
                   void *to)
{
    if (node->kind != NODE_LIST && !node_is_null(node)) {
        node_problem(loader, node, "`%s` must be a list, with a dash before each check",
                     option->key);
        return;
    }
    list_each (item, &node->items) {
        struct config_check *check = list_add(loader->arena, (check_list *)to);
        size_t problems = loader->problems.len;
        check->records.max = UINT64_MAX;
        options_read(loader, "a check", item->value, &(struct option_group){check_options, check},
                     1);
        if (loader->problems.len == problems && problem_of(check, item->value))
            node_problem(loader, item->value, "%s", problem_of(check, item->value));
    }
}
