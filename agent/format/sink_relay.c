#include "agent/format/format.h"

static const struct sink *next_of(const void *relay)
{
    return ((const struct sink_relay *)relay)->to;
}

static bool on_part(void *relay, const char *origin, struct err *err)
{
    return next_of(relay)->part(next_of(relay)->context, origin, err);
}

static bool on_header(void *relay, const text_list *names, const text_list *numbered,
                      struct err *err)
{
    return next_of(relay)->header(next_of(relay)->context, names, numbered, err);
}

static bool on_record(void *relay, struct str record, uint64_t line, struct err *err)
{
    return next_of(relay)->record(next_of(relay)->context, record, line, err);
}

static bool on_bad(void *relay, const char *cause, struct str text, uint64_t line, struct err *err)
{
    return next_of(relay)->bad(next_of(relay)->context, cause, text, line, err);
}

static void on_totals(void *relay, struct str record)
{
    next_of(relay)->totals(next_of(relay)->context, record);
}

static void on_layout(void *relay, const struct layout *layout)
{
    next_of(relay)->layout(next_of(relay)->context, layout);
}

/* No format calls the functions that are left out. */
void sink_relay_open(struct sink_relay *relay, const struct sink *to)
{
    *relay = (struct sink_relay){{.context = relay,
                                  .known = to->known,
                                  .expected = to->expected,
                                  .arrays = to->arrays,
                                  .objects = to->objects,
                                  .part = on_part,
                                  .header = to->header ? on_header : NULL,
                                  .record = on_record,
                                  .bad = on_bad,
                                  .totals = to->totals ? on_totals : NULL,
                                  .layout = to->layout ? on_layout : NULL},
                                 to};
}
