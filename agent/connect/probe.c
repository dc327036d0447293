#include "agent/connect/probe.h"

bool probe_note(struct probe *probe, const char *need, bool ok)
{
    struct finding *finding = NULL;
    list_each (each, &probe->findings)
        if (text_equal(each->need, need))
            finding = each;
    if (!finding)
        finding = list_add(probe->arena, &probe->findings);
    finding->need = need;
    if (!ok)
        finding->failure = arena_copy(probe->arena, &probe->err, sizeof probe->err);
    probe->err = (struct err){0};
    return ok;
}

void probe_right(struct probe *probe, const char *need, bool held, const char *code,
                 const char *grant)
{
    if (!held) {
        err_set(&probe->err, ERR_OPERATOR, code, "the permission to %s is missing", need);
        err_set_hint(&probe->err, "Have an administrator run: %s", grant);
    }
    (void)probe_note(probe, need, held);
}
