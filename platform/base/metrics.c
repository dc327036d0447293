#include "platform/base/metrics.h"

#include <math.h>

#include "platform/base/text.h"

const char *metrics_label(struct metrics *page, const char *name, const char *value)
{
    SCOPED(buf_free) struct buf escaped = {0};
    for (const char *c = text_safe(&page->arena, str_of(value)); *c; c++)
        buf_printf(&escaped, "%s%c", *c == '"' || *c == '\\' ? "\\" : "", *c);
    return arena_printf(&page->arena, "%s=\"%s\"", name, buf_text(&escaped));
}

void metrics_family(struct metrics *page, const char *name, const char *help)
{
    page->name = name;
    buf_printf(page->out, "# HELP siphon_%s %s\n# TYPE siphon_%s gauge\n", name, help, name);
}

void metrics_sample(struct metrics *page, const char *labels, const char *more, double value)
{
    if (isnan(value))
        return;
    buf_printf(page->out, "siphon_%s", page->name);
    if (labels)
        buf_printf(page->out, "{%s%s%s}", labels, more ? "," : "", more ? more : "");
    buf_printf(page->out, " %.15g\n", value);
}

void metrics_gauge(struct metrics *page, const char *name, const char *help, double value)
{
    metrics_family(page, name, help);
    metrics_sample(page, NULL, NULL, value);
}
