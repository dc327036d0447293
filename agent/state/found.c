#include "agent/state/found.h"

#define AT(member) offsetof(struct found_table, member)

static const struct json_layout table_layout[] = {
    {"schema", JSON_TEXT, AT(schema)},
    {"name", JSON_TEXT, AT(name)},
    {"key", JSON_TEXT, AT(key)},
    {"inDefault", JSON_FLAG, AT(in_default)},
    {"ordinary", JSON_FLAG, AT(ordinary)},
    {"keyless", JSON_FLAG, AT(keyless)},
    {"withheld", JSON_FLAG, AT(withheld)},
    {"missing", JSON_FLAG, AT(missing)},
    {0},
};

const struct json_layout found_layout[] = {
    {"tables", JSON_LIST, offsetof(struct found, tables), table_layout, sizeof(struct found_table)},
    {"naming", JSON_TEXT, offsetof(struct found, naming)},
    {"patterns", JSON_HASH, offsetof(struct found, patterns)},
    {0},
};

bool found_load(const struct job *job, struct found *found, struct err *err)
{
    const char *naming = job->resource->discovery->naming;
    *found = (struct found){0};
    bool ok = !job->store || document_get(job->arena, job->store, job_key(job, TABLE_FOUND),
                                          found_layout, found, err);
    if (!str_equal(str_of(found->naming), str_of(naming)))
        *found = (struct found){.naming = naming};
    return ok;
}

void found_save(const struct job *job, const struct found *found)
{
    document_put(job->store, job_key(job, TABLE_FOUND), found_layout, found);
}
