#include "agent/source/http_paging.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>

#include "platform/net/url.h"

const char *const http_paging_end_names[] = {"", "404", "204", "repeat", "missing", NULL};

void option_paging_ends(struct loader *loader, const struct option *option, const struct node *node,
                        void *to)
{
    const struct option choice = {.key = option->key, .detail = http_paging_end_names};
    unsigned chosen;
    option_choices(loader, &choice, node, &chosen);
    for (unsigned end = 0; end < PAGING_ENDS; end++)
        ((bool *)to)[end] = chosen >> end & 1;
}

#define AT(member) offsetof(struct paging, member)

const struct option http_paging_options[] = {
    {"type", option_choice, AT(type), CHOICES("", "page", "offset", "token", "link")},
    {"param", option_text, AT(param)},
    {"start", option_text, AT(start)},
    {"size", option_count, AT(size)},
    {"sizeParam", option_text, AT(size_param)},
    {"next", option_text, AT(next)},
    {"endsWith", option_paging_ends, AT(ends_with)},
    {0},
};

bool http_paging_is_counted(const struct paging *paging)
{
    return paging->type == PAGING_PAGE || paging->type == PAGING_OFFSET;
}

void option_paging(struct loader *loader, const struct option *option, const struct node *node,
                   void *to)
{
    struct paging *paging = to;
    if (!option_is_map(loader, option->key, node))
        return;
    options_read(loader, option->key, node, &(struct option_group){http_paging_options, to}, 1);
    if (!node_get(node, "type") && !(node_get(node, "endsWith") && node->items.len == 1))
        node_problem(loader, node, "`paginate` needs the key `type`");
    if (http_paging_is_counted(paging)) {
        const struct node *start = node_get(node, "start");
        if (start)
            option_count(loader, &(struct option){.key = "start"}, start, &(uint64_t){0});
        paging->start = start ? paging->start : paging->type == PAGING_PAGE ? "1" : "0";
        paging->param = paging->param ? paging->param : node_get(node, "type")->text;
    }
    if (paging->type == PAGING_TOKEN && !(paging->param && paging->next))
        node_problem(loader, node,
                     "paging by token needs `next`, the token's path in a page, and `param`, the "
                     "name it is sent under");
    if (paging->type == PAGING_LINK && (paging->param || paging->start))
        node_problem(loader, node, "paging by link takes no `param` or `start`");
    if (http_paging_is_counted(paging) && paging->next)
        node_problem(loader, node, "`next` is only for paging by token or link");
    if (paging->size_param && !paging->size)
        node_problem(loader, node, "`sizeParam` needs a `size`");
}

const char *http_paging_first(struct arena *arena, const struct paging *paging, const char *url)
{
    if (paging->size_param)
        url =
            url_with(arena, url, paging->size_param, arena_printf(arena, "%" PRIu64, paging->size));
    return paging->start ? url_with(arena, url, paging->param, paging->start) : url;
}

const char *http_paging_step(struct arena *arena, const struct paging *paging, const char *first,
                             int64_t steps)
{
    int64_t place = strtoll(paging->start, NULL, 10) + steps;
    return url_with(arena, first, paging->param, arena_printf(arena, "%" PRId64, place));
}

bool http_paging_asks_by_place(const char *url)
{
    static const char *const names[] = {"*page",       "*page*num*", "*page*no",
                                        "*page*index", "*offset*",   "*skip",
                                        "start",       "startat",    "start*index"};
    for (const char *at = strchr(url, '?'); at; at = strchr(at, '&')) {
        char name[64] = "";
        size_t len = strcspn(++at, "=&");
        if (at[len] != '=' || len >= sizeof name)
            continue;
        memcpy(name, at, len);
        const char *value = at + len + 1;
        size_t digits = strspn(value, "0123456789");
        if (!digits || digits != strcspn(value, "&#") || strcasestr(name, "per"))
            continue;
        for (size_t i = 0; i < COUNT(names); i++)
            if (!fnmatch(names[i], name, FNM_CASEFOLD))
                return true;
    }
    return false;
}

bool http_paging_asks_for(const char *url, uint64_t number)
{
    for (const char *at = strchr(url, '='); at; at = strchr(at, '=')) {
        size_t digits = strspn(++at, "0123456789");
        if (digits && digits == strcspn(at, "&#") && strtoull(at, NULL, 10) == number)
            return true;
    }
    return false;
}

/* Whether parameters such as `; title="a, b"; rel="next last"` have that relation. Takes them. */
static bool take_relation(const char **at)
{
    bool next = false;
    while (*(*at += strspn(*at, " \t;")) && **at != ',') {
        size_t len = strcspn(*at, "=;, \t");
        bool relation = len == 3 && strncasecmp(*at, "rel", len) == 0;
        *at += len + strspn(*at + len, "= \t");
        bool quoted = **at == '"';
        const char *word = *at + quoted, *end = word + strcspn(word, quoted ? "\"" : ";,");
        for (; relation && word < end; word += len + 1) {
            len = strcspn(word, " \";,");
            next |= len == 4 && strncasecmp(word, "next", len) == 0;
        }
        *at = end + (quoted && *end);
    }
    return next;
}

const char *http_paging_link(struct arena *arena, struct http *http)
{
    const char *at, *end;
    for (size_t i = 0; (at = http_header(http, "Link", i)); i++) {
        while ((at = strchr(at, '<')) && (end = strchr(at, '>'))) {
            struct str target = {at + 1, (size_t)(end - at) - 1};
            at = end + 1;
            if (take_relation(&at))
                return arena_text(arena, target);
        }
    }
    return NULL;
}
