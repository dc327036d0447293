#include "agent/sync/column_warnings.h"

void column_warnings(const struct job *job, const struct model *model, warning_list *found)
{
    struct mapping mapping = model_mapping(job, model, NULL);
    list_each (field, &mapping.omitted)
        warning_add(job->arena, found, WARNING_COLUMNS_OMITTED, 1, *field);
}
